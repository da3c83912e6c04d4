"""Python's CPU time in the frame that answers a hover or a selection, on 60,000 simulated genes.

Usage: python benchmarks/linked_views.py
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from measurement import print_header, print_machine, print_row

from helpers.editing import run_scenario, start_virtual_display, write_workflow
from helpers.project import make_node

GENE_COUNT, REPEAT_COUNT = 60_000, 5


def record_frame_times(editor):
    """Return a list to which every later frame appends its CPU time, in milliseconds."""
    times, update = [], editor.update

    def timed_update():
        start = time.thread_time()
        update()
        times.append(1000 * (time.thread_time() - start))

    editor.update = timed_update
    return times


def interact(robot):
    robot.start("flow.json", size=(1920, 1080))
    viewer = robot.editor.screen.viewer
    viewer.is_maximized = True
    robot.session.run()
    robot.session.select(["volcano"])
    robot.wait_until(lambda: getattr(viewer.view, "raster", None) and not robot.editor.is_busy)
    controller, times = viewer.view.controller, record_frame_times(robot.editor)

    def locate(x, y):
        return robot.to_window_point(viewer.view.surface, controller.to_screen(x, y))

    def select_all(index):
        robot.drag(locate(-5, 0.99 * controller.to_data(controller.area[:2])[1]), locate(5, -0.1))
        assert len(controller.selection.current.names) == GENE_COUNT

    def click_point(index):
        robot.click(locate(0.3 + 0.1 * index, 0.3))
        assert len(controller.selection.current.names) == 1

    actions = {
        "hover": lambda index: robot.move_mouse(locate(0.3 + 0.1 * index, 0.4)),
        "click on a point": click_point,
        f"box around all {GENE_COUNT:,} points": select_all,
    }
    print_header("slowest frame of the action", "median", "maximum")
    for name, action in actions.items():
        peaks = []
        for index in range(REPEAT_COUNT):
            times.clear()
            action(index)
            peaks.append(max(times))
        print_row(name, f"{statistics.median(peaks):.0f} ms", f"{max(peaks):.0f} ms")


def write_genes(path):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    change = rng.normal(size=GENE_COUNT).clip(-4.5, 4.5)
    p = 10 ** -np.abs(change * rng.uniform(0.2, 3, GENE_COUNT))
    names = [f"G{index}" for index in range(GENE_COUNT)]
    pd.DataFrame({"gene": names, "logFC": change, "p": p}).to_csv(path, index=False)


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as name, start_virtual_display("1920x1080") as display:
        directory = Path(name)
        os.environ.update(COGLOOM_CACHE=f"{name}/cache", COGLOOM_CONFIG=f"{name}/config")
        write_genes(directory / "genes.csv")
        nodes = {
            "read": make_node("TableReader", path="genes.csv"),
            "volcano": make_node("VolcanoPlot", {"genes": "read.table"}),
        }
        write_workflow(directory / "flow.json", nodes)
        sys.exit(run_scenario(interact, display, directory))
