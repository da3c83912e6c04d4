"""Joins a sample sheet to a table of samples: by id, or by row order for a CLS file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats.sample_tables import (
    SAMPLE_COLUMN,
    disambiguate_annotation,
    get_file_stem,
)
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io import tcga
from cogloom.nodes.io.measures import strip_measure
from cogloom.nodes.tables.columns import get_column_names, get_text_column
from cogloom.nodes.tables.roles import ColumnRole, find_role_column

_SEPARATORS = re.compile(r"[\W_]+")
_R_PREFIX = re.compile(r"^x(?=\d)")
_READ_SUFFIX = re.compile(r"(\.s\d+(?=\.[lr]\d))?(\.l\d{3})?\.(r[12](\.001)?|[12])$")
_MAX_ID_COLUMNS = 200

type _RowMap = dict[int, int]
"""The sheet's row index for each matched row of the table."""


def _normalise_id(name: str) -> str:
    """Ignore file suffixes, letter case, and the changes made by R's `make.names`."""
    return _R_PREFIX.sub("", _SEPARATORS.sub(".", get_file_stem(name)).strip(".").casefold())


def _normalise_file_id(name: str) -> str:
    """Also ignore a measure's label, and the lane and mate in the name of a FASTQ file."""
    key = _normalise_id(strip_measure(name))
    return _READ_SUFFIX.sub("", key) if re.search(r"(?i)\.f(ast)?q", name) else key


def _match_by_key(key: Callable[[str], str], ids: Sequence[str], cells: Sequence[str]) -> _RowMap:
    """Match `ids` to `cells` with an equal `key`, unless `key` merges distinct names."""
    rows = {key(cell): row for row, cell in enumerate(cells) if cell}
    if len(rows) < len(set(filter(None, cells))) or len(set(map(key, ids))) < len(set(ids)):
        return {}
    return {index: rows[key(name)] for index, name in enumerate(ids) if key(name) in rows}


def _match_by_prefix(ids: Sequence[str], cells: Sequence[str]) -> _RowMap:
    """Match the id GSM1_liver_counts to the cell GSM1, unless a cell matches several ids."""
    rows = {_normalise_id(c): row for row, c in enumerate(cells) if c and not c.isdecimal()}
    row_map = {}
    for index, tokens in enumerate(_normalise_id(name).split(".") for name in ids):
        prefixes = (".".join(tokens[:length]) for length in range(len(tokens), 0, -1))
        if (row := next((rows[prefix] for prefix in prefixes if prefix in rows), None)) is not None:
            row_map[index] = row
    return row_map if len(set(row_map.values())) == len(row_map) else {}


def _match_columns(ids: Sequence[str], frame: pd.DataFrame) -> dict[int, _RowMap]:
    """Return the columns that match the most `ids`. A looser rule must match strictly more."""
    columns = {i: get_text_column(frame, i) for i in range(min(frame.shape[1], _MAX_ID_COLUMNS))}
    # A column with few distinct values holds classes, which samples may be named after.
    columns = {i: cells for i, cells in columns.items() if 2 * len(set(cells)) > len(cells)}
    key_rules = (partial(_match_by_key, key) for key in (str, _normalise_id, _normalise_file_id))
    rules: list[Callable[[Sequence[str], Sequence[str]], _RowMap]] = [
        *key_rules,
        tcga.match_barcodes,
        _match_by_prefix,
    ]
    best_maps, best_count = dict[int, _RowMap](), 0
    for match_ids in rules:
        row_maps = {index: match_ids(ids, cells) for index, cells in columns.items()}
        if (count := max(map(len, row_maps.values()), default=0)) > best_count:
            best_maps = {i: row_map for i, row_map in row_maps.items() if len(row_map) == count}
            best_count = count
        if best_count == len(ids):
            break
    return best_maps


def _get_annotations(sheet: FileTable) -> pd.DataFrame:
    """Return the sheet without expression values, which it has if it is a series matrix."""
    if sheet.annotations is None:
        return sheet.frame
    return sheet.frame.loc[:, sheet.frame.columns.isin(sheet.annotations)]


def count_matching_ids(ids: Sequence[str], sheet: FileTable) -> int:
    """Return how many `ids` occur in `sheet`. For a CLS file, return 1 if the lengths match."""
    if sheet.file_format == "CLS":
        return len(ids) == len(sheet.frame)
    frame = _get_annotations(sheet).iloc[:, :_MAX_ID_COLUMNS]
    keys = {
        _normalise_id(cell) for i in range(frame.shape[1]) for cell in get_text_column(frame, i)
    }
    names = {name for name in ids[: 10 * len(frame) + 100] if name and not name.isdecimal()}
    return len(keys.intersection(map(_normalise_id, names)))


def join_sample_sheet(
    table: FileTable, sheet: FileTable, reporter: Reporter = LOG_REPORTER
) -> FileTable:
    """Add the columns of `sheet` as annotations, replacing annotations of the same name."""
    frame, source, rows = table.frame, _get_annotations(sheet), range(len(table.frame))
    if sheet.file_format != "CLS":
        id_index, key_index, row_map = _find_join_keys(table, source, sheet.file_name, reporter)
    elif len(source) == len(frame):
        id_index, key_index, row_map = -1, -1, {row: row for row in rows}
        reporter.note(f"{sheet.file_name}: classes are assigned in the order of the samples.")
    else:
        raise InputError(
            f"{sheet.file_name} has {format_count(len(source), 'label')}, but {table.file_name} "
            f"has {format_count(len(frame), 'sample')}.",
            "A CLS file is matched by order: give it one label for each sample.",
        )

    keys = [name.casefold() for name in get_column_names(frame)]
    is_annotation = frame.columns.isin(table.annotations or ())
    reserved = {key for i, key in enumerate(keys) if i == id_index or not is_annotation[i]}
    reserved.add(SAMPLE_COLUMN)
    added: dict[str, list[str | None]] = {}
    for index, name in enumerate(get_column_names(source)):
        if index != key_index:
            cells = get_text_column(source, index)
            column = [(cells[row_map[row]] or None) if row in row_map else None for row in rows]
            added[disambiguate_annotation(name, reserved)] = column
            reserved.add(name.casefold())
    added_keys = set(map(str.casefold, added))
    is_replaced = is_annotation & np.array([key in added_keys for key in keys])
    if is_replaced.any():
        reporter.note(f"{sheet.file_name} replaces: {format_list(frame.columns[is_replaced])}.")
    frame = frame.reset_index(drop=True)
    kept = frame.loc[:, is_annotation & ~is_replaced]
    frame = pd.concat(
        [kept, pd.DataFrame(added, dtype="str"), frame.loc[:, ~is_annotation]], axis=1
    )
    return replace(table, frame=frame, annotations=[*get_column_names(kept), *added])


def _find_join_keys(
    table: FileTable, sheet: pd.DataFrame, sheet_name: str, reporter: Reporter
) -> tuple[int, int, _RowMap]:
    """Return the index of the id column in `table` and in `sheet`, and the matched rows."""
    frame, annotations = table.frame, set(table.annotations or ())
    indices = [index for index, name in enumerate(get_column_names(frame)) if name in annotations]
    if not indices:
        cause = f"{table.file_name} has no sample ids by which to join {sheet_name}."
        raise InputError(cause, 'Add a column "sample".')
    candidates = [indices[find_role_column(frame.iloc[:, indices], ColumnRole.SAMPLE_ID) or 0]]
    candidates += [index for index in indices if frame.columns[index] == "title"]
    matches = {index: _match_columns(get_text_column(frame, index), sheet) for index in candidates}
    id_index = max(matches, key=lambda index: max(map(len, matches[index].values()), default=0))
    ids, row_maps = get_text_column(frame, id_index), matches[id_index]
    if not row_maps:
        raise InputError(
            f"{sheet_name} names none of the samples of {table.file_name} ({format_list(ids, 3)}); "
            f"its first column holds {format_list(get_text_column(sheet, 0), 3)}.",
            "Give the sheet a column with each sample's id.",
        )
    preferred = find_role_column(sheet.iloc[:, list(row_maps)], ColumnRole.SAMPLE_ID)
    key_index, row_map = list(row_maps.items())[preferred or 0]
    if preferred is None and (conflicts := [i for i in row_maps if row_maps[i] != row_map]):
        both = " and ".join(f'"{sheet.columns[index]}"' for index in (key_index, conflicts[0]))
        cause = f"{sheet_name} has the sample ids in both {both}, in different rows."
        raise InputError(cause, 'Name the correct column "sample".')

    keys = get_text_column(sheet, key_index)
    key_counts = Counter(get_text_column(sheet.drop_duplicates(), key_index))
    if duplicates := [keys[row] for row in row_map.values() if key_counts[keys[row]] > 1]:
        cause = f"{sheet_name} has conflicting rows for {format_list(duplicates, 4)}."
        raise InputError(cause, "Keep one row for each sample.")
    by_patient = (i for i, row in row_map.items() if tcga.is_patient_barcode(keys[row]))
    if normal_count := sum(tcga.get_sample_type(ids[index]) == "normal" for index in by_patient):
        samples = format_count(normal_count, "normal tissue sample")
        reporter.warn(
            f"{sheet_name} describes patients, so {samples} "
            "got the values of the patient. Remove them unless that is intended; to compare "
            "tumour with normal, set class_column=sample_type."
        )
    total = format_count(len(ids), "sample")
    summary = f'{len(row_map):,} of {total} matched by "{sheet.columns[key_index]}"'
    if unmatched := [sample for index, sample in enumerate(ids) if index not in row_map]:
        reporter.warn(f"{sheet_name}: only {summary}. Unmatched: {format_list(unmatched, 4)}")
    else:
        unused_count = len(key_counts) - len(set(row_map.values()))
        suffix = f"; {unused_count:,} more have no data." if unused_count else "."
        reporter.note(f"{sheet_name}: {summary}{suffix}")
    return id_index, key_index, row_map
