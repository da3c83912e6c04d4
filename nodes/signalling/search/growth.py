"""iDEAP search: sub-pathways pruned and extended around the nodes with the largest weights."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import BoolArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import inlined, kernel

NO_SEED = -1


class _Workspace(NamedTuple):
    """Shape (node_count,). A node's attachment is `member_weight / neighbour_weight`."""

    weight: IntArray
    neighbour_weight: IntArray
    """The total weight of each node's neighbours."""
    member_weight: IntArray
    """The weight of those neighbours that are in the current sub-pathway."""
    candidates: IntArray


def grow_subpathways(
    neighbours: RaggedArray, weights: IntArray, seed_count: int, max_nodes: int
) -> tuple[IntArray, BoolArray]:
    """Return the seed nodes and the member mask of each sub-pathway.

    The shapes are (node_count, draw_count) for `weights`, (seed_count, draw_count) for the seeds,
    and (seed_count, node_count, draw_count) for the members. A seed that yields the same members as
    an earlier one is `NO_SEED` and has no members. Weights are integers so that sums are exact,
    since nodes that share a gene often tie.
    """
    node_count, draw_count = weights.shape
    seed_nodes = np.full((seed_count, draw_count), NO_SEED)
    members = np.zeros((seed_count, node_count, draw_count), np.bool_)
    work = _Workspace(*np.empty((4, node_count), np.int64))
    masks, max_nodes = np.empty((seed_count, node_count), np.bool_), min(max_nodes, node_count)
    _grow_from_seeds(neighbours, weights, max_nodes, work, masks, seed_nodes, members)
    return seed_nodes, members


@kernel
def _grow_from_seeds(
    neighbours: RaggedArray,
    weights: IntArray,
    max_nodes: int,
    work: _Workspace,
    masks: BoolArray,
    seed_nodes: IntArray,
    members: BoolArray,
) -> None:
    """Fill `seed_nodes` and `members`. `masks` has shape (seed_count, node_count)."""
    weight, neighbour_weight, _, _ = work
    node_count = len(weight)
    for draw in range(weights.shape[1]):
        for node in range(node_count):
            weight[node] = weights[node, draw]
        for node in range(node_count):
            total = 0
            for index in range(neighbours.starts[node], neighbours.starts[node + 1]):
                total += weight[neighbours.items[index]]
            neighbour_weight[node] = max(total, 1)
        seed = NO_SEED
        for slot in range(len(seed_nodes)):
            seed = _find_next_seed(weight, seed)
            if seed == NO_SEED:
                break
            mask = masks[slot]
            size = _prune_members(neighbours, seed, max_nodes, work, mask)
            _extend_members(neighbours, max_nodes - size, work, mask)
            if not _is_duplicate(masks, slot):
                seed_nodes[slot, draw] = seed
                for node in range(node_count):
                    members[slot, node, draw] = mask[node]


@inlined
def _find_next_seed(weight: IntArray, previous: int) -> int:
    """Return the node after `previous` in descending (weight, index) order, skipping weight 0."""
    upper_bound = weight[previous] * len(weight) + previous if previous != NO_SEED else 1 << 62
    highest = 0
    for node in range(len(weight)):
        key = weight[node] * len(weight) + node
        highest = max(highest, key if key < upper_bound else 0)
    return highest % len(weight) if highest >= len(weight) else NO_SEED


@inlined
def _add_to_neighbours(
    neighbours: RaggedArray, node: int, delta: int, member_weight: IntArray
) -> None:
    for index in range(neighbours.starts[node], neighbours.starts[node + 1]):
        member_weight[neighbours.items[index]] += delta


@inlined
def _get_priority(node: int, work: _Workspace) -> tuple[float, int, int]:
    return work.member_weight[node] / work.neighbour_weight[node], work.weight[node], node


@inlined
def _prune_members(
    neighbours: RaggedArray, seed: int, max_nodes: int, work: _Workspace, mask: BoolArray
) -> int:
    """Start from `seed` and its neighbours, drop the least attached, and return the size."""
    weight, _, member_weight, candidates = work
    for node in range(len(mask)):
        mask[node], member_weight[node] = False, 0
    mask[seed] = True
    _add_to_neighbours(neighbours, seed, weight[seed], member_weight)
    count = 0
    for index in range(neighbours.starts[seed], neighbours.starts[seed + 1]):
        node = neighbours.items[index]
        mask[node], candidates[count] = True, node
        _add_to_neighbours(neighbours, node, weight[node], member_weight)
        count += 1
    while count > 1:
        slot, lowest = 0, _get_priority(candidates[0], work)
        for index in range(1, count):
            priority = _get_priority(candidates[index], work)
            if priority < lowest:
                slot, lowest = index, priority
        if lowest[0] > 0.5 and count < max_nodes:
            break
        count -= 1
        mask[lowest[2]], candidates[slot] = False, candidates[count]
        _add_to_neighbours(neighbours, lowest[2], -lowest[1], member_weight)
    return count + 1


@inlined
def _extend_members(
    neighbours: RaggedArray, capacity: int, work: _Workspace, mask: BoolArray
) -> None:
    """Add up to `capacity` nodes with attachment above 0.5, the most attached first.

    Attachment only increases, so a candidate never has to be removed.
    """
    _, neighbour_weight, member_weight, candidates = work
    count = 0
    for node in range(len(mask)):
        candidates[count] = node
        count += (2 * member_weight[node] > neighbour_weight[node]) & ~mask[node]
    while count and capacity:
        slot, highest = 0, _get_priority(candidates[0], work)
        for index in range(1, count):
            priority = _get_priority(candidates[index], work)
            if priority > highest:
                slot, highest = index, priority
        _, added_weight, added = highest
        count, capacity = count - 1, capacity - 1
        mask[added], candidates[slot] = True, candidates[count]
        for index in range(neighbours.starts[added], neighbours.starts[added + 1]):
            node = neighbours.items[index]
            before = member_weight[node]
            member_weight[node] = before + added_weight
            if 2 * before <= neighbour_weight[node] < 2 * member_weight[node] and not mask[node]:
                candidates[count] = node
                count += 1


@inlined
def _is_duplicate(masks: BoolArray, slot: int) -> bool:
    for earlier in range(slot):
        differences = 0
        for node in range(masks.shape[1]):
            differences += masks[earlier, node] != masks[slot, node]
        if not differences:
            return True
    return False
