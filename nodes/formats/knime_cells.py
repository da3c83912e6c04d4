"""Decodes the rows of a KNIME table.

A row is a key block, a block for each column, and an end marker. A block ends at the byte "a", and
the byte "b" escapes the next one. A cell's first byte is a tag that identifies its type.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cogloom.nodes.formats.tokenizer import take_byte_ranges
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray

MISSING, UNKNOWN, STRING, DOUBLE, INT, LONG, BOOLEAN, DATE, TIME = range(9)

_DTYPES = {DOUBLE: ">f8", INT: ">i4", LONG: ">i8", BOOLEAN: "u1", DATE: ">i8", TIME: ">i8"}
_BLOCK_END, _ESCAPE, _ROW_END, _LONG_STRING = 0x61, 0x62, 0x83, 0xFFFF
_PADDING_BYTES = 16


class CorruptRowError(Exception):
    """Its argument is the number of the first row that cannot be decoded."""


def decode_cells(
    stream: bytes, type_by_tag: Any, row_count: int, width: int
) -> tuple[Any, FloatArray, Any]:
    """Return each cell's type, its number or NaN, and its text as an Arrow binary array.

    All three have shape (row_count * width,). `width` includes the row keys.
    """
    data, ends = _unescape_blocks(stream)
    cell_count = row_count * width
    has_extra_blocks, ends = len(ends) > cell_count, ends[:cell_count]
    starts = np.append(np.int32(0), ends + 1)
    starts[width::width] += 1
    size, starts = starts[-1], starts[:-1]
    is_valid = starts < ends
    is_valid[width - 1 :: width] &= data[ends[width - 1 :: width] + 1] == _ROW_END
    types = type_by_tag[data[starts]]
    types[::width] = STRING
    starts += 1
    starts[::width] -= 1

    values = np.full(len(starts), np.nan)
    for cell_type, dtype in _DTYPES.items():
        mask = types == cell_type
        is_valid &= ~mask | (ends - starts == np.dtype(dtype).itemsize)
        values[mask] = _read_numbers(data, starts[mask], dtype)
    values[np.isnan(values)] = np.nan  # KNIME files may hold signalling NaNs.

    is_string: BoolArray = types == STRING
    lengths = _read_numbers(data, starts[is_string], ">u2").astype(np.int64)
    text_starts, is_long = starts[is_string] + 2, lengths == _LONG_STRING
    lengths[is_long] = _read_numbers(data, text_starts[is_long], ">i8")
    text_starts[is_long] += 8
    is_valid[is_string] &= (lengths == ends[is_string] - text_starts) & (lengths >= 0)
    is_complete = len(ends) == cell_count and size == len(data) - _PADDING_BYTES
    if has_extra_blocks or not is_complete or not is_valid.all():
        raise CorruptRowError(int(np.append(is_valid, False).argmin()) // width + 1)
    bounds = np.column_stack((ends, ends))
    bounds[is_string, 0] = text_starts
    return types, values, take_byte_ranges(data, bounds)


def _unescape_blocks(stream: bytes) -> tuple[Any, Any]:
    """Return `stream` without its escape bytes and with padding, and the offsets of block ends."""
    data = np.frombuffer(stream + bytes(_PADDING_BYTES), np.uint8)
    # In a run of escape bytes, every second one is a literal.
    candidates = np.flatnonzero(data == _ESCAPE)
    run_starts = np.maximum.accumulate(candidates * (np.diff(candidates, prepend=-2) > 1))
    escapes = candidates[(candidates - run_starts) % 2 == 0]
    is_end, is_kept = data == _BLOCK_END, np.ones(len(data), np.bool_)
    is_end[escapes + 1] = is_kept[escapes] = False
    return data[is_kept], np.flatnonzero(is_end[is_kept]).astype(np.int32)


def _read_numbers(data: Any, offsets: IntArray, dtype: str) -> Any:
    """Return the number of type `dtype` that is stored at each of the byte `offsets`."""
    return sliding_window_view(data, np.dtype(dtype).itemsize).view(dtype)[offsets, 0]
