import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from cogloom.nodes.classification.metrics import compute_auc
from cogloom.nodes.statistics.inference import (
    compute_auc_interval,
    compute_cross_validated_auc_interval,
    compute_wilson_interval,
    estimate_resampled_mean,
)

from helpers.data import make_rng


def test_resampled_interval_does_not_shrink_with_more_splits():
    values = make_rng().normal(0.05, 0.2, 100)
    uncorrected, expected = estimate_resampled_mean(values, 0, 999), stats.ttest_1samp(values, 0)
    assert_allclose(uncorrected[1:], [*expected.confidence_interval(), expected.pvalue])
    small, large = (
        estimate_resampled_mean(np.tile(values, count), 1 / 9, 999) for count in (1, 100)
    )
    assert large.high - large.low > 0.9 * (small.high - small.low)


def test_equal_scores_in_every_split_give_an_interval_of_nonzero_width():
    estimate = estimate_resampled_mean(np.zeros(100), 1 / 9, 24)
    assert (estimate.low < -0.1, estimate.high > 0.1, estimate.p) == (True, True, 1)


def test_cross_validated_interval_exceeds_one_half_in_few_null_studies():
    rng, labels, false_count = make_rng(), np.arange(24) < 12, 0
    signs = np.where(labels, 1, -1)
    for _ in range(400):
        values, aucs = rng.normal(size=(24, 300)), []
        for _ in range(20):
            test = np.r_[rng.choice(12, 2, replace=False), 12 + rng.choice(12, 2, replace=False)]
            weights = np.delete(signs, test) @ np.delete(values, test, axis=0)
            aucs.append(compute_auc(labels[test], values[test] @ weights))
        false_count += compute_cross_validated_auc_interval(np.array(aucs), 12, 12)[0] > 0.5
    assert 1 <= false_count <= 12


def test_auc_interval_has_nominal_coverage():
    labels, true_auc = np.arange(24) < 12, stats.norm.cdf(1.5 / np.sqrt(2))
    aucs = compute_auc(labels, make_rng().normal(size=(500, 24)) + 1.5 * labels)
    low, high = np.transpose([compute_auc_interval(auc, 12, 12) for auc in aucs])
    assert 0.93 <= ((low <= true_auc) & (true_auc <= high)).mean() <= 0.99


def test_wilson_interval_matches_scipy():
    expected = stats.binomtest(9, 13).proportion_ci(method="wilson")
    assert_allclose(compute_wilson_interval(9 / 13, 13), expected, atol=1e-4)
