"""The network as one iteration of the greedy search numbers it."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import BitArray, FloatArray, IndexArray, IntArray, RaggedArray
from cogloom.nodes.kernels.bitsets import WORDS_PER_BLOCK

LEVELS_PER_UNIT = 16
_LEVEL_COUNT = 6 * LEVELS_PER_UNIT


class GreedyGraph(NamedTuple):
    """Genes with z > 0 are numbered first, in the order in which they are tried.

    Bitsets cover only those genes. The adjacency lists keep the network's numbering, so that all
    iterations share them.
    """

    neighbours: RaggedArray
    is_sorted: bool
    """Whether each row of `neighbours` is in the order in which genes are tried."""
    positive_neighbours: RaggedArray
    """The neighbours with z > 0."""
    network_indices: IndexArray
    new_indices: IndexArray
    """The inverse of `network_indices`."""
    z: FloatArray
    ranks: IndexArray
    """Each gene's index in the order in which genes are tried."""
    next_positive: IndexArray
    """For each gene, the first gene with z > 0 that is tried after it."""
    level_bits: BitArray
    """Row i is the bitset of the genes with z > i / `LEVELS_PER_UNIT`."""


def build_greedy_graph(
    neighbours: RaggedArray,
    positive_neighbours: RaggedArray,
    z: FloatArray,
    order: IntArray,
    *,
    sort_neighbours: bool,
) -> GreedyGraph:
    """Return the graph for a search that tries genes in `order`."""
    is_positive = z[order] > 0
    ranks = np.argsort(~is_positive, kind="stable").astype(np.uint32)
    network_indices, new_indices = order[ranks].astype(np.uint32), np.empty_like(ranks)
    new_indices[network_indices] = np.arange(len(order))
    if sort_neighbours:
        # The network is undirected, so the transpose has the same rows, sorted.
        starts, items = neighbours.take(order).transpose(len(order))
        neighbours = RaggedArray(starts, order[items].astype(np.uint32))
    positive_z = z[order[is_positive]]
    # The padding lets a block of words start at any word.
    word_count = len(positive_z) // 64 + WORDS_PER_BLOCK
    is_above = np.zeros((_LEVEL_COUNT, 64 * word_count), np.bool_)
    is_above[:, : len(positive_z)] = positive_z > np.arange(_LEVEL_COUNT)[:, None] / LEVELS_PER_UNIT
    return GreedyGraph(
        neighbours,
        sort_neighbours,
        positive_neighbours,
        network_indices,
        new_indices,
        z[network_indices],
        ranks,
        np.cumsum(is_positive, dtype=np.uint32)[ranks],
        np.packbits(is_above, axis=1, bitorder="little").view(np.uint64),
    )
