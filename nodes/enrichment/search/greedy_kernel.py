"""Kernel of the greedy search: one depth-first traversal per seed gene.

A gene is added if its z-score exceeds a threshold derived from the best score so far. That
threshold is almost always positive, so the traversal skips genes with z = 0 and intersects short
bitsets instead of scanning the thousands of neighbours of a hub.
"""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.enrichment.search.calibration import Calibration
from cogloom.nodes.enrichment.search.greedy_graph import (
    LEVELS_PER_UNIT,
    GreedyGraph,
)
from cogloom.nodes.kernels.arrays import (
    BitArray,
    BoolArray,
    FloatArray,
    IndexArray,
    IntArray,
)
from cogloom.nodes.kernels.bitsets import WORDS_PER_BLOCK, find_common_words
from cogloom.nodes.kernels.compile import inlined, kernel, trailing_zeros

_ONE = np.uint64(1)


class GreedyWorkspace(NamedTuple):
    """Work arrays for one graph, of shape (gene_count + 1,) except for bitsets."""

    neighbour_bits: BitArray
    """Shape (gene_count + 1, word_count): bitsets of positive neighbours, filled on first use."""
    bit_rows: IndexArray
    """Each gene's row in `neighbour_bits`, or 0. The last entry counts the filled rows."""
    reachable: IndexArray
    """The genes within `max_depth` edges of the seed."""
    is_candidate: BoolArray
    """Whether each gene is reachable and not yet a member."""
    candidate_bits: BitArray
    """`is_candidate` as a bitset over the genes with z > 0."""
    # Indexed by insertion order:
    members: IndexArray
    is_leaf: BoolArray
    z_sums: FloatArray
    # Indexed by depth on the path from the seed:
    path: IndexArray
    last_tried: IntArray
    """The gene last added as a child, or -1."""
    cursor: IntArray
    tries_left: IntArray
    has_improved: BoolArray

    @classmethod
    def for_graph(cls, graph: GreedyGraph) -> GreedyWorkspace:
        size = len(graph.z) + 1
        bit_rows, reachable, members, path = np.zeros((4, size), np.uint32)
        is_candidate, is_leaf, has_improved = np.zeros((3, size), np.bool_)
        last_tried, cursor, tries_left = np.zeros((3, size), np.int64)
        candidate_bits = np.zeros(graph.level_bits.shape[1], np.uint64)
        return cls(
            neighbour_bits=np.empty((size, len(candidate_bits)), np.uint64),
            bit_rows=bit_rows,
            reachable=reachable,
            is_candidate=is_candidate,
            candidate_bits=candidate_bits,
            members=members,
            is_leaf=is_leaf,
            z_sums=np.zeros(size),
            path=path,
            last_tried=last_tried,
            cursor=cursor,
            tries_left=tries_left,
            has_improved=has_improved,
        )


@kernel
def search_from_seeds(
    graph: GreedyGraph,
    calibration: Calibration,
    work: GreedyWorkspace,
    seeds: IndexArray,
    max_depth: int,
    search_depth: int,
    scores: FloatArray,
    sizes: IntArray,
    members: IndexArray,
) -> bool:
    """Search from each of `seeds`, and concatenate the results in `members`.

    Returns False if a subnetwork exceeded the calibrated size.
    """
    offset = 0
    for index, seed in enumerate(seeds):
        count = _mark_candidates(graph, work, seed, max_depth)
        size, score = _grow_subnetwork(graph, calibration, work, seed, count, search_depth)
        if not size:
            return False
        sizes[index], scores[index] = _prune_leaves(
            graph, calibration, work, size, score, members[offset:]
        )
        offset += sizes[index]
        for gene in work.reachable[:count]:
            work.is_candidate[gene] = False
    return True


@inlined
def _mark_candidates(graph: GreedyGraph, work: GreedyWorkspace, seed: int, max_depth: int) -> int:
    """Mark the genes within `max_depth` of `seed`, and return their count including the seed."""
    starts, items = graph.neighbours
    work.reachable[0], work.is_candidate[seed], start, end = seed, True, 0, 1
    for word in range(len(work.candidate_bits)):
        work.candidate_bits[word] = 0
    for _ in range(max_depth):
        frontier, start = work.reachable[start:end], end
        for gene in frontier:
            row = work.neighbour_bits[_get_bit_row(graph, work, gene)]
            for word in range(len(row)):
                work.candidate_bits[word] |= row[word]
            for network_index in items[
                starts[graph.network_indices[gene]] : starts[graph.network_indices[gene] + 1]
            ]:
                neighbour = graph.new_indices[network_index]
                if not work.is_candidate[neighbour]:
                    work.is_candidate[neighbour], work.reachable[np.uint64(end)] = True, neighbour
                    end += 1
    _set_candidate(graph, work, work.reachable[0], False)
    return end


@inlined
def _get_bit_row(graph: GreedyGraph, work: GreedyWorkspace, gene: np.uint32) -> np.uint32:
    """Return the index of `gene` in `work.neighbour_bits`, and fill that row on first use."""
    if not work.bit_rows[gene]:
        work.bit_rows[-1] += 1
        work.bit_rows[gene] = work.bit_rows[-1]
        row = work.neighbour_bits[work.bit_rows[gene]]
        for word in range(len(row)):
            row[word] = 0
        starts, items = graph.positive_neighbours
        for network_index in items[
            starts[graph.network_indices[gene]] : starts[graph.network_indices[gene] + 1]
        ]:
            bit = np.uint64(graph.new_indices[network_index])
            row[bit >> np.uint64(6)] |= _ONE << (bit & np.uint64(63))
    return np.uint32(work.bit_rows[gene])


@inlined
def _set_candidate(
    graph: GreedyGraph, work: GreedyWorkspace, gene: np.uint32, is_candidate: bool
) -> None:
    work.is_candidate[gene] = is_candidate
    if graph.z[gene] > 0:
        bits, word, bit = work.candidate_bits, gene >> np.uint64(6), _ONE << (gene & np.uint64(63))
        bits[word] = bits[word] | bit if is_candidate else bits[word] & ~bit


@inlined
def _grow_subnetwork(
    graph: GreedyGraph,
    calibration: Calibration,
    work: GreedyWorkspace,
    seed: int,
    reachable_count: int,
    search_depth: int,
) -> tuple[int, float]:
    """Return the final size and score. The size is 0 if it exceeded the calibrated size."""
    mean, std = calibration
    work.members[0], work.is_leaf[0], work.z_sums[1] = seed, False, graph.z[seed]
    work.path[0], work.last_tried[0], work.cursor[0], work.tries_left[0] = 0, -1, 0, search_depth
    size, best_score, depth = 1, 0.0, 0
    while depth >= 0:
        gene = -1
        if size < reachable_count:
            if size + 1 == len(mean):
                return 0, best_score
            min_z = best_score * std[size + 1] + mean[size + 1] - work.z_sums[size]
            if work.tries_left[depth] > 1:
                min_z = -np.inf
            if min_z >= 0:
                gene = _find_next_positive(graph, work, depth, min_z)
            else:
                gene = _find_next(graph, work, depth, min_z)
        if gene >= 0:
            work.last_tried[depth], work.members[size], work.is_leaf[size] = gene, gene, True
            _set_candidate(graph, work, work.members[size], False)
            work.z_sums[size + 1] = work.z_sums[size] + graph.z[work.members[size]]
            score = (work.z_sums[size + 1] - mean[size + 1]) / std[size + 1]
            improved = work.tries_left[depth] == 1 or score > best_score
            work.tries_left[depth + 1] = search_depth if improved else work.tries_left[depth] - 1
            work.path[depth + 1], work.has_improved[depth + 1] = size, improved
            work.last_tried[depth + 1], work.cursor[depth + 1] = -1, 0
            size, best_score, depth = size + 1, max(best_score, score), depth + 1
            continue
        if depth and work.has_improved[depth]:
            work.has_improved[depth - 1], work.is_leaf[work.path[depth - 1]] = True, False
        elif depth:
            size -= 1
            _set_candidate(graph, work, work.members[size], True)
        depth -= 1
    return size, best_score


@inlined
def _find_next(graph: GreedyGraph, work: GreedyWorkspace, depth: int, min_z: float) -> int:
    """Return the next candidate neighbour with z > `min_z` of the gene at `depth`, or -1."""
    gene, last_tried = graph.network_indices[work.members[work.path[depth]]], work.last_tried[depth]
    starts, items = graph.neighbours
    neighbours = items[starts[gene] : starts[gene + 1]]
    min_rank = graph.ranks[last_tried] + 1 if last_tried >= 0 else 0
    next_gene, next_rank = -1, len(graph.z)
    for index in range(work.cursor[depth], len(neighbours)):
        neighbour = graph.new_indices[neighbours[np.uint64(index)]]
        is_earlier = min_rank <= graph.ranks[neighbour] < next_rank
        if is_earlier and work.is_candidate[neighbour] and graph.z[neighbour] > min_z:
            next_gene, next_rank = int(np.int64(neighbour)), graph.ranks[neighbour]
            if graph.is_sorted:
                work.cursor[depth] = index + 1
                break
    return next_gene


@inlined
def _find_next_positive(graph: GreedyGraph, work: GreedyWorkspace, depth: int, min_z: float) -> int:
    """Bitset version of `_find_next`, valid for `min_z >= 0`."""
    row = work.neighbour_bits[_get_bit_row(graph, work, work.members[work.path[depth]])]
    # The level excludes nearly all genes with z <= min_z, which avoids mispredicted branches.
    level = graph.level_bits[np.uint64(min(min_z * LEVELS_PER_UNIT, len(graph.level_bits) - 1))]
    last_tried = work.last_tried[depth]
    first = np.uint64(graph.next_positive[last_tried] if last_tried >= 0 else 0)
    first_word, first_mask = first >> np.uint64(6), ~np.uint64(0) << (first & np.uint64(63))
    for block in range(np.int64(first_word), len(row) - WORDS_PER_BLOCK + 1, WORDS_PER_BLOCK):
        nonzero_words = find_common_words(row, work.candidate_bits, level, block)
        while nonzero_words:
            word = np.uint64(block) + trailing_zeros(nonzero_words)
            common = row[word] & work.candidate_bits[word] & level[word]
            common &= first_mask if word == first_word else ~np.uint64(0)
            while common:
                gene = word * np.uint64(64) + trailing_zeros(common)
                if graph.z[gene] > min_z:
                    return int(np.int64(gene))
                common &= common - _ONE
            nonzero_words &= nonzero_words - _ONE
    return -1


@inlined
def _prune_leaves(
    graph: GreedyGraph,
    calibration: Calibration,
    work: GreedyWorkspace,
    size: int,
    best_score: float,
    out: IndexArray,
) -> tuple[int, float]:
    """Remove each leaf whose removal raises the score, and copy the other members to `out`."""
    mean, std = calibration
    z_sum, kept_count, offset = work.z_sums[size], size, 0
    for index in range(size):
        gene = work.members[index]
        pruned_score = (z_sum - graph.z[gene] - mean[kept_count - 1]) / std[kept_count - 1]
        if work.is_leaf[index] & (kept_count > 2) & (pruned_score > best_score):
            best_score, z_sum, kept_count = pruned_score, z_sum - graph.z[gene], kept_count - 1
        else:
            out[offset] = gene
            offset += 1
    return kept_count, best_score
