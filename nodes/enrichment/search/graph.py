"""Input and result types of the subnetwork searches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import FloatArray, IndexArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import kernel


class Subnetworks(NamedTuple):
    scores: FloatArray
    members: RaggedArray

    @classmethod
    def concatenate(cls, parts: Sequence[Subnetworks]) -> Subnetworks:
        sizes = np.concatenate([part.members.sizes for part in parts])
        items = np.concatenate([part.members.items for part in parts])
        scores = np.concatenate([part.scores for part in parts])
        return cls(scores, RaggedArray.from_sizes(sizes, items))

    def take(self, indices: IntArray) -> Subnetworks:
        return Subnetworks(self.scores[indices], self.members.take(indices))


class SearchGraph(NamedTuple):
    """A network in CSR form, with genes renumbered in the order in which a search tries them."""

    starts: IntArray
    neighbours: IndexArray
    """Each gene's neighbours, in ascending order."""
    z: FloatArray


def build_search_graph(network: Network, z: FloatArray, order: IntArray) -> SearchGraph:
    """Return the network with gene `order[i]` renumbered as i."""
    new_indices = np.empty(len(order), np.uint32)
    new_indices[order] = np.arange(len(order))
    starts = np.concatenate(([0], np.cumsum(np.diff(network.starts)[order])))
    graph = SearchGraph(starts, np.empty_like(network.neighbours), z[order])
    ends = starts[new_indices].astype(np.uint32)
    _fill_adjacency(graph, network.starts, network.neighbours, order, new_indices, ends)
    return graph


@kernel
def _fill_adjacency(
    graph: SearchGraph,
    starts: IntArray,
    neighbours: IndexArray,
    order: IntArray,
    new_indices: IndexArray,
    ends: IndexArray,
) -> None:
    """Append each gene, in ascending order, to its neighbours' lists, which keeps them sorted."""
    for gene in range(len(order)):
        adjacent = neighbours[starts[order[gene]] : starts[order[gene] + 1]]
        for neighbour in adjacent:
            graph.neighbours[ends[neighbour]] = gene
            ends[neighbour] += 1
