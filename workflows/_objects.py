"""Writes in-memory inputs as files, so that they use the same readers and cache keys."""

import csv
import sys
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.planning.output_names import is_valid_output_name
from cogloom.nodes.tables.frames import normalise_frame


def _is_instance(value: object, module_name: str, class_name: str) -> bool:
    """Avoid the import: an object's library is loaded already."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(value, getattr(module, class_name))


def _is_table(value: object) -> bool:
    return isinstance(value, pd.DataFrame) or _is_instance(value, "anndata", "AnnData")


def is_input_object(value: object) -> bool:
    return (
        _is_table(value)
        or isinstance(value, Mapping | pd.Series)
        or _is_instance(value, "networkx", "Graph")
    )


def write_object(value: Any, directory: Path, name: str) -> Path:
    """Write an object that `is_input_object` accepts, and return the path that replaces it."""
    if not is_valid_output_name(name):
        raise InputError(f'"{name}" is not a valid data set name.', "Use a valid file name.")
    directory.mkdir(parents=True, exist_ok=True)
    if isinstance(value, Mapping) and value and all(map(_is_table, value.values())):
        for label, table in value.items():
            write_object(table, directory / name, str(label))
        return directory / name
    if isinstance(value, Mapping) and not all(isinstance(item, str) for item in value.values()):
        return _write_gene_sets(value, directory / f"{name}.gmt")
    if _is_instance(value, "anndata", "AnnData"):
        # The default would convert the caller's text columns to categories.
        value.write_h5ad(path := directory / f"{name}.h5ad", convert_strings_to_categoricals=False)
        return path
    frame = normalise_frame(_convert_to_frame(value))
    frame.to_parquet(path := directory / f"{name}.parquet", compression=None)
    return path


def _convert_to_frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.DataFrame):
        return value
    if isinstance(value, Mapping | pd.Series):
        series = pd.Series(value)
        is_numeric = pd.api.types.is_numeric_dtype(series)
        heading = str(series.name or ("score" if is_numeric else "class"))
        return pd.DataFrame({str(series.index.name or "id"): series.index, heading: series.array})
    edges = [(str(source), str(target)) for source, target in value.edges()]
    return pd.DataFrame(edges, columns=["source", "target"])


def _write_gene_sets(sets: Mapping[Any, Any], path: Path) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        for name, genes in sets.items():
            if isinstance(genes, str) or _is_table(genes) or not isinstance(genes, Collection):
                cause = f'the value of "{name}" is a {type(genes).__name__}, not a list of genes.'
                raise InputError(cause, "Pass a dict of gene lists, or a dict of data frames.")
            writer.writerow([name, name, *(sorted(genes) if isinstance(genes, Set) else genes)])
    return path


@contextmanager
def write_objects(values: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield `values` with each input object replaced by the path of a temporary file."""
    with TemporaryDirectory() as directory:
        yield {
            name: write_object(value, Path(directory, str(index)), name.rpartition(".")[2])
            if is_input_object(value)
            else value
            for index, (name, value) in enumerate(values.items())
        }
