from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.expression.matrices import get_aligned_values, get_values
from cogloom.nodes.expression.scaling import assign_scale, log_transform_dataset
from cogloom.nodes.sampling.folds import take_fold
from cogloom.nodes.sampling.resampling import split_dataset

from helpers.cohorts import GENE_COUNT, IS_POSITIVE, LEVELS, draw_counts, draw_logs, prepare_dataset
from helpers.data import make_dataset, make_rng

BY_CLASS = IS_POSITIVE[:, None]


def draw_estimated_counts(rng):
    counts = draw_counts(rng, depths=np.where(IS_POSITIVE, 1.5, 1))
    return counts * np.where(np.arange(GENE_COUNT) % 3, 1, rng.uniform(0.98, 1.02, counts.shape))


def draw_sparse_fpkm(rng):
    return 2 ** (draw_logs(rng) - 5) * (np.arange(GENE_COUNT) % 4 > 0) * (1 + BY_CLASS)


NULL_STUDIES = {
    "estimated_counts": draw_estimated_counts,
    "array_offset": lambda rng: draw_logs(rng) + 0.5 * BY_CLASS,
    "array_dynamic_range": lambda rng: draw_logs(rng) + 0.3 * (LEVELS - 8) * BY_CLASS,
    "linear_brightness": lambda rng: 2 ** (draw_logs(rng) + 0.5 * BY_CLASS),
    "fpkm_with_zeros": draw_sparse_fpkm,
    "logged_fpkm_with_zeros": lambda rng: np.log2(draw_sparse_fpkm(rng) + 1),
    "clipped_array_offset": lambda rng: np.maximum(draw_logs(rng), 6.5) + 0.5 * BY_CLASS,
    "missing_values": lambda rng: np.where(
        rng.random((40, GENE_COUNT)) < 0.1, np.nan, draw_logs(rng) + 0.5 * BY_CLASS
    ),
}


@pytest.mark.parametrize("name", NULL_STUDIES)
def test_technical_differences_between_classes_are_no_findings(name):
    genes = run_t_test(prepare_dataset(NULL_STUDIES[name](make_rng()))).dropna()
    assert (genes["fdr"] < 0.05).sum() <= 1
    assert (genes["p"] < 0.05).mean() < 0.07


@pytest.mark.parametrize("is_tpm", [False, True])
def test_composition_bias_leaves_only_the_changed_genes(is_tpm):
    is_changed = np.isin(np.arange(GENE_COUNT), np.argsort(-LEVELS)[:20])
    counts = draw_counts(make_rng(), fold_changes=np.where(BY_CLASS & is_changed, 4, 1))
    values = 1e6 * counts / counts.sum(axis=1, keepdims=True) if is_tpm else counts
    genes = run_t_test(prepare_dataset(values))
    assert (genes["fdr"][is_changed] < 0.05).all()
    assert (genes["fdr"][~is_changed] < 0.05).sum() <= 3
    assert genes["log_fc"][is_changed].mean() == pytest.approx(2, abs=0.15)


def test_targeted_panel_keeps_a_difference_in_most_genes():
    values = draw_logs(make_rng())[:, :300] + BY_CLASS * (np.arange(300) < 240)
    for panel in (values, 2**values):
        log_fc = run_t_test(prepare_dataset(panel))["log_fc"]
        assert_allclose([log_fc[:240].mean(), log_fc[240:].mean()], [1, 0], atol=0.06)


def test_normalisation_can_be_disabled():
    values = draw_logs(make_rng()) + BY_CLASS
    data = log_transform_dataset(assign_scale(make_dataset(IS_POSITIVE, values)), normalise=False)
    assert_equal(get_values(data), values)
    assert split_dataset(data, 0.2, make_rng())[0].normalisation is None


@pytest.mark.parametrize("draw_values", [draw_logs, draw_counts, draw_sparse_fpkm])
def test_a_test_sample_affects_no_other_sample(draw_values):
    values, fold_numbers = draw_values(make_rng()), np.arange(40) % 4 + 1
    altered = values.copy()
    altered[0] = make_rng().permutation(values[0])
    (train, test), (other_train, other_test) = (
        take_fold(prepare_dataset(matrix), fold_numbers, 1) for matrix in (values, altered)
    )
    assert_equal(get_values(train), get_values(other_train))
    assert_equal(get_values(test)[1:], get_values(other_test)[1:])


def test_a_split_shares_the_matrix():
    data = prepare_dataset(draw_logs(make_rng()))
    train, test = split_dataset(data, 0.2, make_rng())
    assert train.expression is test.expression is data.expression
    assert train.normalisation is test.normalisation is not data.normalisation


def test_another_cohort_is_normalised_against_the_training_set():
    values = draw_logs(make_rng())
    train, cohort = prepare_dataset(values), prepare_dataset(values[:, ::-1] + 3)
    genes = train.expression.genes[::-1]
    cohort = replace(cohort, expression=replace(cohort.expression, genes=genes))
    assert_allclose(get_aligned_values(train, cohort), get_values(train), atol=0.03)


@pytest.mark.parametrize("scale", ["linear", "counts"])
def test_values_that_are_not_logarithms_are_refused(scale):
    values = 2 ** draw_logs(make_rng()) if scale == "linear" else draw_counts(make_rng())
    with pytest.raises(InputError, match=f"(?s){scale}.*LogScale"):
        run_t_test(assign_scale(make_dataset(IS_POSITIVE, values)))
