from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_equal

from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.evaluation.baseline import compute_null_aucs, select_genes_per_permutation
from cogloom.nodes.evaluation.external_validation import compute_cohort_metrics
from cogloom.nodes.evaluation.quality_checks import check_cohorts, check_samples
from cogloom.nodes.evaluation.significance import compute_stability
from cogloom.nodes.evaluation.splits import plan_study, start_split
from cogloom.nodes.sampling.permutations import draw_permutations, make_permutation_scheme
from cogloom.nodes.statistics.two_sample import average_replicates
from cogloom.nodes.tables.values import Table

from helpers.data import RecordingReporter, make_dataset, make_rng

LABELS = np.arange(24) < 12


def simulate_values(seed=0):
    return make_rng(seed).normal(size=(24, 300)) + np.linspace(3, 12, 300)


def draw_permuted_labels(data, count, rng):
    return draw_permutations(make_permutation_scheme(data), count, rng)


@pytest.mark.parametrize(
    "patients", [np.arange(24), np.arange(24) // 3, np.arange(24) % 12, np.arange(24) % 17]
)
def test_gene_selection_per_permutation_matches_the_t_test(patients):
    x = simulate_values()
    x[:, 0] = 0.1
    permutations = draw_permuted_labels(make_dataset(LABELS, x, patients), 5, make_rng())
    selected = select_genes_per_permutation(
        average_replicates(x, LABELS, patients), permutations, 30
    )
    for index, labels in enumerate(permutations):
        p_values = run_t_test(make_dataset(labels, x, patients))["p"].to_numpy()
        assert selected.get_row(index).tolist() == sorted(np.argsort(p_values)[:30])


def test_baseline_auc_is_high_only_under_the_observed_labels():
    data = make_dataset(LABELS, simulate_values() + 3 * np.outer(LABELS, np.arange(300) < 20))
    is_test = np.arange(24) % 3 == 0
    labels = np.vstack((LABELS, is_test, draw_permuted_labels(data, 99, make_rng())))
    aucs = compute_null_aucs(data.take(~is_test), data.take(is_test), labels, 30, rng=make_rng())
    assert_equal(aucs[:2], [1, np.nan])
    assert np.nanmean(aucs[2:]) == pytest.approx(0.5, abs=0.07)


def test_permutations_are_constant_across_splits_and_independent_of_their_count():
    data = make_dataset(LABELS, patients=np.arange(24) % 12)
    checks = Table(check_samples(data))
    small, large = (plan_study(data, checks, 3, count, 9 * count, make_rng()) for count in (2, 5))
    labels = [tuple(start_split(small, number)[0].is_positive) for number in range(1, 10)]
    assert labels == [tuple(row) for row in (LABELS, *large.permutations[:2]) for _ in range(3)]
    assert len(set(labels)) == 3
    assert (small.permutations[:, :12] != small.permutations[:, 12:]).all()


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), min_size=2, max_size=6))
def test_stability_is_the_mean_jaccard_index(gene_lists):
    rows = [(split, 1, gene) for split, genes in enumerate(gene_lists, 1) for gene in genes]
    members = pd.DataFrame(rows, columns=["split", "top", "gene"])
    pairs = combinations(map(set, gene_lists), 2)
    expected = np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs])
    assert compute_stability(members, "gene", len(gene_lists)).get(1, 0) == pytest.approx(expected)


def test_perfect_predictions_have_intervals_of_nonzero_width():
    predictions = np.stack((LABELS, np.full(len(LABELS), 0.5)))
    data = make_dataset(LABELS)
    metrics = compute_cohort_metrics(data, predictions, predictions, 99, rng=make_rng())
    assert (metrics["high"] - metrics["low"] > 0.05).all()


def test_clean_data_have_no_quality_issue():
    annotations = {
        "sample": range(24),
        "sex": "fm" * 12,
        "pair": [*range(12)] * 2,
        "site": [""] * 24,
    }
    data, reporter = make_dataset(LABELS, simulate_values(), **annotations), RecordingReporter()
    assert check_samples(data, reporter=reporter).empty
    assert not reporter.warnings


def test_shifted_duplicate_is_detected_unless_from_the_same_patient():
    x, other = simulate_values(), simulate_values(1)
    x[5] = x[2] + 1 + make_rng().normal(0, 0.1, 300)
    assert check_samples(make_dataset(LABELS, x))["subject"].tolist() == ["S2 and S5"]
    assert check_samples(make_dataset(LABELS, x, np.where(np.arange(24) == 5, 2, range(24)))).empty
    issues = check_cohorts(make_dataset(LABELS, x), make_dataset(LABELS, other))
    assert issues["subject"].tolist() == ["S2 and S5 (training)"]


def test_outlier_is_detected():
    x = simulate_values()
    x[20] += make_rng(1).normal(0, 3, 300)
    issues = check_samples(make_dataset(LABELS, x))
    assert issues[["check", "subject"]].to_numpy().tolist() == [["outlier", "S20"]]


def test_confounding_annotations_are_detected():
    annotations = {"batch": np.arange(24) // 10, "age": 70 - np.arange(24.0)}
    data, reporter = make_dataset(LABELS, simulate_values(), **annotations), RecordingReporter()
    assert check_samples(data, reporter=reporter)["subject"].tolist() == ["batch", "age"]
    assert '"batch" alone predicts the class' in reporter.warnings
