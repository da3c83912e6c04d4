"""Imputation and standardisation of matrices of shape (gene_count, sample_count)."""

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray


def impute_means(values: FloatArray, training: FloatArray) -> FloatArray:
    """Replace each NaN in `values` by the mean of that row of `training`, or 0 if it has none."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values
    observed_counts = np.maximum((~np.isnan(training)).sum(axis=1), 1)
    return np.where(is_missing, (np.nansum(training, axis=1) / observed_counts)[:, None], values)


def fit_standardisation(training: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each row's mean and reciprocal SD. The reciprocal is 0 for a constant row."""
    deviations = np.where(np.ptp(training, axis=1) > 0, training.std(axis=1), np.inf)
    return training.mean(axis=1), 1 / deviations


def standardise_rows(values: FloatArray, training: FloatArray) -> FloatArray:
    """Convert `values` to z-scores, using the row means and SDs of `training`."""
    means, scales = fit_standardisation(training)
    return (values - means[:, None]) * scales[:, None]
