"""The methods related to CogNet, their comparison, and the permutation test."""

import json

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import CogloomError
from cogloom.engine.plugins.registry import find_bundled_meta_nodes
from cogloom.nodes.simulation.planted_pathways import simulate_study

from helpers.data import make_rng, write_study
from helpers.project import Project, count_computed
from helpers.studies import write_workflow_without_report

METHODS = json.loads(find_bundled_meta_nodes()["any-selection"].read_text())["params"]["method"][
    "choices"
]


def write_references(project):
    parameters = write_study(project)
    lines = parameters["gene_sets"].read_text().splitlines()
    targets = project.write_file("targets.gmt", "\n".join(f"miR-{line}" for line in lines))
    return parameters | {"targets": targets, "best_genes": 60, "groups": 4, "chance_shuffles": 19}


def run_workflow(project, workflow, parameters):
    """Run `workflow` with the subset of `parameters` that it declares."""
    project.workflow = (
        workflow if workflow == "compare" else write_workflow_without_report(project, workflow)
    )
    declared = project.make_plan(data=parameters["data"]).parameters
    return project.run(**{name: value for name, value in parameters.items() if name in declared})


@pytest.fixture(scope="module")
def comparison_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("comparison_run"))
    parameters = write_references(project) | {"methods": ", ".join(METHODS), "permutations": 2}
    result = run_workflow(project, "compare", parameters)
    tables = {
        name.removesuffix(".csv"): project.read_table(name) for name in project.read_csv_files()
    }
    return project, parameters, result, tables


def test_compare_writes_documented_tables(comparison_run):
    comparison, differences = (comparison_run[3][name] for name in ("comparison", "differences"))
    assert list(comparison.columns[:6]) == ["dataset", "method", "top", "auc", "genes", "stability"]
    primary = comparison[comparison["top"] == 3].set_index("method")
    assert list(primary.index) == METHODS
    assert (primary["auc"] > 0.85).all()
    assert ((primary["auc_low"] < primary["auc"]) & (primary["auc"] <= primary["auc_high"])).all()
    assert len(differences) == 7 * 6 / 2 + 7
    for row in differences.itertuples():
        other = primary["auc"].get(row.other, primary["baseline_auc"][row.method])
        assert row.difference == pytest.approx(primary["auc"][row.method] - other)


def test_methods_share_splits_and_common_steps_run_once(comparison_run):
    *_, result, tables = comparison_run
    samples = tables["predictions"].groupby("method")["sample"].agg(tuple)
    assert samples.nunique() == 1
    split_count = 4 * (1 + 2)
    assert (
        count_computed(result, "StratifiedSplit")
        == count_computed(result, "ChanceScores")
        == split_count
    )
    assert count_computed(result, "PathfindR") == split_count + 1


def test_every_method_scores_chance_on_permuted_labels(comparison_run):
    chance = comparison_run[3]["chance"]
    means = chance[chance["kind"] == "exact"].groupby("method")["auc"].mean()
    assert means.between(0.25, 0.75).all()
    assert means.mean() == pytest.approx(0.5, abs=0.15)
    assert comparison_run[3]["performance"]["p"].dropna().tolist() == pytest.approx([1 / 3] * 7)


@pytest.mark.parametrize("method", METHODS)
def test_standalone_workflow_matches_compare(comparison_run, method):
    project, parameters, _, tables = comparison_run
    run_workflow(project, method, parameters | {"permutations": 0})
    splits = tables["splits"]
    expected = splits[splits["method"] == method].drop(columns="method").reset_index(drop=True)
    pd.testing.assert_frame_equal(project.read_table("splits.csv"), expected, check_dtype=False)
    assert (project.output_directory / "model.json").exists()


def test_elimination_evaluates_every_level(comparison_run):
    performance = comparison_run[3]["performance"]
    levels = performance[performance["method"] == "svm-rce"]
    assert levels["top"].tolist() == [1, 2, 3, 4]
    assert levels["genes"].is_monotonic_increasing
    assert levels["genes"].iloc[-1] == 60


def test_misspelt_method_gets_suggestion(project):
    with pytest.raises(CogloomError, match='Did you mean "cognet-joint"'):
        run_workflow(project, "compare", write_references(project) | {"methods": "cognet-jont"})


@pytest.mark.parametrize("effect", [0, 1.5])
def test_permutation_test_is_significant_only_with_effect(project, effect):
    study = simulate_study(
        samples=40, genes=400, pathways=12, planted=2, effect=effect, rng=make_rng()
    )
    parameters = write_references(project) | {"splits": 2, "permutations": 19}
    project.write_file("data/first.csv", study.table.to_csv(index=False))
    notes = run_workflow(project, "cognet-joint", parameters).notes
    last, chance = project.read_table("performance.csv").iloc[-1], project.read_table("chance.csv")
    exact = chance.loc[chance["kind"] == "exact", "auc"]
    assert last["p"] == pytest.approx((1 + np.sum(exact >= last["auc"] - 1e-9)) / 20)
    assert (last["p"] <= 0.05) == bool(effect)
    assert any("no evidence" in note.text for note in notes) != bool(effect)
    planted = project.read_table("pathways.csv").head(2)
    assert not effect or (planted["chance_frequency"] < 0.6 * planted["frequency"]).all()
