"""Whole-pathway scores from gene-level t-statistics. Nothing here resamples."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cogloom.nodes.kernels.arrays import FloatArray, IntArray, RaggedArray

# Limits a gene's standardised score, so that one gene cannot make a set significant.
_MAX_GENE_SCORE = 4
# Smaller collections are too few genes to compare a set with, relative to its size.
_MIN_BACKGROUND_RATIO = 5
_PADOG_FREQUENCY_QUANTILE = 0.99


@dataclass(frozen=True)
class WeightedSets:
    background: IntArray
    """The genes that a set is compared with, as indices into the measured genes."""
    weights: sparse.csr_array
    """Shape (set_count, len(background)). Each row has a norm of 1."""

    def compute_scores(self, t: FloatArray) -> FloatArray:
        """Return each set's z-score among random sets of genes, given the t of `background`."""
        gene_count = len(self.background)
        variances = (gene_count - self.weights.sum(axis=1) ** 2) / (gene_count - 1)
        return np.asarray(self.weights @ standardise_gene_scores(t) / np.sqrt(variances))


def build_membership(members: list[IntArray], gene_count: int) -> sparse.csr_array:
    starts, items = RaggedArray.from_sizes(map(len, members), np.concatenate(members))
    return sparse.csr_array((np.ones(len(items)), items, starts), (len(members), gene_count))


def weigh_set_members(members: list[IntArray], gene_count: int) -> WeightedSets:
    """Weigh a gene that is in f sets by f ** -0.5, since it is less specific to each.

    The background is the genes of all sets, because annotated genes differ from the others. For a
    small collection it is all `gene_count` measured genes.

    >>> sets = weigh_set_members([np.array([0, 1]), np.array([2, 3])], 6)
    >>> t = np.array([9.0, -9, 1, 1, 0, 0])
    >>> sets.compute_scores(t[sets.background]).round(1)
    array([ 2.1, -0.4])
    """
    membership = build_membership(members, gene_count)
    frequencies = membership.sum(axis=0)
    background = np.flatnonzero(frequencies)
    if len(background) < _MIN_BACKGROUND_RATIO * max(map(len, members)):
        background = np.arange(gene_count)
    weights = (membership * np.maximum(frequencies, 1) ** -0.5).tocsr()[:, background]
    norms = np.sqrt(weights.power(2).sum(axis=1))
    return WeightedSets(background, (weights / norms[:, None]).tocsr())


def standardise_gene_scores(t: FloatArray) -> FloatArray:
    """Return the z-scores of sqrt(|t|), which is nearly normal and ignores the direction."""
    return _standardise(np.minimum(_standardise(np.sqrt(np.abs(t))), _MAX_GENE_SCORE))


def compute_padog_scores(membership: sparse.csr_array, t: FloatArray) -> FloatArray:
    """Return PADOG's scores (Tarca et al. 2012) for each column of `t`, which has all genes."""
    frequencies = membership.sum(axis=0)
    is_annotated, weights = frequencies > 0, np.ones(len(frequencies), t.dtype)
    counts = frequencies[is_annotated]
    counts = np.minimum(counts, np.quantile(counts, _PADOG_FREQUENCY_QUANTILE))
    weights[is_annotated] += np.sqrt((counts.max() - counts) / (np.ptp(counts) or 1))
    gene_scores, sizes = np.abs(t) * weights[:, None], membership.sum(axis=1)[:, None]
    # The division by the genes' SD is omitted: standardising over the sets cancels it.
    sums = membership.astype(t.dtype) @ gene_scores - sizes * gene_scores.mean(0, dtype=np.float64)
    return _standardise(sums / np.sqrt(sizes))


def _standardise(values: FloatArray) -> FloatArray:
    deviations = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) / np.where(deviations > 0, deviations, 1))
