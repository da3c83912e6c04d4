import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cogloom.engine.planning.trust import trust_scripts
from cogloom.engine.plugins.registry import find_bundled_workflows
from cogloom.gui.execution.progress import ALL_SAMPLES
from cogloom.gui.state.forms import Forms
from cogloom.gui.state.session import UntrustedScriptsError
from cogloom.gui.viewers.pages import build_pages
from cogloom.gui.viewers.store import get_value_store

from helpers.data import write_study
from helpers.editing import get_states, make_chain, wait_until
from helpers.project import COMMAND, make_loop, make_node


@pytest.fixture(autouse=True)
def reset_value_store():
    yield
    if get_value_store.cache_info().currsize:
        get_value_store().cache.close()
    get_value_store.cache_clear()


def get_value(session, wire):
    return session.progress.get_value(session.analysis.resolve_wire(session.graph_path, wire))


def get_genes(session, wire):
    return build_pages(get_value(session, wire))[0].content.frame["gene"].tolist()


def run_and_wait(session, *targets):
    session.run(targets)
    wait_until(session)


def test_a_run_uses_the_selected_cluster(edit):
    session = edit(make_chain())
    session.client.cluster = "no such://scheduler"
    run_and_wait(session)
    assert "no such://scheduler" in session.log[-1].text
    session.client.cluster = "local"
    run_and_wait(session)
    assert get_genes(session, "small.table") == ["MYC", "EGFR"]


def test_node_states_through_runs_edits_undo_and_reset(edit):
    session = edit(make_chain())
    forms = Forms(session)
    output_directory = session.file.directory / "results/flow"
    run_and_wait(session, ("typed",))
    assert get_states(session) == {"typed": "DONE", "small": "READY", "save": "READY"}
    assert not output_directory.exists()
    run_and_wait(session)
    assert set(get_states(session).values()) == {"DONE"}
    assert get_genes(session, "small.table") == ["MYC", "EGFR"]

    # A headless run, while the editor has the workflow open.
    headless = subprocess.run(
        [*COMMAND, "run", "flow.json", "--out", "out"],
        cwd=session.file.directory,
        capture_output=True,
        text=True,
    )
    assert "1 task computed and 2 cached" in headless.stdout
    assert (output_directory / "small.csv").read_bytes() == (
        output_directory.parents[1] / "out/small.csv"
    ).read_bytes()

    forms.set_value(forms.get_node_fields(("small",))[0], "nonsense")
    assert get_states(session) == {"typed": "DONE", "small": "READY", "save": "READY"}
    run_and_wait(session)
    assert get_states(session) == {"typed": "DONE", "small": "FAILED", "save": "READY"}
    assert "nonsense" in session.progress.get_status(("small",)).error_message
    assert get_genes(session, "typed.table") == ["TP53", "MYC", "EGFR"]
    session.undo()
    assert set(get_states(session).values()) == {"DONE"}

    session.reset_nodes([("small",)])
    wait_until(session)
    assert get_states(session) == {"typed": "DONE", "small": "READY", "save": "READY"}


def test_each_iteration_has_its_own_values_and_state(edit):
    body = {"one": make_node("FilterRows", {"table": "$rows", "value": "$item"}, column="gene")}
    wires = {"rows": "typed.table"}
    session = edit(
        {
            "typed": make_chain()["typed"],
            "each": make_loop("ForEach", body, wires=wires, items=["MYC", "TP53"]),
            "by": make_loop(
                "ForEach",
                {"sort": make_node("FilterRows", {"table": "$rows", "column": "$item"}, value="1")},
                wires=wires,
                items=["p", "q"],
            ),
            "unfinished": make_node("FilterRows"),
        }
    )
    run_and_wait(session)
    assert get_states(session) == {
        "typed": "DONE",
        "each": "DONE",
        "by": "FAILED",
        "unfinished": "UNCONFIGURED",
    }
    session.open_graph(("each",))
    assert get_genes(session, "one.table") == ["MYC"]
    session.select_iteration(("each",), "TP53")
    assert get_genes(session, "one.table") == ["TP53"]
    session.open_graph(("by",))
    assert get_states(session) == {"sort": "DONE"}
    session.select_iteration(("by",), "q")
    assert get_states(session) == {"sort": "FAILED"}


def test_a_study_body_shows_the_refit_or_the_selected_split(edit, project):
    session, study_path = edit(find_bundled_workflows()["cognet"]), ("each", "study")
    forms, values = Forms(session), write_study(project)
    for field in forms.get_workflow_fields():
        if (value := values.get(field.setting.name)) is not None:
            forms.set_value(field, str(value) if field.type is Path else value)
    run_and_wait(session, study_path)
    assert session.progress.get_status(study_path).state.name == "DONE"

    session.open_graph(study_path)
    split_loop = session.analysis.get_enclosing_loops(study_path)[-1]
    labels = session.progress.get_iterations(split_loop).labels
    assert (
        labels[0] == ALL_SAMPLES == session.progress.get_labels([*split_loop.loops, split_loop])[-1]
    )
    sample_counts, gene_tables = [], set()
    for label in labels[:3]:
        session.select_iteration(study_path, label)
        assert set(get_states(session).values()) == {"DONE"}
        train = get_value_store().load_item(get_value(session, "$train"))
        sample_counts.append(len(train.is_positive))
        gene_tables.add(get_value(session, "ttest.genes"))
    assert sample_counts[0] > sample_counts[1] == sample_counts[2]
    assert len(gene_tables) == 3
    session.open_graph((*study_path, "tops"))
    for label in labels[:2]:
        session.select_iteration(study_path, label)
        assert set(get_states(session).values()) == {"DONE"}


def test_a_script_requires_trust_and_can_be_stopped_or_crash(edit, tmp_path):
    started_flag = tmp_path / "started"
    code = f"import time\nopen({str(started_flag)!r}, 'w').close()\ntime.sleep(600)"
    session = edit(
        {
            "typed": make_chain()["typed"],
            "stuck": make_node("Script", {"table": "typed.table"}, code=code),
        }
    )
    with pytest.raises(UntrustedScriptsError) as error:
        session.run()
    trust_scripts(error.value.scripts)

    session.run()
    wait_until(session, lambda: started_flag.exists() and get_states(session)["stuck"] == "RUNNING")
    stopped_at = time.monotonic()
    session.client.stop_job()
    wait_until(session, lambda: not session.client.is_running)
    assert time.monotonic() - stopped_at < 2

    session.run()
    wait_until(session, lambda: get_states(session)["stuck"] == "RUNNING")
    os.kill(session.client.worker.pid, signal.SIGTERM)
    wait_until(session)
    assert "crashed" in session.log[-1].text
    assert get_states(session) == {"typed": "DONE", "stuck": "READY"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_editor_suggests_the_command_line(project, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    result = project.run_subprocess("edit")
    assert result.returncode == 1
    assert "cogloom run" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_headless_run_never_imports_the_toolkit(project, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = project.write_workflow(make_chain()).run_subprocess("run", "flow.json")
    assert result.returncode == 0
    assert "cogloom.engine.execution.runner" in result.stderr
    assert "dearpygui" not in result.stderr


def test_worker_does_not_read_requests_from_standard_input(edit):
    """A thread that is blocked on standard input hangs the import of SciPy on Windows."""
    code = "import os\ncount = int(os.path.sameopenfile(0, os.open(os.devnull, os.O_RDONLY)))"
    script = make_node("Script", code=code, inputs="", outputs="count: int")
    session = edit({"script": script})
    with pytest.raises(UntrustedScriptsError) as error:
        session.run()
    trust_scripts(error.value.scripts)
    run_and_wait(session)
    assert get_value(session, "script.count") == 1
