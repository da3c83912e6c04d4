"""Formats table cells for the HTML report."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.nodes.report.values import TableBlock
from cogloom.nodes.tables.columns import get_column_names, get_text_column

_MAX_COLUMNS, _MAX_TEXT_LENGTH = 40, 600
_COLLAPSED_TEXT_LENGTH, _COLLAPSED_LIST_LENGTH = 90, 34


class Cell(NamedTuple):
    text: str
    overflow: str = ""
    """The remainder of a long text, collapsed by default."""
    value: str = ""
    """The sort key of a rounded number."""


class Column(NamedTuple):
    name: str
    heading: str
    is_numeric: bool
    cells: list[Cell]


def format_columns(block: TableBlock) -> list[Column]:
    """Format the columns in `block.headings`, omitting absent or empty ones."""
    frame, names = block.table.frame.head(block.max_rows), get_column_names(block.table.frame)
    selected = [
        (names.index(name), heading) for name, heading in block.headings.items() if name in names
    ]
    selected = [
        (index, heading) for index, heading in selected if any(get_text_column(frame, index))
    ]
    columns = []
    for index, heading in (selected if block.headings else list(enumerate(names)))[:_MAX_COLUMNS]:
        is_numeric = pd.api.types.is_any_real_numeric_dtype(frame.dtypes.iloc[index])
        cells = (
            format_numbers(frame.iloc[:, index])
            if is_numeric
            else map(format_text, get_text_column(frame, index))
        )
        columns.append(Column(names[index], heading, is_numeric, list(cells)))
    return columns


def format_numbers(column: pd.Series[float]) -> list[Cell]:
    """Format a column with a common number of decimals, and at least two significant digits.

    >>> [cell.text for cell in format_numbers(pd.Series([0.5, 0.01234, 3e-14, np.nan]))]
    ['0.500', '0.012', '3.0e-14', '']
    >>> [cell.text for cell in format_numbers(pd.Series([0.65, 3.73, 2031.5]))]
    ['0.65', '3.7', '2031.5']
    """
    values = column.to_numpy(np.float64, na_value=np.nan)
    finite = np.abs(values[np.isfinite(values)])
    largest = finite.max(initial=0)
    decimals = 3 if largest <= 1 else 2 if largest < 10 else 1
    decimals *= bool((finite % 1).any() or (largest <= 1 and column.dtype.kind == "f"))

    def format_number(value: float) -> Cell:
        if math.isnan(value):
            return Cell("")
        text = f"{value:.{decimals}f}"
        if 0 < abs(value) < 0.001 or abs(value) >= 1e15:
            text = f"{value:.1e}"
        elif value % 1 and abs(value) < 10.0 ** (1 - decimals):
            text = f"{value:#.2g}".rstrip(".")
        return Cell(text, value=f"{np.nan_to_num(value):.8g}")

    return [format_number(value) for value in values.tolist()]


def format_text(text: str) -> Cell:
    """Split long text into a visible and a collapsed part. Lists are split between items.

    >>> format_text("A, " * 400 + "B").overflow[-17:]
    'A, A and 201 more'
    """
    is_list = text.count(", ") > max(3, text.count(" ") / 2)
    separator, width = (", ", _COLLAPSED_LIST_LENGTH) if is_list else (" ", _COLLAPSED_TEXT_LENGTH)
    if len(text) <= width + 10:
        return Cell(text)

    def find_break(limit: int) -> int:
        return (
            break_index if (break_index := text.rfind(separator, 0, limit)) > limit // 2 else limit
        )

    if len(text) > _MAX_TEXT_LENGTH:
        end = find_break(_MAX_TEXT_LENGTH)
        text = text[:end] + (f" and {text.count(separator, end):,} more" if is_list else "…")
    split_index = find_break(width)
    split_index += len(separator) * text.startswith(separator, split_index)
    return Cell(text[:split_index], text[split_index:])
