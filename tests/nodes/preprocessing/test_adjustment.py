"""Tests of the adjustment for covariates, on simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.model_file import read_model, serialise_model
from cogloom.nodes.classification.models import apply_model, fit_model
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.differential.linear_model import build_linear_model, tabulate_contrasts
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.evaluation.covariate_model import compare_with_covariates
from cogloom.nodes.evaluation.splits import plan_study
from cogloom.nodes.expression.adjustment import adjust_dataset
from cogloom.nodes.expression.matrices import get_sample_names, get_values, replace_values
from cogloom.nodes.expression.normalisation import partition_dataset
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.sampling.permutations import permute_labels
from cogloom.nodes.sampling.resampling import split_dataset
from cogloom.nodes.selection.ranking import select_top
from cogloom.nodes.tables.values import Table

LABELS, BATCHES = np.arange(60) < 30, np.repeat([0, 1, 0, 1], [26, 4, 4, 26])
AGES = np.random.default_rng(0).uniform(20, 80, 60).round(1)
GENES = [f"G{index}" for index in range(100)]
IS_TEST = np.arange(60) % 5 == 0


def simulate(seed=0, effect=0.0, **annotations):
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 0.5, (60, 100)) + np.outer(BATCHES, rng.normal(0, 1, 100))
    values[LABELS, :20] += effect
    columns = {"batch": BATCHES, "age": AGES} | annotations
    cells = {name: [str(cell) for cell in column] for name, column in columns.items()}
    expression = Expression(values, [f"S{i}" for i in range(60)], GENES, None, cells, "log")
    return Dataset(expression, np.arange(60), LABELS, np.arange(60), "pos", "neg")


def adjust(data):
    return adjust_dataset(data, ["age"], "batch")


def make_selection(genes):
    ranking = pd.DataFrame({"rank": 1, "pathway_id": ["A"], "pathway_name": ["A"], "tied": 1})
    return select_top(ranking, GeneSets(["A"], ["A"], [genes]), 1, Learner("logistic"))


def test_test_values_are_residuals_of_a_regression_on_the_training_set():
    data = simulate(effect=1)
    data.expression.values[[1, 2, 40], 3] = np.nan
    _, test = partition_dataset(adjust(data), IS_TEST)
    design = np.column_stack([BATCHES, AGES])
    design = np.column_stack([np.ones(60), design - design[~IS_TEST].mean(axis=0)])
    for column, values in enumerate(data.expression.values.T[:5]):
        is_used = ~IS_TEST & ~np.isnan(values)
        slopes = np.linalg.lstsq(design[is_used], values[is_used])[0][1:]
        expected = (values - design[:, 1:] @ slopes)[IS_TEST]
        np.testing.assert_allclose(get_values(test)[:, column], expected)


def test_test_samples_and_classes_do_not_affect_the_adjustment():
    data, changed = simulate(), simulate()
    changed.expression.values[IS_TEST] += 5
    changed = replace(changed, is_positive=np.roll(LABELS, 7))
    first, second = (partition_dataset(adjust(item), IS_TEST)[0] for item in (data, changed))
    np.testing.assert_array_equal(get_values(first), get_values(second))


def test_a_constant_gene_stays_constant():
    data = simulate()
    data.expression.values[:, 0] = 7.1
    assert np.ptp(get_values(adjust(data))[:, 0]) == 0
    assert np.isnan(run_t_test(adjust(data))["p"][0])


def test_the_t_test_is_that_of_the_class_coefficient():
    data = simulate(effect=1)
    design = np.column_stack([LABELS, np.ones(60), BATCHES, AGES])
    coefficients, squares, *_ = np.linalg.lstsq(design, data.expression.values)
    errors = np.sqrt(np.linalg.inv(design.T @ design)[0, 0] * squares / 56)
    result = run_t_test(adjust(data))
    np.testing.assert_allclose(result["log_fc"], coefficients[0])
    np.testing.assert_allclose(result["p"], 2 * stats.t.sf(abs(coefficients[0] / errors), 56))


def test_a_linear_model_adjusts_once():
    data = simulate(effect=1)
    expected = tabulate_contrasts(build_linear_model(data, ["age", "batch"]))
    actual = tabulate_contrasts(build_linear_model(adjust(data), ["Batch"]))
    pd.testing.assert_frame_equal(actual, expected)


def compare_over_splits(seed, effect):
    data, rng, parts = (
        adjust_dataset(simulate(seed, effect), [], "batch"),
        np.random.default_rng(0),
        [],
    )
    for split in range(8):
        train, test = split_dataset(data, 0.2, rng)
        genes = run_t_test(train).nsmallest(20, "p")["gene"]
        parts.append(fit_predict(train, test, genes, Learner("svm"), rng=rng).assign(split=split))
    predictions = pd.concat(parts)
    scores = [predictions["probability"][predictions["positive"] == x] for x in (True, False)]
    auc = (scores[0].to_numpy()[:, None] > scores[1].to_numpy()).mean()
    return auc, compare_with_covariates(data, predictions)


def test_a_confounded_batch_is_not_taken_for_signal():
    aucs, comparisons = zip(*(compare_over_splits(seed, 0) for seed in range(8)), strict=True)
    assert 0.4 < np.mean(aucs) < 0.6
    assert all(item.added_auc_low < 0 < item.covariate_auc - 0.75 for item in comparisons)


def test_a_planted_effect_adds_to_the_batch():
    auc, comparison = compare_over_splits(0, 2)
    assert auc > 0.85
    assert comparison.added_auc > 0.05


def test_permutations_stay_within_batches():
    data, rng = adjust_dataset(simulate(), [], "batch"), np.random.default_rng(0)
    checks = Table(pd.DataFrame({"check": [], "subject": []}))
    rows = [
        *plan_study(data, checks, 1, 5, 0, rng).permutations,
        permute_labels(data, rng).is_positive,
    ]
    assert [int(labels[BATCHES == 0].sum()) for labels in rows] == [26] * 6


@pytest.mark.parametrize("is_materialised", [False, True])
def test_a_saved_model_adjusts_as_a_split_does(is_materialised):
    data, rng = simulate(effect=1), np.random.default_rng(0)
    train, test = partition_dataset(adjust(data), IS_TEST)
    expected = fit_predict(train, test, GENES[:10], Learner("logistic"), rng=rng)
    if is_materialised:
        train = replace_values(train, get_values(train), GENES)
    model = read_model(serialise_model(fit_model(train, make_selection(GENES[:10]), rng=rng)), "m")
    actual = apply_model(model, data.expression, test.rows).predictions
    assert actual["sample"].tolist() == get_sample_names(test)
    np.testing.assert_allclose(actual["probability"], expected["probability"], atol=1e-6)


def test_new_samples_may_lack_the_batch_but_not_a_covariate(caplog):
    data = simulate(effect=1)
    model = fit_model(adjust(data), make_selection(GENES[:10]), rng=np.random.default_rng(0))
    annotations = data.expression.annotations
    apply_model(model, replace(data.expression, annotations={"age": annotations["age"]}))
    assert 'not adjusted for "batch"' in caplog.text
    with pytest.raises(InputError, match='"age"'):
        apply_model(model, replace(data.expression, annotations={"batch": annotations["batch"]}))


def test_a_fully_confounded_design_is_refused_by_name():
    data = simulate(site=np.where(LABELS, "north", "south"))
    with pytest.raises(InputError, match='confounded with "site",'):
        adjust_dataset(data, ["age", "site"], "batch")


@pytest.mark.parametrize("name", ["weight", "G1", "barcode"])
def test_an_unusable_covariate_is_refused_by_name(name):
    with pytest.raises(InputError, match=name):
        adjust_dataset(simulate(barcode=[f"B{i}" for i in range(60)]), [name])


def test_samples_without_a_covariate_are_excluded():
    data = adjust_dataset(simulate(age=["NA", *AGES[1:]]), ["age"])
    assert data.rows.tolist() == list(range(1, 60))
