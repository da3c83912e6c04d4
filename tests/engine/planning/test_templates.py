"""Expansion of the Study container."""

import pytest

from cogloom.engine.errors import InvalidWorkflowError, LeakageError
from cogloom.engine.planning.planner import build_outline
from cogloom.engine.storage.loader import open_workflow

from helpers.project import make_node


def write_study_workflow(project, **keys):
    project.write_file("a.csv", "")
    wires = {"data": "read.data", "network": "simulate.network", "gene_sets": "simulate.gene_sets"}
    study = {"type": "Study@1", "use": "cognet-selection", "forward": True, "in": wires} | keys
    nodes = {
        "simulate": make_node("Simulator"),
        "read": {"use": "read-data", "settings": {"path": "a.csv"}},
        "study": {key: value for key, value in study.items() if value is not None},
    }
    return project.write_workflow(nodes)


def make_inline_method(train="$train"):
    wires = {"train": train, "network": "$network", "gene_sets": "$gene_sets"}
    nodes = {"inner": {"use": "cognet-selection", "forward": True, "in": wires}}
    return {"nodes": nodes, "out": {"selection": "inner.selection"}}


def get_steps(plan, node_id):
    return [step for step in plan.root.iter_steps() if step.path[-1] == node_id]


def get_setting_values(plan, node_id, setting):
    return [step.settings[setting].value for step in get_steps(plan, node_id)]


def test_override_reaches_both_expansions_of_the_method(project):
    plan = write_study_workflow(project).make_plan(**{"study/pathfindr.min_set_size": 4})
    assert get_setting_values(plan, "pathfindr", "min_set_size") == [4, 4]
    locations = [step.format_location(["", 3]) for step in get_steps(plan, "ttest")]
    assert locations == ["study[3]/ttest", "study/ttest"]
    locations = [step.format_location(["a vs rest", 3]) for step in get_steps(plan, "ttest")]
    assert locations == ["study[a vs rest][3]/ttest", "study[a vs rest]/ttest"]


@pytest.mark.parametrize("keys", [{}, {"use": None, "body": make_inline_method()}])
def test_study_forwards_its_settings_and_the_method_parameters(project, keys):
    plan = write_study_workflow(project, **keys).make_plan(splits=7, iterations=2)
    assert plan.parameters == {
        "splits": 7,
        "permutations": 0,
        "chance_shuffles": 99,
        "min_expression": None,
        "variable_genes": None,
        "test_share": 0.1,
        "iterations": 2,
        "threshold": 0.2,
        "max_set_size": 600,
        "top": 10,
        "rank_by": "accuracy",
        "classifier": None,
    }
    assert get_setting_values(plan, "plan", "splits") == [7]
    assert get_setting_values(plan, "pathfindr", "iterations") == [2, 2]


def test_settings_reach_the_template_and_the_method(project):
    write_study_workflow(project, forward=False, settings={"max_class_ratio": 3, "top": 4})
    plan = project.make_plan(**{"study.test_share": 0.25, "study/#parts/training/level.share": 1})
    assert get_setting_values(plan, "balance", "ratio") == [3, 3, 3]
    assert get_setting_values(plan, "split", "test_share") == [0.25]
    assert get_setting_values(plan, "select", "top") == [4, 4]
    assert get_setting_values(plan, "level", "share") == [0.2, 1, 0.2]


def test_study_defaults_equal_those_of_the_nodes_that_they_set(project):
    plan = write_study_workflow(project).make_plan()
    for node_id in ("plan", "split", "balance", "expressed", "level", "chance"):
        for step in get_steps(plan, node_id):
            for name, source in step.settings.items():
                assert source.value == step.node_class.model_fields[name].default


def test_outline_has_both_expansions_and_no_template_nodes(project):
    entries = build_outline(open_workflow(write_study_workflow(project).workflow)).entries
    assert not any(node_id.startswith("#") for path in entries for node_id in path)
    ttest = entries["study", "ttest"]
    class_loop, split_loop = ttest.outputs["genes"].step.loops
    assert (class_loop.path, split_loop.path) == (("study", "#items"), ("study",))
    assert ttest.refit.outputs["genes"].step.loops == (class_loop,)
    assert entries["study",].variables["train"] is ttest.wires["data"]
    assert entries["study",].refit.variables["train"] is ttest.refit.wires["data"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"settings": {"splits": 0}}, 'study: "splits" cannot be 0'),
        ({"settings": {"splitz": 3}}, 'Did you mean "splits"?'),
        ({"settings": {"top": "many"}}, 'study: "top" cannot be'),
        ({"settings": {"train": 1}}, '"train" is supplied by Study'),
        ({"use": None}, '"use" or a "body"'),
        ({"use": None, "body": {}}, 'no output "selection"'),
        ({"use": None, "body": {"out": {"selection": "$train"}}}, "takes Selection"),
        ({"use": "svm-rce-selection", "in": {}}, 'the input "data" is not wired'),
    ],
)
def test_invalid_study_reports_one_problem(project, keys, expected):
    with pytest.raises(InvalidWorkflowError) as caught:
        write_study_workflow(project, **keys).make_plan()
    (problem,) = caught.value.problems
    assert expected in str(problem)


def test_method_that_reads_all_samples_is_rejected_as_leakage(project):
    wires = {"data": "read.data", "all": "read.data"}
    wires |= {"network": "simulate.network", "gene_sets": "simulate.gene_sets"}
    write_study_workflow(project, use=None, body=make_inline_method("$all"), **{"in": wires})
    with pytest.raises(LeakageError, match="study/inner/"):
        project.make_plan()
    assert build_outline(open_workflow(project.workflow)).entries["study",].problems
