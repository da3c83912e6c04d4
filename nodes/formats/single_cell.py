"""Sums the cells of an AnnData file by group, in chunks, without making the matrix dense."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from scipy import sparse

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.anndata_files import COUNT_LAYERS, import_anndata
from cogloom.nodes.formats.archives import check_cell_count
from cogloom.nodes.formats.hdf5 import require_self_contained
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.tables.columns import normalise_name

MAX_CELL_COUNT, MAX_GENE_COUNT = 50_000_000, 2_000_000
# Entries of the dense matrix per chunk, which bounds the memory at any density.
_CHUNK_ENTRIES = 50_000_000
_PROBE_SIZE = 100_000


class SingleCellFile:
    """An open AnnData file: its cell annotations `obs`, and one matrix of counts with its `var`."""

    def __init__(self, file: Any, name: str, layer: str | None) -> None:
        read_element = import_anndata(name).io.read_elem
        paths = {"X": "X", "raw": "raw/X"} | {k: f"layers/{k}" for k in file.get("layers", ())}
        matrices = {key: file[path] for key, path in paths.items() if path in file}
        self.name, self.layer = name, layer or _find_count_layer(matrices, name)
        if self.layer not in matrices:
            remedy = f"Set layer to one of: {format_list(matrices, 20)}."
            raise InputError(f'{name} has no layer "{layer}".', remedy)
        self._matrix = matrices[self.layer]
        attributes = self._matrix.attrs
        shape = attributes.get("shape", attributes.get("h5sparse_shape"))
        cell_count, gene_count = map(int, self._matrix.shape if shape is None else shape)
        if cell_count > MAX_CELL_COUNT or gene_count > MAX_GENE_COUNT:
            limits = f"{MAX_CELL_COUNT:,} cells or {MAX_GENE_COUNT:,} genes"
            raise InputError(f"{name} has more than {limits}.", "Split it by subject.")
        self.obs: pd.DataFrame = read_element(file["obs"])
        self.var: pd.DataFrame = read_element(file["raw/var" if self.layer == "raw" else "var"])
        if (len(self.obs), len(self.var)) != (cell_count, gene_count):
            raise ValueError("the matrix does not have the shape of obs and var")

    def sum_groups(self, groups: IntArray, group_count: int, reporter: Reporter) -> FloatArray:
        """Return sums of shape (group_count, gene_count). A cell in group -1 is excluded."""
        check_cell_count(group_count, len(self.var), self.name)
        cells = np.flatnonzero(groups >= 0)
        shape = (group_count, len(groups))
        indicator = sparse.csc_array((np.ones(len(cells)), (groups[cells], cells)), shape)
        sums = np.zeros((group_count, len(self.var)))
        for rows, columns, chunk in self._iter_chunks(reporter):
            values = chunk if isinstance(chunk, np.ndarray) else chunk.data
            if not (values >= 0).all():
                cause = f'"{self.layer}" of {self.name} has negative or missing values.'
                raise InputError(cause, "Set layer to the raw counts.")
            product = indicator[:, rows].tocsr() @ chunk
            sums[:, columns] += product.toarray() if sparse.issparse(product) else product
        return sums

    def _iter_chunks(self, reporter: Reporter) -> Iterator[tuple[slice, slice, Any]]:
        matrix, whole = self._matrix, slice(None)
        if not hasattr(matrix, "dtype"):
            matrix = import_anndata(self.name).io.sparse_dataset(matrix)
        is_by_column = getattr(matrix, "format", "") == "csc"
        length, width = matrix.shape[::-1] if is_by_column else matrix.shape
        step = max(1, _CHUNK_ENTRIES // max(width, 1))
        for start in range(0, length, step):
            reporter.progress(start / length)
            span = slice(start, min(start + step, length))
            rows, columns = (whole, span) if is_by_column else (span, whole)
            chunk = matrix[rows, columns]
            if not isinstance(chunk, np.ndarray):
                # SciPy's products do not check indices, and would crash on invalid ones.
                chunk.check_format()
            yield rows, columns, chunk


@contextmanager
def open_single_cell_file(
    stream: BinaryIO, name: str, layer: str | None = None
) -> Iterator[SingleCellFile]:
    import_anndata(name)
    import h5py

    try:
        with h5py.File(stream) as file, warnings.catch_warnings(action="ignore"):
            require_self_contained(file, name)
            yield SingleCellFile(file, name, layer)
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        cause = f"{name} is not a valid AnnData file with X, obs and var: {error}."
        raise InputError(cause, "Write it again with a current anndata.") from error


def _find_count_layer(matrices: dict[str, Any], name: str) -> str:
    """Return the first matrix of whole numbers, preferring a layer that is named as counts."""
    for key in sorted(matrices, key=lambda key: normalise_name(key) not in COUNT_LAYERS):
        matrix = matrices[key]
        if hasattr(matrix, "dtype"):
            values = matrix[: max(1, _PROBE_SIZE // max(matrix.shape[1], 1))]
        else:
            values = matrix["data"][:_PROBE_SIZE]
        if normalise_name(key) in COUNT_LAYERS or ((values >= 0) & (values % 1 == 0)).all():
            return key
    raise InputError(
        f"{name} has no raw counts: no matrix ({format_list(matrices)}) has only whole numbers.",
        "Save the counts as a layer. For fractional counts, set layer to their matrix.",
    )
