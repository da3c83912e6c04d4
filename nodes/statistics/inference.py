"""Confidence intervals (95%) and permutation p-values."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from cogloom.nodes.kernels.arrays import FloatArray

CI_QUANTILES = (0.025, 0.975)
_CRITICAL_Z = float(ndtri(CI_QUANTILES[1]))
# Means that differ only by summation order compare as equal.
_TOLERANCE = 1e-9
_GRID = np.linspace(0, 1, 10_001)


class Estimate(NamedTuple):
    """A mean, its confidence limits, and the two-sided p-value against a mean of 0."""

    mean: float
    low: float
    high: float
    p: float


def estimate_resampled_mean(
    values: FloatArray, test_train_ratio: float, sample_count: int
) -> Estimate:
    """Apply the corrected resampled t-test (Nadeau and Bengio 2003) to one value per split.

    `test_train_ratio` is the test set size divided by the training set size. It accounts for the
    overlap between splits, so the interval's width does not approach 0 as splits are added.

    Splits can all agree by chance. The standard error is therefore at least that of the score
    interval for no discordant pair among `sample_count` (Tango 1998).
    """
    mean, split_count = float(values.mean()), len(values)
    if split_count < 2:
        return Estimate(mean, np.nan, np.nan, np.nan)
    standard_error = float(np.sqrt((1 / split_count + test_train_ratio) * values.var(ddof=1)))
    standard_error = max(standard_error, _CRITICAL_Z / (sample_count + _CRITICAL_Z**2))
    margin = standard_error * float(stdtrit(split_count - 1, CI_QUANTILES[1]))
    p_value = 2 * float(stdtr(split_count - 1, -abs(mean) / standard_error))
    return Estimate(mean, mean - margin, mean + margin, p_value)


def _invert_score_test(estimate: float, variances: FloatArray) -> tuple[float, float]:
    """Return the range of `_GRID` values that a score test with `variances` does not reject."""
    accepted = np.append(_GRID[np.square(_GRID - estimate) <= _CRITICAL_Z**2 * variances], estimate)
    return float(accepted.min()), float(accepted.max())


def _compute_auc_variances(positive_count: int, negative_count: int) -> FloatArray:
    """Return the variance of a fixed classifier's AUC, for each true AUC in `_GRID`."""
    shape = (1 - _GRID) / (2 - _GRID) + _GRID / (1 + _GRID)
    inflation = 1 + ((positive_count + negative_count) / 2 - 1) * shape
    return np.asarray(_GRID * (1 - _GRID) * inflation / (positive_count * negative_count))


def compute_auc_interval(
    auc: float, positive_count: int, negative_count: int
) -> tuple[float, float]:
    """Return Newcombe's (2006) score interval, whose lower limit is below 1 even if `auc` is 1."""
    return _invert_score_test(auc, _compute_auc_variances(positive_count, negative_count))


def compute_cross_validated_auc_interval(
    split_aucs: FloatArray, positive_count: int, negative_count: int
) -> tuple[float, float]:
    """Return Newcombe's score interval, with the variance that cross-validation adds.

    Every sample is used for both training and testing. Without signal, a chance resemblance of two
    samples then counts twice, which doubles the variance. The factor falls to 1 as the true AUC
    approaches 1. The Monte Carlo variance of the mean over splits is added.
    """
    variances = _compute_auc_variances(positive_count, negative_count)
    variances *= 1 + 4 * _GRID * (1 - _GRID)
    variances += split_aucs.var() / max(len(split_aucs) - 1, 1)
    return _invert_score_test(float(split_aucs.mean()), variances)


def compute_wilson_interval(proportion: float, count: float) -> tuple[float, float]:
    """Return Wilson's score interval for a proportion of `count` observations.

    >>> [round(limit, 2) for limit in compute_wilson_interval(0.8, 10)]
    [0.49, 0.94]
    """
    return _invert_score_test(proportion, _GRID * (1 - _GRID) / count) if count else (0.0, 1.0)


def compute_permutation_p(observed: float, null_values: FloatArray) -> float:
    """Return (1 + b) / (1 + B), where b of the B `null_values` are >= `observed`; NaN if B is 0.

    >>> compute_permutation_p(0.8, np.array([0.4, 0.8, 0.5]))
    0.5
    """
    exceedance_count = int(np.count_nonzero(null_values >= observed - _TOLERANCE))
    return (1 + exceedance_count) / (1 + len(null_values)) if len(null_values) else np.nan
