"""Reads GEO's text formats: series matrices, data sets in SOFT, and platforms."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.formats import sample_tables
from cogloom.nodes.formats.body import get_numeric_block, parse_rows
from cogloom.nodes.formats.gene_annotations import parse_probe_genes
from cogloom.nodes.formats.number_parsing import match_pattern
from cogloom.nodes.formats.numeric_lines import parse_numeric_lines
from cogloom.nodes.formats.text_file import Rows, TextFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import get_column_names, get_text_column
from cogloom.nodes.tables.number_syntax import DecimalMark

_FILE_START = re.compile(
    r'(^|\n)[\t,;" ]*(!(series|sample|dataset|platform)_|\^(database|dataset|platform|annot))',
    re.IGNORECASE,
)
_MARKER = re.compile(r"!(\w{1,20})_table_(begin|end)", re.IGNORECASE | re.ASCII)
_MARKER_WINDOW, _MAX_MARKER_LENGTH, _HEAD_LINES = 4096, 40, 20
_ACCESSION = re.compile(r"GSM\d+", re.IGNORECASE)
_SAMPLE_FIELDS = {"title": "title", "source_name_ch1": "source name", "description": "description"}
_REMEDY = "The file is truncated or corrupt: download or copy it again."

type Annotations = dict[str, dict[str, str]]
"""Values by column name, then by sample accession."""


def is_geo(file: TextFile) -> bool:
    return _FILE_START.search(file.text, 0, 2000) is not None


class _Section(NamedTuple):
    """The text of a table between its two markers, and the line numbers of those."""

    span: slice
    begin_line: int
    end_line: int


def _iter_sections(file: TextFile) -> Iterator[tuple[str, _Section]]:
    text, offset, line = file.text, 0, 1
    while begin := _find_marker(text, offset):
        start = file.skip_lines(1, begin.end())
        line += text.count("\n", offset, begin.end())
        end = _find_marker(text, start)
        stop = text.rfind("\n", 0, end.start() if end else None) + 1
        end_line = line + text.count("\n", start, stop) + 1
        if not end or (begin[2].lower(), end[2].lower()) != ("begin", "end"):
            raise file.make_error(end_line - 1, "the table has no end marker.", _REMEDY)
        yield begin[1].lower(), _Section(slice(start, stop), line, end_line)
        offset, line = end.end(), end_line


def _find_marker(text: str, offset: int) -> re.Match[str] | None:
    # `str.find` skips over a table much faster than the pattern would.
    while (offset := text.find("!", offset)) >= 0:
        if marker := _MARKER.search(text, offset, offset + _MARKER_WINDOW):
            return marker
        offset += _MARKER_WINDOW - _MAX_MARKER_LENGTH
    return None


class _SoftFile:
    """Metadata lines that start with ! or ^, and tables between markers."""

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.sections: dict[str, _Section] = {}
        for table_type, section in _iter_sections(file):
            self.sections.setdefault(table_type, section)
        starts = [section.span.start for section in self.sections.values()]
        header = file.text[starts[0] : file.skip_lines(1, starts[0])] if starts else ""
        self.delimiter = next((mark for mark in "\t;," if mark in header), "\t")
        self._metadata = file.split_lines(self.delimiter, slice(min(starts, default=None)))
        self._keys = pc.utf8_lower(self._metadata.get_column(0))

    def find_rows(self, pattern: str) -> Rows:
        return self._metadata[match_pattern(self._keys, pattern)]

    def iter_entries(self, pattern: str) -> Iterator[tuple[str, str]]:
        """Yield keys and values, which SOFT joins with "=" and a series matrix with a tab."""
        for _, cells in self.find_rows(pattern).strip_padding():
            key, _, value = cells[0].partition("=")
            yield key.strip().casefold(), ",".join(filter(None, [value.strip(), *cells[1:]]))

    def get_value(self, pattern: str) -> str:
        return next(self.iter_entries(pattern), ("", ""))[1]

    def read_table(
        self, table_type: str, row_count: str, decimal: DecimalMark | None
    ) -> pd.DataFrame:
        """Read a table, and check that it has at least the declared `row_count`, if any."""
        file, delimiter, is_platform = self.file, self.delimiter, table_type == "platform"
        span, begin_line, end_line = self.sections[table_type]
        head_stop = min(span.stop, file.skip_lines(_HEAD_LINES, span.start))
        if not (head := file.split_lines(delimiter, slice(span.start, head_stop), begin_line + 1)):
            raise file.make_error(begin_line, "the table has no header.", _REMEDY)
        header_line, names = head.strip_padding().get_row(0)
        if not (samples := _find_sample_columns(names)) and not is_platform:
            raise file.make_error(header_line, "the table's header names no samples.", _REMEDY)
        span = slice(file.skip_lines(header_line - begin_line, span.start), span.stop)
        frame, width = None, len(names)
        if not is_platform:
            frame = parse_numeric_lines(file, span, head[1:], width, delimiter, decimal)
        if frame is None or (frame.dtypes.iloc[samples] != np.float64).any():
            body = file.split_lines(delimiter, span, header_line + 1)
            # Submitters of platforms omit trailing empty cells.
            padded = replace(body, widths=np.maximum(body.widths, width))
            file.check_widths(padded if is_platform else body, width)
            frame = parse_rows(file, body, width, delimiter, decimal).set_axis(names, axis=1)
            if not is_platform:
                frame.isetitem(samples, get_numeric_block(file, body, frame, samples))
        if row_count.isdecimal() and len(frame) < int(row_count):
            cause = f"the table ends after {format_count(len(frame), 'row')} of {int(row_count):,}."
            raise file.make_error(end_line, cause, _REMEDY)
        return frame.set_axis(pd.Index(names, dtype="str"), axis=1)


def _find_sample_columns(names: list[str]) -> list[int]:
    indices = [index for index, name in enumerate(names) if _ACCESSION.fullmatch(name)]
    return indices or [i for i in range(1, len(names)) if names[i].upper() != "IDENTIFIER"]


def read_geo(file: TextFile, decimal: DecimalMark | None, reporter: Reporter) -> FileTable:
    """Return a series or a data set with a row for each sample, or a platform's probe table."""
    soft, name, platform = _SoftFile(file), file.name, None
    if soft.find_rows(r"^\^(series|sample)") and "series_matrix" not in soft.sections:
        remedy = "Use the series matrix, or give the accession itself, as in data=GSE4107."
        raise InputError(f"{name} is a GEO family file.", remedy)
    if "platform" in soft.sections:
        platform = soft.read_table("platform", soft.get_value("^!platform_data_row_count"), "point")
    if "series_matrix" in soft.sections:
        row_count = soft.get_value("^!sample_data_row_count").split(",")[0]
        frame = soft.read_table("series_matrix", row_count, decimal)
        file_format, annotations = (
            "GEO series matrix",
            _parse_characteristics(soft, frame, reporter),
        )
    elif "dataset" in soft.sections:
        frame = soft.read_table("dataset", "", decimal)
        file_format, annotations = "GEO data set", _parse_subsets(soft)
    elif platform is not None:
        return FileTable(platform, None, name, "GEO platform", platform.shape)
    else:
        raise file.make_error(file.text.count("\n"), "the file ends before its table.", _REMEDY)

    names = get_column_names(frame)
    sample_indices = _find_sample_columns(names)
    ids, probes = [names[index] for index in sample_indices], get_text_column(frame, 0)
    sample_tables.check_unique_samples(ids, name)
    if not probes:
        reporter.warn(f"{name} {sample_tables.NO_VALUES_MESSAGE}")
    columns = {
        column: [cells.get(sample.upper(), "") for sample in ids]
        for column, cells in annotations.items()
        if any(cells.values())
    }
    values, symbols = frame.iloc[:, sample_indices].to_numpy(np.float64).T, {}
    if platform is not None:
        symbols = parse_probe_genes(platform, name)
    elif file_format == "GEO data set" and 1 not in sample_indices:
        symbols = dict(zip(probes, get_text_column(frame, 1), strict=True))
    accession = soft.get_value(r"^!(sample_platform_id|dataset_platform\b)").split(",")[0]
    accession = accession or soft.get_value("^!series_platform_id")
    table = sample_tables.build_sample_table(ids, columns, probes, values)
    table = replace(table, symbols=symbols, platform=accession)
    return sample_tables.attach_file_info(table, name, file_format, frame.shape)


def _parse_characteristics(soft: _SoftFile, frame: pd.DataFrame, reporter: Reporter) -> Annotations:
    """Group a series' characteristics by name, since one line may hold several different ones."""
    accessions = soft.find_rows("^!sample_geo_accession").strip_padding()
    ids = accessions.get_row(0).cells[1:] if accessions else get_column_names(frame)[1:]
    columns: defaultdict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    pattern = f"^!sample_({'|'.join(_SAMPLE_FIELDS)}|characteristics_ch[12])$"
    for line_number, (key, *cells) in soft.find_rows(pattern):
        field = key.casefold().removeprefix("!sample_")
        if len(cells) < len(ids) or any(cells[len(ids) :]):
            sizes = f"{format_count(len(cells), 'field')} for {format_count(len(ids), 'sample')}"
            reporter.warn(f"{soft.file.name}, line {line_number}: {key} has {sizes}; skipped.")
            continue
        for sample, cell in zip(map(str.upper, ids), cells, strict=False):
            name, value = _SAMPLE_FIELDS.get(field, "characteristics"), cell
            if field not in _SAMPLE_FIELDS and ":" in cell.strip(":"):
                name, value = (part.strip() for part in cell.split(":", 1))
            name += " (channel 2)" * field.endswith("2")
            column = columns[spellings.setdefault(name.casefold(), name)]
            if not value.endswith(":"):
                column[sample] = "; ".join(filter(None, (column.get(sample), value)))
    return columns


def _parse_subsets(soft: _SoftFile) -> Annotations:
    subsets: list[dict[str, str]] = [{}]
    for key, value in soft.iter_entries(r"^(\^subset|!subset_)"):
        if key == "^subset":
            subsets.append({})
        subsets[-1][key.removeprefix("!subset_")] = value
    columns: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for subset in subsets:
        for sample in _ACCESSION.findall(subset.get("sample_id", "").upper()):
            cells = columns[subset.get("type", "subset")]
            cells[sample] = "; ".join(filter(None, (cells.get(sample), subset.get("description"))))
    return columns
