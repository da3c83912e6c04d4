"""Serialisable classifiers and saved models."""

import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cogloom.engine.errors import InputError, NewerReleaseError
from cogloom.engine.plugins.registry import find_bundled_meta_nodes
from cogloom.nodes.classification.fitted import LinearModel
from cogloom.nodes.classification.model_file import read_model, serialise_model
from cogloom.nodes.classification.models import apply_model, apply_model_to_cohort, fit_model
from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.classification.prediction import predict_gene_sets
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.expression.normalisation import normalise_dataset
from cogloom.nodes.expression.values import Expression
from cogloom.nodes.kernels.arrays import RaggedArray
from cogloom.nodes.selection.ranking import rank_pathways, select_top

from helpers.data import RecordingReporter, make_dataset, make_gene_sets, make_rng

LABELS = np.arange(60) % 3 == 0
X = make_rng().normal(size=(60, 400)) + np.linspace(3, 12, 400)
X = np.hstack([X, make_rng(1).normal(size=(60, 600)) + np.linspace(3, 12, 600)])
X[:, 200:206] += 1.5 * LABELS[:, None]
DATA = make_dataset(LABELS, X)
TRAIN, TEST = normalise_dataset(DATA.take(np.arange(40))), DATA.take(np.arange(40, 60))
GENE_SETS = make_gene_sets(noise="G1 G2", signal="G200 G201 G202 G203 G204 G205")
# A model in the format of release 0.1.0, which later releases must read.
FORMAT_1 = b"""{"cogloom_model": 1, "method": "forest", "positive": "ill", "negative": "well",
"positives": 3, "negatives": 3, "pathways": {"p": "P"}, "reference": null,
"genes": [{"name": "A", "mean": 1, "sd": 1, "log_fc": 2, "pathways": ["p"]}],
"classifier": {"form": "trees", "log_odds": null, "roots": [0], "gene": [0, -1, -1],
"value": [1.5, 0.25, 1], "left": [1, -1, -1], "right": [2, -1, -1]}}"""


def fit_top_pathway(method="forest"):
    learner = Learner(method, trees=20)
    ranking = rank_pathways(TRAIN, GENE_SETS, learner, repeats=2, rng=make_rng())
    return fit_model(TRAIN, select_top(*ranking, 1, learner), rng=make_rng())


def make_samples(values, columns=range(1000)):
    columns, names = list(columns), [f"new {row}" for row in range(len(values))]
    return Expression(values[:, columns], names, [f"g{column}" for column in columns])


def predict_samples(model, samples, **options):
    return apply_model(model, samples, **options).predictions["probability"].to_numpy()


@pytest.mark.parametrize(
    ("method", "estimator"),
    [
        ("logistic", LogisticRegression()),
        ("elastic-net", LogisticRegression(l1_ratio=0.5, solver="saga", tol=1e-3, random_state=7)),
        ("knn", KNeighborsClassifier()),
        ("boosting", GradientBoostingClassifier(max_features="sqrt", random_state=7)),
    ],
)
def test_serialisable_classifier_matches_scikit_learn(method, estimator):
    x = X[:, 198:208]
    pipeline = estimator if method == "boosting" else make_pipeline(StandardScaler(), estimator)
    expected = pipeline.fit(x[:40], LABELS[:40]).predict_proba(x[40:])[:, 1]
    actual = Learner(method).fit(x[:40].T, LABELS[:40], 7).predict_probabilities(x[40:].T)
    assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize("gene_count", [1, 10, 60])
def test_shrinkage_lda_matches_the_direct_solution_and_ignores_constant_genes(gene_count):
    x, y = X[:37, 198 : 198 + gene_count], LABELS[:37]
    means = x[y].mean(axis=0), x[~y].mean(axis=0)
    covariance = np.atleast_2d(np.cov(np.vstack((x[y] - means[0], x[~y] - means[1])).T, ddof=2))
    variances = (35 * covariance.diagonal() + 4 * np.median(covariance.diagonal())) / 39
    weights = np.linalg.solve(covariance + 2 * np.diag(variances), means[0] - means[1])
    model = Learner("lda", cost=2).fit(x.T, y, 0)
    assert_allclose(model.weights, weights)
    assert_allclose(model.predict_probabilities(sum(means)[:, None] / 2), y.mean())
    assert Learner("lda").fit(np.vstack((x.T, np.full(37, 0.1))), y, 0).weights[-1] == 0


@pytest.mark.parametrize("method", ["forest", "svm"])
def test_stored_classifier_matches_the_batch_kernel(method):
    train, test = np.split(X[:, 190:210].T.round(1), [40], axis=1)
    learner, gene_sets = Learner(method), RaggedArray.from_lists([range(20)])
    (expected,) = predict_gene_sets(train, LABELS[:40], test, gene_sets, learner, 7)
    assert_allclose(learner.fit(train, LABELS[:40], 7).predict_probabilities(test), expected)


@pytest.mark.parametrize("method", get_args(ClassifierMethod))
def test_every_method_ranks_serialises_and_predicts_samples_independently(method):
    model = fit_top_pathway(method)
    assert list(model.pathways) == ["signal"]
    batch = predict_samples(model, make_samples(X[40:]))
    assert ((batch > 0.5) == LABELS[40:]).mean() >= 0.8
    reloaded = read_model(serialise_model(model), "model.json")
    assert predict_samples(reloaded, make_samples(X[43:44])).tolist() == [batch[3]]


def test_bundled_meta_nodes_list_every_method():
    documents = [json.loads(path.read_text()) for path in find_bundled_meta_nodes().values()]
    parameters = [document.get("params", {}).get("classifier") for document in documents]
    assert {tuple(p["choices"]) for p in parameters if p} == {get_args(ClassifierMethod)}


def test_ranking_uses_the_fit_method_of_a_learner_subclass():
    class InvertedLearner(Learner):
        def fit(self, values, is_positive, seed):
            return LinearModel(weights=[-1] * len(values), intercept=values.sum(axis=0).mean())

    table = rank_pathways(TRAIN, GENE_SETS, InvertedLearner(), rng=make_rng()).table
    assert table["pathway_id"].tolist() == ["noise", "signal"]


def test_predictions_are_robust_to_rescaling_and_to_missing_genes():
    model, reporter = fit_top_pathway("logistic"), RecordingReporter()
    expected = predict_samples(model, make_samples(X[40:]))
    assert_allclose(predict_samples(model, make_samples(X[40:] + 1.6), reporter=reporter), expected)
    stretched = predict_samples(model, make_samples(1.2 * X[40:] + 1.6))
    assert_allclose(stretched, expected, atol=0.05)
    assert not reporter.warnings
    actual = predict_samples(model, make_samples(X[40:], range(130, 1000)))
    assert np.abs(actual - expected).mean() < 0.05


def test_missing_genes_shifts_and_outliers_are_reported():
    model, reporter, values = fit_top_pathway(), RecordingReporter(), X[40:].copy()
    values[:, 200:206] += 4
    values[0] = make_rng().permutation(values[0])
    genes = apply_model(
        model, make_samples(values, {*range(1000)} - {203}), reporter=reporter
    ).genes
    assert genes.loc[~genes["measured"], "gene"].tolist() == ["G203"]
    for text in ("1 of the model's 6 genes missing: G203", "SDs from their training", "new 0"):
        assert text in reporter.warnings
    with pytest.raises(InputError, match="6 of the model's 6 genes missing"):
        apply_model(model, make_samples(values, range(200)))


def test_small_gene_panel_skips_normalisation_with_a_warning():
    reporter, samples = RecordingReporter(), make_samples(X[40:], range(200, 206))
    probabilities = predict_samples(fit_top_pathway(), samples, reporter=reporter)
    assert ((probabilities > 0.5) == LABELS[40:]).mean() >= 0.8
    assert "20 samples not normalised" in reporter.warnings


def test_swapped_classes_raise():
    with pytest.raises(InputError, match='"neg" is negative in training'):
        apply_model_to_cohort(fit_top_pathway(), replace(TEST, positive="NEG", negative="other"))


def test_format_1_is_readable():
    samples = Expression(np.array([[1.5], [2.0]]), ["a", "b"], ["a"])
    actual = apply_model(read_model(FORMAT_1, "old.json"), samples).predictions
    expected = pd.DataFrame({"probability": [0.25, 1.0], "predicted": ["well", "ill"]})
    pd.testing.assert_frame_equal(actual[expected.columns], expected)


def test_newer_format_raises_the_newer_release_error():
    with pytest.raises(NewerReleaseError, match=r"model\.json.*format 3.*Upgrade"):
        read_model(b'{"cogloom_model": 3, "new_key": 1}', "model.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMAT_1[:-9], "model.json"),
        (b'{"format": 1, "nodes": {}}', "not a Cogloom model"),
        (b"[" * 100_000, "model.json"),
        (FORMAT_1.replace(b'"left": [1', b'"left": [0'), '"classifier"'),
        (FORMAT_1.replace(b'"sd": 1', b'"sd": "x"'), "genes.0.sd"),
    ],
    ids=["truncated", "workflow", "deeply nested", "cyclic tree", "wrong type"],
)
def test_invalid_model_file_raises(content, message):
    with pytest.raises(InputError, match=message):
        read_model(content, "model.json")


@given(
    st.sampled_from(["roots", "gene", "left", "right"]), st.lists(st.integers(-2, 4), max_size=4)
)
def test_every_accepted_tree_returns_valid_probabilities(key, indices):
    document = json.loads(FORMAT_1)
    document["classifier"][key] = indices
    try:
        model = read_model(json.dumps(document).encode(), "model.json")
    except InputError:
        return
    probabilities = model.classifier.predict_probabilities(np.array([[0.0, 9.0]]))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
