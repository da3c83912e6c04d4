import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.data import write_study
from helpers.project import COMMAND, make_node
from helpers.studies import write_workflow_without_report

RELEASE_FIXTURES = Path(__file__).parents[2] / "compatibility/release_0_1_0"


def format_set_options(parameters):
    return [part for name, value in parameters.items() for part in ("--set", f"{name}={value}")]


def test_run_prints_results_and_is_repeatable_from_its_record(project):
    overrides = {"data": "data", "each/study/rank.repeats": 3}
    options = format_set_options(write_study(project) | overrides)
    process = project.run_subprocess("run", "cognet", *options, "--out", "out", "--seed", 3)
    assert process.returncode == 0
    assert "Simulated planted pathway" in process.stdout
    assert "with seed 3" in process.stdout
    assert "each[first]/read/prepare/scale" in process.stderr
    expected = project.read_csv_files()

    assert project.run_subprocess("run", "out/run.json", "--cache", "empty").returncode == 0
    project.output_directory = project.directory / "results/cognet"
    assert project.read_csv_files() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "cognte"], 'Did you mean "cognet"?'),
        (["run", "cognet"], "--set data=PATH"),
        (["run", "cognet", "--set", "data=nowhere"], 'parameter "data": '),
        (["run", "demo", "--set", "splits=0"], 'parameter "splits": cannot be 0'),
        (["run", "demo", "--set", "splits"], "is not NAME=VALUE"),
        (["run", "demo", "--workers", "0"], '"0" is not an integer from 1'),
        (["run", "demo", "--out", "file/out"], "file is not a directory"),
        (["run", "demo", "--cache", "file"], "choose another with --cache"),
        (["check", "file"], "is not valid JSON"),
        (["nodes", "Pathfinder"], 'Did you mean "PathfindR"?'),
    ],
)
def test_invalid_input_exits_nonzero_without_a_traceback(project, arguments, message):
    project.write_file("file", "text")
    process = project.run_subprocess(*arguments)
    assert process.returncode != 0
    assert message in process.stderr
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["check", "cognet"], "no errors"),
        (["nodes"], "(internal)"),
        (["nodes", "PathfindR"], "iterations"),
        (["workflows"], "cognet-selection"),
        (["workflows", "cognet"], "max_set_size"),
        (["workflows", "cognet", "--json"], '"Study@2"'),
    ],
)
def test_listing_and_checking_import_no_numerical_library(arguments, expected_text):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8")
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert expected_text in process.stdout
    assert "pydantic" in imported
    assert not imported & {"dearpygui", "numba", "numpy", "pandas", "scipy", "sklearn"}


def test_each_migration_notice_is_printed_once(project):
    status, stderr = project.run_cli("check", RELEASE_FIXTURES / "edited/method.json")
    warnings = [line for line in stderr.splitlines() if line.startswith("warning: ")]
    assert status == 0
    assert "min_set_size" in stderr
    assert len(warnings) == len(set(warnings)) > 0


def test_control_characters_from_a_file_are_escaped(project):
    project.write_file("t.csv", "name,n\n[bold]\x1b[2Jx,1\n")
    project.write_workflow({"read": make_node("TableReader", path="t.csv")}, {"t": "read.table"})
    assert "[bold]\\x1b[2Jx" in project.run_subprocess("run", "flow.json").stdout


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_interrupted_run_resumes_with_identical_output(project):
    parameters = write_study(project) | {"splits": 24, "iterations": 60, "chance_shuffles": 0}
    workflow = write_workflow_without_report(project, "cognet")
    arguments = ["run", workflow, *format_set_options(parameters), "--out", "out"]
    with subprocess.Popen(
        [*COMMAND, *arguments, "--workers", "1"],
        cwd=project.directory,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        # A shell that starts the tests in the background makes them ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "left" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Finished tasks are cached" in process.stderr.read()
    assert (process.returncode, project.output_directory.exists()) == (130, False)

    project.run_subprocess(*arguments)
    resumed_files = project.read_csv_files()
    counts = json.loads((project.output_directory / "run.json").read_text())["tasks"]["PathfindR"]
    assert counts["cached"] > 0 < counts["computed"]
    project.run_subprocess(*arguments, "--cache", "empty")
    assert project.read_csv_files() == resumed_files
