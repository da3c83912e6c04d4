"""Splits delimited text into one Arrow array of cells.

`pyarrow.csv` and `pandas.read_csv` need a constant column count and have a fixed cost per column.
Input files have titles, ragged rows and up to 60,000 columns, so NumPy locates the delimiters.
"""

import re
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from cogloom.engine.errors import InputError
from cogloom.nodes.kernels.arrays import IntArray

_QUOTED_CELL = re.compile(rb'"((?:[^"]++|"")*+)"?')


def tokenize(
    text: bytes, delimiter: str, file_name: str, *, multiline: bool
) -> tuple[Any, IntArray, IntArray]:
    """Split UTF-8 `text`, which ends in a line feed, into trimmed and unquoted cells.

    A quotation mark is literal unless it encloses a whole cell. With `multiline`, a quoted cell may
    contain line feeds. Returns the cells, each row's exclusive end index and its line number.
    """
    data, separator = np.frombuffer(text, np.uint8), delimiter.encode()
    ends = _find_bytes(text, separator + b"\n")
    bounds = np.zeros((len(ends), 2), np.int32)
    bounds[1:, 0], bounds[:, 1] = ends[:-1] + 1, ends
    line_ends = np.flatnonzero(data[ends] == ord("\n"))
    blanks = b" " if delimiter == "\t" else b" \t"
    blank_runs = find_runs(_find_bytes(text, blanks.replace(separator, b"")))
    _trim_cells(bounds, ends, *blank_runs)
    is_kept, is_line_kept = np.ones(len(ends), np.bool_), np.ones(len(line_ends), np.bool_)
    if delimiter == " ":
        is_kept = (bounds[:, 0] < bounds[:, 1]) | (data[ends] != ord(" "))

    # A quoted cell without inner quotation marks or separators only needs narrower bounds.
    quotes = _find_bytes(text, b'"')
    cell_indices = np.searchsorted(ends, quotes)
    is_opening = bounds[cell_indices, 0] == quotes
    is_simple = is_opening & (np.append(quotes[1:], -2) + 1 == ends[cell_indices])
    bounds[cell_indices[is_simple]] += (1, -1)
    _trim_cells(bounds, ends, *blank_runs)

    # Any other quoted cell is unescaped in place, and replaces the pieces that it was split into.
    pending = np.column_stack((quotes, cell_indices))[is_opening & ~is_simple].tolist()
    cell_end = re.compile(b"[ \n]" if delimiter == " " else b"[%b]*[%b\n]" % (blanks, separator))
    data, offset = data.copy() if pending else data, 0
    for start, first_index in pending:
        if start < offset or not (quoted := _QUOTED_CELL.match(text, start)):
            continue
        terminator = cell_end.match(text, quoted.end())
        if line_feed_count := quoted[1].count(b"\n"):
            line_index = int(line_ends.searchsorted(first_index))
            if not multiline:
                continue
            if not terminator:
                raise InputError(
                    f"{file_name}, line {line_index + 1}: cannot be split into cells, since a "
                    "quoted cell has no closing quotation mark.",
                    "Check the line's quotation marks, and that the file is not truncated.",
                )
            is_line_kept[line_index : line_index + line_feed_count] = False
        if terminator:
            content, offset = quoted[1].replace(b'""', b'"').strip(blanks), terminator.end()
            last_index = first_index + line_feed_count + quoted[1].count(separator)
            data.data[start : start + len(content)] = content
            bounds[last_index] = start, start + len(content)
            is_kept[first_index:last_index] = False

    row_ends = line_ends[is_line_kept] + 1
    row_ends -= np.searchsorted(np.flatnonzero(~is_kept), row_ends)
    cells = take_byte_ranges(data, bounds if is_kept.all() else bounds.compress(is_kept, axis=0))
    return cells.view(pa.string()), row_ends, np.append(1, np.flatnonzero(is_line_kept)[:-1] + 2)


def take_byte_ranges(data: Any, bounds: Any) -> Any:
    """Return `data[start:end]` for each row of `bounds`, as an Arrow binary array.

    `bounds` has shape (range_count, 2), and is non-decreasing when flattened.
    """
    buffers = [None, pa.py_buffer(np.ascontiguousarray(bounds, np.int32)), pa.py_buffer(data)]
    with_gaps = pa.Array.from_buffers(pa.binary(), max(bounds.size - 1, 0), buffers)
    with_gaps.validate(full=True)  # Arrow's kernels do not check the offsets.
    return with_gaps.take(np.arange(0, bounds.size, 2, dtype=np.int32))


def find_runs(indices: IntArray) -> tuple[IntArray, IntArray]:
    """Return the start and the exclusive end of each run of consecutive `indices`."""
    is_first = np.diff(indices, prepend=-2) > 1
    return indices[is_first], indices[np.roll(is_first, -1)] + 1


def _find_bytes(text: bytes, values: bytes) -> IntArray:
    """Return the offsets of all bytes in `text` that are among `values`."""
    masks = [np.frombuffer(text, np.uint8) == value for value in values if value in text]
    return np.flatnonzero(reduce(np.logical_or, masks) if masks else [])


def _trim_cells(bounds: Any, ends: IntArray, run_starts: IntArray, run_ends: IntArray) -> None:
    """Exclude leading and trailing runs of blanks from `bounds`, in place."""
    cell_indices = np.searchsorted(ends, run_starts)
    is_leading = bounds[cell_indices, 0] == run_starts
    is_trailing = (bounds[cell_indices, 1] == run_ends) & (bounds[cell_indices, 0] < run_starts)
    bounds[cell_indices[is_leading], 0] = run_ends[is_leading]
    bounds[cell_indices[is_trailing], 1] = run_starts[is_trailing]
