"""DEAP or iDEAP score of one pathway, from its genes' statistics."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogloom.nodes.genes.pathways import Edge, Pathway, SignedPath
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import kernel
from cogloom.nodes.signalling.null_models import GeneStatistics
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.search.best_path import compute_best_scores, find_best_path
from cogloom.nodes.signalling.search.growth import NO_SEED, grow_subpathways
from cogloom.nodes.signalling.search.state_graph import build_state_graph

# A node's weight is |t| in fixed point, capped so that every sum fits in 64 bits.
_WEIGHT_UNIT, _MAX_WEIGHT = 2.0**-24, 2.0**40


class Subpathway(NamedTuple):
    seed: int | None
    nodes: Sequence[int]
    score: float
    path: SignedPath
    direction: str
    """Whether the changes along `path` drive its last node "up" or "down"; "" if they cancel."""


class PathwayScorer:
    """Scores one pathway. `genes` holds, for each node, its genes' rows in the statistics."""

    def __init__(self, pathway: Pathway, genes: RaggedArray, options: SearchOptions) -> None:
        node_count = len(pathway.nodes)
        self._graph, self.longest_path = build_state_graph(
            node_count, pathway.edges, options.longest_path
        )
        self._neighbours = _build_adjacency(node_count, pathway.edges)
        self._genes, self._options = genes, options

    def compute_scores(self, statistics: GeneStatistics) -> FloatArray:
        """Return scores of shape (draw_count,). The search is repeated for each resample."""
        effects, seeds, members = self._search_members(statistics)
        scores = np.array([compute_best_scores(self._graph, effects, mask) for mask in members])
        is_distinct = seeds != NO_SEED
        totals = scores.sum(axis=0, where=is_distinct)
        return np.asarray(totals / np.maximum(is_distinct.sum(axis=0), 1))

    def find_subpathways(self, statistics: GeneStatistics) -> list[Subpathway]:
        """Return one resample's sub-pathways by descending score; for DEAP, its best path."""
        effects, seeds, members = self._search_members(statistics)
        subpathways = []
        for seed, mask in zip(seeds[:, 0].tolist(), members, strict=True):
            if seed == NO_SEED:
                continue
            score = float(compute_best_scores(self._graph, effects, mask)[0])
            path = find_best_path(self._graph, effects, mask)
            direction = _find_direction(path, effects[:, 0])
            if self._options.method == "deap":
                subpathways.append(Subpathway(None, sorted(path.nodes), score, path, direction))
            else:
                nodes = np.flatnonzero(mask).tolist()
                subpathways.append(Subpathway(seed, nodes, score, path, direction))
        return sorted(subpathways, key=lambda subpathway: -subpathway.score)

    def _search_members(self, statistics: GeneStatistics) -> tuple[FloatArray, IntArray, BoolArray]:
        shape = (len(self._genes.starts) - 1, statistics.t.shape[1])
        effects, weights = np.zeros(shape), np.zeros(shape, np.int64)
        _aggregate_nodes(self._genes, statistics.effects, statistics.t, effects, weights)
        if self._options.method == "deap":
            return effects, np.zeros((1, shape[1]), np.int64), np.ones((1, *shape), np.bool_)
        seeds, max_nodes = self._options.seeds, self._options.max_nodes
        return effects, *grow_subpathways(self._neighbours, weights, seeds, max_nodes)


def _find_direction(path: SignedPath, effects: FloatArray) -> str:
    """Sum the effects, each with the sign of its node's influence on the last node.

    >>> _find_direction(SignedPath([0, 1], [-1]), np.array([2.0, -1.0]))
    'down'
    """
    influences = np.cumprod([1, *path.signs[::-1]])[::-1]
    total = influences @ effects[list(path.nodes)]
    return "up" if total > 0 else "down" if total < 0 else ""


@lru_cache(maxsize=4096)
def _build_adjacency(node_count: int, edges: tuple[Edge, ...]) -> RaggedArray:
    neighbours: list[set[int]] = [set() for _ in range(node_count)]
    for source, target, _ in edges:
        neighbours[source].add(target)
        neighbours[target].add(source)
    return RaggedArray.from_lists([sorted(adjacent) for adjacent in neighbours])


@kernel
def _aggregate_nodes(
    genes: RaggedArray,
    gene_effects: FloatArray,
    t: FloatArray,
    effects: FloatArray,
    weights: IntArray,
) -> None:
    """Fill `effects` (sum) and `weights` (maximum |t|), of shape (node_count, draw_count)."""
    for node in range(len(effects)):
        effect, weight = effects[node], weights[node]
        for index in range(genes.starts[node], genes.starts[node + 1]):
            gene_effect, gene_t = gene_effects[genes.items[index]], t[genes.items[index]]
            for draw in range(len(effect)):
                effect[draw] += gene_effect[draw]
                units = min(abs(gene_t[draw]) / _WEIGHT_UNIT, _MAX_WEIGHT)
                weight[draw] = max(weight[draw], np.int64(units), 1)
