"""Competitive test of gene sets on a table of p-values, against the measured genes."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import FloatArray, IntArray

# Scores are integers, so that the distribution of their sum is a convolution.
_SCORE_RESOLUTION = 4
_MIN_PROBABILITY = 1e-300


def collect_measured_p(table: GeneTable, background: Iterable[str] = ()) -> pd.Series[float]:
    """Return each measured gene's lowest p-value by key. An unlisted `background` gene has 1."""
    listed = pd.Series(table.p, list(map(get_gene_key, table.genes))).dropna()
    p_values = listed.groupby(level=0).min()
    keys = pd.Index(sorted(set(map(get_gene_key, background)) - {""}))
    if len(keys) and 2 * p_values.index.isin(keys).sum() < len(p_values):
        raise InputError(
            f"most genes of the table are not in `background`. The table includes "
            f"{format_list(p_values.index, 3)}; `background` includes {format_list(keys, 3)}.",
            "List all measured genes in `background`, one per row, with the table's identifiers.",
        )
    return p_values.reindex(p_values.index.union(keys), fill_value=1)


def compute_competitive_p(gene_p: pd.Series[float], gene_sets: GeneSets) -> FloatArray:
    """Test whether each set's genes rank higher in `gene_p` than random measured genes.

    The statistic is the sum of Savage's scores, -log(rank / (gene_count + 1)), which are averaged
    over ties. Ranks bound the influence of one gene, and do not change when p-values are adjusted.
    """
    ranks = gene_p.rank(method="first")
    savage_scores = pd.Series(-np.log(ranks / (len(ranks) + 1))).groupby(gene_p).transform("mean")
    scores = (_SCORE_RESOLUTION * savage_scores).round().astype(np.int64)
    scores_by_key = scores.to_dict()
    set_scores = [
        [scores_by_key[key] for key in scores_by_key.keys() & map(get_gene_key, genes)]
        for genes in gene_sets.members
    ]
    sums, sizes = (np.array([f(row) for row in set_scores], np.int64) for f in (sum, len))
    return compute_sum_tails(np.asarray(scores, np.int64), sums, sizes)


def compute_sum_tails(population: IntArray, sums: IntArray, sizes: IntArray) -> FloatArray:
    """Return P(the total of `sizes[i]` draws from `population` >= `sums[i]`) for each i.

    Draws are with replacement, which is slightly conservative for sets of distinct genes.

    >>> compute_sum_tails(np.array([0, 1]), np.array([2, 1, 0]), np.array([2, 3, 0]))
    array([0.25 , 0.875, 1.   ])
    """
    tails, distribution, offset = np.ones(len(sums)), np.ones(1), 0
    probabilities = np.bincount(population) / max(len(population), 1)
    for size in range(1, sizes.max(initial=0) + 1):
        distribution = np.convolve(distribution, probabilities)
        first, last = np.flatnonzero(distribution > _MIN_PROBABILITY)[[0, -1]]
        distribution, offset = distribution[first : last + 1], offset + first
        for index in np.flatnonzero(sizes == size):
            tails[index] = distribution[max(sums[index] - offset, 0) :].sum()
    return tails.clip(_MIN_PROBABILITY, 1)
