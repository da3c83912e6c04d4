"""The bundled study on simulated files."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.execution.events import TaskFinished
from cogloom.engine.plugins.registry import find_bundled_meta_nodes

from helpers.data import simulate_small_study, write_study
from helpers.project import REGISTRY, count_computed, make_node
from helpers.studies import write_workflow_without_report


@pytest.fixture
def parameters(project):
    write_workflow_without_report(project, "cognet")
    return write_study(project) | {"chance_shuffles": 19}


def test_demo_recovers_planted_pathways_and_is_labelled_simulated(project):
    project.workflow = "demo"
    project.run(splits=8, iterations=3)
    last = project.read_table("performance.csv").iloc[-1]
    assert last["auc"] > max(0.8, last["chance_high"])
    assert project.read_table("pathways.csv")["pathway_name"][:3].str.contains("planted").all()
    assert all(
        set(project.read_table(name)["dataset"]) <= {"simulated"}
        for name in project.read_csv_files()
    )
    assert project.read_table("checks.csv").empty


def test_tables_have_documented_columns_and_rows(project, parameters):
    project.run(**parameters)
    performance, splits = project.read_table("performance.csv"), project.read_table("splits.csv")
    assert list(performance.columns[:6]) == ["dataset", "top", "splits", "genes", "auc", "auc_sd"]
    assert performance[["dataset", "top", "splits"]].to_numpy().tolist() == [
        ["first", n, 4] for n in (1, 2, 3)
    ]
    np.testing.assert_allclose(splits.groupby("top")["auc"].mean(), performance["auc"])
    assert project.read_table("genes.csv")[["gene", "log_fc", "fdr"]].notna().all(axis=None)


def test_results_are_independent_of_worker_count(project, parameters):
    results = []
    for workers, seed in [(1, 5), (3, 5), (3, 6)]:
        project.run(workers=workers, seed=seed, **parameters)
        results.append(project.read_csv_files())
        shutil.rmtree(project.cache_directory)
    assert results[0] == results[1] != results[2]


def test_rerun_and_classifier_change_reuse_cache(project, parameters):
    # One search for each split, and one on all samples for the final model.
    assert count_computed(project.run(**parameters), "PathfindR") == 5
    tasks = project.run(**parameters).record.tasks
    assert all(
        REGISTRY.get_node_class(name).accesses_filesystem
        for name, n in tasks.items()
        if n["computed"]
    )
    with_svm = project.run(**parameters, classifier="svm")
    assert (count_computed(with_svm, "PathfindR"), count_computed(with_svm, "RankPathways")) == (
        0,
        5,
    )
    assert count_computed(project.run(**parameters | {"splits": 5}), "PathfindR") == 1


def test_adding_a_file_computes_only_that_file(project, parameters):
    project.run(**parameters)
    before, events = project.read_table("splits.csv"), []
    project.write_file("data/added.csv", simulate_small_study(1).table.to_csv(index=False))
    project.run(observer=events.append, **parameters)
    computed = [e for e in events if isinstance(e, TaskFinished) and e.seconds is not None]
    assert {event.labels[0] for event in computed if event.labels} == {"added"}
    after = project.read_table("splits.csv").query("dataset == 'first'").reset_index(drop=True)
    pd.testing.assert_frame_equal(after, before, check_dtype=False)


def test_file_format_and_name_do_not_affect_results(project, parameters):
    project.run(**parameters)
    before = project.read_table("splits.csv")
    table = (
        simulate_small_study().table.round(4).iloc[::-1].rename(columns=str.lower).assign(age=50)
    )
    variant = project.write_file(
        "copy.txt", "My data\n\n" + table.to_csv(sep=";", decimal=",", index=False)
    )
    shutil.rmtree(project.cache_directory)
    project.run(**parameters | {"data": variant})
    pd.testing.assert_frame_equal(project.read_table("splits.csv"), before.assign(dataset="copy"))


def test_three_samples_per_class_are_sufficient(project, parameters):
    tiny = simulate_small_study().table.iloc[9:15, 1:]
    project.run(**parameters | {"data": project.write_file("tiny.csv", tiny.to_csv(index=False))})
    assert project.read_table("performance.csv")["splits"].tolist() == [4, 4, 4]


def test_a_study_that_finds_no_pathway_scores_chance(project, parameters):
    result = project.run(**parameters, max_set_size=10)
    last = project.read_table("performance.csv").iloc[-1]
    assert (last["auc"], last["empty_splits"], len(project.read_table("pathways.csv"))) == (
        0.5,
        4,
        0,
    )
    assert any("4 of 4 splits found no group" in note.text for note in result.notes)


def test_invalid_file_is_reported_and_other_results_stay_cached(project, parameters):
    invalid = project.write_file("data/invalid.csv", "kind,G1\na,1\nb,2\n")
    (error,) = project.get_run_errors(**parameters)
    assert error.startswith('each[invalid]/read/prepare/classes: no column "class".')
    invalid.unlink()
    assert count_computed(project.run(**parameters), "PathfindR") == 0


def test_replacing_pathfindr_changes_both_the_auc_and_the_model(project, parameters):
    def run_study():
        result = project.run(**parameters)
        model = json.loads((project.output_directory / "model.json").read_text())
        return result.record.tasks, project.read_table("performance.csv")["auc"].tolist(), model

    _, original_auc, original_model = run_study()
    gene_sets = simulate_small_study().gene_sets
    edges = [
        f"{set_id}\t{set_id}\t{source}\t{target}\t1"
        for set_id, genes in zip(gene_sets.ids, gene_sets.members, strict=True)
        for source, target in pairwise(genes[:6])
    ]
    header = "pathway_id\tpathway_name\tsource\ttarget\tsign"
    project.write_file("signed.tsv", "\n".join([header, *edges]))
    method = json.loads(find_bundled_meta_nodes()["cognet-selection"].read_text())
    nodes = method["nodes"]
    assert {"ttest", "pathfindr", "rank", "tops"} <= nodes.keys()
    del nodes["pathfindr"]
    nodes["signed"] = make_node("PathwayReader", path="signed.tsv")
    wires = {"data": "$train", "pathways": "signed.pathways"}
    nodes["search"] = make_node("SubpathwaySearch", wires, draws=19, specific=False)
    nodes["search"]["type"] = REGISTRY.get_node_class("SubpathwaySearch").get_type_tag()
    nodes["rank"]["in"]["pathways"] = "search.groups"
    project.write_file("method.json", json.dumps(method))
    workflow = json.loads(project.workflow.read_text())
    workflow["nodes"]["each"]["body"]["nodes"]["study"]["use"] = "method.json"
    project.workflow.write_text(json.dumps(workflow))

    tasks, auc, model = run_study()
    assert "PathfindR" not in tasks
    assert tasks["SubpathwaySearch"]["computed"] == parameters["splits"] + 1
    assert auc != original_auc
    assert model["genes"] != original_model["genes"]
