"""Reads and writes tables as delimited text."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.formats.body import parse_rows
from cogloom.nodes.formats.cell_types import ESCAPED_FORMULA, FORMULA_PREFIX
from cogloom.nodes.formats.header import find_block_labels, find_header, is_data_row
from cogloom.nodes.formats.numeric_lines import parse_numeric_lines
from cogloom.nodes.formats.text_file import Row, Rows, TextFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import get_column_names
from cogloom.nodes.tables.number_syntax import DecimalMark, is_number

DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "bar": "|", "space": " "}
_HEAD_CELLS, _MIN_HEAD_ROWS, _MAX_HEAD_ROWS, _HEAD_CHARACTERS = 20_000, 12, 300, 2**17
_RANKS_FILE = re.compile(r"(?i)\.rnk(\.|$)")
_ESCAPED_FORMULA, _FORMULA = re.compile(ESCAPED_FORMULA), re.compile(FORMULA_PREFIX)


def read_table(
    content: bytes,
    name: str,
    *,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    r"""Read delimited text, detecting the header and any unset `delimiter` or `decimal`.

    Numeric columns become floats, and all others stay text. `name` appears in messages.

    >>> read_table(b"My genes\n\ngene;p\nMARCH3;0,04\n", "genes.csv")
         gene     p
    0  MARCH3  0.04
    """
    return read_delimited(TextFile.from_bytes(content, name), delimiter, decimal, reporter).frame


@dataclass(frozen=True)
class _Sections:
    names: list[str]
    titles: list[Row]
    header: Row | None
    body: Rows


def _split_sections(file: TextFile, delimiter: str) -> _Sections:
    if not (rows := file.split_rows(delimiter)):
        raise InputError(f"{file.name} is empty.", "Check that it is the right file.")
    head = list(rows[: np.clip(_HEAD_CELLS // rows.widths.max(), _MIN_HEAD_ROWS, _MAX_HEAD_ROWS)])
    index, names = find_header(head)
    if is_data_row(names):
        names, header, body = [""] * len(names), None, rows[index:]
    else:
        header, body = head[index], rows[index + 1 :]
    body = body[~(body.starts_with("#") & (body.filled_widths == 1) & (len(names) > 1))]
    file.check_widths(body, len(names))
    return _Sections(names, head[:index], header, body)


def _read_numeric_table(
    file: TextFile, delimiter: str, decimal: DecimalMark | None
) -> tuple[_Sections, pd.DataFrame] | None:
    """Read a large numeric table, tokenising only its first lines. Return None for any other."""
    if len(file.text) > 2 * _HEAD_CHARACTERS:
        with suppress(InputError):
            text = file.text[: file.skip_lines(2 * _MIN_HEAD_ROWS, _HEAD_CHARACTERS)]
            sections = _split_sections(replace(file, text=text), delimiter)
            if head := sections.body:
                span = slice(file.skip_lines(head.line_numbers[0] - 1), None)
                width = len(sections.names)
                frame = parse_numeric_lines(file, span, head, width, delimiter, decimal)
                return None if frame is None else (sections, frame)
    return None


def read_delimited(
    file: TextFile,
    delimiter: str | None = None,
    decimal: DecimalMark | None = None,
    reporter: Reporter = LOG_REPORTER,
    points_are_decimal: bool = False,
) -> FileTable:
    delimiter = delimiter or file.detect_delimiter()
    if result := _read_numeric_table(file, delimiter, decimal):
        sections, frame = result
    else:
        sections = _split_sections(file, delimiter)
        width = len(sections.names)
        frame = parse_rows(file, sections.body, width, delimiter, decimal, points_are_decimal)

    names, header, titles = sections.names, sections.header, sections.titles
    labels = find_block_labels(titles[-1], frame) if titles else {}
    if labels:
        reporter.note(f"{file.name}: line {titles[-1].line_number} labels blocks of columns.")
    if not header:
        line_number = sections.body.line_numbers[0]
        reporter.note(f"{file.name} has no header: line {line_number} is its first row.")
        if len(names) == 2 and _RANKS_FILE.search(file.name):
            names = ["gene", "score"]
    elif len(titles) > bool(labels):
        reporter.note(f"{file.name}: the header is line {header.line_number}; titles are skipped.")
    kept = [index for index, name in enumerate(names) if name or frame[index].notna().any()]
    frame = frame if len(kept) == len(names) else frame.iloc[:, kept]
    names = [_unescape_formula(names[i]) or f"unnamed_{number}" for number, i in enumerate(kept, 1)]
    delimiter_name = next(name for name, mark in DELIMITERS.items() if mark == delimiter)
    return FileTable(
        frame.set_axis(pd.Index(names, dtype="str"), axis=1),
        file_name=file.name,
        file_format=f"text separated by {delimiter_name}s",
        file_shape=frame.shape,
        block_labels={name: labels[i] for name, i in zip(names, kept, strict=True) if i in labels},
    )


def _unescape_formula(name: str) -> str:
    return _ESCAPED_FORMULA.sub(r"\1", name) if name.startswith("'") else name


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not is_number(cell)
    return f"'{cell}" if is_formula and cell != "-" else cell


def serialize_table(frame: pd.DataFrame, delimiter: str = ",") -> bytes:
    """Return UTF-8 text with 15 significant digits, in which spreadsheet formulas are escaped."""
    escaped = frame.set_axis(range(frame.shape[1]), axis=1)
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped[index] = escaped[index].map(_escape_formula)
    header = [_escape_formula(name) for name in get_column_names(frame)]
    return escaped.to_csv(
        sep=delimiter, header=header, index=False, float_format="%.15g", lineterminator="\n"
    ).encode()
