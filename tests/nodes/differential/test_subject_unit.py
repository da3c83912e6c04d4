"""Every gene test averages replicates, and tests pairs as pairs."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cogloom.nodes.differential.gene_tests import run_adjusted_test, run_gene_test
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.selection.joint import compute_gene_statistics

from helpers.data import make_dataset, make_rng

GENE_TESTS = {
    "student": run_t_test,
    "welch": partial(run_gene_test, method="welch"),
    "rank": partial(run_gene_test, method="rank"),
    "adjusted": partial(run_adjusted_test, categorical=["sex"]),
}
with_each_test = pytest.mark.parametrize("run_test", GENE_TESTS.values(), ids=GENE_TESTS)


def simulate_subjects(labels, patients, effect=0.0, gene_count=1000):
    rng = make_rng()
    values = rng.normal(0, 1.2, (patients.max() + 1, gene_count))[patients]
    values += rng.normal(8, 0.25, values.shape)
    values[labels, :40] += effect
    return make_dataset(labels, values, patients, sex=patients % 3 == 0)


@with_each_test
def test_patient_replicates_give_no_significant_gene(run_test):
    patients = np.arange(36) // 3
    table = run_test(simulate_subjects(patients % 2 == 0, patients))
    assert table["fdr"].min() > 0.05


@with_each_test
def test_genes_that_change_within_pairs_are_found(run_test):
    table = run_test(simulate_subjects(np.arange(30) % 2 == 0, np.arange(30) // 2, 0.6))
    is_significant = table["fdr"] <= 0.05
    assert is_significant[:40].sum() >= 36
    assert is_significant[40:].sum() <= 6


@with_each_test
@pytest.mark.parametrize(
    ("pair_count", "positive_count", "negative_count"),
    [(1, 9, 9), (3, 9, 9), (8, 3, 3), (8, 20, 0)],
)
def test_partly_paired_designs_are_calibrated(run_test, pair_count, positive_count, negative_count):
    sizes = pair_count, pair_count, positive_count, negative_count
    labels = np.repeat([True, False, True, False], sizes)
    patients = np.r_[np.arange(pair_count), np.arange(len(labels) - pair_count)]
    p_values = run_test(simulate_subjects(labels, patients, gene_count=2000))["p"]
    assert 0.025 < (p_values <= 0.05).mean() < 0.07


def test_t_test_matches_scipy_on_pair_means_with_missing_values():
    data = simulate_subjects(np.arange(32) % 4 < 2, np.arange(32) // 4, 0.3, gene_count=50)
    values = data.expression.values
    values[0, :10] = np.nan
    means = np.nanmean(values.reshape(8, 2, 2, -1), axis=2)
    assert_allclose(run_t_test(data)["p"], stats.ttest_rel(means[:, 0], means[:, 1]).pvalue)


def test_joint_weights_rank_paired_changes_first():
    data = simulate_subjects(np.arange(30) % 2 == 0, np.arange(30) // 2, 0.6)
    values = data.expression.values.T
    weights = compute_gene_statistics(values, data.is_positive, data.patients, 0.9).weights
    assert weights[:40].min() > np.quantile(weights[40:], 0.999)
