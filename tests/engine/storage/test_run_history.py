import json
import shutil

import pytest

from cogloom.engine.errors import OutputConflictError
from cogloom.engine.storage import output_directory
from cogloom.engine.storage.run_comparison import Difference, compare_runs
from cogloom.engine.storage.run_history import list_runs

from helpers.project import make_node


@pytest.fixture
def copier(project):
    project.write_file("lung.csv", "pathway,auc\nlung,0.9\nnone,\n")
    project.write_file("colon.csv", "pathway,auc\ncolon,0.7\n")
    nodes = {
        "read": make_node("TableReader", {"path": "$data"}),
        "save": make_node("TableWriter", {"table": "read.table"}, file="copy.csv"),
        "table": make_node("ReportTable", {"table": "read.table"}),
        "page": make_node("ReportWriter", {"report": "table.report"}),
    }
    return project.write_workflow(nodes, {"top": "read.table"}, params={"data": {"type": "path"}})


def run_study(project, data, output="out"):
    assert project.run_cli("run", "flow.json", "--set", f"data={data}", "--out", output)[0] == 0
    return list_runs(project.directory / output)


def test_second_study_archives_the_first_and_both_verify(copier):
    run_study(copier, "lung.csv")
    latest, earlier = run_study(copier, "colon.csv")
    assert "lung" in (earlier.directory / "copy.csv").read_text()
    assert "colon" in (latest.directory / "copy.csv").read_text()
    assert [copier.run_cli("verify", run.directory) for run in (latest, earlier)] == [(0, "")] * 2


def test_identical_rerun_keeps_no_copy(copier):
    run_study(copier, "lung.csv")
    assert len(run_study(copier, "lung.csv")) == 1
    assert copier.run_cli("run", "out/run.json", "--out", "out")[0] == 0
    assert not (copier.output_directory / "history").exists()


def test_edited_run_record_is_archived(copier):
    record = run_study(copier, "lung.csv")[0].directory / "run.json"
    record.write_text(record.read_text().replace('"notes": [', '"notes": ["for figure 2"', 1))
    assert run_study(copier, "lung.csv")[1].record.notes == ["for figure 2"]


def test_run_never_replaces_its_own_input(copier):
    run_study(copier, "lung.csv")
    with pytest.raises(OutputConflictError, match=r"copy\.csv is an input"):
        copier.run(data=copier.output_directory / "copy.csv")
    reader = make_node("TableReader", path="out/copy.csv")
    with pytest.raises(OutputConflictError, match=r"copy\.csv is an input"):
        copier.write_workflow({"read": reader}).run()
    assert copier.run_cli("verify", "out")[0] == 0


def test_run_that_read_an_archived_result_still_verifies(copier):
    run_study(copier, "lung.csv")
    run_study(copier, "out/copy.csv", "downstream")
    run_study(copier, "colon.csv")
    assert copier.run_cli("verify", "downstream") == (0, "")


def test_comparison_names_parameters_inputs_and_results(copier):
    run_study(copier, "lung.csv")
    latest, earlier = run_study(copier, "colon.csv")
    differences = compare_runs(earlier.record, latest.record)
    paths = [str(copier.directory / name) for name in ("lung.csv", "colon.csv")]
    assert differences[0] == Difference("Parameters", "data", *paths)
    assert [d.name for d in differences[1:]] == ["lung.csv", "colon.csv", "copy.csv", "report.html"]
    assert earlier.record.previews["top"].rows == [["lung", 0.9], ["none", None]]
    stdout = copier.run_subprocess("runs", "diff", "out").stdout
    assert ["A", "lung", "0.9"] in map(str.split, stdout.splitlines())
    assert ["B", "colon", "0.7"] in map(str.split, stdout.splitlines())


def test_remove_deletes_only_unedited_files_of_earlier_runs(copier):
    for data in ("lung.csv", "colon.csv", "lung.csv"):
        runs = run_study(copier, data)
    edited = copier.write_file(runs[1].directory / "copy.csv", "edited")
    status, stderr = copier.run_cli("runs", "remove", "out/history", "out")
    assert (status, "latest run" in stderr, len(list_runs(runs[0].directory))) == (1, True, 3)
    assert copier.run_cli("runs", "remove", "out/history") == (0, "")
    assert list(copier.output_directory.glob("history/*/*")) == [edited]
    assert copier.run_cli("verify", "out")[0] == 0


def test_lock_of_another_host_is_reported_before_the_run(copier, monkeypatch):
    monkeypatch.setattr(output_directory, "_LOCK_TIMEOUT_SECONDS", 0.1)
    copier.write_file("out/.cogloom-lock", "12345\nother-node\n")
    events = []
    with pytest.raises(OutputConflictError, match=r"12345 on other-node.*delete .*\.cogloom-lock"):
        copier.run(data=copier.directory / "lung.csv", observer=events.append)
    assert events == []


def test_results_of_a_bundle_verify_after_the_cache_is_cleared(copier):
    copier.run_cli("pack", "flow.json", "--set", "data=lung.csv", "--with-data", "-o", "a.cogloom")
    for _ in range(2):
        assert copier.run_cli("run", "a.cogloom", "--out", "out")[0] == 0
    shutil.rmtree(copier.cache_directory)
    assert "cogloom-bundles" not in (copier.output_directory / "run.json").read_text()
    assert copier.run_cli("verify", "out") == (0, "")
    assert len(list_runs(copier.output_directory)) == 1


def test_workflow_without_writers_names_the_writer_to_add(copier):
    document = json.loads(copier.workflow.read_text())
    nodes = {
        "read": document["nodes"]["read"],
        "plot": make_node("ScatterPlot", {"table": "read.table"}, x="auc", y="auc"),
    }
    copier.write_workflow(nodes, params=document["params"])
    status, stderr = copier.run_cli("run", "flow.json", "--set", "data=lung.csv")
    assert (status, "FigureWriter to plot.figure" in stderr) == (0, True)
