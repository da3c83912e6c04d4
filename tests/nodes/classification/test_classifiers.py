from dataclasses import replace

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.forest import predict_with_forests, rank_genes
from cogloom.nodes.classification.metrics import compute_metrics, score_predictions
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.classification.svm import compute_svm_margins
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.kernels.arrays import RaggedArray

from helpers.data import make_dataset, make_rng
from reference.forest import predict_with_forest


def simulate_classes(sample_count, gene_count, seed=0):
    labels = np.arange(sample_count) % 2 == 0
    effects = np.outer(labels, np.arange(gene_count) < 4)
    return make_rng(seed).normal(size=(sample_count, gene_count)) + effects, labels


def make_arguments(labels, train_size, gene_sets):
    train, test = np.split(np.arange(len(labels), dtype=np.uint32), [train_size])
    return labels, train, test, RaggedArray.from_lists(gene_sets)


@settings(max_examples=40)
@given(st.integers(2, 80), st.integers(1, 10), st.integers(0, 3), st.integers(0, 2**62))
def test_forest_matches_the_reference_implementation(train_size, gene_count, decimals, seed):
    x, y = simulate_classes(train_size + 6, gene_count, seed)
    x, sets = x.round(decimals), [range(gene_count), range(gene_count // 2, gene_count)]
    actual = predict_with_forests(
        rank_genes(x.T.copy()), *make_arguments(y, train_size, sets), 3, seed
    )
    for genes, probabilities in zip(sets, actual, strict=True):
        train, test = np.split(x[:, genes], [train_size])
        assert_allclose(probabilities, predict_with_forest(train, y[:train_size], test, 3, seed))


def test_forest_is_as_accurate_as_scikit_learn():
    x, y = simulate_classes(1100, 30)
    arguments = make_arguments(y, 100, [range(30)])
    (actual,) = predict_with_forests(rank_genes(x.T.copy()), *arguments, 1000, 0)
    estimator = RandomForestClassifier(1000, random_state=0).fit(x[:100], y[:100])
    expected = estimator.predict_proba(x[100:])[:, 1]
    assert np.abs(actual - expected).mean() < 0.02
    actual_auc, expected_auc = (
        sklearn.metrics.roc_auc_score(y[100:], p) for p in (actual, expected)
    )
    assert actual_auc > expected_auc - 0.005


def test_forest_separates_adjacent_floats():
    lower, y = np.nextafter(1.0, 2), np.arange(42) % 2 == 0
    data = make_dataset(y, np.where(y, np.nextafter(lower, 2), lower)[:, None])
    predictions = fit_predict(
        data.take(np.arange(40)), data.take(np.arange(40, 42)), rng=make_rng()
    )
    assert predictions["probability"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("train_size", "gene_count", "cost"), [(30, 60, 1.0), (80, 6, 1.0), (50, 20, 0.05)]
)
def test_svm_matches_scikit_learn(train_size, gene_count, cost):
    x, y = simulate_classes(train_size + 20, gene_count)
    x, sets = x * np.arange(1, gene_count + 1) + 50, [range(gene_count), range(2, gene_count)]
    actual = compute_svm_margins(x.T.copy(), *make_arguments(y, train_size, sets), cost, 0)
    for genes, margins in zip(sets, actual, strict=True):
        train, test = np.split(x[:, genes], [train_size])
        svm = LinearSVC(C=cost, loss="hinge", tol=1e-8, max_iter=10**6, random_state=0)
        pipeline = make_pipeline(StandardScaler(), svm).fit(train, y[:train_size])
        assert_allclose(margins, pipeline.decision_function(test), atol=0.05)


@pytest.mark.parametrize("method", ["forest", "svm"])
def test_prediction_is_independent_of_other_test_samples_and_test_labels(method):
    x, y = simulate_classes(40, 12)
    x[make_rng().random(x.shape) < 0.1], x[:, 5], x[31:] = np.nan, 3.0, x[31:] * 100
    data = make_dataset(y, x)
    train, test = data.take(np.arange(30)), data.take(np.arange(30, 40))
    relabelled = replace(test.take(np.arange(1)), is_positive=~y[30:31])
    batch = fit_predict(train, test, None, Learner(method), rng=make_rng())["probability"]
    single = fit_predict(train, relabelled, None, Learner(method), rng=make_rng())["probability"]
    assert batch.notna().all()
    assert batch[0] == single[0]


def test_empty_gene_list_scores_at_chance_and_unknown_genes_raise():
    data = make_dataset([1, 0, 0, 0])
    scores = score_predictions(fit_predict(data, data, [], rng=make_rng())).iloc[0]
    assert scores[["genes", "auc", "accuracy", "kappa"]].tolist() == [0, 0.5, 0.5, 0]
    with pytest.raises(InputError, match="TP53"):
        fit_predict(data, data, ["TP53"], rng=make_rng())


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.2, 0.4, 0.7, 1]))))
def test_metrics_match_scikit_learn(rows):
    labels, probabilities = map(np.array, zip((True, 0.3), (False, 0.2), *rows, strict=True))
    predicted = probabilities > 0.5
    expected = {
        "auc": sklearn.metrics.roc_auc_score(labels, probabilities),
        "accuracy": sklearn.metrics.accuracy_score(labels, predicted),
        "sensitivity": sklearn.metrics.recall_score(labels, predicted),
        "specificity": sklearn.metrics.recall_score(~labels, ~predicted),
        "precision": sklearn.metrics.precision_score(labels, predicted, zero_division=0),
        "f_measure": sklearn.metrics.f1_score(labels, predicted),
        "kappa": sklearn.metrics.cohen_kappa_score(labels, predicted),
        "brier": sklearn.metrics.brier_score_loss(labels, probabilities),
    }
    assert compute_metrics(labels, probabilities) == pytest.approx(expected)
