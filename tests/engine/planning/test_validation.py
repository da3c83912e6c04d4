import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogloom.engine.errors import CogloomError
from cogloom.engine.model.workflow_file import WorkflowSource, validate_workflow
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import (
    Registry,
    find_bundled_meta_nodes,
    find_bundled_workflows,
)
from cogloom.engine.storage.loader import open_workflow

from helpers import toy_nodes
from helpers.project import Project, make_loop, make_node


def test_all_errors_are_reported_with_locations(project):
    nodes = {
        "typo": make_node("TabelReader"),
        "after_typo": make_node("TTest", {"data": "typo.table"}),
        "read": make_node("TableReader", path="nowhere.csv", seperator="tab"),
        "mistyped": make_node("TTest", {"data": "read.table"}),
        "unwired": make_node("TTest"),
        "bad_port": make_node("TTest", {"data": "read.tabel"}),
        "ping": make_node("Add", {"a": "pong.value"}),
        "pong": make_node("Add", {"a": "ping.value"}),
        "repeat": make_loop("CountingLoop", {"add": make_node("Add", {"a": "$countr"})}, count=-1),
        "bad_key": make_node("Add") | {"setting": {}},
    }
    expected = [
        "flow: the wires form a cycle: ping -> pong -> ping.",
        'typo: no node type "TabelReader" is installed. Did you mean "TableReader"?',
        'read: TableReader has no setting or input "seperator". Did you mean "separator"?',
        "read: there is no file or directory",
        'mistyped: "data" takes Dataset, but is wired to Table.',
        'unwired: the input "data" is not wired.',
        'bad_port: "data" is wired to "read.tabel", but read has no output "tabel". Did you mean',
        'repeat: "count" cannot be -1. It should be greater than or equal to 0.',
        'repeat/add: "a" is wired to "$countr", but there is no such name.'
        ' Did you mean "$counter"?',
        'bad_key: has the unknown key "setting". Did you mean "settings"?',
    ]
    errors = project.write_workflow(nodes).get_check_errors()
    assert [error[: len(start)] for error, start in zip(errors, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1,\n "nodes": {', "line 2"),
        ('{"format": 1, "nodes": {}, "nodes": {}}', 'the key "nodes" appears 2 times'),
        ('{"format": 99}', "Upgrade Cogloom"),
        ("[]", "not a workflow"),
        ('{"format": 1, "nodes": {"a": 3}}', 'at "nodes.a"'),
        ('{"format": 1, "nodes": {"a": {"type": "Add@2"}}}', "Add@1 is installed"),
        ('{"format": 1, "nodes": {"a.b": {"type": "Add"}}}', "cannot be a name"),
        pytest.param("[" * 100_000, "nests over", id="deep"),
    ],
)
def test_invalid_file_error_names_cause(project, text, message):
    project.write_file("flow.json", text)
    assert message in project.get_check_errors()[0]


def test_a_meta_node_cannot_include_itself(project):
    project.write_workflow({"b": {"use": "b.json"}}, name="a.json").write_workflow(
        {"a": {"use": "a.json"}}, name="b.json"
    )
    assert (
        "a.json -> b.json -> a.json"
        in project.write_workflow({"a": {"use": "a.json"}}).get_check_errors()[0]
    )


def test_exponential_meta_node_expansion_is_rejected(project):
    for level in range(9):
        uses = {f"n{copy}": {"use": f"{level + 1}.json"} for copy in range(10)}
        project.write_workflow(uses, name=f"{level}.json")
    project.write_workflow({}, name="9.json").write_workflow({"all": {"use": "0.json"}})
    assert "over 20,000 nodes" in project.get_check_errors()[0]


def test_node_of_unknown_type_round_trips():
    document = {"format": 1, "nodes": {"x": {"type": "Later@3", "settings": {"a": [1]}, "new": 1}}}
    assert validate_workflow(document, "x").to_json() == document


def test_parameters_are_converted_and_named_in_errors(project):
    params = {"n": {"type": "int", "default": 1}, "method": {"type": "text", "choices": ["svm"]}}
    project.write_workflow(
        {"l": make_loop("CountingLoop", {}, wires={"count": "$n"})}, params=params
    )
    assert project.make_plan(n="7", method="SVM").parameters == {"n": 7, "method": "svm"}
    assert list(project.make_plan().missing_parameters) == ["method"]
    assert project.get_check_errors(n="-1")[0].startswith('parameter "n": cannot be -1.')
    assert project.get_check_errors(n="many", method="tree", metod=1) == [
        'flow: has no parameter "metod". Did you mean "method"?',
        "flow: the parameter \"n\" cannot be 'many'. Give an integer.",
        "flow: the parameter \"method\" cannot be 'tree'. Choose from: svm.",
    ]
    assert "Add --set method=TEXT" in project.get_run_errors()[0]


def test_setting_is_overridden_by_node_path(project):
    inner = {"body": {"nodes": {"add": make_node("Add", a=1)}, "out": {"sum": "add.value"}}}
    project.write_workflow({"inner": inner}, {"sum": "inner.sum"})
    assert project.run(**{"inner/add.b": "5"}).outputs == {"sum": 6}
    assert 'Did you mean "inner/add"?' in project.get_check_errors(**{"iner/add.b": "5"})[0]


def test_relative_paths_resolve_after_project_is_moved(tmp_path):
    first = Project(tmp_path / "first")
    first.write_file("parts/text.txt", "abc")
    first.write_workflow(
        {"n": make_node("Length", path="text.txt")}, {"n": "n.value"}, name="parts/meta.json"
    )
    first.write_workflow({"m": {"use": "parts/meta.json"}}, {"n": "m.n"}).run()
    moved = Project(shutil.move(first.directory, tmp_path / "moved"))
    result = moved.run()
    assert result.outputs == {"n": 3}
    assert result.record.tasks["Length"] == {"computed": 0, "cached": 1}


def test_two_node_types_cannot_share_a_name():
    with pytest.raises(ValueError, match="already defines Add"):
        Registry(
            {
                "ours": [toy_nodes.Add],
                "theirs": [type("Add", (toy_nodes.Add,), {"__module__": "x"})],
            }
        )


@pytest.mark.parametrize("name", [*find_bundled_workflows(), *find_bundled_meta_nodes()])
def test_bundled_files_are_valid_and_documented(name):
    source = open_workflow({**find_bundled_workflows(), **find_bundled_meta_nodes()}[name])
    assert make_plan(source).root.steps
    assert source.workflow.title
    assert all(parameter.help for parameter in source.workflow.params.values())


def iter_keys(document):
    for key in document if isinstance(document, dict) else ():
        yield document, key
        yield from iter_keys(document[key])


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["$item", "$data", "each.genes", "files.paths", "ForEach", "path", "Table"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.data())
def test_corrupted_workflow_is_planned_or_reports_complete_problems(data):
    path = find_bundled_workflows()[data.draw(st.sampled_from(sorted(find_bundled_workflows())))]
    document = json.loads(path.read_text())
    for _ in range(data.draw(st.integers(1, 3))):
        keys = list(iter_keys(document))
        parent, key = keys[data.draw(st.integers(0, len(keys) - 1))]
        if data.draw(st.booleans()):
            parent[key] = data.draw(JSON_VALUES)
        else:
            del parent[key]
    problems = ()
    try:
        make_plan(WorkflowSource("damaged", path.parent, validate_workflow(document, "damaged")))
    except CogloomError as error:
        problems = error.problems
    assert all(problem.location and problem.cause and problem.remedy for problem in problems)
