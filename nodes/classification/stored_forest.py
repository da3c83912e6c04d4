"""The random forest of `forest.py` with every branch grown and stored, for saved models."""

import numpy as np

from cogloom.nodes.classification.fitted import TreeEnsemble
from cogloom.nodes.classification.forest import (
    LEFT_SEED_INDEX,
    POSITIVE_SHIFT,
    RIGHT_SEED_INDEX,
    TOTAL_MASK,
    RankedGenes,
    TreeWorkspace,
    allocate_workspace,
    draw_bootstrap,
    find_best_split,
    partition_bag,
    push_node,
    rank_genes,
)
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IndexArray, IntArray
from cogloom.nodes.kernels.compile import kernel
from cogloom.nodes.kernels.random import draw_bits


def fit_forest(
    values: FloatArray, is_positive: BoolArray, tree_count: int, seed: int
) -> TreeEnsemble:
    """Fit a forest on `values` of shape (gene_count, sample_count)."""
    gene_count, sample_count = values.shape
    train, gene_set = (np.arange(size, dtype=np.uint32) for size in (sample_count, gene_count))
    max_nodes, roots = 2 * sample_count * tree_count, np.empty(tree_count, np.int64)
    splits, node_values = np.full((max_nodes, 3), -1), np.empty(max_nodes)
    genes, labels = rank_genes(np.array(values, order="C")), is_positive.copy()
    workspace = allocate_workspace(sample_count, gene_count, train, train)
    size = _grow_forest(genes, labels, train, gene_set, seed, workspace, roots, splits, node_values)
    gene, left, right = splits[:size].T.tolist()
    value = node_values[:size].tolist()
    return TreeEnsemble(roots=roots.tolist(), gene=gene, value=value, left=left, right=right)


@kernel
def _grow_forest(
    genes: RankedGenes,
    is_positive: BoolArray,
    train: IndexArray,
    gene_set: IndexArray,
    seed: int,
    workspace: TreeWorkspace,
    roots: IntArray,
    splits: IntArray,
    node_values: FloatArray,
) -> int:
    """Fill the last three arrays, and return the node count.

    A row of `splits` is (gene, left child, right child). There are no queries, so a stack entry
    stores the node's index in its `query_start` field.
    """
    size = 0
    for tree in range(len(roots)):
        bag_size, weight = draw_bootstrap(is_positive, train, draw_bits(seed, 2 * tree), workspace)
        push_node(workspace, 0, (0, bag_size, size, size, weight, draw_bits(seed, 2 * tree + 1)))
        roots[tree], size, stack_size = size, size + 1, 1
        while stack_size:
            stack_size -= 1
            node = workspace.stack[stack_size]
            start, end, index, weight, node_seed = node[0], node[1], node[2], node[4], node[5]
            bag = workspace.bag[start:end]
            gene, rank = find_best_split(genes, gene_set, bag, weight, node_seed, workspace)
            if gene < 0:
                node_values[index] = (weight >> POSITIVE_SHIFT) / (weight & TOTAL_MASK)
                continue
            left_size, left_weight, threshold = partition_bag(genes, gene, rank, bag, workspace)
            splits[index, 0], splits[index, 1], splits[index, 2] = gene, size, size + 1
            node_values[index], middle = threshold, start + left_size
            right_weight, right_seed = weight - left_weight, draw_bits(node_seed, RIGHT_SEED_INDEX)
            push_node(
                workspace, stack_size, (middle, end, size + 1, size, right_weight, right_seed)
            )
            left_seed = draw_bits(node_seed, LEFT_SEED_INDEX)
            push_node(
                workspace, stack_size + 1, (start, middle, size, size, left_weight, left_seed)
            )
            size, stack_size = size + 2, stack_size + 2
    return size
