"""Connected components of the active genes, for annealing and the genetic search."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.enrichment.search.calibration import (
    Calibration,
    compute_score,
    quantize_z_scores,
)
from cogloom.nodes.enrichment.search.graph import SearchGraph, Subnetworks, build_search_graph
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IndexArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import inlined, kernel

INACTIVE, UNLABELLED = -1, -2


class Components(NamedTuple):
    """Each component is labelled with the index of one of its genes. Shapes are (gene_count,)."""

    labels: IntArray
    """The label of each gene's component, or `INACTIVE`."""
    # Indexed by label:
    sizes: IntArray
    z_sums: FloatArray
    queue: IndexArray

    @classmethod
    def from_mask(cls, graph: SearchGraph, is_active: BoolArray) -> Components:
        labels, size = np.where(is_active, UNLABELLED, INACTIVE), len(is_active)
        queue = np.zeros(size, np.uint32)
        components = cls(labels, np.zeros(size, np.int64), np.zeros(size), queue)
        _label_components(graph, components)
        return components

    def compute_scores(self, calibration: Calibration) -> tuple[IntArray, FloatArray]:
        """Return the components' labels and scores, by descending score."""
        labels = np.flatnonzero(self.labels == np.arange(len(self.labels)))
        scores = np.empty(len(labels))
        _score_components(calibration, self.sizes[labels], self.z_sums[labels], scores)
        order = np.argsort(-scores, kind="stable")
        return labels[order], scores[order]

    def to_subnetworks(self, calibration: Calibration, order: IntArray) -> Subnetworks:
        """Return the components with a positive score, in the network's gene indices."""
        labels, scores = self.compute_scores(calibration)
        active = np.flatnonzero(self.labels != INACTIVE)
        by_label = active[np.argsort(self.labels[active], kind="stable")]
        sizes = np.bincount(self.labels[active], minlength=len(order))
        members = RaggedArray.from_sizes(sizes, order[by_label].astype(np.uint32))
        return Subnetworks(scores[scores > 0], members.take(labels[scores > 0]))


def build_degree_ordered_graph(network: Network, z: FloatArray) -> tuple[SearchGraph, IntArray]:
    """Return the graph with genes by descending degree, and that order.

    With hubs first, a scan of a gene's neighbours reaches the largest component early.
    """
    order = np.argsort(-np.diff(network.starts), kind="stable")
    return build_search_graph(network, quantize_z_scores(z), order), order


@inlined
def flood_fill(
    graph: SearchGraph, components: Components, gene: int, label: int
) -> tuple[int, float]:
    """Assign `label` to `gene` and to all reachable active genes that have another label.

    Returns the count and the z-score sum of the relabelled genes.
    """
    components.queue[0], components.labels[gene], head, size, z_sum = gene, label, 0, 1, 0.0
    while head < size:
        z_sum += graph.z[components.queue[head]]
        current = components.queue[head]
        for neighbour in graph.neighbours[graph.starts[current] : graph.starts[current + 1]]:
            if components.labels[neighbour] != INACTIVE and components.labels[neighbour] != label:
                components.queue[size], components.labels[neighbour] = neighbour, label
                size += 1
        head += 1
    return size, z_sum


@inlined
def label_component(graph: SearchGraph, components: Components, gene: int) -> None:
    if components.labels[gene] == UNLABELLED:
        components.sizes[gene], components.z_sums[gene] = flood_fill(graph, components, gene, gene)


@kernel
def _label_components(graph: SearchGraph, components: Components) -> None:
    for gene in range(len(components.labels)):
        label_component(graph, components, gene)


@kernel
def _score_components(
    calibration: Calibration, sizes: IntArray, z_sums: FloatArray, scores: FloatArray
) -> None:
    for index in range(len(scores)):
        scores[index] = compute_score(calibration, sizes[index], z_sums[index])
