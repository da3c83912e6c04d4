"""Combination of independent studies' effects and p-values."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from cogloom.nodes.kernels.arrays import FloatArray


class PooledEffects(NamedTuple):
    """Each array has one value per feature, which is NaN if fewer than two studies have it."""

    effect: FloatArray
    standard_error: FloatArray
    p: FloatArray
    tau_squared: FloatArray
    i_squared: FloatArray


def pool_effects(effects: FloatArray, variances: FloatArray) -> PooledEffects:
    """Fit the random-effects model of DerSimonian and Laird (1986) to each column.

    Both arrays have shape (study_count, feature_count). NaN marks a study without the feature.
    """
    is_present = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
    effects, variances = np.where(is_present, effects, 0), np.where(is_present, variances, np.inf)
    degrees_of_freedom = np.where(is_present.sum(axis=0) > 1, is_present.sum(axis=0) - 1, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights = 1 / variances
        total = weights.sum(axis=0)
        q = (weights * (effects - (weights * effects).sum(axis=0) / total) ** 2).sum(axis=0)
        excess = np.maximum(q - degrees_of_freedom, 0)
        tau_squared = excess / (total - (weights**2).sum(axis=0) / total)
        weights = 1 / (variances + tau_squared)
        effect = (weights * effects).sum(axis=0) / weights.sum(axis=0)
        standard_error = weights.sum(axis=0) ** -0.5
        i_squared = excess / np.maximum(q, degrees_of_freedom)
    p = 2 * ndtr(-np.abs(effect / standard_error))
    return PooledEffects(effect, standard_error, p, tau_squared, i_squared)


def compute_replication_p(p_values: FloatArray) -> FloatArray:
    """Test each column for an effect in at least two studies (Benjamini and Heller 2008).

    This is Fisher's combination of all but the smallest p-value, so that one study alone cannot
    make it small. `p_values` has shape (study_count, feature_count), with NaN for untested.

    >>> compute_replication_p(np.array([[1e-9, 0.01], [0.5, 0.02]])).round(3).tolist()
    [0.5, 0.02]
    """
    others = np.sort(p_values, axis=0)[1:]
    counts = np.isfinite(others).sum(axis=0)
    statistics = -2 * np.nansum(np.log(np.maximum(others, np.finfo(float).tiny)), axis=0)
    return np.where(counts > 0, chdtrc(2 * np.maximum(counts, 1), statistics), np.nan)
