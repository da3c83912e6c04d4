"""Frozen quantile normalisation: each sample is mapped to a reference fitted on training data.

The result depends only on the ranks within a sample, not on its unit or on other samples.
"""

import numpy as np
import pandas as pd

from cogloom.nodes.kernels.arrays import FloatArray

_DECIMALS = 4


def fit_quantile_reference(training: FloatArray) -> FloatArray:
    """Return the mean quantiles of the samples, assigned to genes by the rank of their means.

    `training` has shape (sample_count, gene_count). The result has one value per gene, so it can
    be subset for a sample that lacks genes. It is NaN for a gene without any training value.
    """
    reference = np.full(training.shape[1], np.nan)
    columns = np.flatnonzero(~np.isnan(training).all(axis=0))
    training = training[:, columns]
    quantile_sums, grid = np.zeros(len(columns)), np.linspace(0, 1, len(columns))
    for sample in training:
        ordered = np.sort(sample[~np.isnan(sample)])
        quantile_sums += np.interp(grid, np.linspace(0, 1, len(ordered)), ordered)
    order = np.argsort(np.nanmean(training, axis=0), kind="stable")
    reference[columns[order]] = quantile_sums / len(training)
    return reference.round(_DECIMALS)


def normalise_sample(sample: FloatArray, reference: FloatArray) -> FloatArray:
    """Replace each value by the reference value of equal rank, averaging over ties.

    Both arrays have shape (gene_count,). The result is NaN wherever either of them is.
    """
    is_observed, result = ~np.isnan(sample) & ~np.isnan(reference), np.full(len(sample), np.nan)
    _, ranks, tie_counts = np.unique(sample[is_observed], return_inverse=True, return_counts=True)
    if len(tie_counts):
        sums = np.add.reduceat(np.sort(reference[is_observed]), np.cumsum(tie_counts) - tie_counts)
        result[is_observed] = (sums / tie_counts)[ranks]
    return result


def correlate_with_reference(sample: FloatArray, reference: FloatArray) -> float:
    """Return the Pearson correlation over non-missing genes, or 0 if `sample` is constant."""
    if not np.nanmax(sample, initial=-np.inf) > np.nanmin(sample, initial=np.inf):
        return 0.0
    return float(pd.Series(sample).corr(pd.Series(reference)))
