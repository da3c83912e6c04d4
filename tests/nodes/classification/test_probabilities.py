import numpy as np
import pytest
from numpy.testing import assert_allclose

from cogloom.nodes.classification.metrics import compute_metrics, score_predictions
from cogloom.nodes.classification.model_file import read_model, serialise_model
from cogloom.nodes.classification.models import apply_model, fit_model
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.expression.matrices import get_values
from cogloom.nodes.expression.scaling import log_transform_expression
from cogloom.nodes.sampling.folds import take_fold
from cogloom.nodes.sampling.resampling import undersample
from cogloom.nodes.selection.ranking import rank_pathways, select_top

from helpers.cohorts import draw_counts, draw_logs, prepare_dataset
from helpers.data import make_dataset, make_gene_sets, make_rng


def fit_on_first_genes(train, method):
    learner, gene_sets = Learner(method), make_gene_sets(first="G0 G1 G2 G3 G4")
    ranking = rank_pathways(train, gene_sets, learner, repeats=1, rng=make_rng())
    model = fit_model(train, select_top(*ranking, 1, learner), rng=make_rng())
    return read_model(serialise_model(model), "model.json")


@pytest.mark.parametrize("method", ["forest", "logistic"])
@pytest.mark.parametrize("is_minority_positive", [True, False])
def test_probabilities_are_corrected_for_undersampling(method, is_minority_positive):
    labels = (np.arange(1500) % 10 == 0) == is_minority_positive
    data = make_dataset(labels, make_rng().normal(size=(1500, 5)) + 0.8 * labels[:, None])
    train = undersample(data.take(np.arange(500)), 2, make_rng())
    test = data.take(np.arange(500, 1500))
    in_split = fit_predict(train, test, learner=Learner(method), rng=make_rng())
    saved = apply_model(fit_on_first_genes(train, method), test.expression, test.rows).predictions
    for probabilities in (in_split["probability"].to_numpy(), saved["probability"].to_numpy()):
        assert probabilities.mean() == pytest.approx(labels.mean(), abs=0.04)
        metrics = compute_metrics(test.is_positive, probabilities)
        assert metrics["auc"] > 0.8
        assert metrics["brier"] < 0.1 * 0.9
    for predictions in (in_split, saved.assign(positive=test.is_positive)):
        assert (score_predictions(predictions)[["sensitivity", "specificity"]] > 0.5).all(axis=None)
    assert (saved["predicted"][test.is_positive] == "pos").mean() > 0.5
    assert (saved["predicted"][~test.is_positive] == "neg").mean() > 0.5


@pytest.mark.parametrize(
    "draw_values", [draw_logs, draw_counts, lambda rng: (2 ** draw_logs(rng) - 100).clip(0)]
)
def test_saved_model_normalises_a_new_sample_as_a_split_does(draw_values):
    values = draw_values(make_rng())
    train, test = take_fold(prepare_dataset(values), np.arange(40) % 4 + 1, 1)
    model = fit_on_first_genes(train, "logistic")
    samples = make_dataset(test.is_positive, values[test.rows]).expression
    actual = apply_model(model, log_transform_expression(samples)).predictions["probability"]
    assert_allclose(actual, model.classifier.predict_probabilities(get_values(test)[:, :5].T))
