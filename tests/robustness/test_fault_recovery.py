"""Each injected fault leads to the correct result or a clear error, never to a partial table."""

import errno
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from cogloom.engine.execution.events import TaskFinished
from cogloom.engine.storage import output_directory

from helpers.project import COMMAND

pytestmark = pytest.mark.usefixtures("windows_semantics")
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
RUN_ARGUMENTS = ["run", "flow.json", "--out", "out", "--cache", "cache"]
KEY_LOGGING_SCRIPT = """
from pathlib import Path
from cogloom.engine.storage.loader import open_workflow
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.execution.runner import run_plan

def log_key(event):
    if getattr(event, "key", None):
        print(event.key, flush=True)

plan = make_plan(open_workflow("flow.json"))
run_plan(plan, Path("out"), cache_directory=Path("cache"), observer=log_key)
"""


def run_and_get_computed_keys(project):
    events = []
    project.run(observer=events.append)
    return {e.key for e in events if isinstance(e, TaskFinished) and e.seconds and e.key}


@pytest.mark.parametrize("seed", range(int(os.environ.get("COGLOOM_KILLS", 2))))
def test_killed_run_resumes_without_recomputing_finished_tasks(study, expected_files, seed):
    rng, command = random.Random(seed), [sys.executable, "-c", KEY_LOGGING_SCRIPT]
    with subprocess.Popen(
        command, cwd=study.directory, stdout=subprocess.PIPE, text=True
    ) as process:
        finished_keys = [process.stdout.readline() for _ in range(rng.randrange(1, 155))]
        time.sleep(rng.random() / 100)
        process.kill()
        finished_keys += process.stdout.readlines()
    assert study.read_csv_files().items() <= expected_files.items()
    assert run_and_get_computed_keys(study).isdisjoint(key.strip() for key in finished_keys)
    assert study.read_csv_files() == expected_files


def run_failing_command(study, command, **options):
    process = subprocess.run(
        command, cwd=study.directory, capture_output=True, text=True, **options
    )
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    return process.stderr


@requires_posix
def test_full_cache_disk_is_reported_and_recoverable(study, expected_files):
    import resource

    stderr = run_failing_command(
        study,
        [*COMMAND, *RUN_ARGUMENTS],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert "Free disk space" in stderr
    assert study.read_csv_files() == {}
    study.run()
    assert study.read_csv_files() == expected_files


def test_full_output_disk_keeps_the_previous_outputs(study, expected_files, monkeypatch):
    study.run()

    def write_half(file, content):
        if file.name != "predictions.csv":
            return file.write_bytes(content)
        file.write_bytes(content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(output_directory, "write_durably", write_half)
    status, stderr = study.run_cli(*RUN_ARGUMENTS, "--set", "splits.count=2")
    assert (status, "No space left" in stderr) == (1, True)
    assert study.read_csv_files() == expected_files
    assert not list(study.output_directory.rglob(".*"))


@requires_posix
@pytest.mark.parametrize(("name", "message"), [("cache", "the cache"), ("out", "write results")])
def test_read_only_directory_is_reported(study, name, message):
    (study.directory / name).mkdir(mode=0o555)
    # File permissions apply to root only without CAP_DAC_OVERRIDE.
    drop_privileges = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert message in run_failing_command(study, [*drop_privileges, *COMMAND, *RUN_ARGUMENTS])
    assert not list((study.directory / name).iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_corrupt_cache_entries_are_recomputed(study, expected_files, seed):
    study.run()
    with closing(sqlite3.connect(study.cache_directory / "cogloom-cache-1/index.sqlite")) as db, db:
        db.execute("UPDATE blobs SET content = substr(content, 2) WHERE rowid % 3 = ?", (seed,))
        db.execute(
            "UPDATE results SET record = replace(record, '1', '2') WHERE rowid % 4 = ?", (seed,)
        )
    shutil.rmtree(study.output_directory)
    assert run_and_get_computed_keys(study)
    assert study.read_csv_files() == expected_files


def test_corrupt_cache_index_is_reported_and_can_be_cleared(study, expected_files):
    study.write_file("cache/cogloom-cache-1/index.sqlite", "corrupt" * 1000)
    user_file = study.write_file("cache/notes.txt", "user data")
    assert "cogloom cache clear" in study.run_cli(*RUN_ARGUMENTS)[1]
    assert study.run_cli("cache", "clear", "--cache", "cache") == (0, "")
    assert study.run_cli(*RUN_ARGUMENTS)[0] == 0
    assert (study.read_csv_files(), user_file.exists()) == (expected_files, True)
    assert "results in" in study.run_subprocess("cache", "info", "--cache", "cache").stdout


def test_input_modified_after_reading_does_not_affect_the_run(study, expected_files):
    data_path = study.directory / "data/first.csv"
    original = data_path.read_text()

    def modify_input(event):
        if isinstance(event, TaskFinished) and event.step.path[-1] == "split":
            data_path.write_text(original.replace(",pos,", ",neg,", 2))

    study.run(observer=modify_input)
    assert study.read_csv_files() == expected_files
    assert "first.csv has changed" in study.run_cli("verify", "out")[1]
    study.run()
    assert study.read_csv_files() != expected_files


def test_concurrent_runs_tolerate_repeated_eviction(study, expected_files, monkeypatch):
    monkeypatch.setenv("COGLOOM_CACHE_GB", "0.0001")
    exit_statuses = []

    def evict_periodically(event):
        if isinstance(event, TaskFinished) and event.labels == (6 * len(exit_statuses) + 4,):
            exit_statuses.append(
                study.run_cli(*RUN_ARGUMENTS, "--set", "splits.count=1", "--out", "brief")[0]
            )

    with subprocess.Popen(
        [*COMMAND, *RUN_ARGUMENTS, "--out", "other"], cwd=study.directory
    ) as concurrent_process:
        study.run(observer=evict_periodically)
    assert (concurrent_process.returncode, exit_statuses) == (0, [0] * 4)
    assert study.read_csv_files() == expected_files
    study.output_directory = study.directory / "other"
    assert study.read_csv_files() == expected_files
