"""Log counts per million with precision weights (Law et al. 2014)."""

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.lowess import fit_lowess
from cogloom.nodes.statistics.moderated import fit_contrasts

_SPAN = 0.5
_PRIOR_COUNT = 0.5
# A trend through a few genes can reach 0, which would give an infinite weight.
_MIN_ROOT_DEVIATION = 0.01


def transform_counts(
    counts: FloatArray, library_sizes: FloatArray, design: FloatArray, blocks: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return the log2 CPM values and their weights, both of shape (sample_count, gene_count).

    A weight is the inverse of the variance that the mean-variance trend predicts at the fitted
    count. `design` and `blocks` are as in `fit_contrasts`.
    """
    offsets = np.log2((library_sizes[:, None] + 1) / 1e6)
    log_counts = np.log2(counts + _PRIOR_COUNT)
    log_cpm = log_counts - offsets
    fit = fit_contrasts(log_cpm, design, blocks, np.empty((0, design.shape[1])))
    has_variance = fit.degrees_of_freedom > 0
    mean_log_counts = np.nanmean(log_counts, axis=0)[has_variance]
    trend = fit_lowess(mean_log_counts, fit.variances[has_variance] ** 0.25, _SPAN)
    root_deviations = np.interp(log_counts - fit.residuals, *trend)
    return log_cpm, 1 / np.square(np.square(np.maximum(root_deviations, _MIN_ROOT_DEVIATION)))
