"""Genetic search (Ozisik et al. 2017). An individual is a bitset with one bit per gene."""

from collections.abc import Callable

import numpy as np

from cogloom.nodes.enrichment.options import SearchOptions
from cogloom.nodes.enrichment.search.calibration import Calibration, LazyCalibration, compute_score
from cogloom.nodes.enrichment.search.components import Components, build_degree_ordered_graph
from cogloom.nodes.enrichment.search.graph import SearchGraph, Subnetworks
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import BitArray, BoolArray, FloatArray, IndexArray, IntArray
from cogloom.nodes.kernels.compile import inlined, kernel, trailing_zeros
from cogloom.nodes.kernels.random import draw_seed

_MAX_STALLED_GENERATIONS, _REPLACEMENT_INTERVAL = 50, 10
_HUB_WORDS = 4
# Most components are single genes with score 0. They are stored as one entry, their count times
# this constant, which preserves the lexicographic order of the score lists.
_SINGLETON_SCORE = 1e-300
_ONE = np.uint64(1)


def run_genetic_search(
    network: Network,
    z: FloatArray,
    active_rate: float,
    rng: np.random.Generator,
    options: SearchOptions,
    progress: Callable[[float], None] = lambda _: None,
) -> Subnetworks:
    """Return the subnetworks of the best individual, by descending score.

    `z` has shape (gene_count,). A gene is initially active with probability `active_rate`.
    """
    graph, order = build_degree_ordered_graph(network, z)
    ranker = _FitnessRanker(graph, draw_seed(rng))
    population = _draw_individuals(options.population, len(z), active_rate, rng)
    if options.start_from_significant:
        population[-1] = _pack_bits(graph.z > 0)
    population, _ = ranker.sort_population(population)
    size, stalled_count = len(population), 0
    for generation in range(options.generations):
        progress(generation / options.generations)
        children = _breed_children(population, len(z), options, rng)
        if generation and generation % _REPLACEMENT_INTERVAL == 0:
            survivors = ranker.sort_population(children)[0][: size - size // 10]
            replacements = _draw_individuals(size // 10, len(z), active_rate, rng)
            children = np.vstack((survivors, replacements))
        # The current best comes first, so that only a strictly better child replaces it.
        ranked, best_index = ranker.sort_population(np.vstack((population[:1], children)))
        population, stalled_count = ranked[:size], 0 if best_index else stalled_count + 1
        if stalled_count == _MAX_STALLED_GENERATIONS:
            break
    is_active = np.unpackbits(population[0].view(np.uint8), count=len(z), bitorder="little") > 0
    calibration = ranker.calibration.get_calibration(int(is_active.sum()))
    return Components.from_mask(graph, is_active).to_subnetworks(calibration, order)


def _pack_bits(mask: BoolArray) -> BitArray:
    padded = np.concatenate((mask, np.zeros(-len(mask) % 64, np.bool_)))
    return np.packbits(padded, bitorder="little").view(np.uint64)


def _draw_individuals(
    count: int, gene_count: int, active_rate: float, rng: np.random.Generator
) -> BitArray:
    rows = [_pack_bits(rng.random(gene_count) < active_rate) for _ in range(count)]
    return np.array(rows, np.uint64).reshape(count, (gene_count + 63) // 64)


def _breed_children(
    ranked: BitArray, gene_count: int, options: SearchOptions, rng: np.random.Generator
) -> BitArray:
    """Select parents by rank, and produce two children per pair by uniform crossover."""
    size, pair_count = len(ranked), (len(ranked) + 1) // 2
    weights = np.arange(size, 0, -1)
    parents = ranked[rng.choice(size, (2, pair_count), p=weights / weights.sum())]
    swaps = rng.integers(2**64, size=parents.shape[1:], dtype=np.uint64)
    swaps[rng.random(pair_count) >= options.crossover_rate] = 0
    children: BitArray = np.concatenate(parents ^ ((parents[0] ^ parents[1]) & swaps))[:size]
    if options.mutation_rate:
        children ^= _draw_individuals(size, gene_count, options.mutation_rate, rng)
    return children


class _FitnessRanker:
    def __init__(self, graph: SearchGraph, seed: int) -> None:
        self.calibration = LazyCalibration(graph.z, seed)
        self._graph = graph
        word_count = min(_HUB_WORDS, (len(graph.z) + 63) // 64)
        self._hub_neighbours = np.zeros((len(graph.z), word_count), np.uint64)
        for hub in range(min(64 * word_count, len(graph.z))):
            neighbours = graph.neighbours[graph.starts[hub] : graph.starts[hub + 1]]
            self._hub_neighbours[neighbours, hub // 64] |= _ONE << np.uint64(hub % 64)

    def sort_population(self, population: BitArray) -> tuple[BitArray, int]:
        """Sort by component scores, and also return the original index of the best."""
        active_counts = np.bitwise_count(population).sum(axis=1)
        calibration = self.calibration.get_calibration(int(active_counts.max()))
        scores = np.empty(int(active_counts.sum()) // 2 + len(population))
        counts, queue = np.empty(len(population), np.int64), np.empty_like(self._graph.z, np.uint32)
        main, rest = np.empty((2, population.shape[1]), np.uint64)
        graph, hubs = self._graph, self._hub_neighbours
        _score_population(graph, hubs, calibration, population, main, rest, queue, scores, counts)
        costs = np.full((len(population), counts.max()), np.inf)
        costs[np.arange(counts.max()) < counts[:, None]] = -scores[: counts.sum()]
        order = np.lexsort(np.sort(costs).T[::-1])
        return population[order], int(order[0])


@kernel
def _score_population(
    graph: SearchGraph,
    hubs: BitArray,
    calibration: Calibration,
    population: BitArray,
    main: BitArray,
    rest: BitArray,
    queue: IndexArray,
    scores: FloatArray,
    counts: IntArray,
) -> None:
    """Concatenate the individuals' component scores in `scores`, and their lengths in `counts`.

    `population` has shape (individual_count, word_count); `main` and `rest` are work bitsets of
    shape (word_count,). Most active genes have a neighbour in one main component, so only the
    remaining genes are traversed.
    """
    offset = 0
    for individual in range(len(population)):
        start, zero_count = offset, 0
        main_size, main_sum = _collect_main_component(
            graph, hubs, population[individual], main, rest
        )
        for word in range(len(rest)):
            while rest[word]:
                gene = 64 * word + np.int64(trailing_zeros(rest[word]))
                size, z_sum, joins_main = _pop_component(graph, main, rest, queue, int(gene))
                score = compute_score(calibration, size, z_sum)
                if joins_main:
                    main_size, main_sum = main_size + size, main_sum + z_sum
                elif score:
                    scores[offset], offset = score, offset + 1
                else:
                    zero_count += 1
        score = compute_score(calibration, main_size, main_sum)
        if score:
            scores[offset], offset = score, offset + 1
        elif main_size:
            zero_count += 1
        scores[offset], offset = zero_count * _SINGLETON_SCORE, offset + 1
        counts[individual] = offset - start


@inlined
def _collect_main_component(
    graph: SearchGraph, hub_neighbours: BitArray, active: BitArray, main: BitArray, rest: BitArray
) -> tuple[int, float]:
    """Collect in `main` the first active gene and each gene adjacent to an earlier member.

    The other active genes go to `rest`. Returns the size and z-score sum of `main`.
    """
    size, z_sum = 0, 0.0
    for word in range(len(active)):
        main[word] = 0
    for word in range(len(active)):
        unvisited = active[word]
        while unvisited:
            gene = np.uint32(64 * word + np.int64(trailing_zeros(unvisited)))
            bit = unvisited & (~unvisited + _ONE)
            unvisited ^= bit
            linked = np.uint64(size == 0)
            for hub_word in range(hub_neighbours.shape[1]):
                linked |= hub_neighbours[gene, hub_word] & main[hub_word]
            if not linked:
                for neighbour in graph.neighbours[graph.starts[gene] : graph.starts[gene + 1]]:
                    linked = np.uint64(_test_bit(main, neighbour))
                    if linked or neighbour > gene:
                        break
            if linked:
                main[word] |= bit
                size, z_sum = size + 1, z_sum + graph.z[gene]
        rest[word] = active[word] & ~main[word]
    return size, z_sum


@inlined
def _pop_component(
    graph: SearchGraph, main: BitArray, rest: BitArray, queue: IndexArray, gene: int
) -> tuple[int, float, bool]:
    """Remove `gene`'s component from `rest`. Return its size, z sum and adjacency to `main`."""
    queue[0], head, size, z_sum, joins_main = gene, 0, 1, 0.0, False
    _clear_bit(rest, queue[0])
    while head < size:
        z_sum += graph.z[queue[head]]
        current = queue[head]
        for neighbour in graph.neighbours[graph.starts[current] : graph.starts[current + 1]]:
            joins_main |= _test_bit(main, neighbour)
            if _test_bit(rest, neighbour):
                _clear_bit(rest, neighbour)
                queue[size], size = neighbour, size + 1
        head += 1
    return size, z_sum, joins_main


@inlined
def _test_bit(bits: BitArray, gene: np.uint32) -> bool:
    return bool(bits[np.uint64(gene) >> np.uint64(6)] >> (np.uint64(gene) & np.uint64(63)) & _ONE)


@inlined
def _clear_bit(bits: BitArray, gene: np.uint32) -> None:
    bits[np.uint64(gene) >> np.uint64(6)] &= ~(_ONE << (np.uint64(gene) & np.uint64(63)))
