"""Scale detection, and the per-sample transformation to log2."""

from dataclasses import replace

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.matrices import replace_values
from cogloom.nodes.expression.methods_text import SCALE_SENTENCES
from cogloom.nodes.expression.normalisation import MIN_GENOME_WIDE_GENES, normalise_dataset
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.values import Scale

# The log2 values of arrays and sequencing stay below this.
_MAX_LOG_VALUE = 30
# Those of mass spectrometry lie in this range.
_LOG_ION_INTENSITY_RANGE = (8, 45)
_MIN_LARGE_GENES = 10
_MIN_ZERO_FRACTION_OF_COUNTS = 0.01
_MIN_INTEGER_FRACTION, _MIN_INTEGER_FRACTION_OF_ESTIMATES = 0.9, 0.25
# Larger values may be integers only because they were rounded to a few significant digits.
_MAX_UNROUNDED_VALUE = 100
_MIN_LIBRARY_SIZE_RATIO = 2.0
_MAX_MEDIAN_OF_RATIOS = 1.5


def _is_integer_valued(values: FloatArray) -> bool:
    """Tolerate some non-integers, which result from averaging the counts of duplicate genes."""
    non_integer_count = np.count_nonzero(np.abs(values - np.rint(values)) > 0)
    limit = (1 - _MIN_INTEGER_FRACTION) * np.count_nonzero(values)
    return bool(non_integer_count <= limit and not (values < 0).any())


def _are_counts(values: FloatArray) -> bool:
    """Counts differ from rounded intensities by having many zeros or unequal library sizes.

    Estimated counts are integers except where reads map to several genes. Rounding or averaging
    also yields integers, but about as many half-integers.
    """
    if np.nanmin(values) < 0 or np.nanmax(values) <= _MAX_LOG_VALUE:
        return False
    if _is_integer_valued(values):
        totals = np.nansum(values, axis=1)
        is_sparse = np.count_nonzero(values == 0) > _MIN_ZERO_FRACTION_OF_COUNTS * values.size
        return bool(is_sparse or totals.max() > _MIN_LIBRARY_SIZE_RATIO * totals.min())
    # Values up to 1 are left out, since intensities are often clipped to 1.
    small = values[(values > 1) & (values < _MAX_UNROUNDED_VALUE)]
    fractions = small - np.floor(small)
    integer_count, half_count = np.count_nonzero(fractions == 0), np.count_nonzero(fractions == 0.5)
    is_mixed = integer_count > _MIN_INTEGER_FRACTION_OF_ESTIMATES * len(small)
    is_mixed &= integer_count > 3 * half_count
    return bool(is_mixed and np.nanmin(values) <= 1 and _has_linear_tail(values))


def _has_linear_tail(values: FloatArray) -> bool:
    """A few large values suffice, unless a gap marks them as stray clinical columns."""
    lowest, highest = _LOG_ION_INTENSITY_RANGE
    if np.nanmax(values) < highest and np.nanmin(values[values != 0], initial=highest) > lowest:
        return False
    is_large = values > _MAX_LOG_VALUE
    large_count = np.count_nonzero(is_large)
    if large_count > 0.01 * values.size:
        return True
    adjacent_count = np.count_nonzero(values > 2 / 3 * _MAX_LOG_VALUE) - large_count
    has_gap = adjacent_count < large_count / 10
    return bool(np.count_nonzero(is_large.any(axis=0)) >= _MIN_LARGE_GENES and not has_gap)


def detect_scale(values: FloatArray) -> Scale:
    """Infer the scale of a matrix of shape (sample_count, gene_count)."""
    if _are_counts(values):
        return "counts"
    if _has_linear_tail(values):
        return "linear"
    # Ratios to a reference are as small as logarithms, but are positive with a median near 1.
    are_ratios = np.nanmin(values) > 0 and np.nanmedian(values) < _MAX_MEDIAN_OF_RATIOS
    return "linear" if are_ratios else "log"


def assign_scale(data: Dataset, scale: Scale | None = None) -> Dataset:
    """Record `scale` (default: detected) in newly read `data`. Log values are then normalised."""
    scale = scale or detect_scale(data.expression.values)
    data = replace(data, expression=replace(data.expression, scale=scale))
    return normalise_dataset(data) if scale == "log" else data


def log_transform_dataset(
    data: Dataset,
    scale: Scale | None = None,
    *,
    normalise: bool = True,
    reporter: Reporter = LOG_REPORTER,
) -> Dataset:
    """Apply `log_transform_expression` to the samples of `data`, then normalise between them."""
    source = data.expression
    if (scale or source.scale) == "log":
        expression, rows = source, data.rows
    else:
        subset = replace_values(data, source.values[data.rows], source.genes)
        expression, rows = replace(subset.expression, scale=source.scale), subset.rows
    transformed = log_transform_expression(expression, scale, reporter=reporter)
    data = replace(data, expression=transformed, rows=rows, normalisation=None)
    return normalise_dataset(data, reporter=reporter) if normalise else data


def log_transform_expression(
    expression: Expression, scale: Scale | None = None, *, reporter: Reporter = LOG_REPORTER
) -> Expression:
    """Convert counts to log2(CPM + 1) and linear values to log2(max(x, 0) + 1).

    `scale` overrides that of `expression`. If neither is set, it is detected.
    """
    values, library_sizes, is_detected = expression.values, None, scale is None
    scale = scale or expression.scale or detect_scale(values)
    reporter.describe_method(SCALE_SENTENCES[scale])
    value_range = f"{np.nanmin(values):,.6g} to {np.nanmax(values):,.7g}"
    summary = f"scale {'detected' if is_detected else 'set'}: {scale} ({value_range})"
    if scale == "log":
        reporter.note(f"{summary}, not transformed.")
        return expression if expression.scale == "log" else replace(expression, scale="log")

    if scale == "counts":
        library_sizes = np.nansum(values, axis=1)
        if (values < 0).any():
            cause = f"scale is counts, but the minimum value is {np.nanmin(values):g}."
            raise InputError(cause, "Counts cannot be negative: set scale to linear or log.")
        if not library_sizes.all():
            sample = expression.samples[int(library_sizes.argmin())]
            raise InputError(f"{sample} has a library size of 0.", "Remove that sample.")
        values = values * (1e6 / library_sizes[:, None])
        reporter.note(f"{summary}, transformed to log2(CPM + 1).")
    else:
        fraction = np.count_nonzero(values < 0) / values.size
        clipping = f"; {100 * fraction:.2g}% were negative and were set to 0" if fraction else ""
        reporter.note(f"{summary}, transformed to log2(x + 1){clipping}.")
        is_panel = values.shape[1] < MIN_GENOME_WIDE_GENES
        if is_detected and is_panel and _is_integer_valued(values):
            reporter.warn("integers were treated as intensities. For reads, set scale=counts.")
        values = np.maximum(values, 0)
    np.log2(np.add(values, 1, out=values), out=values)
    return replace(expression, values=values, library_sizes=library_sizes, scale="log")
