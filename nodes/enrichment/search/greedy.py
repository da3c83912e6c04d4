"""Greedy search for active subnetworks: connected gene sets with a high aggregate z-score."""

import math
from collections.abc import Callable

import numpy as np

from cogloom.nodes.enrichment.options import SearchOptions
from cogloom.nodes.enrichment.search.calibration import (
    Calibration,
    calibrate_scores,
    quantize_z_scores,
)
from cogloom.nodes.enrichment.search.graph import Subnetworks
from cogloom.nodes.enrichment.search.greedy_graph import GreedyGraph, build_greedy_graph
from cogloom.nodes.enrichment.search.greedy_kernel import GreedyWorkspace, search_from_seeds
from cogloom.nodes.enrichment.search.overlap_filter import select_distinct_subnetworks
from cogloom.nodes.enrichment.search.score_bounds import (
    compute_score_bounds,
    list_positive_neighbours,
)
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import FloatArray, IndexArray, IntArray, RaggedArray

_SEEDS_PER_CALL = 4096
_SIZE_MARGIN = 32
# The surplus of subnetworks that enables pruning, in Poisson standard deviations of their count.
_SURPLUS_SD = 10
# The score cutoffs to try, as fractions of the previous iteration's lowest required score.
_CUTOFF_FRACTIONS = (0.98, 0.94, 0.85, 0.0)


class _UncalibratedSizeError(Exception):
    """A subnetwork exceeded the calibrated size."""


class GreedySearch:
    """The iterations of one search, on `z` of shape (gene_count,).

    Only subnetworks above `options.score_quantile` are used. If the first iteration finds far more
    than `options.max_subnetworks`, later ones are assumed to reach that limit too. The rank of the
    quantile is then known, so they skip the seeds whose score bound is below that rank's score.
    """

    def __init__(self, network: Network, z: FloatArray, options: SearchOptions) -> None:
        self._z, self._options = quantize_z_scores(z), options
        self._neighbours = RaggedArray(network.starts, network.neighbours)
        self._positive_neighbours = list_positive_neighbours(self._neighbours, self._z)
        # The cost of calibration is proportional to this size. Subnetworks rarely include
        # non-significant genes; the size is doubled whenever one exceeds it.
        self._max_size = int(self._positive_neighbours.sizes.max()) + _SIZE_MARGIN
        limit = options.max_subnetworks
        self._required_count = min(limit, limit + 1 - int(options.score_quantile * (limit - 1)))
        self._lowest_required_score: float | None = None

    def run_iteration(
        self, order: IntArray, seed: int, progress: Callable[[float], None] = lambda _: None
    ) -> tuple[Subnetworks, int]:
        """Return the best subnetworks within the overlap limit, by descending score, and a count.

        The count includes the subnetworks that were skipped for being below the quantile. Genes
        are tried in `order`, of shape (gene_count,). `seed` seeds the calibration.
        """
        # Deeper searches scan each adjacency list many times, which repays sorting them.
        is_deep = self._options.max_depth > 1 or self._options.search_depth > 1
        graph = build_greedy_graph(
            self._neighbours, self._positive_neighbours, self._z, order, sort_neighbours=is_deep
        )
        while True:
            calibration = calibrate_scores(self._z, min(self._max_size, len(order)), seed)
            search = _SeedSearch(graph, calibration, self._options, progress)
            try:
                if self._lowest_required_score is None:
                    selected, count = self._search_all_seeds(search)
                else:
                    selected, count = self._search_best_seeds(search, self._lowest_required_score)
            except _UncalibratedSizeError:
                self._max_size *= 2
                continue
            members = RaggedArray(
                selected.members.starts, graph.network_indices[selected.members.items]
            )
            return Subnetworks(selected.scores, members), count

    def _search_all_seeds(self, search: _SeedSearch) -> tuple[Subnetworks, int]:
        limit = self._options.max_subnetworks
        search.add_seeds(np.arange(len(self._z), dtype=np.uint32))
        surplus_count = limit + math.ceil(_SURPLUS_SD * math.sqrt(limit))
        selected = search.select_subnetworks(0, surplus_count)
        if len(selected.scores) == surplus_count and self._options.max_depth == 1:
            self._lowest_required_score = selected.scores[self._required_count - 1]
        count = min(len(selected.scores), limit)
        return selected.take(np.arange(count)), count

    def _search_best_seeds(
        self, search: _SeedSearch, previous_score: float
    ) -> tuple[Subnetworks, int]:
        bounds = compute_score_bounds(
            self._neighbours.sizes, self._positive_neighbours, self._z, search.calibration
        )[search.graph.network_indices]
        for fraction in _CUTOFF_FRACTIONS:
            cutoff = fraction * previous_score
            seeds = np.flatnonzero(bounds > cutoff).astype(np.uint32)
            search.add_seeds(seeds)
            bounds[seeds] = 0
            selected = search.select_subnetworks(cutoff, self._required_count)
            if len(selected.scores) == self._required_count:
                self._lowest_required_score = selected.scores[-1]
                return selected, self._options.max_subnetworks
        return selected, len(selected.scores)


class _SeedSearch:
    """Collects the subnetwork of each seed that one iteration searches from."""

    def __init__(
        self,
        graph: GreedyGraph,
        calibration: Calibration,
        options: SearchOptions,
        progress: Callable[[float], None],
    ) -> None:
        self.graph, self.calibration = graph, calibration
        self._options, self._progress = options, progress
        self._work = GreedyWorkspace.for_graph(graph)
        self._seeds = np.empty(0, np.uint32)
        self.found = Subnetworks(np.empty(0), RaggedArray.from_lists([]))

    def add_seeds(self, seeds: IndexArray) -> None:
        depths = self._options.max_depth, self._options.search_depth
        # Deeper searches are much slower; smaller batches keep cancellation responsive.
        batch_size = max(1, _SEEDS_PER_CALL // 16 ** (sum(depths) - 2))
        members = np.empty(batch_size * len(self.calibration.mean), np.uint32)
        parts = [self.found]
        for start in range(0, len(seeds), batch_size):
            self._progress((len(self._seeds) + start) / len(self.graph.z))
            batch = seeds[start : start + batch_size]
            scores, sizes = np.empty(len(batch)), np.empty(len(batch), np.int64)
            arguments = batch, *depths, scores, sizes, members
            if not search_from_seeds(self.graph, self.calibration, self._work, *arguments):
                raise _UncalibratedSizeError
            items = members[: sizes.sum()].copy()
            parts.append(Subnetworks(scores, RaggedArray.from_sizes(sizes, items)))
        self._seeds, self.found = np.append(self._seeds, seeds), Subnetworks.concatenate(parts)

    def select_subnetworks(self, cutoff: float, max_count: int) -> Subnetworks:
        """Return the best distinct subnetworks with a score above `cutoff`."""
        scores = np.where(self.found.scores > cutoff, self.found.scores, 0)
        # Ties go to the earlier seed, whichever was searched first.
        seed_ranks = self.graph.ranks[self._seeds]
        arguments = len(self.graph.z), self._options.overlap, max_count, seed_ranks
        return self.found.take(select_distinct_subnetworks(scores, self.found.members, *arguments))
