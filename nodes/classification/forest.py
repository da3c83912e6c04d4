"""A random forest that fits and predicts in one pass, without storing trees.

The algorithm is Breiman's (2001): a bootstrap sample, the best Gini split among sqrt(gene_count)
random genes, and pure leaves. It has two optimisations. Genes are ranked once, so a node orders
its samples with a bitset instead of a sort. Only branches that a test sample reaches are grown;
each node has its own seed, so the prediction equals that of the complete tree.
"""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import (
    BitArray,
    BoolArray,
    FloatArray,
    IndexArray,
    IntArray,
    RaggedArray,
)
from cogloom.nodes.kernels.compile import inlined, kernel, trailing_zeros
from cogloom.nodes.kernels.random import draw_bits, draw_integer

# A packed weight has the total weight in its low 32 bits and the positives' in its high 32 bits.
POSITIVE_SHIFT, TOTAL_MASK = 32, 0xFFFFFFFF
# The indices in a node's random stream that seed its children.
LEFT_SEED_INDEX, RIGHT_SEED_INDEX = -2, -3
_ONE = np.uint64(1)


class RankedGenes(NamedTuple):
    """Each array has shape (gene_count, sample_count)."""

    values: FloatArray
    ranks: IndexArray
    """The dense rank of each value within its gene."""
    levels: FloatArray
    """Each gene's distinct values, indexed by rank."""


class TreeWorkspace(NamedTuple):
    """Preallocated buffers, since kernels cannot allocate."""

    weights: IntArray
    """Shape (sample_count,): the packed bootstrap weight of each sample."""
    bag: IndexArray
    """The in-bag training samples. Each node corresponds to a slice."""
    queries: IndexArray
    """The test samples. Each node corresponds to a slice."""
    weight_by_rank: IntArray
    occupied_ranks: BitArray
    gene_order: IndexArray
    """Indices into the gene set, for a partial Fisher-Yates shuffle."""
    swapped_indices: IndexArray
    """The entries of `gene_order` to restore after the shuffle."""
    stack: IntArray
    """Shape (sample_count + 1, 6): the nodes that remain to be grown; see `push_node`."""


def rank_genes(values: FloatArray) -> RankedGenes:
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    is_new_level = np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0
    ordered_ranks = np.cumsum(is_new_level, axis=1, dtype=np.uint32)
    ranks, levels = np.empty(values.shape, np.uint32), np.zeros(values.shape)
    np.put_along_axis(ranks, order, ordered_ranks, axis=1)
    np.put_along_axis(levels, ordered_ranks, ordered, axis=1)
    return RankedGenes(values, ranks, levels)


def allocate_workspace(
    sample_count: int, gene_count: int, train: IndexArray, test: IndexArray
) -> TreeWorkspace:
    return TreeWorkspace(
        weights=np.zeros(sample_count, np.int64),
        bag=train.copy(),
        queries=test.copy(),
        weight_by_rank=np.zeros(sample_count, np.int64),
        occupied_ranks=np.zeros((sample_count + 63) // 64, np.uint64),
        gene_order=np.arange(gene_count, dtype=np.uint32),
        swapped_indices=np.zeros(gene_count, np.uint32),
        stack=np.empty((sample_count + 1, 6), np.int64),
    )


def predict_with_forests(
    genes: RankedGenes,
    is_positive: BoolArray,
    train: IndexArray,
    test: IndexArray,
    gene_sets: RaggedArray,
    tree_count: int,
    seed: int,
) -> FloatArray:
    """Fit one forest per gene set, and return probabilities of shape (set_count, len(test)).

    `train` and `test` index the samples of `genes` and `is_positive`; `gene_sets` indexes genes.
    """
    sample_count, set_sizes = len(is_positive), gene_sets.sizes
    workspace = allocate_workspace(sample_count, int(set_sizes.max(initial=0)), train, test)
    votes = np.zeros((len(set_sizes), sample_count))
    _accumulate_votes(genes, is_positive, train, gene_sets, tree_count, seed, workspace, votes)
    return votes[:, test] / tree_count


@kernel
def _accumulate_votes(
    genes: RankedGenes,
    is_positive: BoolArray,
    train: IndexArray,
    gene_sets: RaggedArray,
    tree_count: int,
    seed: int,
    workspace: TreeWorkspace,
    votes: FloatArray,
) -> None:
    for tree in range(tree_count):
        bag_size, weight = draw_bootstrap(is_positive, train, draw_bits(seed, 2 * tree), workspace)
        root = (0, bag_size, 0, len(workspace.queries), weight, draw_bits(seed, 2 * tree + 1))
        for index in range(len(votes)):
            push_node(workspace, 0, root)
            gene_set = gene_sets.items[gene_sets.starts[index] : gene_sets.starts[index + 1]]
            _grow_tree(genes, gene_set, workspace, votes[index])


@inlined
def draw_bootstrap(
    is_positive: BoolArray, train: IndexArray, seed: int, workspace: TreeWorkspace
) -> tuple[int, int]:
    """Fill `workspace.weights` and `workspace.bag`. Return the bag's size and packed weight."""
    for sample in train:
        workspace.weights[sample] = 0
    for index in range(len(train)):
        sample = train[np.uint32(draw_integer(seed, index, len(train)))]
        workspace.weights[sample] += 1 + (np.int64(is_positive[sample]) << POSITIVE_SHIFT)
    size = weight = 0
    for sample in train:
        workspace.bag[np.uint64(size)] = sample
        size += workspace.weights[sample] > 0
        weight += workspace.weights[sample]
    return size, weight


@inlined
def push_node(
    workspace: TreeWorkspace, row: int, node: tuple[int, int, int, int, int, int]
) -> None:
    """`node` is (bag_start, bag_end, query_start, query_end, packed weight, seed)."""
    for column in range(6):
        workspace.stack[np.uint64(row), column] = node[column]


@inlined
def _grow_tree(
    genes: RankedGenes, gene_set: IndexArray, workspace: TreeWorkspace, votes: FloatArray
) -> None:
    """Grow the root on the stack, adding each leaf's probability to the `votes` of its queries."""
    stack_size = 1
    while stack_size:
        stack_size -= 1
        node = workspace.stack[np.uint64(stack_size)]
        bag_start, bag_end, query_start, query_end = node[0], node[1], node[2], node[3]
        weight, seed = node[4], node[5]
        bag, queries = workspace.bag[bag_start:bag_end], workspace.queries[query_start:query_end]
        gene, rank = find_best_split(genes, gene_set, bag, weight, seed, workspace)
        if gene < 0:
            for sample in queries:
                votes[sample] += (weight >> POSITIVE_SHIFT) / (weight & TOTAL_MASK)
            continue
        left_size, left_weight, threshold = partition_bag(genes, gene, rank, bag, workspace)
        bag_split = bag_start + left_size
        query_split = query_start + _partition_queries(genes.values[gene], threshold, queries)
        left_seed, right_seed = draw_bits(seed, LEFT_SEED_INDEX), draw_bits(seed, RIGHT_SEED_INDEX)
        right = (bag_split, bag_end, query_split, query_end, weight - left_weight, right_seed)
        push_node(workspace, stack_size, right)
        stack_size += query_split < query_end
        left = (bag_start, bag_split, query_start, query_split, left_weight, left_seed)
        push_node(workspace, stack_size, left)
        stack_size += query_start < query_split


@inlined
def find_best_split(
    genes: RankedGenes,
    gene_set: IndexArray,
    bag: IndexArray,
    weight: int,
    seed: int,
    workspace: TreeWorkspace,
) -> tuple[int, np.uint64]:
    """Return the split gene (-1 for a leaf) and the highest rank in the left child."""
    total, positive, order = weight & TOTAL_MASK, weight >> POSITIVE_SHIFT, workspace.gene_order
    max_gain, remaining_count = float(positive * (total - positive)), int(np.sqrt(len(gene_set)))
    best_gain, best_gene, best_rank, drawn_count = -1.0, -1, np.uint64(0), 0
    while max_gain and best_gain < max_gain and remaining_count and drawn_count < len(gene_set):
        index = np.uint32(
            drawn_count + draw_integer(seed, drawn_count, len(gene_set) - drawn_count)
        )
        gene = gene_set[order[index]]
        order[index], workspace.swapped_indices[drawn_count] = order[drawn_count], index
        drawn_count += 1
        gain, rank = _find_best_rank(genes.ranks[gene], bag, total, positive, workspace)
        # A gene that is constant in this node has a gain of -1, and is replaced by another draw.
        remaining_count -= gain >= 0
        if gain > best_gain:
            best_gain, best_gene, best_rank = gain, gene, rank
    for index in workspace.swapped_indices[:drawn_count]:
        order[index] = index
    return best_gene, best_rank


@inlined
def _find_best_rank(
    ranks: IndexArray, bag: IndexArray, total: int, positive: int, workspace: TreeWorkspace
) -> tuple[float, np.uint64]:
    """Return the gain and rank of one gene's best split. `total` and `positive` are weights."""
    occupied, single_word = workspace.occupied_ranks, np.uint64(0)
    for sample in bag:
        rank = np.uint64(ranks[sample])
        workspace.weight_by_rank[rank] += workspace.weights[sample]
        if len(occupied) == 1:
            single_word |= _ONE << rank
        else:
            occupied[rank >> np.uint64(6)] |= _ONE << (rank & np.uint64(63))
    occupied[0] |= single_word

    left_weight, best_gain, best_rank = 0, -1.0, np.uint64(0)
    for word in range(len(occupied)):
        bits, occupied[word] = occupied[word], 0
        while bits:
            rank = np.uint64(64 * word) + trailing_zeros(bits)
            bits &= bits - _ONE
            left_weight += workspace.weight_by_rank[rank]
            workspace.weight_by_rank[rank] = 0
            left_total = left_weight & TOTAL_MASK
            excess = float((left_weight >> POSITIVE_SHIFT) * total - positive * left_total)
            # The scaled decrease in Gini impurity. It is NaN at the last rank, so never best.
            gain = excess * excess / (left_total * (total - left_total))
            best_rank = rank if gain > best_gain else best_rank
            best_gain = gain if gain > best_gain else best_gain
    return best_gain, best_rank


@inlined
def partition_bag(
    genes: RankedGenes, gene: int, max_rank: np.uint64, bag: IndexArray, workspace: TreeWorkspace
) -> tuple[int, int, float]:
    """Move samples of rank <= `max_rank` to the front. Return their count, weight and threshold."""
    ranks, left_size, left_weight, next_rank = genes.ranks[gene], 0, 0, np.uint64(TOTAL_MASK)
    for index in range(len(bag)):
        sample = bag[index]
        is_left = ranks[sample] <= max_rank
        bag[index], bag[np.uint64(left_size)] = bag[np.uint64(left_size)], sample
        left_size += is_left
        left_weight += workspace.weights[sample] * is_left
        # Setting a high bit excludes left samples from the minimum without a branch.
        next_rank = min(next_rank, np.uint64(ranks[sample]) | np.uint64(is_left << 32))
    lower, upper = genes.levels[gene, max_rank], genes.levels[gene, next_rank]
    midpoint = (lower + upper) / 2
    # The midpoint of adjacent floats can round to the upper one.
    return left_size, left_weight, midpoint if midpoint < upper else lower


@inlined
def _partition_queries(values: FloatArray, threshold: float, queries: IndexArray) -> int:
    """Move samples with a value <= `threshold` to the front, and return their count."""
    left_size = 0
    for index in range(len(queries)):
        sample = queries[index]
        queries[index], queries[np.uint64(left_size)] = queries[np.uint64(left_size)], sample
        left_size += values[sample] <= threshold
    return left_size
