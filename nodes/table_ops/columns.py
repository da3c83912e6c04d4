"""Case-insensitive column lookup and column type helpers."""

from typing import Any

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.tables.columns import find_column, get_column_names


def resolve_column(frame: pd.DataFrame, name: str) -> str:
    """Return column `name` as `frame` spells it."""
    return str(frame.columns[find_column(frame, name)])


def resolve_columns(frame: pd.DataFrame, names: str) -> list[str]:
    """Resolve the comma-separated `names`; a name that contains a comma is quoted."""
    exact_names = frame.columns.is_unique and set(get_column_names(frame))
    resolved = (
        name if exact_names and name in exact_names else resolve_column(frame, name)
        for name in split_names(names)
    )
    return list(dict.fromkeys(resolved))


def require_unique_columns(frame: pd.DataFrame) -> pd.DataFrame:
    if not frame.columns.is_unique:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f'two columns would be named "{name}".', "Rename one first.")
    return frame


def is_numeric(cells: pd.Series[Any]) -> bool:
    return pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells)


def convert_to_text(cells: pd.Series[Any]) -> pd.Series[str]:
    """Convert to strings; numeric ids become `1001`, not `1001.0`."""
    if cells.dtype.kind == "f":
        return cells.astype("str").str.removesuffix(".0")
    return cells.astype("str")
