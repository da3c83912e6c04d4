"""Ordinary least squares for many responses that share one design matrix."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray


class LinearFits(NamedTuple):
    """Estimates are NaN for a gene whose non-missing samples give a rank-deficient design."""

    coefficients: FloatArray
    """Shape (term_count, gene_count)."""
    standard_errors: FloatArray
    """Shape (term_count, gene_count)."""
    degrees_of_freedom: FloatArray
    """Shape (gene_count,)."""


def fit_linear_models(design: FloatArray, values: FloatArray) -> LinearFits:
    """Regress each column of `values` on `design`, omitting that column's missing values.

    `design` has shape (sample_count, term_count) and `values` (sample_count, gene_count).
    """
    term_count, gene_count = shape = design.shape[1], values.shape[1]
    fits = LinearFits(np.full(shape, np.nan), np.full(shape, np.nan), np.full(gene_count, np.nan))
    columns_by_missingness: dict[bytes, list[int]] = {}
    for column, pattern in enumerate(np.packbits(np.isnan(values), axis=0).T):
        columns_by_missingness.setdefault(pattern.tobytes(), []).append(column)
    for columns in columns_by_missingness.values():
        is_observed = ~np.isnan(values[:, columns[0]])
        x, y = design[is_observed], values[:, columns][is_observed]
        if len(x) < term_count or np.linalg.matrix_rank(x) < term_count:
            continue
        pseudoinverse = np.linalg.pinv(x)
        fits.coefficients[:, columns] = coefficients = pseudoinverse @ y
        fits.degrees_of_freedom[columns] = degrees_of_freedom = len(x) - term_count
        if degrees_of_freedom:
            rss = ((y - x @ coefficients) ** 2).sum(axis=0)
            # The residuals of a constant gene are rounding errors, so its variance is undefined.
            variances = np.where(np.ptp(y, axis=0) > 0, rss, np.nan) / degrees_of_freedom
            scales = (pseudoinverse**2).sum(axis=1)
            fits.standard_errors[:, columns] = np.sqrt(np.outer(scales, variances))
    return fits
