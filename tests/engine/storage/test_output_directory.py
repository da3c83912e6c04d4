import hashlib
import json
from pathlib import Path

import pytest

from cogloom.engine.errors import OutputConflictError
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow

from helpers.project import make_loop, make_node


def write_copy_workflow(project, *names, content="a\n1\n", extra_nodes=None):
    project.write_file("in.csv", content)
    writers = {
        f"w{n}": make_node("TableWriter", {"table": "read.table"}, file=name)
        for n, name in enumerate(names)
    }
    return project.write_workflow(
        {"read": make_node("TableReader", path="in.csv"), **writers, **(extra_nodes or {})}
    )


def list_output_files(project):
    return sorted(path.name for path in project.output_directory.iterdir())


def test_run_replaces_all_previous_outputs_and_keeps_other_files(project):
    write_copy_workflow(project, "a.csv", "b.csv").run()
    project.write_file("out/notes.txt", "mine")
    write_copy_workflow(project, "b.csv", "c.tsv", content="a,b\n2,3\n").run()
    assert list_output_files(project) == ["b.csv", "c.tsv", "history", "notes.txt", "run.json"]
    assert (project.output_directory / "c.tsv").read_text() == "a\tb\n2\t3\n"


@pytest.mark.parametrize("name", ["a.csv", "run.json"])
def test_a_file_that_cogloom_did_not_write_is_never_overwritten(project, name):
    user_file = project.write_file(f"out/{name}", "{}")
    with pytest.raises(OutputConflictError, match=name):
        write_copy_workflow(project, "a.csv").run()
    assert (list_output_files(project), user_file.read_text()) == ([name], "{}")


def test_modified_output_is_never_deleted(project):
    write_copy_workflow(project, "a.csv").run()
    edited = project.write_file("out/a.csv", "my notes")
    assert "has changed since" in write_copy_workflow(project, "b.csv").get_run_errors()[0]
    assert edited.read_text() == "my notes"


def test_run_record_cannot_list_files_outside_the_directory(project):
    outside = project.write_file("outside.csv", "x")
    outputs = {"../outside.csv": hashlib.sha256(b"x").hexdigest()}
    project.write_file(
        "out/run.json", json.dumps({"versions": {"cogloom": "1"}, "outputs": outputs})
    )
    write_copy_workflow(project, "a.csv").run()
    assert outside.exists()


def test_failed_run_keeps_the_previous_outputs(project):
    write_copy_workflow(project, "a.csv").run()
    write_copy_workflow(
        project, "a.csv", content="a\n2\n", extra_nodes={"crash": make_node("Crash")}
    ).get_run_errors()
    assert project.read_csv_files() == {"a.csv": b"a\n1\n"}


@pytest.mark.parametrize("rename_count", range(5))
def test_interrupted_publishing_never_mixes_two_runs(project, monkeypatch, rename_count):
    write_copy_workflow(project, "a.csv", "b.csv").run()
    write_copy_workflow(project, "a.csv", "b.csv", content="a\n2\n")
    remaining_renames, replace = iter(range(rename_count)), Path.replace

    def replace_or_interrupt(path, target):
        if path != target and next(remaining_renames, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_interrupt)
        with pytest.raises(KeyboardInterrupt):
            project.run()
    assert len(set(project.read_csv_files().values())) <= 1
    project.run()
    assert project.read_csv_files() == {"a.csv": b"a\n2\n", "b.csv": b"a\n2\n"}
    assert [f.read_bytes() for f in project.output_directory.glob("history/*/*.csv")] == [
        b"a\n1\n"
    ] * 2


@pytest.mark.parametrize("name", ["../a.csv", "/tmp/a.csv", "x\\a.csv", "run.json", ".a.csv"])
def test_writer_cannot_leave_the_output_directory(project, name):
    assert "plain file name" in write_copy_workflow(project, name).get_check_errors()[0]


def test_two_writers_cannot_share_a_name(project):
    assert (
        "writes A.csv too" in write_copy_workflow(project, "a.csv", "A.csv").get_check_errors()[0]
    )


def test_a_writer_in_a_loop_writes_a_file_for_each_item(project):
    body = {"save": make_node("TableWriter", {"table": "$table"}, file="t.csv")}
    each = make_loop("ForEach", body, wires={"table": "read.table"}, items=["x", "../y"])
    write_copy_workflow(project, extra_nodes={"each": each}).run()
    assert list_output_files(project) == ["run.json", "t_.._y.csv", "t_x.csv"]


def test_outputs_in_the_input_directory_are_not_read_as_input(project):
    project.output_directory = project.write_file("data/one.csv", "a\n1\n").parent
    each = make_loop(
        "ForEach",
        {"r": make_node("TableReader", {"path": "$item"})},
        {"t": "r.table"},
        {"items": "files.paths"},
    )
    save = make_node("TableWriter", {"table": "each.t"}, file="all.csv")
    project.write_workflow(
        {"files": make_node("ListFiles", path="data"), "each": each, "save": save}
    )
    project.run()
    project.run()
    assert (project.output_directory / "all.csv").read_text() == "iteration,a\none,1\n"


def test_run_record_is_sufficient_to_repeat_the_run(project):
    meta = {"sim": make_node("Simulator", {"samples": "$n"}, genes=100)}
    project.write_workflow(
        meta, {"t": "sim.table"}, name="meta.json", params={"n": {"type": "int"}}
    )
    nodes = {"m": {"use": "meta.json", "in": {"n": "$n"}}}
    nodes["save"] = make_node("TableWriter", {"table": "m.t"}, file="t.csv")
    record = project.write_workflow(nodes, params={"n": {"type": "int"}}).run(n=4, seed=7).record
    assert record.outputs == {
        "t.csv": hashlib.sha256(project.read_csv_files()["t.csv"]).hexdigest()
    }
    project.workflow.unlink()
    (project.directory / "meta.json").unlink()

    plan = make_plan(open_workflow(project.output_directory / "run.json"))
    rerun = run_plan(plan, project.directory / "again", cache_directory=project.directory / "new")
    assert rerun.record.outputs == record.outputs
