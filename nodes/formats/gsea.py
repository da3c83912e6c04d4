"""Reads the Broad Institute's formats: GCT for expression values, and CLS for classes."""

import re
from dataclasses import replace

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats.body import get_numeric_block, parse_rows
from cogloom.nodes.formats.sample_tables import (
    attach_file_info,
    build_sample_table,
    check_unique_samples,
)
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import get_text_column
from cogloom.nodes.tables.number_syntax import DecimalMark
from cogloom.nodes.tables.roles import ColumnRole, find_role_column

_GCT_START = re.compile(r'[\s,;"]*#(1[.,][23])\b', re.ASCII)
_CLS_START = re.compile(r'[\s,;"]*(\d+[ \t,;"]+\d+[ \t,;"]+1[\s,;"]+#|#numeric)', re.ASCII)
_CLS_SEPARATOR = re.compile(r'[\s,;"]+')
_MISSING_ANNOTATION = "-666"


def is_gct(file: TextFile) -> bool:
    return _GCT_START.match(file.text) is not None


def is_cls(file: TextFile) -> bool:
    return _CLS_START.match(file.text) is not None


def read_gct(file: TextFile, decimal: DecimalMark | None) -> FileTable:
    delimiter = file.detect_delimiter()
    rows = file.split_rows(delimiter)
    last_line = rows.line_numbers[-1]
    if len(rows) < 3:
        raise file.make_error(last_line, "the file ends before its header.", "Copy it again.")
    (_, version), (size_line, size_cells), (header_line, names) = rows.strip_padding()[:3]
    sizes = " ".join(size_cells).split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
        cause = f'"{format_list(sizes, 4):.60}" is not a list of dimensions.'
        raise file.make_error(size_line, cause, "Give the numbers of rows and of samples.")
    gene_count, sample_count, gene_field_count, sample_field_count = [*map(int, sizes), 1, 0][:4]
    label_count, width = 1 + gene_field_count, len(names)
    if width != label_count + sample_count:
        actual = format_count(max(width - label_count, 0), "sample")
        cause = f"names {actual}, but {sample_count:,} are declared."
        raise file.make_error(header_line, cause, f"Correct it, or line {size_line}.")
    file.check_widths(rows[3:], width)
    body = rows[3 + sample_field_count :]
    if len(body) != gene_count:
        cause = f"the table has {format_count(len(body), 'row')}, but {gene_count:,} are declared."
        remedy = (
            f"Check that the file is not truncated. If you edited it, correct line {size_line}."
        )
        raise file.make_error(last_line, cause, remedy)

    frame = parse_rows(file, body, width, delimiter, decimal)
    frame.columns = pd.Index(names, dtype="str")
    ids, probes = names[label_count:], get_text_column(frame, 0)
    check_unique_samples(ids, file.name)
    field_rows = rows[3 : 3 + sample_field_count]
    annotations = {cells[0]: _blank_missing(cells[label_count:width]) for _, cells in field_rows}
    values = get_numeric_block(file, body, frame, range(label_count, width))
    table = build_sample_table(ids, annotations, probes, values.T)
    if index := find_role_column(frame.iloc[:, :label_count], ColumnRole.GENE_SYMBOL):
        symbols = _blank_missing(get_text_column(frame, index))
        table = replace(table, symbols=dict(zip(probes, symbols, strict=True)))
    file_format = "GCT " + version[0].lstrip("#")[:3].replace(",", ".")
    return attach_file_info(table, file.name, file_format, (gene_count, width))


def _blank_missing(cells: list[str]) -> list[str]:
    return ["" if cell == _MISSING_ANNOTATION else cell for cell in cells]


def read_cls(file: TextFile) -> FileTable:
    """Return one column, `class`, in the order of the data's samples."""
    lines = (_CLS_SEPARATOR.sub(" ", line).split() for line in file.text.splitlines())
    rows = [(line_number, tokens) for line_number, tokens in enumerate(lines, 1) if tokens]
    (first_line, sizes), last_line = rows[0], rows[-1][0]
    if sizes[0] == "#numeric":
        raise InputError(f"{file.name} holds measurements, not classes.", "Use a categorical CLS.")
    sample_count, class_count = map(int, sizes[:2])
    names = " ".join(rows[1][1]).lstrip("#").split() if len(rows) > 1 else []
    labels = [label for _, tokens in rows[2:] for label in tokens]
    if len(labels) != sample_count or len(names) != class_count:
        cause = f"there are {format_count(len(labels), 'label')} of {len(names)} classes, but line "
        cause += f"{first_line} declares {sample_count} of {class_count}."
        remedy = "Check that the file is not truncated, and that no class name has a space."
        raise file.make_error(last_line, cause, remedy)
    codes = list(dict.fromkeys(labels))
    if not set(map(str.casefold, codes)) <= set(map(str.casefold, names)):
        # GSEA assigns names to labels in order of first use, and GenePattern in numeric order.
        is_ambiguous = all(map(str.isdecimal, codes)) and codes != sorted(codes, key=int)
        if is_ambiguous or len(codes) != class_count:
            cause = f"the labels {format_list(codes)} are ambiguous for {format_list(names)}."
            raise file.make_error(last_line, cause, "Replace the labels by the class names.")
        labels = [names[codes.index(label)] for label in labels]
    frame = pd.DataFrame({"class": labels}, dtype="str")
    return attach_file_info(FileTable(frame), file.name, "CLS", frame.shape)
