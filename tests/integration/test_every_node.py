"""Every registered node runs.

The first release's workflow covers the nodes that it had. A newer node needs a use in one of the
workflows in `node_examples/`, which run beside that release's simulated `data/` directory.
"""

import shutil
from pathlib import Path

from cogloom.engine.execution.events import LoopFinished, TaskFinished
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.node import Template
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.loader import open_workflow

from helpers.single_cells import simulate_cells

RELEASE_DIRECTORY = Path(__file__).parents[1] / "compatibility" / "release_0_1_0"
EXAMPLE_DIRECTORY = Path(__file__).with_name("node_examples")


def test_every_registered_node_runs(tmp_path):
    directory = shutil.copytree(RELEASE_DIRECTORY, tmp_path / "study")
    shutil.copytree(EXAMPLE_DIRECTORY, directory, dirs_exist_ok=True)
    simulate_cells(donor_count=4).write_h5ad(directory / "cells.h5ad")
    nodes, executed_types = load_registry().nodes, set()

    def record_event(event):
        is_task = isinstance(event, TaskFinished) and event.result is not None
        if is_task or (isinstance(event, LoopFinished) and event.outputs is not None):
            executed_types.add(event.step.node_class.__name__)

    for name in ["every-node.json", *(path.name for path in EXAMPLE_DIRECTORY.glob("*.json"))]:
        source = open_workflow(directory / name)
        run_plan(make_plan(source), tmp_path / name, observer=record_event, trust_scripts=True)
        # A template is expanded by the planner, so it has no task of its own.
        types = {str(spec.type).partition("@")[0] for spec in source.workflow.nodes.values()}
        executed_types |= {
            name for name in types & nodes.keys() if issubclass(nodes[name], Template)
        }
    assert sorted(nodes.keys() - executed_types) == []
