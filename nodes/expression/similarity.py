"""Similarity between samples, and detection of duplicates. Ranks make both independent of scale."""

import numpy as np
import pandas as pd

from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.statistics.transforms import impute_means

MIN_IDENTITY_GENES, MIN_CORRELATION_GENES = 10, 50
_MAX_GENES = 5000
# Relative to the median distance within a class.
_DUPLICATE_RATIO = 0.1
_MIN_GAP_RATIO, _MAX_PAIRS_PER_SAMPLE = 1.5, 3


def get_top_genes(values: FloatArray) -> FloatArray:
    """Return the columns of highest mean, imputed. `values` is (sample_count, gene_count)."""
    means = np.nansum(values, axis=0) / len(values)
    top = values[:, np.argsort(-means, kind="stable")[:_MAX_GENES]].T
    return impute_means(top, top).T


def compute_rank_profiles(values: FloatArray) -> FloatArray:
    """Return each sample's ranks of `get_top_genes`, or those values if there are few genes."""
    top = get_top_genes(values)
    is_small = top.shape[1] < MIN_CORRELATION_GENES
    return top if is_small else pd.DataFrame(top).rank(axis=1).to_numpy()


def compute_distances(profiles: FloatArray) -> FloatArray:
    """Return 1 - correlation between the rows of `profiles`. The diagonal is NaN."""
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), np.finfo(float).tiny)
    distances = np.maximum(1 - centred @ centred.T, 0)
    np.fill_diagonal(distances, np.nan)
    return np.asarray(distances)


def find_duplicate_pairs(profiles: FloatArray, is_positive: BoolArray) -> IntArray:
    """Return the indices of near-identical samples, with shape (pair_count, 2).

    The threshold comes from distances within a class, so that the replicates of a strong
    treatment are not taken for duplicates.
    """
    if profiles.shape[1] < MIN_IDENTITY_GENES:
        return np.empty((0, 2), np.int64)
    first_indices: dict[bytes, int] = {}
    codes = np.array([first_indices.setdefault(row.tobytes(), i) for i, row in enumerate(profiles)])
    is_duplicate = codes[:, None] == codes
    if profiles.shape[1] >= MIN_CORRELATION_GENES:
        distances = compute_distances(profiles)
        medians = [
            np.nanmedian(distances[np.ix_(mask, mask)])
            for mask in (is_positive, ~is_positive)
            if mask.sum() > 1
        ]
        is_duplicate |= distances < _DUPLICATE_RATIO * min(medians, default=0)
    return np.argwhere(np.triu(is_duplicate, 1))


def find_replicate_pairs(profiles: FloatArray) -> IntArray:
    """Return the pairs of samples below a clear gap in the sorted distances, if there is one.

    Distances between independent samples form a continuum, even within subtypes.
    """
    if profiles.shape[1] < MIN_CORRELATION_GENES or len(profiles) < 3:
        return np.empty((0, 2), np.int64)
    pairs = np.transpose(np.triu_indices(len(profiles), 1))
    distances = compute_distances(profiles)[tuple(pairs.T)]
    order = np.argsort(distances, kind="stable")[: _MAX_PAIRS_PER_SAMPLE * len(profiles) + 1]
    gaps = np.flatnonzero(distances[order[1:]] > _MIN_GAP_RATIO * distances[order[:-1]])
    return pairs[order[: gaps.max(initial=-1) + 1]]


def compute_group_similarity(
    profiles: FloatArray, is_positive: BoolArray, groups: IntArray
) -> float:
    """Return a z-score for whether samples of one group are more alike than others of their class.

    It compares the correlations of within-class residuals inside and between `groups`.
    """
    residuals = profiles.copy()
    for mask in (is_positive, ~is_positive):
        residuals[mask] -= residuals[mask].mean(axis=0)
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), np.finfo(float).tiny)
    first, second = np.triu_indices(len(groups), 1)
    correlations = (residuals @ residuals.T)[first, second]
    # Centring makes the residuals of one class negatively correlated.
    pair_types = np.unique(1 * is_positive[first] + is_positive[second], return_inverse=True)[1]
    correlations -= (np.bincount(pair_types, correlations) / np.bincount(pair_types))[pair_types]
    within = correlations[groups[first] == groups[second]]
    standard_deviation = correlations.std() * np.sqrt(len(within))
    return float(within.sum() / standard_deviation) if standard_deviation > 0 else 0.0
