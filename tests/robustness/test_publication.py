"""Results survive a kill at any point of their publication, and files that are open."""

import mmap
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from cogloom.engine.errors import OutputConflictError
from cogloom.engine.storage import disk_cache
from cogloom.engine.storage.run_history import list_runs

from helpers.project import count_computed, make_node

pytestmark = pytest.mark.usefixtures("windows_semantics")
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs the Windows test double")

# Kills the process before its Nth file operation in "out", counted from taking the lock.
KILLING_SCRIPT = """
import os, signal, sys
from cogloom.engine.cli.main import main

EVENTS = {"open", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.utime", "shutil.rmtree"}
operation_count = 0

def count_operation(event, arguments):
    global operation_count
    if event in EVENTS and "out" in str(arguments[0]).split(os.sep):
        operation_count += bool(operation_count or str(arguments[0]).endswith(".cogloom-lock"))
        if operation_count == int(sys.argv[1]):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

sys.addaudithook(count_operation)
main(["run", "flow.json", "--set", "data=new.csv", "--out", "out"])
"""
OPERATION_COUNT = 50
KILL_COUNT = int(os.environ.get("COGLOOM_KILLS", 4))
OLD, NEW = b"a\n1\n", b"a\n2\n"


@pytest.fixture
def published(project):
    nodes = {"read": make_node("TableReader", {"path": "$data"})}
    for name in "abc":
        nodes[name] = make_node("TableWriter", {"table": "read.table"}, file=f"{name}.csv")
    project.write_file("new.csv", NEW)
    project.write_workflow(nodes, params={"data": {"type": "path"}})
    project.run(data=project.write_file("old.csv", OLD))
    return project


def get_verified_results(project):
    """Return the content of each run from newest to oldest, after verifying it."""
    assert project.run_cli("runs", "list", "out") == (0, "")
    runs = list_runs(project.output_directory)
    assert [project.run_cli("verify", run.directory) for run in runs] == [(0, "")] * len(runs)
    return [(run.directory / "a.csv").read_bytes() for run in runs]


@pytest.mark.parametrize("index", range(KILL_COUNT))
def test_killed_publication_loses_neither_result(published, index):
    operation = OPERATION_COUNT - index * OPERATION_COUNT // KILL_COUNT
    command = [sys.executable, "-c", KILLING_SCRIPT, str(operation)]
    process = subprocess.run(command, cwd=published.directory, capture_output=True)
    assert (process.returncode != 0, process.stderr.count(b"Traceback")) == (True, 0)
    assert get_verified_results(published) in ([OLD], [OLD, OLD], [NEW, OLD])
    result = published.run(data=published.directory / "new.csv")
    assert count_computed(result, "TableReader") == 0
    assert get_verified_results(published) == [NEW, OLD]
    assert not list(published.output_directory.rglob(".*"))


@requires_linux
def test_double_refuses_to_delete_open_and_mapped_files(project):
    path = project.write_file("file", "content")
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
        with pytest.raises(PermissionError):
            project.write_file("other", "").replace(path)
        assert subprocess.run(
            [sys.executable, "-c", f"import os; os.remove({str(path)!r})"]
        ).returncode
    with mapping, pytest.raises(PermissionError):
        path.unlink()
    path.unlink()


@requires_linux
def test_result_that_is_open_is_named_before_the_run(published):
    events = []
    with (
        (published.output_directory / "b.csv").open("rb"),
        pytest.raises(OutputConflictError, match=r"b\.csv is open"),
    ):
        published.run(data=published.directory / "new.csv", observer=events.append)
    assert (events, get_verified_results(published)) == ([], [OLD])


def test_value_that_another_task_has_open_is_not_an_error(project):
    path = project.write_file("value", "content")
    with path.open("rb"):
        disk_cache._write_value_file(path, SimpleNamespace(chunks=[b"content"]))
    assert list(project.directory.iterdir()) == [path]
