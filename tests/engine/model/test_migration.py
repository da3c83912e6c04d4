"""Stored workflows, bundles and run records follow changes to nodes and meta-nodes."""

import json
from copy import deepcopy

import pandas as pd
import pytest

from cogloom.engine.errors import CogloomError, NewerReleaseError
from cogloom.engine.migrations import (
    MetaNodeMigration,
    NodeMigration,
    ReleasedMetaNode,
)
from cogloom.engine.model.graph_digest import compute_graph_digest
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.node import Node, Ports
from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    format_meta_node_tag,
    load_registry,
)
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.tables.values import Table

from helpers.project import make_loop, make_node


class Version1:
    class Range(Node):
        """The first `n` integers."""

        n: int = 1

        class Outputs(Ports):
            out: Table

        def run(self, inputs, ctx):
            return self.Outputs(out=Table(pd.DataFrame({"x": range(self.n)})))


class Version2:
    class Range(Node):
        """`row_count` integers from `start`."""

        version = 2

        row_count: int = 1
        start: int = 0

        class Outputs(Ports):
            table: Table

        def run(self, inputs, ctx):
            values = range(self.start, self.start + self.row_count)
            return self.Outputs(table=Table(pd.DataFrame({"x": values})))


RENAMES = {"settings": {"n": "row_count"}, "outputs": {"out": "table"}}


@pytest.fixture
def install(monkeypatch):
    registry = load_registry()
    monkeypatch.setattr(registry, "migrations", deepcopy(registry.migrations))

    def install(version, *migrations):
        monkeypatch.setitem(registry.nodes, "Range", version.Range)
        registry.migrations.add_migrations(migrations)

    install(Version1)
    return install


def make_writer(wire, file="x.csv"):
    return make_node("TableWriter", {"table": wire}, file=file)


def store_all_forms(project, *overrides):
    assert project.run_cli("pack", "flow.json", "-o", "flow.cogloom")[0] == 0
    assert project.run_cli("run", "flow.json", "--out", "old", *overrides)[0] == 0


def run_file(project, name, *arguments):
    """Return the row count of each table written, and the messages."""
    status, messages = project.run_cli("run", name, "--out", "out", *arguments)
    assert status == 0, messages
    return {name[:-4]: len(project.read_table(name)) for name in project.read_csv_files()}, messages


@pytest.mark.parametrize("directory", ["", "parts/"])
def test_renamed_setting_and_port_are_followed(project, install, directory):
    part = {"range": make_node("Range", {"n": "$size"})}
    size = {"size": {"type": "int", "default": 3}}
    project.write_workflow(part, {"rows": "range.out"}, f"{directory}part.json", params=size)
    nodes = {name: {"use": f"{directory}part.json"} for name in "ab"} | {
        "c": make_node("Range", n=2),
        "d": make_loop(
            "CountingLoop", {"range": make_node("Range")}, {"all": "range.out"}, count=4
        ),
    }
    for wire in ("a.rows", "b.rows", "c.out", "d.all"):
        nodes[f"save_{wire[0]}"] = make_writer(wire, f"{wire[0]}.csv")
    store_all_forms(project.write_workflow(nodes), "--set", "a/range.n=5", "--set", "c.n=6")

    install(Version2, NodeMigration("Range", from_version=1, **RENAMES))
    for name in ("flow.json", "flow.cogloom"):
        assert run_file(project, name)[0] == {"a": 3, "b": 3, "c": 2, "d": 4}
    assert run_file(project, "old/run.json")[0] == {"a": 5, "b": 3, "c": 6, "d": 4}
    assert project.run_cli("verify", "old") == (0, "")


def test_result_change_is_reported_once_and_explains_a_difference(project, install):
    nodes = {"a": make_node("Range"), "b": make_node("Range"), "save": make_writer("a.out")}
    store_all_forms(project.write_workflow(nodes))
    change = "It counts from 1."
    migration = NodeMigration(
        "Range",
        from_version=1,
        result_change=change,
        convert=lambda settings, wires: settings.update(start=1),
        **RENAMES,
    )
    install(Version2, migration)
    for name in ("flow.json", "flow.cogloom", "old/run.json"):
        assert run_file(project, name)[1].count(change) == 1
    assert open_workflow(project.output_directory / "run.json").notices == []
    status, messages = project.run_cli("verify", "old")
    assert status == 1
    assert "x.csv differs" in messages
    assert "likely cause: Range has changed" in messages


def test_chain_of_migrations_is_pure_and_idempotent(install):
    install(
        Version2,
        NodeMigration("Rows", from_version=1, settings={"a": "b"}, outputs={"first": "second"}),
        NodeMigration(
            "Rows", from_version=2, to_type="Range", settings={"b": "n"}, outputs={"second": "out"}
        ),
        NodeMigration("Range", from_version=1, **RENAMES),
    )
    switch = make_loop("Switch", {"x": make_node("Rows", a=2), "y": {"type": "Rows"}}, case="x")
    document = {"format": 1, "nodes": {"switch": switch}, "out": {"rows": "switch.first"}}
    original = deepcopy(document)
    migrated = migrate_workflow(document, "").document
    assert document == original
    assert migrated["out"] == {"rows": "switch.table"}
    assert migrated["nodes"]["switch"]["body"]["nodes"] == {
        "x": {"type": "Range@2", "settings": {"row_count": 2}, "in": {}},
        "y": {"type": "Range@2"},
    }
    assert migrate_workflow(migrated, "").document == migrated


def test_bundled_meta_node_is_upgraded_in_every_stored_form(project, install, monkeypatch):
    def publish(parameter, output, version):
        nodes = {"range": make_node("Range", {"n": f"${parameter}"})}
        params = {parameter: {"type": "int", "default": 2}}
        project.write_workflow(
            nodes, {output: "range.out"}, "meta/rows.json", params=params, version=version
        )
        return json.loads((project.directory / "meta/rows.json").read_bytes())

    monkeypatch.setitem(find_bundled_meta_nodes(), "rows", project.directory / "meta/rows.json")
    digest = compute_graph_digest(publish("size", "out", 1))
    nodes = {
        "a": {"use": "rows", "forward": True},
        "b": {"use": "rows", "settings": {"size": 4}},
        "c": make_node("Range", {"n": "$size"}),
    }
    nodes |= {f"save_{name}": make_writer(f"{name}.out", f"{name}.csv") for name in "abc"}
    store_all_forms(project.write_workflow(nodes), "--set", "size=3")

    publish("length", "table", 2)
    renames = {"settings": {"size": "length"}, "outputs": {"out": "table"}}
    migration = MetaNodeMigration("rows", from_version=1, result_change="Fixed.", **renames)
    install(Version1, migration, ReleasedMetaNode("rows", 1, digest))
    assert format_meta_node_tag("rows") == "rows@2"
    for name, size in [("flow.json", 2), ("flow.cogloom", 2), ("old/run.json", 3)]:
        row_counts, messages = run_file(project, name)
        assert row_counts == {"a": size, "b": 4, "c": size}
        assert messages.count("Fixed.") == 1
        assert open_workflow(project.directory / name).workflow.nodes["a"].use == "rows@2"


def test_edited_copy_of_a_bundled_meta_node_is_kept(project):
    nodes = {"simulate": make_node("Simulator", genes=100, samples=3)}
    nodes["prepare"] = {"use": "prepare-data", "in": {"table": "simulate.table"}}
    record = project.write_workflow(nodes).run().record.model_dump(mode="json")
    (key,) = record["meta_nodes"]
    record["meta_nodes"][key]["params"]["scale"]["default"] = "linear"
    source = open_workflow(project.write_file("run.json", json.dumps(record)))
    assert source.meta_nodes[key].params["scale"].default == "linear"


def test_renamed_value_types_are_followed_in_parameters_and_script_ports():
    script = make_node("Script", inputs="Design: Design, b:Trials", code="x: Round = 1")
    document = {"format": 1, "params": {"p": {"type": "Findings"}}, "nodes": {"s": script}}
    migrated = migrate_workflow(document, "").document
    assert migrated["params"]["p"]["type"] == "StudyResults"
    expected = {"inputs": "Design: StudyDesign, b:SplitResults", "code": "x: Round = 1"}
    assert migrated["nodes"]["s"]["settings"] == expected


def test_newer_format_is_refused(project):
    with pytest.raises(NewerReleaseError, match="newer release"):
        open_workflow(project.write_workflow({}, format=WORKFLOW_FORMAT + 1).workflow)


@pytest.mark.parametrize("spec", [{"type": "Simulator@99"}, {"use": "classifier@99"}])
def test_newer_node_version_is_refused(project, spec):
    (error,) = project.write_workflow({"node": spec}).get_check_errors()
    assert "@99" in error
    assert "newer release" in error


@pytest.mark.parametrize("document", [None, [], {"format": 1, "nodes": {"a": {"in": {"b": 1}}}}])
def test_malformed_document_raises_a_user_error(document):
    with pytest.raises(CogloomError):
        migrate_workflow(document, "")
