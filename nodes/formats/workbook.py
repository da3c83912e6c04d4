"""Converts a sheet of an Excel or OpenDocument workbook to text, so that one parser reads both."""

import csv
import io
from functools import partial

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_list, suggest_name
from cogloom.nodes.formats.archives import check_cell_count
from cogloom.nodes.formats.text_file import TextFile

XLS_MAGIC = b"\xd0\xcf\x11\xe0"
MEMBERS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")


def read_sheet_as_text(
    content: bytes, name: str, sheet_name: str | None, reporter: Reporter
) -> TextFile:
    """Return the sheet `sheet_name`, or else the largest, as one tab-separated line per row."""
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet = _select_sheet(book, name, sheet_name, reporter)
            check_cell_count(sheet.total_height, sheet.total_width, name)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except CalamineError as error:
        remedy = "Open it in your spreadsheet program, and save it again without a password."
        raise InputError(f"{name} cannot be read as a workbook: {error}.", remedy) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_convert_cell, row) for row in rows)
    return TextFile.from_bytes(text.getvalue().encode(), name)


def _select_sheet(
    book: CalamineWorkbook, name: str, sheet_name: str | None, reporter: Reporter
) -> CalamineSheet:
    load_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if sheet_name:
        for title in book.sheet_names:
            if title.strip().casefold() == sheet_name.strip().casefold():
                return load_sheet(title)
        remedy = suggest_name(sheet_name, book.sheet_names)
        raise InputError(f'{name} has no sheet "{sheet_name}".', remedy)
    titles = (s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
    if not (sheets := [sheet for sheet in map(load_sheet, titles) if sheet.width]):
        raise InputError(f"{name} is empty.", "Check that it is the right file.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := format_list(f'"{sheet.name}"' for sheet in sheets if sheet is not largest):
        reporter.warn(f'{name}: read its largest sheet, "{largest.name}", and not {others}.')
    return largest


def _convert_cell(value: object) -> object:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return " ".join(value.splitlines()) if isinstance(value, str) else value
