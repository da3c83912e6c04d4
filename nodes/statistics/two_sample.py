"""The t statistic of two classes that may share subjects.

The statistic is that of partially overlapping samples (Derrick, Russ, Toher and White 2017), with
the correlation of the pairs estimated under equal variances. It equals Student's t if no subject
has both classes, and the paired t if all do.
"""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray


class SubjectMeans(NamedTuple):
    """One row per subject and class. Rows `i` and `pair_count + i` are a pair, positive first."""

    values: FloatArray
    """Shape (row_count, gene_count)."""
    sample_indices: IntArray
    """The index of each row's first sample."""
    pair_count: int

    def get_pairs(self) -> tuple[FloatArray, FloatArray]:
        """Return the positive and the negative rows of the subjects with both classes."""
        return self.values[: self.pair_count], self.values[self.pair_count : 2 * self.pair_count]


class MeanDifference(NamedTuple):
    """Each array has one value per gene."""

    difference: FloatArray
    sd: FloatArray
    """The pooled SD, without the variance that pairing removes from `difference`."""
    t: FloatArray
    degrees_of_freedom: FloatArray


def average_replicates(
    values: FloatArray, is_positive: BoolArray, subjects: IntArray
) -> SubjectMeans:
    """Average the rows of `values` by subject and class, omitting missing values."""
    keys = 2 * subjects + is_positive
    _, first, key_indices, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    is_paired = np.isin(keys[first] ^ 1, keys)
    if len(first) == len(keys) and not is_paired.any():
        return SubjectMeans(values, np.arange(len(keys)), 0)
    order = np.lexsort((~is_positive[first], ~is_paired))
    means = values[first[order]]
    for row in np.flatnonzero(counts[order] > 1):
        replicates = values[key_indices == order[row]]
        offsets = np.fmax.reduce(replicates)
        means[row] = offsets + _compute_moments(replicates - offsets)[1]
    return SubjectMeans(means, first[order], int(is_paired.sum()) // 2)


def _compute_moments(values: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return each column's non-missing count, mean, and sum of squared deviations.

    `values` is overwritten. Callers subtract one of a column's own values first, so that a
    constant column is exactly 0, without rounding error.
    """
    is_missing = np.isnan(values)
    values[is_missing] = 0
    counts = len(values) - is_missing.sum(axis=0)
    with np.errstate(invalid="ignore"):
        means = values.sum(axis=0) / counts
    values -= means
    values[is_missing] = 0
    return counts, means, np.einsum("ij,ij->j", values, values)


def _compute_pairing_factor(
    sum_squares: FloatArray, difference_squares: FloatArray, paired_fraction: FloatArray | float
) -> FloatArray:
    """Return the factor by which pairing scales the variance of a difference of means.

    The first two arguments are the sums of squared deviations of the pairs' sums and differences.
    """
    total = sum_squares + difference_squares
    correlation = (sum_squares - difference_squares) / np.where(total > 0, total, np.inf)
    return np.asarray(np.maximum(1 - correlation * paired_fraction, 0))


def compare_means(means: SubjectMeans, is_positive: BoolArray) -> MeanDifference:
    """Compare the classes, given each sample's label. A constant gene's t is NaN."""
    labels = is_positive[means.sample_indices]
    positives, negatives = means.values[labels], means.values[~labels]
    offsets = np.fmax.reduce(negatives, initial=np.nan)
    count1, mean1, squares1 = _compute_moments(np.subtract(positives, offsets, out=positives))
    count0, mean0, squares0 = _compute_moments(np.subtract(negatives, offsets, out=negatives))
    first, second = means.get_pairs()
    pair_count, _, difference_squares = _compute_moments(first - second)
    sum_squares = _compute_moments(first + second - 2 * offsets)[2]
    total, single_count = count1 + count0, count1 + count0 - 2 * pair_count
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = _compute_pairing_factor(sum_squares, difference_squares, 2 * pair_count / total)
        sd = np.sqrt((squares1 + squares0) / (total - 2) * factor)
        t = (mean1 - mean0) / (sd * np.sqrt(1 / count1 + 1 / count0))
        degrees_of_freedom = pair_count - 1 + (total - pair_count - 1) * single_count / total
    return MeanDifference(mean1 - mean0, sd, t, degrees_of_freedom)


def score_permutations(means: SubjectMeans, permutations: BoolArray) -> FloatArray:
    """Return scores of shape (permutation_count, gene_count) that order each row's genes by |t|.

    `permutations` has one column per sample, and keeps replicates together and pairs in opposite
    classes. `means` has no missing value. A constant gene scores 0.
    """
    labels = permutations[:, means.sample_indices].astype(np.float64)
    centred = means.values - means.values.mean(axis=0)
    squares = np.einsum("ij,ij->j", centred, centred)
    squares[np.ptp(means.values, axis=0) == 0] = np.inf
    scores = np.square(labels @ centred)
    if not means.pair_count:
        # For fixed labels, t is monotonic in the correlation between gene and label.
        return np.asarray(np.divide(scores, squares, out=scores))
    first, second = means.get_pairs()
    differences, pair_count, row_count = first - second, means.pair_count, len(centred)
    signed_sums = (2 * labels[:, :pair_count] - 1) @ differences
    difference_squares = np.square(differences).sum(axis=0) - np.square(signed_sums) / pair_count
    sum_squares = pair_count * (first + second).var(axis=0)
    factor = _compute_pairing_factor(sum_squares, difference_squares, 2 * pair_count / row_count)
    sizes = labels.sum(axis=1, keepdims=True)
    within_squares = squares - scores * row_count / np.maximum(sizes * (row_count - sizes), 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.nan_to_num(np.abs(scores / (within_squares * factor))))
