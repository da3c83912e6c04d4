"""A linear support vector machine, solved by dual coordinate descent (Hsieh et al. 2008).

scikit-learn solves the same problem, but holds the GIL for longer than these small fits take.
"""

import numpy as np

from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IndexArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import dot, inlined, kernel
from cogloom.nodes.kernels.random import draw_bits, draw_integer
from cogloom.nodes.statistics.transforms import standardise_rows

_TOLERANCE = 1e-2
_MAX_EPOCHS = 1000


def compute_svm_margins(
    values: FloatArray,
    is_positive: BoolArray,
    train: IndexArray,
    test: IndexArray,
    gene_sets: RaggedArray,
    cost: float,
    seed: int,
) -> FloatArray:
    """Fit one SVM per gene set, and return decision values of shape (set_count, len(test)).

    `values` has shape (gene_count, sample_count), and is standardised by the `train` samples.
    """
    z_scores = standardise_rows(values, values[:, train])
    return _fit_gene_sets(z_scores, is_positive, train, test, gene_sets, cost, seed)[1]


def fit_svm_weights(z_scores: FloatArray, labels: BoolArray, cost: float, seed: int) -> FloatArray:
    """Return one weight per row of `z_scores`, followed by the intercept."""
    train = np.arange(len(labels), dtype=np.uint32)
    all_genes = RaggedArray.from_lists([range(len(z_scores))])
    return _fit_gene_sets(z_scores, labels, train, train[:0], all_genes, cost, seed)[0]


def _fit_gene_sets(
    z_scores: FloatArray,
    is_positive: BoolArray,
    train: IndexArray,
    test: IndexArray,
    gene_sets: RaggedArray,
    cost: float,
    seed: int,
) -> tuple[FloatArray, FloatArray]:
    """Return the concatenated weights of all sets, and the margins of the `test` samples."""
    # `x` concatenates the sets' columns, each followed by a column of ones for its intercept.
    columns = np.insert(gene_sets.items, gene_sets.starts[1:], len(z_scores))
    x = np.take(np.vstack((z_scores, np.ones(len(is_positive)))).T, columns, axis=1)
    set_count = len(gene_sets.sizes)
    starts, signs = gene_sets.starts + np.arange(set_count + 1), np.where(is_positive, 1.0, -1.0)
    weights, margins = np.zeros(len(columns)), np.empty((set_count, len(test)))
    alphas, orders = np.zeros((set_count, len(x))), np.tile(train, (set_count, 1))
    _run_coordinate_descent(x, signs, starts, orders, test, cost, seed, alphas, weights, margins)
    return weights, margins


@kernel
def _run_coordinate_descent(
    x: FloatArray,
    signs: FloatArray,
    starts: IntArray,
    orders: IndexArray,
    test: IndexArray,
    cost: float,
    seed: int,
    alphas: FloatArray,
    weights: FloatArray,
    margins: FloatArray,
) -> None:
    """Solve set i on `x[:, starts[i] : starts[i + 1]]`, filling the last three arrays.

    `orders` has shape (set_count, train_count): the training samples, permuted in every epoch.
    """
    for set_index in range(len(margins)):
        start, end = starts[set_index], starts[set_index + 1]
        set_weights, set_alphas, order = weights[start:end], alphas[set_index], orders[set_index]
        for epoch in range(_MAX_EPOCHS):
            epoch_seed, max_gradient = draw_bits(seed, epoch), 0.0
            for index in range(len(order)):
                other = index + draw_integer(epoch_seed, index, len(order) - index)
                order[index], order[other] = order[other], order[index]
                sample = order[index]
                row = x[sample, start:end]
                gradient = _update_alpha(row, signs[sample], cost, set_alphas, sample, set_weights)
                max_gradient = max(max_gradient, abs(gradient))
            if max_gradient < _TOLERANCE:
                break
        for index in range(len(test)):
            margins[set_index, index] = dot(set_weights, x[test[index], start:end])


@inlined
def _update_alpha(
    row: FloatArray, sign: float, cost: float, alphas: FloatArray, sample: int, weights: FloatArray
) -> float:
    """Optimise `alphas[sample]` and update `weights`. Return the projected gradient."""
    gradient, alpha = sign * dot(weights, row) - 1, alphas[sample]
    if (alpha == 0 and gradient >= 0) or (alpha == cost and gradient <= 0):
        return 0.0
    alphas[sample] = min(max(alpha - gradient / dot(row, row), 0.0), cost)
    step = (alphas[sample] - alpha) * sign
    for gene in range(len(weights)):
        weights[gene] += step * row[gene]
    return float(gradient)
