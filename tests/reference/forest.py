"""A reference random forest: complete trees, with exact arithmetic."""

from fractions import Fraction
from itertools import pairwise
from math import isqrt

from reference.splitmix import draw_bits, draw_integer, iter_shuffled


def predict_with_forest(rows, labels, queries, tree_count, seed):
    votes = [0.0] * len(queries)
    for index in range(tree_count):
        bag = [draw_integer(draw_bits(seed, 2 * index), i, len(rows)) for i in range(len(rows))]
        tree = grow_tree([(rows[i], int(labels[i])) for i in bag], draw_bits(seed, 2 * index + 1))
        votes = [vote + tree(query) for vote, query in zip(votes, queries, strict=True)]
    return [vote / tree_count for vote in votes]


def compute_impurity(samples):
    positive_fraction = Fraction(sum(label for _, label in samples), len(samples))
    return len(samples) * positive_fraction * (1 - positive_fraction)


def grow_tree(samples, seed):
    """Return a function from a sample's values to its probability."""
    gene_count = len(samples[0][0])
    genes = [
        g for g in iter_shuffled(range(gene_count), seed) if len({x[g] for x, _ in samples}) > 1
    ]
    if not compute_impurity(samples) or not genes:
        return lambda _: sum(label for _, label in samples) / len(samples)

    def partition_samples(gene, threshold):
        left = [(x, label) for x, label in samples if x[gene] <= threshold]
        return left, [(x, label) for x, label in samples if x[gene] > threshold]

    splits = [
        (gene, (lower + upper) / 2)
        for gene in genes[: isqrt(gene_count)]
        for lower, upper in pairwise(sorted({x[gene] for x, _ in samples}))
    ]
    gene, threshold = min(splits, key=lambda s: sum(map(compute_impurity, partition_samples(*s))))
    left_samples, right_samples = partition_samples(gene, threshold)
    left = grow_tree(left_samples, draw_bits(seed, -2))
    right = grow_tree(right_samples, draw_bits(seed, -3))
    return lambda x: left(x) if x[gene] <= threshold else right(x)
