"""Writes a report's tables as one Excel workbook."""

import io
import math
import re
from collections.abc import Mapping
from datetime import datetime
from itertools import count
from typing import Any

import pandas as pd
import xlsxwriter

from cogloom.engine.errors import InputError
from cogloom.nodes.report.values import Report, TableBlock, iter_leaves
from cogloom.nodes.tables.columns import get_column_names
from cogloom.nodes.tables.stacking import stack_frames

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH, _MAX_NAME_LENGTH = 1_048_575, 16_384, 32_767, 31
_INVALID_NAME_CHARACTERS = re.compile(r"[\[\]:*?/\\\x00-\x1f]")
_TRUNCATION_MARK = " [truncated at Excel's cell limit]"


def collect_sheets(report: Report) -> list[tuple[str, pd.DataFrame]]:
    """Group tables into sheets by title and by their occurrence number within a section."""
    sheets: dict[tuple[str, tuple[str, ...], int], dict[tuple[str, ...], pd.DataFrame]] = {}
    for sections, part in iter_leaves(report.parts):
        if isinstance(part, TableBlock):
            frame, labels = part.table.frame, tuple(section.label for section in sections)
            for section in reversed(sections):
                if section.column not in frame:
                    frame = stack_frames([frame], [section.label], section.column)
            keys = (
                (part.title, tuple(section.column for section in sections), repeat)
                for repeat in count()
            )
            key = next(key for key in keys if labels not in sheets.get(key, {}))
            sheets.setdefault(key, {})[labels] = frame
    return [(title, _concatenate_frames(frames)) for (title, _, _), frames in sheets.items()]


def _concatenate_frames(frames: Mapping[Any, pd.DataFrame]) -> pd.DataFrame:
    non_empty = [frame for frame in frames.values() if len(frame)] or [next(iter(frames.values()))]
    return pd.concat(non_empty, ignore_index=True)


def write_workbook(sheets: list[tuple[str, pd.DataFrame]]) -> bytes:
    buffer, used_names = io.BytesIO(), {"history"}  # Excel reserves this name.
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        # A fixed date makes the output reproducible byte for byte.
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True, "bottom": 1})
        for title, frame in sheets:
            if len(frame) > _MAX_ROWS or frame.shape[1] > _MAX_COLUMNS:
                raise InputError(
                    f'"{title}" has {len(frame):,} rows and {frame.shape[1]:,} columns. An Excel '
                    f"sheet is limited to {_MAX_ROWS:,} and {_MAX_COLUMNS:,}.",
                    "Save it with TableWriter.",
                )
            _write_frame(book.add_worksheet(_make_sheet_name(title, used_names)), frame, bold)
    return buffer.getvalue()


def _make_sheet_name(title: str, used_names: set[str]) -> str:
    stem = _INVALID_NAME_CHARACTERS.sub(" ", title).strip("' ") or "Table"
    suffixes = (f" {number}" * (number > 1) for number in count(1))
    names = (stem[: _MAX_NAME_LENGTH - len(suffix)].rstrip("' ") + suffix for suffix in suffixes)
    name = next(name for name in names if name.casefold() not in used_names)
    used_names.add(name.casefold())
    return name


def _write_frame(sheet: Any, frame: pd.DataFrame, bold: Any) -> None:
    for index, name in enumerate(get_column_names(frame)):
        cells = (
            frame.iloc[:, index].astype(object).where(frame.iloc[:, index].notna(), None).tolist()
        )
        _write_text(sheet, 0, index, name, bold)
        for row, cell in enumerate(cells, 1):
            if isinstance(cell, bool):
                sheet.write_boolean(row, index, cell)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                sheet.write_number(row, index, cell)
            elif cell is not None:
                _write_text(sheet, row, index, str(cell))
        lengths = [len(cell) for cell in cells[:100] if isinstance(cell, str)]
        sheet.set_column(index, index, min(max(len(name) + 4, 11, *lengths), 50))
    sheet.freeze_panes(1, 0)
    if frame.shape[1]:
        sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if len(text) > _MAX_CELL_LENGTH:
        text = text[: _MAX_CELL_LENGTH - len(_TRUNCATION_MARK)] + _TRUNCATION_MARK
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter treats such text as its own rich-text markup, and does not escape it.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
