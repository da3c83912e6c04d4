"""The study loop of format 1 becomes a Study node, with the cross-validated method."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.model.migration import iter_graphs, migrate_workflow

from helpers.project import make_node

SAVED = Path(__file__).parents[1] / "compatibility/release_0_1_0/workflows"


def read_saved(name="svm-rce"):
    """Return a saved workflow, the nodes of its study, and those in its loop over splits."""
    document = json.loads((SAVED / f"{name}.json").read_bytes())
    nodes = next(g["nodes"] for g in iter_graphs(document) if "summary" in g["nodes"])
    return document, nodes, nodes["splits"]["body"]["nodes"]


def migrate_and_plan(project, document):
    """Return the migration, the nodes of its loop over data sets, and its plan."""
    project.write_file("flow.json", json.dumps(document))
    plan = project.make_plan()
    migrated = migrate_workflow(document, "flow.json")
    return migrated, migrated.document["nodes"]["each"]["body"]["nodes"], plan


def get_setting_values(plan, node_id, setting):
    steps = [step for step in plan.root.iter_steps() if step.path[-1] == node_id]
    return [step.settings[setting].value for step in steps if setting in step.settings]


def get_structural_notices(migrated):
    return [notice for notice in migrated.notices if "has changed since" not in notice.cause]


@pytest.mark.parametrize(
    "name",
    [
        "cognet-joint",
        "cognet-mate",
        "cognet-subpathways",
        "compare",
        "mate",
        "pripath",
        "svm-rce",
        "svm-rne",
    ],
)
def test_unedited_study_becomes_one_node_without_a_loss(name):
    document, _, split_nodes = read_saved(name)
    migrated = migrate_workflow(document, name)
    specs = [spec for graph in iter_graphs(migrated.document) for spec in graph["nodes"].values()]
    (study,) = [spec for spec in specs if spec.get("type", "").startswith("Study@")]
    assert study["use"].partition("@")[0] == split_nodes["select"]["use"]
    assert "plan-study" not in json.dumps(migrated.document)
    assert (get_structural_notices(migrated), migrated.keep_original) == ([], False)


def test_cross_validated_settings_are_kept_and_the_difference_is_listed(project):
    document, nodes, split_nodes = read_saved()
    split_nodes["select"]["settings"] = {"best_genes": 70}
    nodes["final"]["settings"] = {"best_genes": 80}
    split_nodes["parts"]["settings"] = {"variable_genes": 90, "test_share": 0.3}
    nodes["plan"]["settings"] = {"splits": 7}
    migrated, nodes, _ = migrate_and_plan(project, document)
    expected = {"splits": 7, "variable_genes": 90, "test_share": 0.3, "best_genes": 70}
    assert nodes["study"]["settings"] == expected
    (notice,) = get_structural_notices(migrated)
    assert "Kept: filter.variable_genes = 90, method.best_genes = 70." in notice.cause
    assert "Discarded: method.best_genes = 80." in notice.cause
    assert migrated.keep_original


def test_method_of_several_nodes_becomes_the_body_of_the_study(project):
    document, _, split_nodes = read_saved("mate")
    split_nodes["fewer"] = make_node("KeepVariableGenes", {"data": "parts.train"}, genes=50)
    split_nodes["select"]["in"]["train"] = "fewer.data"
    migrated, nodes, plan = migrate_and_plan(project, document)
    assert nodes.keys() == {"read", "study"}
    assert get_setting_values(plan, "fewer", "genes") == [50, 50]
    assert 'KeepVariableGenes "fewer"' in migrated.notices[0].cause
    assert "best_genes" in plan.parameters


def test_nodes_that_did_not_forward_keep_their_defaults(project):
    document, nodes, split_nodes = read_saved()
    document["params"] |= {name: {"type": "int", "default": 3} for name in ("splits", "best_genes")}
    for spec in (nodes["plan"], nodes["final"], split_nodes["select"]):
        del spec["forward"]
    _, nodes, _ = migrate_and_plan(project, document)
    assert nodes["study"]["settings"]["splits"] == 100
    assert "forward" not in nodes["study"]["body"]["nodes"]["select"]


@pytest.mark.parametrize("edit", ["reseed", "reader"])
def test_edited_loop_stays_and_its_final_copy_is_replaced(project, edit):
    document, nodes, split_nodes = read_saved()
    split_nodes["select"]["settings"] = {"best_genes": 70}
    if edit == "reseed":
        nodes["splits"]["settings"]["reseed"] = False
    else:
        nodes["model"] = make_node(
            "FitModel", {"train": "plan.train", "selection": "final.selection"}
        )
    migrated, nodes, _ = migrate_and_plan(project, document)
    assert "splits" in nodes
    assert "final" not in nodes
    assert nodes["summary"]["in"]["final"] == "all_samples.selection"
    assert nodes["all_samples"]["settings"] == {"best_genes": 70}
    assert migrated.keep_original


def test_method_that_reads_the_split_number_is_left_unchanged():
    document, _, split_nodes = read_saved()
    split_nodes["select"]["in"]["best_genes"] = "$counter"
    migrated = migrate_workflow(document, "")
    assert migrated.document["nodes"]["each"]["body"]["nodes"].keys() >= {"splits", "final"}
    assert not migrated.keep_original


@given(st.sampled_from(["mate", "compare"]), st.data())
def test_damaged_study_is_migrated_without_an_exception(name, data):
    document, _, _ = read_saved(name)
    graphs = list(iter_graphs(document["nodes"]["each"]["body"]))
    specs = [spec for graph in graphs for spec in graph["nodes"].values()]
    objects = [*graphs, *(g["nodes"] for g in graphs), *specs, *(spec["in"] for spec in specs)]
    for _ in range(3):
        if mapping := data.draw(st.sampled_from(objects)):
            del mapping[data.draw(st.sampled_from(list(mapping)))]
    migrated = migrate_workflow(document, name).document
    assert migrate_workflow(migrated, name).document == migrated
