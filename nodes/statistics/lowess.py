"""Robust locally weighted regression (Cleveland 1979), with the defaults of R's `lowess`."""

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray, IntArray

_ROBUSTNESS_ITERATIONS = 3
_KNOT_SPACING = 0.01
"""The maximum distance between fitted points, as a fraction of the range of x."""


def fit_lowess(x: FloatArray, y: FloatArray, span: float) -> tuple[FloatArray, FloatArray]:
    """Return the knots of the curve and its values there, for `np.interp`.

    `span` is the fraction of the points that each local regression uses.

    >>> fit_lowess(np.arange(5.0), 2 * np.arange(5.0), span=1)[1].round(6) + 0
    array([0., 2., 4., 6., 8.])
    """
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    knot_indices = _select_knots(x)
    knots, neighbour_count = x[knot_indices], min(max(int(span * len(x) + 1e-7), 2), len(x))
    # The window slides right while the point that it gains is nearer than the point that it loses.
    starts = np.searchsorted(x[:-neighbour_count] + x[neighbour_count:], 2 * knots)
    radii = np.maximum(knots - x[starts], x[starts + neighbour_count - 1] - knots)
    ends = np.searchsorted(x, knots + radii, side="right")
    windows = [slice(start, end) for start, end in zip(starts, ends, strict=True)]
    kernels = [
        _compute_weights(np.abs(x[window] - knot), radius, power=3)
        for window, knot, radius in zip(windows, knots, radii, strict=True)
    ]

    centre, robustness = x.mean(), np.ones(len(x))
    products = np.stack([np.ones(len(x)), x - centre, y, (x - centre) ** 2, (x - centre) * y])
    for _ in range(_ROBUSTNESS_ITERATIONS + 1):
        weighted = products * robustness
        sums = [weighted[:, window] @ k for window, k in zip(windows, kernels, strict=True)]
        fitted = _evaluate_lines(np.array(sums).T, knots - centre, 0.001 * np.ptp(x))
        fitted = np.where(np.isnan(fitted), y[knot_indices], fitted)
        residuals = np.abs(y - np.interp(x, knots, fitted))
        cutoff = 6 * np.median(residuals)
        if cutoff <= 1e-7 * residuals.mean():
            break
        robustness = _compute_weights(residuals, cutoff, power=2)
    return knots, fitted


def _select_knots(x: FloatArray) -> IntArray:
    """Return the indices, in the sorted `x`, at which a line is fitted."""
    indices, spacing = [0], _KNOT_SPACING * np.ptp(x)
    while (knot := x[indices[-1]]) < x[-1]:
        next_distinct, beyond = np.searchsorted(x, [knot, knot + spacing], side="right")
        indices.append(max(next_distinct, beyond - 1))
    return np.array(indices)


def _compute_weights(distances: FloatArray, radius: float, power: int) -> FloatArray:
    """Return bisquare (`power` 2) or tricube (3) weights, with Cleveland's cut-offs."""
    ratios = distances / max(radius, np.finfo(float).tiny)
    weights = 1 - np.square(ratios) * (ratios if power == 3 else 1)
    weights *= np.square(weights) if power == 3 else weights
    weights[ratios <= 0.001], weights[ratios > 0.999] = 1, 0
    return weights


def _evaluate_lines(sums: FloatArray, knots: FloatArray, min_deviation: float) -> FloatArray:
    """`sums` has the weighted sums of 1, x, y, x * x and x * y, with shape (5, knot_count)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x, mean_y, mean_xx, mean_xy = sums[1:] / sums[0]
        variances = mean_xx - mean_x**2
        slopes = np.where(variances > min_deviation**2, (mean_xy - mean_x * mean_y) / variances, 0)
    return np.asarray(mean_y + slopes * (knots - mean_x))
