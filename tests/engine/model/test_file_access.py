"""An untrusted workflow reads only its own directory and the paths that the user allows."""

import json

import pytest

from cogloom.engine.errors import OutputConflictError
from cogloom.engine.model.file_access import grant_paths

from helpers.project import Project, make_loop, make_node


@pytest.fixture
def secret(tmp_path):
    return Project(tmp_path).write_file("private/secret.csv", "password\nhunter2\n")


@pytest.fixture
def untrusted(tmp_path):
    project = Project(tmp_path / "download")
    project.directory.mkdir()
    return project


def write_copy_workflow(project, reader, **sections):
    writer = make_node("TableWriter", {"table": "read.table"}, file="copy.csv")
    return project.write_workflow({"read": reader, "save": writer}, **sections)


def write_copy_loop(project, items, **nodes):
    wires, settings = ({"items": items}, {}) if isinstance(items, str) else ({}, {"items": items})
    body = {"one": make_node("TableReader", {"path": "$item"})}
    nodes["read"] = make_loop("ForEach", body, {"table": "one.table"}, wires, **settings)
    nodes["save"] = make_node("TableWriter", {"table": "read.table"}, file="copy.csv")
    return project.write_workflow(nodes)


@pytest.mark.parametrize(
    "path", ["../private/secret.csv", "{secret}", "link.csv", "up/secret.csv", "~/secret.csv"]
)
def test_path_outside_the_workflow_directory_is_denied(untrusted, secret, path, monkeypatch):
    monkeypatch.setenv("HOME", str(secret.parent))
    (untrusted.directory / "link.csv").symlink_to(secret)
    (untrusted.directory / "up").symlink_to(secret.parent)
    path = path.format(secret=secret)
    (error,) = write_copy_workflow(
        untrusted, make_node("TableReader", path=path)
    ).get_check_errors()
    assert "outside the workflow's directory. If it may be read, add --allow" in error
    params = {"file": {"type": "path", "default": path}}
    reader = make_node("TableReader", {"path": "$file"})
    assert "outside" in write_copy_workflow(untrusted, reader, params=params).get_check_errors()[0]


def test_path_computed_at_run_time_is_checked(untrusted, secret):
    untrusted.write_file("data/own.csv", "a\n1\n")
    (untrusted.directory / "data/link.csv").symlink_to(secret)
    project = write_copy_loop(untrusted, "files.paths", files=make_node("ListFiles", path="data"))
    assert "link.csv links to a path outside" in project.get_run_errors()[0]
    errors = project.get_run_errors(**{"files.path": untrusted.directory / "data"})
    assert "links to a path outside" in errors[0]
    assert "is outside" in write_copy_loop(untrusted, [str(secret), 1]).get_run_errors()[0]
    assert not untrusted.output_directory.exists()


def test_meta_node_outside_the_workflow_directory_is_denied(untrusted, secret):
    Project(secret.parent).write_workflow({})
    untrusted.write_workflow({"part": {"use": "../private/flow.json"}})
    assert "outside" in untrusted.get_check_errors()[0]


def test_allowed_overridden_and_granted_paths_are_readable(untrusted, secret):
    write_copy_workflow(untrusted, make_node("TableReader", path=str(secret)))
    assert untrusted.run_cli("check", "flow.json", "--allow", secret.parent)[0] == 0
    assert untrusted.run_cli("check", "flow.json", "--set", f"read.path={secret}")[0] == 0
    assert untrusted.get_check_errors()
    grant_paths(untrusted.workflow, [secret])
    assert untrusted.run_cli("run", "flow.json", "--out", "out")[0] == 0
    untrusted.workflow = untrusted.workflow.rename(untrusted.directory / "another.json")
    assert untrusted.get_check_errors()


def test_links_in_an_allowed_directory_are_followed(untrusted, secret, tmp_path):
    (tmp_path / "allowed").mkdir()
    (tmp_path / "allowed/link.csv").symlink_to(secret)
    project = write_copy_loop(untrusted, "files.paths", files=make_node("ListFiles"))
    project.run(**{"files.path": tmp_path / "allowed"})
    assert b"hunter2" in untrusted.read_csv_files()["copy.csv"]


def test_edited_record_reads_only_files_with_the_recorded_digest(untrusted, secret):
    recorded_file = secret.with_name("known.csv")
    recorded_file.write_text("a\n1\n")
    project = write_copy_loop(untrusted, "files.paths", files=make_node("ListFiles"))
    project.run(**{"files.path": recorded_file})
    record = json.loads((untrusted.output_directory / "run.json").read_text())
    record |= {"folder": str(secret.parent), "parameters": {"files.path": str(secret.parent)}}
    untrusted.workflow = untrusted.write_file("run.json", json.dumps(record))
    untrusted.run()
    assert b"hunter2" not in untrusted.read_csv_files()["copy.csv"]

    record["inputs"][str(secret)] = "incorrect digest"
    untrusted.write_file("run.json", json.dumps(record))
    assert "has changed since the recorded run" in untrusted.get_run_errors()[0]


def test_link_in_the_output_directory_is_not_written_through(untrusted, secret):
    untrusted.write_file("a.csv", "a\n1\n")
    untrusted.output_directory.mkdir()
    (untrusted.output_directory / "copy.csv").symlink_to(secret)
    with pytest.raises(OutputConflictError, match=r"copy\.csv"):
        write_copy_workflow(untrusted, make_node("TableReader", path="a.csv")).run()
    assert "hunter2" in secret.read_text()
