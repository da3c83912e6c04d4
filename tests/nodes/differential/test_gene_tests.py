import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.gene_tests import run_adjusted_test, run_gene_test
from cogloom.nodes.differential.nodes import AdjustP
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.tables.values import Table

from helpers.data import RecordingReporter, make_dataset, make_rng

LABELS = np.arange(24) % 2 == 0


def drop_missing(*groups):
    is_complete = ~np.isnan(groups).any(axis=0)
    return [group[is_complete] for group in groups]


def test_t_test_matches_scipy_with_missing_values():
    values, labels = make_rng().normal(8, 1, (15, 200)), np.arange(15) < 6
    values[make_rng(1).random(values.shape) < 0.05] = np.nan
    table = run_t_test(make_dataset(labels, values))
    expected = stats.ttest_ind(values[labels], values[~labels], nan_policy="omit").pvalue
    assert_allclose(table["p"], expected, rtol=1e-9)
    assert_allclose(table["fdr"], stats.false_discovery_control(expected), rtol=1e-9)
    assert_allclose(table["log_fc"], np.nanmean(values[:6], 0) - np.nanmean(values[6:], 0))


def test_constant_gene_has_no_p_value_despite_rounding():
    table = run_t_test(make_dataset(np.arange(20) < 7, np.tile(make_rng().random(50), (20, 1))))
    assert table["p"].isna().all()


@pytest.mark.parametrize(
    ("method", "run_reference"),
    [
        ("welch", lambda a, b: stats.ttest_ind(a, b, equal_var=False, nan_policy="omit")),
        ("paired", lambda a, b: stats.ttest_rel(*drop_missing(a, b))),
        (
            "rank",
            lambda a, b: stats.mannwhitneyu(*drop_missing(a), *drop_missing(b), method="exact"),
        ),
        ("paired_rank", lambda a, b: stats.wilcoxon(*drop_missing(a, b), method="exact")),
    ],
)
def test_vectorised_test_matches_scipy_per_gene(method, run_reference):
    values = make_rng().normal(size=(24, 5)) + LABELS[:, None]
    values[3, 1], values[:, 3], values[:, 4] = np.nan, values[:, 3].round(), 0.1
    patients = np.arange(24) // (2 if method.startswith("paired") else 1)
    actual = run_gene_test(make_dataset(LABELS, values, patients), method)["p"]
    assert_allclose(actual[:3], [run_reference(x[LABELS], x[~LABELS]).pvalue for x in values.T[:3]])
    assert 0 < actual[3] < 0.2
    assert np.isnan(actual[4])


def test_paired_test_without_pairs_raises():
    with pytest.raises(InputError, match=r"there are 0.*group_column"):
        run_gene_test(make_dataset(LABELS, np.zeros((24, 1))), "paired")


def test_adjusted_test_reduces_to_the_unpaired_and_the_paired_t_test():
    values, patients = make_rng().normal(size=(24, 4)), np.arange(24) // 2
    values[3, 1], values[:, 3] = np.nan, 0.1
    unpaired = make_dataset(LABELS, values)
    assert_allclose(run_adjusted_test(unpaired, [])["p"], run_t_test(unpaired)["p"])
    data = make_dataset(LABELS, values, patients, patient=patients)
    assert_allclose(run_adjusted_test(data, ["patient"])["p"], run_gene_test(data, "paired")["p"])


def test_adjustment_removes_an_effect_confounded_by_age():
    age = 40 + 15 * LABELS + make_rng().normal(0, 5, 24)
    values = (age + make_rng(1).normal(size=24))[:, None]
    data, reporter = make_dataset(LABELS, values, age=["", *age[1:]]), RecordingReporter()
    assert run_t_test(data)["p"][0] < 1e-4
    assert run_adjusted_test(data, [], ["age"], reporter=reporter)["p"][0] > 0.05
    assert "excluded 1 sample" in reporter.warnings


@pytest.mark.parametrize(("method", "scipy_method"), [("fdr", "bh"), ("fdr_dependent", "by")])
def test_adjust_p_node_matches_scipy(method, scipy_method):
    p_values = make_rng().random(30) ** 3
    inputs = AdjustP.Inputs(table=Table(pd.DataFrame({"p": p_values})))
    actual = AdjustP(method=method).run(inputs, None).table.frame["adjusted_p"]
    assert_allclose(actual, stats.false_discovery_control(p_values, method=scipy_method))
