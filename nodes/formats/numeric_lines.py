"""A fast path for large tables in which each line is a few labels followed by numbers.

Arrow's float parser reads the numbers in place, in blocks of lines that threads share.
`pyarrow.csv` needs more CPU time for tall tables, and has a fixed cost for each column.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.archives import MAX_CELLS
from cogloom.nodes.formats.cell_types import CellGrid
from cogloom.nodes.formats.number_parsing import ANY_COMMA, ANY_POINT, POINT, TEXT, parse_numbers
from cogloom.nodes.formats.text_file import Rows, TextFile
from cogloom.nodes.formats.tokenizer import take_byte_ranges
from cogloom.nodes.kernels.arrays import BoolArray, IntArray
from cogloom.nodes.tables.number_syntax import DecimalMark

_BLOCK_CHARACTERS, _MAX_UINT32_DIGITS, _MAX_THREADS = 2**19, 9, 4
_LINE_FEED, _MINUS, _POINT, _ZERO, _NINE = b"\n-.09"


class _NotNumericError(Exception):
    """The lines need the general parser."""


def parse_numeric_lines(
    file: TextFile, span: slice, head: Rows, width: int, delimiter: str, decimal: DecimalMark | None
) -> pd.DataFrame | None:
    """Return what `parse_rows` would for `file.text[span]`, whose first rows are `head`.

    Returns None, and raises no error, unless the numbers are unquoted and have decimal points.
    """
    grid, text = CellGrid(head.get_grid(width), width), file.text
    label_count = 1 + int(np.flatnonzero(grid.has_notation(TEXT | ANY_COMMA)).max(initial=0))
    start, stop, _ = span.indices(len(text))
    while text.endswith("\n\n", start, stop):
        stop -= 1
    row_count = text.count("\n", start, stop)
    if label_count == width or decimal == "comma" or row_count * width > min(MAX_CELLS, stop):
        return None
    points_are_decimal = bool(decimal or delimiter == "," or grid.has_notation(POINT).any())
    parser = _BlockParser(width, label_count, ord(delimiter), points_are_decimal)
    parser.expects_integers = not grid.has_notation(ANY_POINT)[label_count:].any()
    values = np.empty((row_count, width - label_count))
    label_lines: list[str] = []
    thread_count = min(os.process_cpu_count() or 1, _MAX_THREADS)
    with (
        suppress(_NotNumericError, pa.ArrowInvalid, InputError),
        ThreadPoolExecutor(thread_count) as pool,
    ):
        blocks = _iter_blocks(text, start, stop)
        for lines, block in pool.map(parser.parse_block, blocks, buffersize=2 * thread_count):
            values[len(label_lines) : len(label_lines) + len(block)] = block
            label_lines += lines
        rows = replace(file, text="\n".join([*label_lines, ""])).split_rows(delimiter)
        if len(rows) == row_count and (rows.widths == label_count).all():
            labels = CellGrid(rows.get_grid(label_count), label_count)
            if not labels.has_commas():
                numbers = pd.DataFrame(values, columns=range(label_count, width), copy=False)
                return pd.concat(
                    [labels.to_frame(str, decimal, points_are_decimal), numbers], axis=1
                )
    return None


def _iter_blocks(text: str, start: int, stop: int) -> Iterator[str]:
    """Yield whole lines of `text[start:stop]`, each block with a leading line feed."""
    while start < stop:
        end = text.find("\n", start + _BLOCK_CHARACTERS, stop) + 1 or stop
        yield text[start - 1 : end] if start else "\n" + text[:end]
        start = end


class _BlockParser:
    """Parses the blocks of one table, in any order."""

    def __init__(
        self, width: int, label_count: int, delimiter: int, points_are_decimal: bool
    ) -> None:
        self._width, self._label_count, self._delimiter = width, label_count, delimiter
        self._points_are_decimal = points_are_decimal
        self._has_three_decimals: set[bool] = set()
        self.expects_integers = False

    def parse_block(self, lines: str) -> tuple[list[str], Any]:
        """Return each line's label cells as one string, and the numbers."""
        data, width = np.frombuffer(lines.encode(errors="replace"), np.uint8), self._width
        is_line_feed = data == _LINE_FEED
        is_separator = (data == self._delimiter) | is_line_feed
        # Cell i lies between offsets[i] and offsets[i + 1].
        offsets = np.flatnonzero(is_separator)
        shape = np.count_nonzero(is_line_feed) - 1, width
        if len(offsets) - 1 != shape[0] * width or not is_line_feed[offsets[::width]].all():
            raise _NotNumericError
        bounds = np.column_stack((offsets[:-1:width] + 1, offsets[self._label_count :: width]))
        labels = take_byte_ranges(data, bounds).view(pa.string()).to_pylist()

        # Arrow also accepts 007 and nan(1), so such cells are left to `parse_numbers`.
        starts = offsets[:-1]
        first = data[1:].take(starts)
        if has_signs := (is_negative := first == _MINUS).any():
            first = data[1:].take(starts := starts + is_negative)
        second = data[2:].take(starts, mode="clip")
        is_plain = (first - _ZERO < 10) & ((first != _ZERO) | (second - _ZERO >= 10))
        is_special = (data - _MINUS > _NINE - _MINUS) ^ is_separator
        indices = np.searchsorted(offsets, np.flatnonzero(is_special)) - 1
        is_plain[indices] &= second[indices] == _POINT
        is_other = ~is_plain
        for mask in (is_plain, is_other):
            mask.reshape(shape)[:, : self._label_count] = False

        # With each separator and sign as a leading zero, the cells are adjacent.
        digits = data + is_separator.view(np.uint8) * np.uint8((_ZERO - self._delimiter) % 256)
        if has_signs:
            digits[starts.compress(is_negative)] = _ZERO
        values = _parse_integers(digits, offsets, is_plain) if self.expects_integers else None
        if values is None:
            validity = np.packbits(is_plain, bitorder="little")
            buffers = [*map(pa.py_buffer, (validity, offsets.astype(np.int32), digits))]
            floats = pa.Array.from_buffers(pa.string(), len(starts), buffers).cast(pa.float64())
            values = np.frombuffer(floats.buffers()[1], count=len(starts))
        if has_signs:
            values = values * (1 - 2 * is_negative.view(np.int8))

        # Numbers of 16 digits are identifiers, unless they have an exponent.
        if max(values.max(), -values.min()) >= 1e15:
            is_other |= is_plain & (np.abs(values) >= 1e15)
        if not self._points_are_decimal:
            self._check_points(data, offsets, is_plain)
        if len(indices := np.flatnonzero(is_other)):
            bounds = np.column_stack((offsets[indices] + 1, offsets[indices + 1]))
            notations, numbers = parse_numbers(take_byte_ranges(data, bounds).view(pa.string()))
            if (notations & (TEXT | ANY_COMMA if self._points_are_decimal else 255)).any():
                raise _NotNumericError
            values = values.astype(np.float64)
            values[indices] = numbers
        return labels, values.reshape(shape)[:, self._label_count :]

    def _check_points(self, data: Any, offsets: IntArray, is_plain: BoolArray) -> None:
        """Reject a mix of cells such as 1.234 and 567, where the point may separate thousands."""
        is_match = (data.take(offsets[1:] - 4, mode="clip") == _POINT) & (np.diff(offsets) > 5)
        self._has_three_decimals |= {v for v in (True, False) if (is_plain & (is_match == v)).any()}
        if len(self._has_three_decimals) > 1:
            raise _NotNumericError


def _parse_integers(digits: Any, offsets: IntArray, is_plain: BoolArray) -> Any:
    """Return the cells' values by Horner's rule, or None unless all are short integers.

    For read counts this is about twice as fast as Arrow's parser.
    """
    lengths = (np.diff(offsets.astype(np.int32)) - 1) * is_plain
    if (max_length := int(lengths.max())) > _MAX_UINT32_DIGITS:
        return None
    values, lengths = np.zeros(len(lengths), np.uint32), lengths.astype(np.uint8)
    padded = np.concatenate((np.zeros(max_length, np.uint8), digits - _ZERO))
    for index in range(max_length):
        column = padded[index:].take(offsets[1:]) * (lengths >= max_length - index)
        if column.max() > 9:
            return None
        values *= 10
        values += column
    return values.astype(np.float64)
