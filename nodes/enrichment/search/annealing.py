"""Simulated annealing (Ideker et al. 2002) with pathfindR's acceptance rule.

Flipping a gene affects only the adjacent components, so scores are updated incrementally.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cogloom.nodes.enrichment.options import SearchOptions
from cogloom.nodes.enrichment.search.calibration import Calibration, LazyCalibration, compute_score
from cogloom.nodes.enrichment.search.components import (
    INACTIVE,
    UNLABELLED,
    Components,
    build_degree_ordered_graph,
    flood_fill,
    label_component,
)
from cogloom.nodes.enrichment.search.graph import SearchGraph, Subnetworks
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.kernels.compile import inlined, kernel
from cogloom.nodes.kernels.random import draw_bits, draw_integer, draw_seed

_STEPS_PER_CALL = 500
_MIN_GAIN = 0.001


class _Workspace(NamedTuple):
    """Work arrays of the annealing kernel, each of shape (gene_count,)."""

    scores: FloatArray
    """The current component scores, in descending order."""
    proposed: FloatArray
    is_counted: BoolArray
    gene_fronts: IntArray
    """The breadth-first search front that reached each gene, or -1."""
    # Indexed by front; `parents` is a union-find forest.
    parents: IntArray
    pending: IntArray
    sizes: IntArray
    z_sums: FloatArray

    @classmethod
    def for_genes(cls, size: int) -> _Workspace:
        scores, proposed, z_sums = np.zeros((3, size))
        gene_fronts, parents, pending, sizes = np.full((4, size), -1)
        is_counted = np.zeros(size, np.bool_)
        return cls(scores, proposed, is_counted, gene_fronts, parents, pending, sizes, z_sums)


def run_annealing_search(
    network: Network,
    z: FloatArray,
    active_rate: float,
    rng: np.random.Generator,
    options: SearchOptions,
    progress: Callable[[float], None] = lambda _: None,
) -> Subnetworks:
    """Return the subnetworks of the final state, by descending score.

    `z` has shape (gene_count,). A gene is initially active with probability `active_rate`.
    """
    graph, order = build_degree_ordered_graph(network, z)
    calibrator, seed = LazyCalibration(graph.z, draw_seed(rng)), draw_seed(rng)
    is_active = graph.z > 0 if options.start_from_significant else rng.random(len(z)) < active_rate
    state, work = Components.from_mask(graph, is_active), _Workspace.for_genes(len(z))
    cooling_ratio = options.last_temperature / options.first_temperature

    def calibrate() -> Calibration:
        return calibrator.get_calibration(int((state.labels != INACTIVE).sum()) + _STEPS_PER_CALL)

    _, scores = state.compute_scores(calibrate())
    count = len(scores)
    work.scores[:count] = scores
    for start in range(0, options.steps, _STEPS_PER_CALL):
        progress(start / options.steps)
        steps = np.arange(start, min(start + _STEPS_PER_CALL, options.steps))
        temperatures = options.first_temperature * cooling_ratio ** (steps / options.steps)
        count = _run_steps(graph, calibrate(), state, work, count, seed, start, temperatures)
    return state.to_subnetworks(calibrate(), order)


@kernel
def _run_steps(
    graph: SearchGraph,
    calibration: Calibration,
    state: Components,
    work: _Workspace,
    count: int,
    seed: int,
    first_step: int,
    temperatures: FloatArray,
) -> int:
    """Run one step per temperature on `count` components, and return the new component count."""
    for step in range(len(temperatures)):
        stream = draw_bits(seed, first_step + step)
        gene = draw_integer(stream, 0, len(graph.z))
        label = state.labels[gene]
        for index in range(count):
            work.proposed[index] = work.scores[index]
        if label == INACTIVE:
            new_count, label = _propose_activation(graph, calibration, state, work, count, gene)
        else:
            new_count = _propose_deactivation(graph, calibration, state, work, count, gene)
        if not _is_accepted(work, min(count, new_count), stream, temperatures[step]):
            continue
        if state.labels[gene] == INACTIVE:
            _activate_gene(graph, state, gene, label)
        else:
            _deactivate_gene(graph, state, gene, new_count > count)
        count = new_count
        for index in range(count):
            work.scores[index] = work.proposed[index]
    return count


@inlined
def _is_accepted(work: _Workspace, pair_count: int, stream: int, temperature: float) -> bool:
    for index in range(pair_count):
        gain = work.proposed[index] - work.scores[index]
        if gain > _MIN_GAIN:
            return True
        if gain < 0 and draw_bits(stream, index + 1) / 2.0**63 > np.exp(gain / temperature):
            return False
    return False


@inlined
def _propose_activation(
    graph: SearchGraph,
    calibration: Calibration,
    components: Components,
    work: _Workspace,
    count: int,
    gene: int,
) -> tuple[int, int]:
    """Write the scores after activating `gene` to `work.proposed`.

    Returns the new component count and the label of the largest adjacent component.
    """
    size, z_sum, largest = 1, graph.z[gene], gene
    for neighbour in graph.neighbours[graph.starts[gene] : graph.starts[gene + 1]]:
        label = components.labels[neighbour]
        if label != INACTIVE and not work.is_counted[label]:
            work.is_counted[label] = True
            size, z_sum = size + components.sizes[label], z_sum + components.z_sums[label]
            score = compute_score(calibration, components.sizes[label], components.z_sums[label])
            count = _remove_score(work.proposed, count, score)
            if largest == gene or components.sizes[label] > components.sizes[largest]:
                largest = label
    for neighbour in graph.neighbours[graph.starts[gene] : graph.starts[gene + 1]]:
        if components.labels[neighbour] != INACTIVE:
            work.is_counted[components.labels[neighbour]] = False
    return _insert_score(work.proposed, count, compute_score(calibration, size, z_sum)), largest


@inlined
def _propose_deactivation(
    graph: SearchGraph,
    calibration: Calibration,
    components: Components,
    work: _Workspace,
    count: int,
    gene: int,
) -> int:
    """Write the scores after deactivating `gene` to `work.proposed`, and return their count."""
    label = components.labels[gene]
    size, z_sum = components.sizes[label], components.z_sums[label]
    count = _remove_score(work.proposed, count, compute_score(calibration, size, z_sum))
    size, z_sum = size - 1, z_sum - graph.z[gene]
    components.labels[gene] = INACTIVE
    front_count = _find_fragments(graph, components, work, gene)
    components.labels[gene] = label
    for front in range(front_count):
        if work.parents[front] == front and not work.pending[front]:
            size, z_sum = size - work.sizes[front], z_sum - work.z_sums[front]
            score = compute_score(calibration, work.sizes[front], work.z_sums[front])
            count = _insert_score(work.proposed, count, score)
    if size:
        count = _insert_score(work.proposed, count, compute_score(calibration, size, z_sum))
    return count


@inlined
def _find_fragments(graph: SearchGraph, components: Components, work: _Workspace, gene: int) -> int:
    """Search breadth-first from all active neighbours of `gene`, and return the front count.

    Fronts that touch are merged. A front without pending genes is a disconnected fragment. The last
    open front is the remainder of the component, and need not be traversed.
    """
    front_count = 0
    for neighbour in graph.neighbours[graph.starts[gene] : graph.starts[gene + 1]]:
        if components.labels[neighbour] != INACTIVE:
            components.queue[front_count], work.gene_fronts[neighbour] = neighbour, front_count
            work.parents[front_count], work.pending[front_count] = front_count, 1
            work.sizes[front_count], work.z_sums[front_count] = 1, graph.z[neighbour]
            front_count += 1
    head, end, open_count = 0, front_count, front_count
    while open_count > 1:
        front = _find_root(work.parents, work.gene_fronts[components.queue[head]])
        current = components.queue[head]
        for neighbour in graph.neighbours[graph.starts[current] : graph.starts[current + 1]]:
            if components.labels[neighbour] == INACTIVE:
                continue
            if work.gene_fronts[neighbour] < 0:
                components.queue[end], work.gene_fronts[neighbour] = neighbour, front
                end += 1
                _extend_front(work, front, 1, 1, graph.z[neighbour])
            else:
                open_count -= _merge_fronts(work, front, work.gene_fronts[neighbour])
        work.pending[front] -= 1
        head, open_count = head + 1, open_count - (work.pending[front] == 0)
    for reached in components.queue[:end]:
        work.gene_fronts[reached] = -1
    return front_count


@inlined
def _extend_front(work: _Workspace, front: int, pending: int, size: int, z_sum: float) -> None:
    work.pending[front] += pending
    work.sizes[front] += size
    work.z_sums[front] += z_sum


@inlined
def _merge_fronts(work: _Workspace, front: int, other: int) -> bool:
    """Merge the front `other` into `front`, and return whether they were distinct."""
    root = _find_root(work.parents, other)
    if root != front:
        work.parents[root] = front
        _extend_front(work, front, work.pending[root], work.sizes[root], work.z_sums[root])
    return root != front


@inlined
def _find_root(parents: IntArray, front: int) -> int:
    while parents[front] != front:
        parents[front] = parents[parents[front]]
        front = parents[front]
    return front


@inlined
def _activate_gene(graph: SearchGraph, components: Components, gene: int, label: int) -> None:
    if label == gene:
        components.sizes[label], components.z_sums[label] = 0, 0.0
    size, z_sum = flood_fill(graph, components, gene, label)
    components.sizes[label] += size
    components.z_sums[label] += z_sum


@inlined
def _deactivate_gene(graph: SearchGraph, components: Components, gene: int, is_split: bool) -> None:
    label = components.labels[gene]
    components.sizes[label] -= 1
    components.z_sums[label] -= graph.z[gene]
    if is_split or label == gene:
        flood_fill(graph, components, gene, UNLABELLED)
    components.labels[gene] = INACTIVE
    for neighbour in graph.neighbours[graph.starts[gene] : graph.starts[gene + 1]]:
        label_component(graph, components, neighbour)


@inlined
def _remove_score(scores: FloatArray, count: int, score: float) -> int:
    index = 0
    while index < count - 1 and scores[index] != score:
        index += 1
    tail = scores[index:count]
    for step in range(len(tail) - 1):
        tail[step] = tail[step + 1]
    return count - 1


@inlined
def _insert_score(scores: FloatArray, count: int, score: float) -> int:
    index = count
    while index and scores[index - 1] < score:
        scores[index] = scores[index - 1]
        index -= 1
    scores[index] = score
    return count + 1
