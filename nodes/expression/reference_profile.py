"""Between-sample normalisation against the mean profile of a training set.

Each sample is compared with the profile by itself, so its result depends on no other new sample.
Counts get one TMM factor. Other values get a piecewise linear trend of their log ratio to the
profile over the profile's level, as in loess normalisation. It passes through the median log ratios
of equal-sized bins. The residuals are divided by the sample's gain, its overall slope against the
profile, so that neither brightness nor dynamic range remains.

Data with a floor are log2(signal + 2**floor). They have no gain, and only the signal is scaled.
An undetected gene thus stays constant, instead of taking on the samples' corrections.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.tmm import compute_tmm_factor

MIN_BIN_SIZE = 200
_MAX_BINS = 10
# More genes would slow every split, and the standard error is already about 0.01 log2.
_MAX_ANCHOR_GENES = 5000
# Data that are centred by gene have no levels over which a trend could be estimated.
_MIN_LEVEL_RANGE = 1
_MAX_GAIN = 2
_MIN_TIES_AT_FLOOR = 3
_DECIMALS = 4


def _compute_signal(values: FloatArray, floors: FloatArray | float) -> FloatArray:
    signal = np.exp2(values)
    signal -= np.exp2(floors)
    return np.maximum(signal, 0, out=signal)


def _compute_row_medians(values: FloatArray) -> FloatArray:
    """Equal `np.nanmedian(values, axis=1)`, but faster, and silent for empty rows."""
    ordered, counts = np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
    rows = np.arange(len(values))
    return np.asarray((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)


@dataclass(frozen=True)
class ReferenceProfile:
    """The target of normalisation.

    Attributes
    ----------
    levels : ndarray of shape (gene_count,)
        Each gene's mean log2 value in the training set, or NaN if it has none.
    floor : float or None
        The value of undetected genes, such as 0 for log2(x + 1). None if there is no such value.
    library_size : float or None
        The median library size, if the values are log2(CPM + 1).
    """

    levels: FloatArray
    floor: float | None
    library_size: float | None

    @classmethod
    def fit(cls, values: FloatArray, library_sizes: FloatArray | None) -> Self:
        """Fit on log2 `values` of shape (sample_count, gene_count)."""
        levels = values.mean(axis=0)
        if len(incomplete := np.flatnonzero(np.isnan(levels))):
            levels[incomplete] = np.ma.masked_invalid(values[:, incomplete]).mean(0).filled(np.nan)
        levels = levels.round(_DECIMALS)
        if library_sizes is not None:
            return cls(levels, 0.0, float(np.median(library_sizes)))
        minima = np.fmin.reduce(values, axis=1)
        tie_counts = np.count_nonzero(values == minima[:, None], axis=1)
        has_floor = np.median(tie_counts) >= _MIN_TIES_AT_FLOOR
        return cls(levels, float(np.median(minima)) if has_floor else None, None)

    @cached_property
    def expressed_columns(self) -> IntArray:
        """The genes whose signal exceeds the floor, in order of level."""
        columns = np.flatnonzero(self.levels > (-np.inf if self.floor is None else self.floor + 1))
        return columns[np.argsort(self.levels[columns], kind="stable")]

    @cached_property
    def _bins(self) -> list[IntArray]:
        columns = self.expressed_columns
        columns = columns[:: -(-len(columns) // _MAX_ANCHOR_GENES)]
        bins = np.array_split(columns, np.clip(len(columns) // MIN_BIN_SIZE, 1, _MAX_BINS))
        gaps = np.diff([np.median(self.levels[members]) for members in bins])
        return bins if gaps.all() and gaps.sum() >= _MIN_LEVEL_RANGE else [columns]

    @cached_property
    def _knots(self) -> FloatArray:
        return np.array([np.median(self.levels[members]) for members in self._bins])

    def estimate_corrections(
        self, values: FloatArray, library_sizes: FloatArray | None
    ) -> FloatArray:
        """Return a row for each sample: its floor, then its log2 ratio to the profile by knot.

        `values` has shape (sample_count, gene_count). Count data have a single knot.
        """
        floors = self._find_floors(values)
        if library_sizes is None or self.library_size is None:
            return np.column_stack([floors, self._estimate_trends(values, floors)])
        columns = np.concatenate(self._bins)
        counts = _compute_signal(values[:, columns], 0) * (library_sizes[:, None] / 1e6)
        reference = _compute_signal(self.levels[columns], 0) * (self.library_size / 1e6)
        factors = [
            compute_tmm_factor(sample, size, reference, self.library_size)
            for sample, size in zip(counts, library_sizes, strict=True)
        ]
        return np.column_stack([np.zeros(len(values)), np.log2(factors)])

    def _find_floors(self, values: FloatArray) -> FloatArray:
        """A sample's floor moves with an offset that was added after the log transformation."""
        if self.floor is None:
            return np.full(len(values), -np.inf)
        minima = np.fmin.reduce(values, axis=1)
        is_tied = np.count_nonzero(values == minima[:, None], axis=1) >= _MIN_TIES_AT_FLOOR
        return np.asarray(np.where(is_tied, minima, np.minimum(minima, self.floor)))

    def _estimate_trends(self, values: FloatArray, floors: FloatArray) -> FloatArray:
        trends = np.empty((len(values), len(self._bins)))
        for index, columns in enumerate(self._bins):
            samples, levels = values.take(columns, axis=1), self.levels[columns]
            if self.floor is not None:
                # An undetected gene becomes -inf, which still counts as low in the median.
                with np.errstate(divide="ignore"):
                    samples = np.log2(_compute_signal(samples, floors[:, None]))
                levels = np.log2(_compute_signal(levels, self.floor))
            trends[:, index] = _compute_row_medians(samples - levels)
        for row in np.flatnonzero(~np.isfinite(trends).all(axis=1)):
            is_known = np.isfinite(trends[row])
            known = self._knots[is_known], trends[row, is_known]
            trends[row] = np.interp(self._knots, *known) if is_known.any() else 0
        return trends

    def apply_corrections(
        self, values: FloatArray, corrections: FloatArray, levels: FloatArray
    ) -> FloatArray:
        """Normalise `values`, which is overwritten. `levels` has the level of each of its genes."""
        floors, trends = corrections[:, :1], corrections[:, 1:]
        shifts, has_slope = trends, trends.shape[1] > 1
        if has_slope:
            levels = np.nan_to_num(levels, nan=self._knots.mean())
            shifts = self._evaluate_trends(trends, levels)
        if self.floor is None:
            values -= shifts
            if has_slope:
                values -= levels
                values /= np.clip(1 + self._compute_slopes(trends), 1 / _MAX_GAIN, _MAX_GAIN)
                values += levels
            return values
        signal = _compute_signal(values, floors)
        signal *= np.exp2(-shifts)
        signal += np.exp2(self.floor)
        return np.log2(signal, out=signal)

    def _compute_slopes(self, trends: FloatArray) -> FloatArray:
        return np.asarray((trends[:, -1:] - trends[:, :1]) / (self._knots[-1] - self._knots[0]))

    def _evaluate_trends(self, trends: FloatArray, levels: FloatArray) -> FloatArray:
        """Interpolate between the knots. Beyond them, the slope is that of the whole trend."""
        knots, outer_slopes = self._knots, self._compute_slopes(trends)
        lower_slopes = outer_slopes * (self.floor is None)
        slopes = np.hstack([lower_slopes, np.diff(trends) / np.diff(knots), outer_slopes])
        starts = np.arange(-1, len(knots)).clip(0)
        intercepts = trends[:, starts] - slopes * knots[starts]
        segments = knots.searchsorted(levels)
        shifts = slopes.take(segments, axis=1)
        shifts *= levels
        shifts += intercepts.take(segments, axis=1)
        return shifts
