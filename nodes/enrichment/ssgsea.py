"""Single-sample GSEA (Barbie et al. 2009)."""

import numpy as np
from scipy.stats import rankdata

from cogloom.nodes.kernels.arrays import FloatArray, IntArray

_RANK_POWER = 0.25


class SingleSampleGsea:
    """Scores gene sets in `values`, of shape (gene_count, sample_count).

    The area under the running score is a function of three sums over a set's ranks. Unlike a walk
    along all genes, that form is fast enough for a null distribution of random sets.
    """

    def __init__(self, values: FloatArray) -> None:
        ranks = rankdata(values, axis=0)
        weights = ranks**_RANK_POWER
        self.summands = np.stack((ranks * weights, weights, ranks), axis=1)

    def score_genes(self, genes: list[int] | IntArray) -> FloatArray:
        """Return each sample's score of the set with the rows `genes`."""
        return self.score_sums(self.summands[genes].sum(axis=0), len(genes))

    def score_sums(self, sums: FloatArray, size: int) -> FloatArray:
        """Score sets of `size` genes from their sums of `summands`: (..., 3, sample_count)."""
        gene_count = len(self.summands)
        complement_sum = gene_count * (gene_count + 1) / 2 - sums[..., 2, :]
        return np.asarray(sums[..., 0, :] / sums[..., 1, :] - complement_sum / (gene_count - size))
