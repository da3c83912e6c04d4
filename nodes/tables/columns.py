"""Finds columns by user-supplied names, and reads them as text or as numbers."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.number_syntax import is_missing, is_number

_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def normalise_name(name: str) -> str:
    """Remove punctuation and letter case.

    >>> normalise_name("adj.P.Val"), normalise_name("Patient ID")
    ('adjpval', 'patientid')
    """
    return _NON_ALPHANUMERIC.sub("", name).casefold()


def get_column_names(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name in frame.columns.tolist()]


def find_column(frame: pd.DataFrame, name: str, remedy: str = "") -> int:
    """Return the index of the column `name`, ignoring case and then punctuation if need be."""
    names, key = get_column_names(frame), name.strip().casefold()
    indices = [index for index, other in enumerate(names) if other.casefold() == key]
    indices = [index for index in indices if names[index] == name] or indices
    if len(indices) > 1:
        raise InputError(f'{len(indices)} columns are named "{name}".', "Rename all but one.")
    key = normalise_name(name)
    indices = indices or [i for i, other in enumerate(names) if normalise_name(other) == key]
    if len(indices) != 1:
        raise InputError(f'no column "{name}".', remedy or suggest_name(name, names))
    return indices[0]


def find_first_name(names: Iterable[str], candidates: Iterable[str]) -> int | None:
    """Return the index in `names` of the first of the normalised `candidates` that occurs."""
    keys = [normalise_name(name) for name in names]
    return next((keys.index(candidate) for candidate in candidates if candidate in keys), None)


def find_first_column(frame: pd.DataFrame, candidates: Iterable[str]) -> int | None:
    return find_first_name(get_column_names(frame), candidates)


def format_cell_number(number: float) -> str:
    """Format with up to 15 significant digits.

    >>> format_cell_number(1001.0), format_cell_number(0.1 + 0.2)
    ('1001', '0.3')
    """
    return f"{number:.15g}"


def get_text_column(frame: pd.DataFrame, column_index: int) -> list[str]:
    """Return a column as stripped strings, with "" for a missing cell."""
    column = frame.iloc[:, column_index]
    if column.dtype == "str":
        return column.fillna("").str.strip().tolist()
    return [
        "" if is_na else format_cell_number(cell) if isinstance(cell, float) else str(cell).strip()
        for cell, is_na in zip(column.tolist(), column.isna().tolist(), strict=True)
    ]


def get_numeric_column(
    frame: pd.DataFrame,
    column_index: int,
    remedy: str = "",
    describe_row: Callable[[int], str] | None = None,
) -> FloatArray:
    """Return a column as floats, or raise an InputError that locates its first non-numeric cell."""
    column = frame.iloc[:, column_index]
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    cells = [None if is_missing(cell) else cell for cell in get_text_column(frame, column_index)]
    values = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").to_numpy(np.float64)
    invalid = [(row, cell) for row, cell in enumerate(cells) if cell and np.isnan(values[row])]
    if not invalid:
        return values
    # With decimal commas every cell fails here. Report the one that made the column text.
    row, cell = next((pair for pair in invalid if not is_number(pair[1])), invalid[0])
    location = describe_cell(frame, row, column_index)
    if describe_row:
        location = f'{describe_row(row)}: cell "{frame.columns[column_index]}"'
    raise InputError(
        f'{location} holds "{cell:.60}", which is not a number.',
        remedy or "Replace it by a number, or leave the cell empty.",
    )


def describe_cell(frame: pd.DataFrame, row_index: int, column_index: int) -> str:
    label = f" ({get_text_column(frame.iloc[[row_index], :1], 0)[0]:.40})" if column_index else ""
    return f'row {row_index + 1}{label}, column "{frame.columns[column_index]}"'
