"""Reads AnnData files, in the current layout and in older ones."""

import io
import math
import warnings
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.archives import check_cell_count
from cogloom.nodes.formats.hdf5 import require_self_contained
from cogloom.nodes.formats.sample_tables import (
    attach_file_info,
    build_sample_table,
    check_unique_samples,
)
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.columns import get_column_names, get_text_column, normalise_name
from cogloom.nodes.tables.roles import ColumnRole, find_role_column

HDF5_MAGIC = b"\x89HDF\r\n\x1a\n"
COUNT_LAYERS = ("counts", "count", "rawcounts", "countsraw")
# About half of the values are negative after scaling each gene, but few after batch correction.
_MAX_NEGATIVE_FRACTION = 0.25


def read_anndata(
    content: bytes, name: str, layer: str | None = None, reporter: Reporter = LOG_REPORTER
) -> FileTable:
    """Read values from `layer`, annotations from `obs`, and any gene symbols from `var`.

    `layer` is "X", "raw" or a layer's name. The default is `X`, unless that is scaled by gene.
    """
    data = _load_anndata(content, name)
    matrices = {} if data.X is None else {"X": (data.X, data.var)}
    matrices |= {} if data.raw is None else {"raw": (data.raw.X, data.raw.var)}
    matrices |= {
        f"layers/{k}" if k in matrices else k: (data.layers[k], data.var) for k in data.layers if k
    }
    if not matrices:
        raise InputError(f"{name} has no expression values.", "Write it again with `X`.")
    if layer and layer not in matrices:
        raise InputError(
            f'{name} has no layer "{layer}".', f"Set layer to one of: {format_list(matrices, 20)}."
        )
    layer = layer or _choose_layer(
        {key: matrix for key, (matrix, _) in matrices.items()}, name, reporter
    )
    if others := [key for key in matrices if key != layer]:
        reporter.note(
            f'{name}: values from "{layer}". `layer` selects another: {format_list(others, 20)}.'
        )

    (matrix, var), obs = matrices[layer], data.obs
    ids, genes = list(map(str, obs.index)), list(map(str, var.index))
    check_unique_samples(ids, name)
    annotations = {key: get_text_column(obs, i) for i, key in enumerate(get_column_names(obs))}
    table = build_sample_table(ids, annotations, genes, _to_dense(matrix))
    table = attach_symbols(table, var)
    table = replace(table, scale="counts" if normalise_name(layer) in COUNT_LAYERS else None)
    return attach_file_info(table, name, "AnnData", matrix.shape)


def attach_symbols(table: FileTable, var: pd.DataFrame) -> FileTable:
    """Record the gene symbols in `var`, if it has a column of them."""
    if (index := find_role_column(var, ColumnRole.GENE_SYMBOL)) is None:
        return table
    symbols = zip(map(str, var.index), get_text_column(var, index), strict=True)
    return replace(table, symbols=dict(symbols))


def import_anndata(name: str) -> Any:
    try:
        import anndata
    except ImportError as error:
        remedy = 'Install it with: pip install "cogloom[anndata]"'
        raise InputError(f"reading {name} requires the anndata package.", remedy) from error
    return anndata


def _load_anndata(content: bytes, name: str) -> Any:
    anndata = import_anndata(name)
    import h5py

    def check_shape(_: str, item: Any) -> None:
        shape = item.attrs.get(
            "shape", item.attrs.get("h5sparse_shape", getattr(item, "shape", None))
        )
        # Cell-by-cell graphs are sparse, and are never made dense.
        if (
            shape is not None
            and len(shape)
            and not item.name.startswith(("/obsp", "/varp", "/uns"))
        ):
            check_cell_count(int(shape[0]), math.prod(map(int, shape[1:])), name)

    try:
        with h5py.File(io.BytesIO(content)) as file:
            require_self_contained(file, name)
            file.visititems(check_shape)
            if "obs" not in file or "var" not in file:
                raise LookupError("it has no obs or no var")
        with warnings.catch_warnings(action="ignore"):
            return anndata.read_h5ad(cast(Any, io.BytesIO(content)))
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        cause = f"{name} is not a valid AnnData file with X, obs and var: {error}."
        raise InputError(cause, "Write or copy it again.") from error


def _to_dense(matrix: Any) -> FloatArray:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, np.float64)


def _is_scaled(matrix: Any) -> bool:
    return bool((matrix < 0).sum() > _MAX_NEGATIVE_FRACTION * math.prod(matrix.shape))


def _choose_layer(matrices: dict[str, Any], name: str, reporter: Reporter) -> str:
    """Prefer `X`, then `raw`, which has all genes, then counts."""
    keys = sorted(
        matrices, key=lambda k: (k != "X", k != "raw", normalise_name(k) not in COUNT_LAYERS)
    )
    layer = next((key for key in keys if not _is_scaled(matrices[key])), keys[0])
    if layer != keys[0]:
        reporter.note(
            f'{name}: "{keys[0]}" is scaled by gene across all samples, so it is not used.'
        )
    return layer
