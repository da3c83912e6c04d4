"""Finds a table's header below any titles and comments."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from cogloom.nodes.formats.text_file import Row
from cogloom.nodes.genes.names import detect_id_type
from cogloom.nodes.tables.columns import normalise_name
from cogloom.nodes.tables.number_syntax import is_missing, is_number
from cogloom.nodes.tables.roles import GENE_ROLES, ColumnRole, has_role

_LOOKAHEAD_ROWS, _MAX_RESULT_COLUMNS = 10, 4
_HEADING = re.compile(r"|x|.*(gene|id|name|probe|sample|symbol|class|accession|time|day|year)s?")


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#")


def _has_comment_mark(row: Row) -> bool:
    """The mark leaves the first cell when columns are inserted or moved in a spreadsheet."""
    return any(cell.startswith("#") for cell in row.cells)


def _count_filled_cells(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _has_values(row: Row) -> bool:
    return any(is_number(cell) or (cell and is_missing(cell)) for cell in row.cells)


def find_header(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """Return the header's index in `rows`, and a name for each column."""
    table_rows = [row for row in rows if not _is_comment(row)] or rows
    widths = Counter(len(row.cells) for row in table_rows)
    # Rows of one cell are titles, unless they are the majority of a nearly uniform table.
    widths[1] *= 2 * widths[1] > widths.total() and len(widths) <= 2
    width = max(widths, key=lambda cell_count: (widths[cell_count], cell_count))
    # Spreadsheets pad all rows to equal width, so a title is recognised by its few filled cells.
    used_count = len({i for row in table_rows for i, cell in enumerate(row.cells[:width]) if cell})

    def is_complete(row: Row) -> bool:
        return min(len(row.cells), _count_filled_cells(row) + (not row.cells[0])) >= used_count

    def is_candidate(row: Row) -> bool:
        is_mostly_filled = 2 * _count_filled_cells(row) > used_count
        return is_complete(row) or (is_mostly_filled and not _is_comment(row))

    index = next((index for index, row in enumerate(rows) if is_candidate(row)), 0)
    if _has_comment_mark(rows[index]) and (uncommented := _find_header_below_comments(rows, index)):
        index = uncommented
    elif not is_complete(rows[index]):
        pairs = pairwise(rows[index + 1 : index + _LOOKAHEAD_ROWS])
        for offset, (row, next_row) in enumerate(pairs, 1):
            if not _has_values(row) and is_complete(row) and _has_values(next_row):
                index += offset
                break
    return index, _get_names(rows[index], rows[index + 1 :], width)


def _find_header_below_comments(rows: Sequence[Row], start: int) -> int | None:
    """Return the first row that is no comment, if it has the heading of an id column.

    A header may start with "#", but cBioPortal puts four such rows above the real one.
    """
    index = next((i for i in range(start, len(rows)) if not _has_comment_mark(rows[i])), None)
    if index is None or _has_values(rows[index]):
        return None
    body_cells = {cell for row in rows[index + 1 :] for cell in row.cells}
    roles = ColumnRole.SAMPLE_ID, ColumnRole.SUBJECT, *GENE_ROLES
    headings = (cell for cell in rows[index].cells if cell not in body_cells)
    return index if any(has_role(cell, *roles) for cell in headings) else None


def _get_names(header: Row, body: Sequence[Row], width: int) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) == width - 1:
        # Either each row ends with a delimiter, or R wrote row names without a heading.
        has_last_cell = any(row.cells[-1].strip() for row in body)
        names.insert(0 if has_last_cell else len(names), "")
    return names


def is_data_row(cells: Sequence[str]) -> bool:
    """Return whether a presumed header is in fact a gene followed by its values.

    >>> [is_data_row(row.split()) for row in ("TP53 0.04", "gene 1 2", "TP53 p")]
    [True, False, False]
    """
    values = [cell for cell in cells[1:] if cell]
    if not values or _HEADING.fullmatch(normalise_name(cells[0])):
        return False
    if not all(is_number(cell) or is_missing(cell) for cell in values):
        return False
    # Integers may be sample names or Entrez ids.
    is_measured = not all(cell.isdecimal() for cell in values)
    return len(values) < _MAX_RESULT_COLUMNS or is_measured or detect_id_type(cells[0]) == "Ensembl"


def find_block_labels(title: Row, body: pd.DataFrame) -> dict[int, str]:
    """Return labels by column index, if `title` has merged cells above blocks of numbers."""
    starts = [index for index, cell in enumerate(title.cells[: body.shape[1]]) if cell]
    is_numeric = [dtype.kind == "f" for dtype in body.dtypes]
    if len(starts) < 2 or not starts[0] or not all(is_numeric[index] for index in starts):
        return {}
    blocks = pairwise([*starts, len(is_numeric)])
    return {index: title.cells[start] for start, end in blocks for index in range(start, end)}
