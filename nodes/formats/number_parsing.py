"""Classifies text cells by their number notation, and converts them to floats with Arrow."""

from string import digits
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.tables.number_syntax import MISSING_VALUES, NUMBER_PATTERNS, UNICODE_MINUS

# Notations are bit flags, so that those of a column can be combined. A missing value has none.
INTEGER, POINT, COMMA, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS, POINT_AND_EXPONENT, TEXT = (
    np.uint8(1 << bit) for bit in range(7)
)
ANY_POINT, ANY_COMMA = POINT | POINT_OR_THOUSANDS | POINT_AND_EXPONENT, COMMA | COMMA_OR_THOUSANDS


def parse_numbers(cells: Any) -> tuple[NDArray[np.uint8], FloatArray]:
    """Return the notation and the value of each cell in an Arrow string array.

    A mark that may be a thousands separator, as in 1,234, is read as the decimal mark.
    """
    # Most cells are digits with at most one mark, which trimming shows faster than a pattern does.
    unsigned = pc.ascii_ltrim(cells, "-")
    fractions = pc.ascii_ltrim(unsigned, digits)
    marks = pc.index_in(pc.ascii_rtrim(fractions, digits), pa.array(["", ".", ","]))
    marks = np.asarray(marks.fill_null(3), np.uint8)
    lengths, unsigned_lengths, fraction_lengths = (
        np.asarray(pc.binary_length(part)) for part in (cells, unsigned, fractions)
    )
    digit_counts = unsigned_lengths - fraction_lengths
    is_zero = np.asarray(pc.starts_with(unsigned, "0"), np.bool_)
    is_simple = (marks < 3) & (lengths <= unsigned_lengths + 1) & (digit_counts > 0)
    is_simple &= (digit_counts == 1) | ~is_zero & (digit_counts <= 15)
    is_ambiguous = (fraction_lengths == 4) & (digit_counts <= 3) & ~is_zero
    by_mark = [INTEGER, POINT, COMMA, TEXT, INTEGER, POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS, TEXT]
    notations = np.take(by_mark, marks + np.uint8(4) * is_ambiguous)
    numbers, values = cells.filter(is_simple), np.empty(len(cells))
    if (marks[is_simple] == 2).any():
        numbers = pc.replace_substring(numbers, ",", ".")
    values[is_simple] = numbers.cast(pa.float64())

    others = cells.filter(~is_simple).dictionary_encode()
    codes, (other_notations, other_values) = others.indices, _parse_by_pattern(others.dictionary)
    notations[~is_simple], values[~is_simple] = other_notations[codes], other_values[codes]
    return notations, values


def _parse_by_pattern(cells: Any) -> tuple[NDArray[np.uint8], FloatArray]:
    """Apply the full syntax, with missing values, thousands separators, exponents and infinity."""
    is_point, is_comma = (match_pattern(cells, NUMBER_PATTERNS[m]) for m in ("point", "comma"))
    is_missing = np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING_VALUES)), np.bool_)
    notations, values = TEXT * ~is_missing, np.full(len(cells), np.nan)
    is_number = is_point | is_comma
    numbers, is_point, is_comma = cells.filter(is_number), is_point[is_number], is_comma[is_number]
    conditions = {
        COMMA: ~is_point,
        POINT_AND_EXPONENT: ~is_comma & match_pattern(numbers, "[eE]"),
        POINT: ~is_comma,
        POINT_OR_THOUSANDS: match_pattern(numbers, r"\."),
        COMMA_OR_THOUSANDS: match_pattern(numbers, ","),
    }
    notations[is_number] = np.select(list(conditions.values()), list(conditions), INTEGER)
    has_decimal_comma = notations[is_number] & ANY_COMMA > 0
    numbers = pc.if_else(has_decimal_comma, *(pc.replace_substring(numbers, m, "") for m in ".,"))
    for old, new in (("'", ""), (" ", ""), (UNICODE_MINUS, "-"), (",", ".")):
        numbers = pc.replace_substring(numbers, old, new)
    values[is_number] = numbers.cast(pa.float64())
    return notations, values


def match_pattern(cells: Any, pattern: str) -> BoolArray:
    """Return which cells of an Arrow string array contain a match of the regular expression."""
    return np.asarray(pc.match_substring_regex(cells, pattern), np.bool_)
