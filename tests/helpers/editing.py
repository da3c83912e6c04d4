"""Helpers for editor tests: small workflows, headless sessions and a virtual display."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cogloom.engine.document.loader import open_for_editing
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.gui.state.catalog import list_palette_entries
from cogloom.gui.state.recovery import Autosave
from cogloom.gui.state.session import Session

from helpers.project import make_node

GENES_CSV = "gene,p\nTP53,0.5\nMYC,0.01\nEGFR,0.2\n"


def make_chain():
    """Return three fast nodes in sequence: create, filter and write a table."""
    return {
        "typed": make_node("TableCreator", text=GENES_CSV),
        "small": make_node(
            "FilterRows", {"table": "typed.table"}, column="p", condition="<", value="0.3"
        ),
        "save": make_node("TableWriter", {"table": "small.table"}, file="small.csv"),
    }


def write_workflow(path, nodes, **keys):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": WORKFLOW_FORMAT, "nodes": nodes, **keys}, indent=2))
    return path


def get_palette_entry(title):
    return next(entry for entry in list_palette_entries() if entry.title == title)


@contextmanager
def open_session(path, directory):
    autosave = Autosave(directory / "unsaved")
    session = Session(open_for_editing(path), autosave)
    try:
        yield session
    finally:
        session.client.close()
        autosave.close()


def wait_until(session, condition=None):
    deadline = time.monotonic() + 120
    while not (condition() if condition else not session.is_busy):
        assert time.monotonic() < deadline
        time.sleep(0.01)
        session.poll()


def get_states(session):
    nodes = session.analysis.get_graph(session.graph_path)["nodes"]
    return {
        key: session.progress.get_status((*session.graph_path, key)).state.name for key in nodes
    }


@contextmanager
def start_virtual_display(size="1280x720"):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Xvfb and xdotool")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        f"{size}x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def run_scenario(scenario, display, directory):
    """Run `scenario(robot)` in a subprocess in `directory`, and return its exit status."""
    environment = {
        "DISPLAY": display,
        "XDG_STATE_HOME": str(directory / "state"),
        "LP_NUM_THREADS": "0",
    }
    python_path = {"PYTHONPATH": str(Path(__file__).parents[1])}
    # A fake of the program that displays the system's file dialog.
    (dialog := directory / "bin/yad").parent.mkdir(exist_ok=True)
    dialog.write_text(f"#!/bin/sh\ncat '{directory}/chosen'\n")
    dialog.chmod(0o755)
    environment["PATH"] = f"{dialog.parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-X", "faulthandler", "-m", "helpers.robot"]
    return subprocess.run(
        [*command, scenario.__code__.co_filename, scenario.__name__],
        cwd=directory,
        env=os.environ | environment | python_path,
        timeout=600,
    ).returncode
