"""Fitting on training samples and predicting test samples, for one or many gene sets."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy.special import expit

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.classification.fitted import get_decision_threshold, shift_log_odds
from cogloom.nodes.classification.forest import predict_with_forests, rank_genes
from cogloom.nodes.classification.svm import compute_svm_margins
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.expression.matrices import get_gene_rows, get_sample_names
from cogloom.nodes.expression.normalisation import normalise_like
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IndexArray, RaggedArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.statistics.transforms import impute_means

Predictor = Callable[[IndexArray, IndexArray, RaggedArray, int], FloatArray]
"""Maps (train, test, gene_sets, seed) to probabilities of shape (set_count, len(test))."""


def has_kernel(learner: Learner) -> bool:
    """Return whether a compiled kernel fits many gene sets per call. Subclasses use `fit`."""
    return type(learner) is Learner and learner.method in ("forest", "svm")


def make_predictor(learner: Learner, values: FloatArray, is_positive: BoolArray) -> Predictor:
    """Preprocess `values`, of shape (gene_count, sample_count), once for any number of fits."""
    method = learner.method if has_kernel(learner) else None
    if method == "svm":
        return lambda train, test, sets, seed: expit(
            compute_svm_margins(values, is_positive, train, test, sets, float(learner.cost), seed)
        )
    if method == "forest":
        genes = rank_genes(values)
        return lambda train, test, sets, seed: predict_with_forests(
            genes, is_positive, train, test, sets, learner.trees, seed
        )

    def predict(train: IndexArray, test: IndexArray, sets: RaggedArray, seed: int) -> FloatArray:
        probabilities = np.empty((len(sets.sizes), len(test)))
        for index in range(len(probabilities)):
            set_values = values[sets.get_row(index)]
            classifier = learner.fit(set_values[:, train], is_positive[train], seed)
            probabilities[index] = classifier.predict_probabilities(set_values[:, test])
        return probabilities

    return predict


def check_class_orientation(positive: str, negative: str, test: Dataset) -> None:
    """Raise InputError if `test` swaps the `positive` and `negative` classes of training."""
    for name, test_name, role, test_role in (
        (positive, test.negative, "positive", "negative"),
        (negative, test.positive, "negative", "positive"),
    ):
        if name.casefold() == test_name.casefold():
            cause = f'"{name}" is {role} in training, but {test_role} in the test data.'
            raise InputError(cause, "Set the same positive class for both.")


def predict_gene_sets(
    train_values: FloatArray,
    is_positive: BoolArray,
    test_values: FloatArray,
    gene_sets: RaggedArray,
    learner: Learner,
    seed: int,
) -> FloatArray:
    """Return probabilities of shape (set_count, test_count); 0.5 for an empty gene set.

    Both matrices have one row per gene. Missing values are imputed with the training means.
    """
    probabilities = np.full((len(gene_sets.sizes), test_values.shape[1]), 0.5)
    if len(non_empty := np.flatnonzero(gene_sets.sizes)):
        values = impute_means(np.hstack((train_values, test_values)), train_values)
        labels = np.concatenate((is_positive, np.zeros(test_values.shape[1], np.bool_)))
        train, test = np.split(np.arange(len(labels), dtype=np.uint32), [len(is_positive)])
        predict = make_predictor(learner, values, labels)
        probabilities[non_empty] = predict(train, test, gene_sets.take(non_empty), seed)
    return probabilities


def fit_predict(
    train: Dataset,
    test: Dataset,
    genes: Iterable[str] | None = None,
    learner: Learner | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Fit on `genes` (default: all) of `train`, and return one row per sample of `test`."""
    train.require_two_classes()
    check_class_orientation(train.positive, train.negative, test)
    requested = train.expression.genes if genes is None else genes
    columns = {gene: (train.column_of(gene), test.column_of(gene)) for gene in requested}
    pairs = sorted({(a, b) for a, b in columns.values() if a is not None and b is not None})
    if genes is not None and (absent := [gene for gene in columns if None in columns[gene]]):
        message = f"{format_count(len(absent), 'gene')} of {len(columns):,} not in the data: "
        message += format_list(absent, 4)
        if not pairs:
            raise InputError(f"{message}.", "Use the same type of gene identifier in both.")
        reporter.warn(message)

    train_values = get_gene_rows(train, [column for column, _ in pairs])
    test_values = get_gene_rows(normalise_like(train, test), [column for _, column in pairs])
    all_genes, seed = RaggedArray.from_lists([range(len(pairs))]), draw_seed(rng)
    (probabilities,) = predict_gene_sets(
        train_values, train.is_positive, test_values, all_genes, learner or Learner(), seed
    )
    probabilities = shift_log_odds(probabilities, train.log_odds_correction)
    samples = pd.DataFrame({"sample": get_sample_names(test), "positive": test.is_positive})
    threshold = get_decision_threshold(train.log_odds_correction)
    return samples.assign(probability=probabilities, genes=len(pairs), threshold=threshold)
