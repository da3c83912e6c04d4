"""A temporary directory with a workflow, a cache and an output directory."""

import io
import json
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from copy import deepcopy

import pandas as pd
import pytest

from cogloom.engine.cli.main import main
from cogloom.engine.errors import CogloomError
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import find_node_classes, load_registry
from cogloom.engine.storage.loader import open_workflow

from helpers import toy_nodes

REGISTRY = deepcopy(load_registry())
REGISTRY.add_family("toys", tuple(find_node_classes(toy_nodes)))
COMMAND = [sys.executable, "-m", "cogloom.engine.cli"]


def make_node(type_name, wires=None, **settings):
    """Return the JSON of a node at its installed version."""
    version = REGISTRY.nodes[type_name].version if type_name in REGISTRY.nodes else 1
    return {"type": f"{type_name}@{version}", "settings": settings, "in": wires or {}}


def make_loop(type_name, nodes, out=None, wires=None, **settings):
    return make_node(type_name, wires, **settings) | {"body": {"nodes": nodes, "out": out or {}}}


def count_computed(result, type_name):
    return result.record.tasks[type_name]["computed"]


class Project:
    def __init__(self, directory):
        self.directory = directory
        self.workflow = directory / "flow.json"
        self.output_directory = directory / "out"
        self.cache_directory = directory / "cache"

    def write_file(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write_workflow(self, nodes, out=None, name="flow.json", **other_keys):
        document = {"format": WORKFLOW_FORMAT, "nodes": nodes, "out": out or {}, **other_keys}
        self.write_file(name, json.dumps(document))
        return self

    def make_plan(self, **overrides):
        return make_plan(open_workflow(self.workflow), overrides, REGISTRY)

    def run(self, *, seed=None, workers=2, observer=None, **overrides):
        plan = self.make_plan(**overrides)
        return self.run_plan(plan, seed=seed, worker_count=workers, observer=observer)

    def run_plan(self, plan, **options):
        return run_plan(
            plan, self.output_directory, cache_directory=self.cache_directory, **options
        )

    def get_check_errors(self, **overrides):
        with pytest.raises(CogloomError) as exception_info:
            self.make_plan(**overrides)
        return [str(problem) for problem in exception_info.value.problems]

    def get_run_errors(self, **overrides):
        with pytest.raises(CogloomError) as exception_info:
            self.run(**overrides)
        return [str(problem) for problem in exception_info.value.problems]

    def run_subprocess(self, *arguments):
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, cwd=self.directory, capture_output=True, encoding="utf-8")

    def run_cli(self, *arguments):
        """Run a command in this process, and return its exit status and standard error."""
        stdout, stderr = io.StringIO(), io.StringIO()
        with chdir(self.directory), redirect_stdout(stdout), redirect_stderr(stderr):
            return main([*map(str, arguments)]), stderr.getvalue()

    def read_table(self, name):
        return pd.read_csv(self.output_directory / name)

    def read_csv_files(self):
        return {path.name: path.read_bytes() for path in self.output_directory.glob("*.csv")}
