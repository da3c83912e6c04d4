"""Fitting of every classifier type to a serialisable form.

To add a type, list it in `options.ClassifierMethod` and add a case to `fit_classifier`. Ranking,
evaluation and saved models then support it.
"""

from importlib import import_module
from threading import Lock
from typing import Any, assert_never

import numpy as np
from scipy.special import logit

from cogloom.nodes.classification.discriminant import fit_shrinkage_lda
from cogloom.nodes.classification.fitted import (
    FittedClassifier,
    LinearModel,
    NearestNeighbours,
    TreeEnsemble,
)
from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.classification.stored_forest import fit_forest
from cogloom.nodes.classification.svm import fit_svm_weights
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.statistics.transforms import fit_standardisation

_MAX_ITERATIONS = 100_000
_import_lock = Lock()


def fit_classifier(
    values: FloatArray,
    is_positive: BoolArray,
    seed: int,
    *,
    method: ClassifierMethod,
    tree_count: int,
    cost: float,
    l1_ratio: float,
    neighbour_count: int,
) -> FittedClassifier:
    """Fit on `values` of shape (gene_count, sample_count). Non-tree methods standardise genes."""
    means, scales = fit_standardisation(values)
    z_scores = (values - means[:, None]) * scales[:, None]
    match method:
        case "forest":
            return fit_forest(values, is_positive, tree_count, seed)
        case "boosting":
            return _fit_boosting(values, is_positive, tree_count, seed)
        case "lda":
            return fit_shrinkage_lda(values, is_positive, cost)
        case "knn":
            return NearestNeighbours(
                # With all samples as neighbours, the prediction would be constant.
                count=min(neighbour_count, len(is_positive) // 2),
                factors=scales.tolist(),
                samples=values.T.tolist(),
                is_positive=is_positive.tolist(),
            )
        case "svm":
            coefficients = fit_svm_weights(z_scores, is_positive, float(cost), seed)
        case "logistic":
            coefficients = _fit_logistic(z_scores, is_positive, seed, alpha=1 / cost)
        case "elastic-net":
            options = {"l1_ratio": l1_ratio, "solver": "saga", "tol": 1e-3}
            coefficients = _fit_logistic(z_scores, is_positive, seed, alpha=1 / cost, **options)
        case _:
            assert_never(method)
    weights = coefficients[:-1] * scales
    return LinearModel(weights=weights.tolist(), intercept=coefficients[-1] - weights @ means)


def _import_sklearn(module: str) -> Any:
    """Import on first use: it takes about a second, and the forest and the SVM do not need it."""
    with _import_lock:
        return import_module(f"sklearn.{module}")


def _fit_logistic(
    values: FloatArray, labels: BoolArray, seed: int, **options: object
) -> FloatArray:
    """Return one coefficient per gene, followed by the intercept."""
    estimator = _import_sklearn("linear_model").LogisticRegression(
        max_iter=_MAX_ITERATIONS, random_state=seed % 2**32, **options
    )
    estimator.fit(values.T, labels)
    return np.append(estimator.coef_[0], estimator.intercept_)


def _fit_boosting(
    values: FloatArray, labels: BoolArray, tree_count: int, seed: int
) -> TreeEnsemble:
    # On few samples, many genes separate the classes. Without `max_features`, one would dominate.
    estimator = _import_sklearn("ensemble").GradientBoostingClassifier(
        n_estimators=tree_count, max_features="sqrt", random_state=seed % 2**32
    )
    trees = [stage[0].tree_ for stage in estimator.fit(values.T, labels).estimators_]
    node_counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *node_counts[:-1]])
    genes, thresholds, leaf_values, left, right = (
        np.concatenate([getattr(tree, name).ravel() for tree in trees])
        for name in ("feature", "threshold", "value", "children_left", "children_right")
    )
    is_leaf, offsets = left < 0, np.repeat(roots, node_counts)
    return TreeEnsemble(
        log_odds=float(logit(labels.mean())),
        roots=roots.tolist(),
        gene=np.where(is_leaf, -1, genes).tolist(),
        value=np.where(is_leaf, estimator.learning_rate * leaf_values, thresholds).tolist(),
        left=np.where(is_leaf, -1, offsets + left).tolist(),
        right=np.where(is_leaf, -1, offsets + right).tolist(),
    )
