"""Detection of numeric columns that are not genes, by their values.

Clinical variables are pasted before or after the genes. A column at either end of the table
therefore needs one sign that it is no gene, and any other column needs an impossible value.
"""

import re
from collections.abc import Sequence

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray

_MIN_GENES, _MIN_SAMPLES = 20, 6
# A trait that more than this fraction of the inner columns has is one of the genes.
_MAX_INNER_FRACTION = 0.01
_MAX_END_COLUMNS, _MAX_REFERENCE_COLUMNS, _MAX_ROWS = 50, 1000, 200
_MAX_LOG_VALUE, _MAX_DIGITS = 30, 6
# A gene's values end in this many more zeros than usual with a probability of 1e-8.
_MIN_MISSING_DIGITS = 8
_VARIABLE_NAME = re.compile(r"^[a-z]{2,}([_.(]|$)|\s")


def find_clinical_columns(
    names: Sequence[str], values: FloatArray, is_positive: BoolArray
) -> dict[int, str]:
    """Return the reason why a column of `values` is no gene, by its index.

    Raises InputError if a column is unlike the genes but could be one.
    """
    sample_count, column_count = values.shape
    if column_count < _MIN_GENES or sample_count < _MIN_SAMPLES:
        return {}
    values = np.where(np.isinf(values), np.nan, values)
    end_count = min(_MAX_END_COLUMNS, column_count // 4)
    ends = range(end_count), range(column_count - 1, column_count - 1 - end_count, -1)
    step = 1 + column_count // _MAX_REFERENCE_COLUMNS
    inner = np.arange(end_count, column_count - end_count, step)
    examined = np.concatenate((inner, *ends))
    signs = _compute_signs([names[i] for i in examined], values[:, examined], is_positive)
    reasons = {
        int(column): reason
        for reason, mask in signs.items()
        if mask[: len(inner)].mean() <= _MAX_INNER_FRACTION
        for column in examined[mask]
    }
    found = dict.fromkeys(_find_impossible_logarithms(values), "too large for a log scale")
    for end in ends:
        for column in end:
            if column not in reasons and column not in found:
                _require_gene_range(names[column], column, values, [*found, *reasons])
                break
            found.setdefault(column, reasons.get(column, ""))
    return found


def _compute_signs(
    names: Sequence[str], values: FloatArray, is_positive: BoolArray
) -> dict[str, BoolArray]:
    """Return a mask over the columns for each sign of a clinical variable."""
    is_constant = [np.ptp(values[mask], axis=0) == 0 for mask in (is_positive, ~is_positive)]
    rows = np.nan_to_num(values[:_MAX_ROWS])
    decimals = _count_decimals(rows)
    magnitudes = np.floor(np.log10(np.abs(np.where(rows == 0, 1, rows))))
    # Tables are rounded either to decimals or to significant digits.
    deficits = [
        np.median(digits.max(axis=0)) - digits.max(axis=0)
        for digits in (decimals, np.minimum(decimals + magnitudes + 1, _MAX_DIGITS))
    ]
    missing_digits = np.minimum(*deficits) * np.count_nonzero(rows, axis=0)
    is_variable = np.ptp(rows, axis=0) > 0
    return {
        "named unlike the genes": np.array([bool(_VARIABLE_NAME.search(name)) for name in names]),
        "rounded unlike the genes": is_variable & (missing_digits >= _MIN_MISSING_DIGITS),
        "fractional among counts": decimals.any(axis=0),
        "a copy of the class": is_constant[0] & is_constant[1] & (np.ptp(values, axis=0) > 0),
    }


def _count_decimals(values: FloatArray) -> FloatArray:
    is_inexact = [np.round(values, digits) != values for digits in range(_MAX_DIGITS)]
    return np.asarray(np.sum(is_inexact, axis=0), np.float64)


def _find_impossible_logarithms(values: FloatArray) -> list[int]:
    """Return the columns that exceed any log2 value, if the other columns are clearly logs."""
    maxima = np.nan_to_num(np.fmax.reduce(values))
    median, high = np.quantile(maxima, [0.5, 0.9])
    is_large = maxima > _MAX_LOG_VALUE
    # Linear values have a long tail, which reaches the limit without a gap.
    is_log = high < 2 * median and maxima[~is_large].max(initial=0) < 0.8 * _MAX_LOG_VALUE
    return np.flatnonzero(is_large).tolist() if is_log and high < _MAX_LOG_VALUE else []


def _require_gene_range(name: str, column: int, values: FloatArray, excluded: list[int]) -> None:
    minima, maxima = np.fmin.reduce(values), np.fmax.reduce(values)
    low = np.fmin.reduce(np.delete(minima, [column, *excluded]), initial=np.inf)
    high = np.fmax.reduce(np.delete(maxima, [column, *excluded]), initial=-np.inf)
    margin = (high - low) * 0.75
    is_outside = minima[column] < low - margin or maxima[column] > high + margin
    if is_outside and low < high <= _MAX_LOG_VALUE:
        raise InputError(
            f'the column "{name}" may be a clinical variable: its values are {minima[column]:g} '
            f"to {maxima[column]:g}, and those of the genes {low:g} to {high:g}.",
            f'Add "{name}" to annotations or, if it is a gene, add "none".',
        )
