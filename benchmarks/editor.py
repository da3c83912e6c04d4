"""The editor in a real window under Xvfb: start-up, idling, panning 500 nodes, and large tables.

python benchmarks/editor.py [start] [panning] [tables]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The scenario subprocess also loads this file, from a different working directory.
sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "tests")]

from measurement import COGLOOM, measure_seconds, print_header, print_machine, print_row

from helpers.editing import GENES_CSV, run_scenario, start_virtual_display, write_workflow
from helpers.project import make_loop, make_node

SCREEN = (1920, 1080)
TABLES = {"long": (1_000_000, 20), "wide": (200, 55_000)}


def read_cpu_seconds(pid):
    """Return the CPU time of process `pid` and its descendants."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(read_cpu_seconds, children))


def measure_startup(display, directory):
    """Measure the time until a template is open and the window has handled a key press."""
    environment = os.environ | {"DISPLAY": display, "XDG_STATE_HOME": str(directory / "state")}

    def run_xdotool(*arguments):
        return subprocess.run(["xdotool", *arguments], env=environment, capture_output=True)

    def wait_for_title(title):
        while run_xdotool("search", "--name", title).returncode:
            time.sleep(0.02)

    run_xdotool("mousemove", "600", "200")
    times = []
    for attempt in range(6):
        started = time.perf_counter()
        with subprocess.Popen(
            [*COGLOOM, "edit", "cognet"], cwd=directory, env=environment
        ) as editor:
            wait_for_title("cognet - Cogloom")
            run_xdotool("key", "Insert")
            wait_for_title(r"cognet \* - Cogloom")
            times.append(time.perf_counter() - started)
            if attempt == 5:
                time.sleep(5)
                before = read_cpu_seconds(editor.pid)
                time.sleep(10)
                idle = (read_cpu_seconds(editor.pid) - before) / 10
            editor.kill()
        for recovery_file in directory.rglob("unsaved/*"):
            recovery_file.unlink()
    print_header("", "measured", "target")
    print_row("from the command to a usable window", f"{statistics.median(times[1:]):.2f} s", "2 s")
    print_row("idle, with its worker", f"{idle:.1%} of a core", "3%")


def measure_frames(robot, events):
    """Return the median and 95th percentile of `Editor.update`'s CPU time per mouse move."""
    durations = []
    for event in events:
        subprocess.run(["xdotool", *map(str, event)], check=True)
        robot.editor.window.render()
        started = time.thread_time()
        robot.editor.update()
        durations.append(1000 * (time.thread_time() - started))
    return (
        f"{statistics.median(durations):.1f} ms",
        f"{statistics.quantiles(durations, n=20)[-1]:.1f} ms",
    )


def pan_canvas(robot):
    robot.start("flow.json", size=SCREEN)
    robot.session.open_graph(("repeat",))
    robot.wait_until_idle()
    gestures = robot.canvas.gestures
    print_header("500 nodes", "zoom", "cards in view", "median", "95th percentile")
    for state in ("idle", "during a run"):
        if state != "idle":
            robot.press_key("F5")
            robot.wait_until(lambda: robot.get_state("n0_1") == "DONE")
        for zoom in (1, 0.5, 0.25, 0.1):
            gestures.fit_to_view()
            gestures.zoom_by(zoom / gestures.camera.zoom)
            view = gestures.camera.get_viewport(gestures.size)
            card_count = sum(view.intersects(rect) for rect in gestures.scene.rects.values())
            x, y = map(round, robot.get_canvas_point(0.3, 0.3))
            robot.start_drag((x, y), (x + 8, y + 8), button=2)
            events = [("mousemove", x + 12 * n, y + 6 * n) for n in range(60)]
            print_row(state, f"{zoom:.0%}", card_count, *measure_frames(robot, events))
            robot.release_button(button=2)
        assert robot.session.client.is_running == (state != "idle")


def measure_panning(display, directory):
    """Every iteration recomputes all 500 nodes, so the worker sends events continuously."""
    body = {}
    for chain in range(25):
        body[f"n{chain}_0"] = make_node("TableCreator", text=GENES_CSV + f"G{chain},1")
        for link in range(1, 20):
            wires = {"table": f"n{chain}_{link - 1}.table", "value": "$item"}
            body[f"n{chain}_{link}"] = make_node(
                "FilterRows", wires, column="gene", condition="is not"
            )
    items = [f"G{number}" for number in range(100, 400)]
    write_workflow(directory / "flow.json", {"repeat": make_loop("ForEach", body, items=items)})
    run_scenario(pan_canvas, display, directory)


def inspect_tables(robot):
    robot.start("flow.json", size=SCREEN)
    robot.session.run()
    robot.wait_until_idle()
    viewer = robot.editor.screen.viewer
    viewer.is_maximized = True
    robot.render_frames()
    robot.canvas.gestures.fit_to_view()
    print_header("table", "from the click", "scrolling: median", "95th percentile", "sorting")
    for name, (row_count, column_count) in TABLES.items():
        robot.session.select([])
        robot.move_mouse(robot.locate_card(name))
        started = time.perf_counter()
        subprocess.run(["xdotool", "click", "1"], check=True)
        while not viewer.view:
            robot.render_frames(1)
            robot.editor.window.wait_for_next_frame(busy=True)
        robot.render_frames(1)
        open_seconds = time.perf_counter() - started
        assert viewer.view.grid.model.frame.shape == (row_count, column_count)
        width, height = viewer.view.surface.size
        track = [
            (width - 6, 30 + n * 10) if name == "long" else (20 + n * 20, height - 6)
            for n in range(60)
        ]
        points = [
            tuple(map(round, robot.to_window_point(viewer.view.surface, point))) for point in track
        ]
        robot.start_drag(points[0], points[1])
        scroll_times = measure_frames(robot, [("mousemove", *point) for point in points])
        robot.release_button()
        sort_seconds = measure_seconds(
            lambda: viewer.view.grid.model.filter_and_sort("", (3, True))
        )
        print_row(
            f"{row_count:,} x {column_count:,}",
            f"{open_seconds:.2f} s",
            *scroll_times,
            f"{sort_seconds:.2f} s",
        )


def measure_tables(display, directory):
    from cogloom.engine.planning.trust import ScriptSource, trust_scripts

    nodes = {}
    for name, shape in TABLES.items():
        code = f"import pandas\ntable = pandas.DataFrame(rng.normal(size={shape})).add_prefix('G')"
        trust_scripts([ScriptSource(name, code)])
        nodes[name] = make_node("Script", code=code, inputs="")
    write_workflow(directory / "flow.json", nodes, layout={"long": [0, 0], "wide": [200, 0]})
    run_scenario(inspect_tables, display, directory)


if __name__ == "__main__":
    print_machine()
    benchmarks = {"start": measure_startup, "panning": measure_panning, "tables": measure_tables}
    with start_virtual_display("{}x{}".format(*SCREEN)) as display:
        for name in sys.argv[1:] or benchmarks:
            with tempfile.TemporaryDirectory() as directory:
                os.environ.update(
                    COGLOOM_CACHE=f"{directory}/cache", COGLOOM_CONFIG=f"{directory}/config"
                )
                benchmarks[name](display, Path(directory))
            print()
