"""Prints a workflow output: the first rows of a table, or a one-line summary."""

import math
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from cogloom.engine.console.terminal import escape_control_characters
from cogloom.engine.utils.formatting import format_count
from cogloom.engine.values import Preview, Value

_MAX_ROWS = 15
_LOG_WIDTH = 160


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else escape_control_characters(str(value))


def print_preview(name: str, value: Any) -> None:
    preview = value.get_preview(_MAX_ROWS) if isinstance(value, Value) else None
    if preview is None:
        summary = type(value).__name__ if isinstance(value, Value) else _format_cell(value)
        print(f"\n{name}: {summary:.200}")
    else:
        print_table(preview)


def print_table(preview: Preview) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(preview.columns):
        is_numeric = all(isinstance(row[index], int | float | None) for row in preview.rows)
        # Columns without spaces hold numbers or identifiers, which must not wrap.
        no_wrap = not any(" " in str(row[index]) for row in preview.rows)
        justify: Any = "right" if is_numeric else "left"
        table.add_column(_format_cell(column), justify=justify, no_wrap=no_wrap, overflow="fold")
    for row in preview.rows:
        table.add_row(*map(_format_cell, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    console.print("", table, sep="\n")
    if omitted_count := preview.total_row_count - len(preview.rows):
        print(f"... and {format_count(omitted_count, 'more row')}")
