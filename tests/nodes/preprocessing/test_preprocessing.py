import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.matrices import get_gene_names, get_values
from cogloom.nodes.expression.scaling import log_transform_dataset
from cogloom.nodes.preprocessing.corrections import normalise_quantiles, remove_batch_effects
from cogloom.nodes.preprocessing.decomposition import cluster_samples, project_on_components
from cogloom.nodes.preprocessing.filters import (
    drop_low_counts,
    drop_low_expression,
    keep_most_variable,
)

from helpers.data import make_dataset, make_rng
from helpers.project import make_node

LABELS = np.arange(24) % 2 == 0


def make_split(values, labels=LABELS, **annotations):
    data = make_dataset(labels, values, **annotations)
    return data.take(np.arange(16)), data.take(np.arange(16, 24))


def test_expression_and_variance_filters_compose():
    data = make_dataset([1, 1, 0, 0], [[0, 5, 9, 2], [0, 5, 1, np.nan], [0, 5, 9, 2], [3, 5, 1, 4]])
    expressed = drop_low_expression(data, 1, 0.5)
    assert get_gene_names(expressed) == ["G1", "G2", "G3"]
    assert get_gene_names(keep_most_variable(data, 2)) == ["G0", "G2"]
    assert get_gene_names(keep_most_variable(expressed, 2)) == ["G2", "G3"]
    with pytest.raises(InputError, match=r"level \(10\).*share \(50%\)"):
        drop_low_expression(data, 10, 0.5)


def test_low_count_filter_uses_only_the_given_samples():
    counts = make_dataset(np.arange(8) % 2, [[1000, 0]] * 4 + [[1000, 500]] * 4)
    data = log_transform_dataset(counts, "counts")
    assert drop_low_counts(data).kept_genes.tolist() == [True, True]
    assert drop_low_counts(data.take(np.arange(4))).kept_genes.tolist() == [True, False]


def test_normalised_samples_have_the_training_distribution():
    values = make_rng().normal(size=(24, 50)) * np.arange(1, 25)[:, None]
    train, test = map(get_values, normalise_quantiles(*make_split(values)))
    expected = np.sort(values[:16]).mean(axis=0)
    assert_allclose(np.sort(np.vstack([train, test])), [expected] * 24, atol=1e-4)
    assert_equal(test.argsort(), values[16:].argsort())


def test_gene_without_training_values_is_missing_after_normalisation():
    values = make_rng().normal(size=(24, 10))
    values[:16, 0] = np.nan
    actual = get_values(normalise_quantiles(*make_split(values))[1])
    assert np.isnan(actual[:, 0]).all()
    assert_equal(actual[:, 1:], get_values(normalise_quantiles(*make_split(values[:, 1:]))[1]))


def test_batch_correction_preserves_the_class_effect():
    batch = (np.arange(24) % 8 < 5) * 1
    datasets = remove_batch_effects(
        *make_split((3.0 * batch + LABELS)[:, None], batch=batch), "Batch"
    )
    assert_allclose(np.vstack([get_values(data) for data in datasets]).ravel(), 1.5 + LABELS)


def test_batch_confounded_with_class_raises():
    with pytest.raises(InputError, match=r'"batch".*confounded'):
        remove_batch_effects(*make_split(np.zeros((24, 1)), batch=LABELS), "batch")


@pytest.mark.parametrize(
    "transform",
    [
        normalise_quantiles,
        lambda train, test: remove_batch_effects(train, test, "batch"),
        lambda train, test: project_on_components(train, test, 3)[:2],
    ],
    ids=["quantiles", "batches", "components"],
)
def test_transformation_is_independent_of_other_test_samples_and_test_labels(transform):
    values, batch = make_rng().normal(size=(24, 30)), np.arange(24) % 3
    values[make_rng(1).random(values.shape) < 0.03] = np.nan
    before = transform(*make_split(values, batch=batch))
    values[17:] += 5
    after = transform(*make_split(values, LABELS ^ (np.arange(24) >= 16), batch=batch))
    assert_allclose(get_values(before[0]), get_values(after[0]))
    assert_allclose(get_values(before[1])[0], get_values(after[1])[0])


def test_component_variances_are_the_covariance_eigenvalues():
    data = make_dataset(LABELS, make_rng().normal(size=(24, 6)))
    train, test, ratios = project_on_components(data, data.take(data.rows[:0]), 2)
    eigenvalues = np.linalg.eigvalsh(np.cov(get_values(data).T))[::-1]
    assert_allclose(get_values(train).var(axis=0, ddof=1), eigenvalues[:2])
    assert_allclose(ratios, eigenvalues[:2] / eigenvalues.sum())
    assert get_values(test).shape == (0, 2)


def test_clustering_recovers_separated_classes():
    data = make_dataset(LABELS, make_rng().normal(size=(24, 5)) + 10 * LABELS[:, None])
    assert cluster_samples(data, 2, rng=make_rng())["cluster"].tolist() == [1, 2] * 12


@pytest.mark.parametrize(
    "node_type", ["QuantileNormalise", "CorrectBatches", "PrincipalComponents"]
)
def test_transformation_must_be_fitted_on_the_training_set(project, node_type):
    def write_workflow(wires, data="all.data", train="step.train", test="step.test"):
        nodes = {
            "read": make_node("TableReader", path="a.csv"),
            "all": make_node("ChooseClasses", {"table": "read.table"}),
            "step": make_node(node_type, wires),
            "split": make_node("StratifiedSplit", {"data": data}),
            "fit": make_node("FitPredict", {"train": train, "test": test}),
            "score": make_node("Score", {"predictions": "fit.predictions"}),
        }
        return project.write_workflow(nodes)

    project.write_file("a.csv", "")
    split = {"train": "split.train", "test": "split.test"}
    assert write_workflow(split).make_plan()
    for wires, overrides in (
        (split, {"test": "step.train"}),
        (split, {"train": "step.test"}),
        (split | {"train": "all.data"}, {}),
        ({"train": "all.data"}, split | {"data": "step.train"}),
    ):
        assert "leakage" in write_workflow(wires, **overrides).get_check_errors()[0]
