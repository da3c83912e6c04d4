"""Reads a directory with one count file per sample as one table."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats import quantifiers
from cogloom.nodes.formats.delimited import read_delimited
from cogloom.nodes.formats.quantifiers import Quantification
from cogloom.nodes.formats.readers import NULL_REPORTER, read_any_table
from cogloom.nodes.formats.sample_tables import (
    attach_file_info,
    check_unique_samples,
    get_file_stem,
    shorten_sample_names,
)
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io.count_matrix import CountMatrix, TranscriptMapper
from cogloom.nodes.io.quantifier_files import (
    QUANTIFIER_FILES,
    Strand,
    get_directory_names,
    select_quantifier_files,
)
from cogloom.nodes.io.sample_sheets import join_sample_sheet
from cogloom.nodes.tables.columns import get_text_column
from cogloom.nodes.tables.number_syntax import DecimalMark

_TABLE_FILE = re.compile(
    r"(?i)(?!readme|manifest|md5).*\.(txt|tsv|csv|tab|tabular|counts?|htseq|results|sf|xlsx)(\.gz)?"
)
_MAX_SHEET_ROWS_PER_SAMPLE, _MIN_SHEET_ROW_LIMIT = 10, 2000


def is_single_sample_file(head: bytes, name: str) -> bool:
    """Return whether `head`, the first bytes of a file, are the counts of one sample."""
    with suppress(InputError):
        file = TextFile.from_bytes(head, name)
        if file.text.count("\n") > 2:  # The last line may be incomplete.
            file = replace(file, text=file.text[: file.text.rindex("\n", 0, -1) + 1])
        frame = read_delimited(file, reporter=NULL_REPORTER, points_are_decimal=True).frame
        return bool(_TABLE_FILE.fullmatch(name) and quantifiers.detect_sample_layout(frame))
    return False


def read_count_directory(
    files: Collection[str],
    read_file: Callable[[str], bytes],
    name: str,
    *,
    decimal: DecimalMark | None = None,
    strand: Strand | None = None,
    map_transcripts: TranscriptMapper | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> FileTable:
    """Read one sample at a time, and join any other table in `files` as a sample sheet.

    `files` are relative POSIX paths. A sample is named after its file, or else its directory.
    """
    selected = set(select_quantifier_files(files, prefers_transcripts=bool(map_transcripts)))
    others = [
        file for file in files if not QUANTIFIER_FILES.included.fullmatch(PurePosixPath(file).name)
    ]
    tables = sorted({*selected, *filter(_TABLE_FILE.fullmatch, others)})
    stems = set(map(get_file_stem, files))
    matrix = CountMatrix(len(tables), map_transcripts, reporter)
    sheets: list[FileTable] = []
    for file_index, file in enumerate(tables):
        reporter.progress(file_index / len(tables))
        content = read_file(file)
        if not (sample := quantifiers.read_unmodified_file(content, file)):
            try:
                table = read_any_table(content, file, decimal=decimal, reporter=NULL_REPORTER)
            except InputError as error:
                if not selected or file in selected:
                    raise
                reporter.warn(f"{name}: skipped an unreadable table. {error}")
                continue
            # Among nested samples, a table of two columns is a summary and not another sample.
            is_excluded = file not in selected and any("/" in path for path in selected)
            if is_excluded or not (sample := _extract_sample(table, stems)):
                if file in selected:
                    raise InputError(
                        f"{file} has no column of counts.", "Quantify that sample again."
                    )
                sheets.append(table)
                continue
        matrix.add_sample(file, sample)
    if not matrix.files:
        remedy = "Name one file, or a directory whose files have a gene and a count per line."
        raise InputError(f"the directory {name} has no count files.", remedy)

    ids = _name_samples(matrix.files)
    check_unique_samples(ids, name)
    table = matrix.build_table(ids, name, strand)
    table = attach_file_info(
        table, name, "directory of count files", (matrix.row_count, len(ids) + 1)
    )
    if skipped := sorted(set(others) - set(tables)):
        reporter.note(f"{name}: skipped {format_list(skipped)}")
    for sheet in sheets:
        if len(sheet.frame) > max(_MIN_SHEET_ROW_LIMIT, _MAX_SHEET_ROWS_PER_SAMPLE * len(ids)):
            reporter.note(f"{name}: skipped {sheet.file_name}, which is not a sample sheet.")
            continue
        try:
            table = join_sample_sheet(table, sheet, reporter)
        except InputError as error:
            reporter.warn(f"{sheet.file_name} is neither a count file nor a sample sheet: {error}")
    return table


def _extract_sample(table: FileTable, stems: set[str]) -> Quantification | None:
    layout = quantifiers.detect_sample_layout(table.frame)
    if not layout or stems & set(map(get_file_stem, get_text_column(table.frame[:50], 0))):
        return None
    return quantifiers.extract_quantification(table.frame, layout, table.file_name)


def _name_samples(files: Sequence[str]) -> list[str]:
    names = shorten_sample_names([PurePosixPath(file).name for file in files])
    directories = get_directory_names(files)
    if len(set(names)) == len(names) and (len(names) > 1 or not directories[0]):
        return names
    if len(set(directories)) == len(names):
        return directories
    return [f"{directory}_{name}" for directory, name in zip(directories, names, strict=True)]
