"""Tests of the real window. A function that takes `robot` is a scenario for `run_scenario`."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from helpers.data import simulate_small_study, write_study
from helpers.editing import make_chain, run_scenario, start_virtual_display, write_workflow
from helpers.project import make_loop, make_node


def add_node(robot, title, position):
    robot.fill_input("search nodes", title)
    robot.drag(robot.find_widget(title), robot.get_canvas_point(*position))


def add_connected_node(robot, start, title, position):
    robot.drag(start, robot.get_canvas_point(*position))
    robot.fill_input("search", title)
    robot.press_key("Return")


def add_consumer(robot, node_id, port, title, position):
    add_connected_node(robot, robot.locate_output(node_id, port), title, position)


def add_producer(robot, node_id, port, title, position):
    add_connected_node(robot, robot.locate_input(node_id, port), title, position)


def build_study(robot):
    robot.start()
    robot.click("New workflow")
    robot.scroll(robot.get_canvas_point(0.1, 0.1), -3)
    add_node(robot, "List Files", (0.12, 0.2))
    robot.set_dialog_result("data")
    robot.click("Choose a directory for Path")
    robot.wait_until(lambda: robot.get_state("list_files") != "UNCONFIGURED")
    add_consumer(robot, "list_files", "paths", "For Each", (0.28, 0.3))

    robot.double_click(robot.locate_card("for_each"))
    robot.scroll(robot.get_canvas_point(0.02, 0.1), -5)
    robot.drag(robot.locate_card("$out"), robot.get_canvas_point(0.9, 0.3))
    add_node(robot, "Table Reader", (0.24, 0.1))
    robot.drag(robot.locate_output("$in", "item"), robot.locate_input("table_reader", "path"))
    add_consumer(robot, "table_reader", "table", "Prepare data", (0.38, 0.2))
    add_consumer(robot, "prepare_data", "data", "CogNet study", (0.6, 0.3))
    for name, value in {"Splits": 3, "Iterations": 1, "Top": 2}.items():
        robot.fill_input(name, value)
    robot.drag(robot.locate_output("cognet_study", "findings"), robot.locate_input("$out", "+"))
    add_producer(robot, "cognet_study", "network", "Network Reader", (0.5, 0.55))
    robot.fill_input("Path", "network.sif")
    add_producer(robot, "cognet_study", "gene_sets", "GMT Reader", (0.5, 0.85))
    robot.fill_input("Path", "sets.gmt")
    robot.click("untitled")

    add_consumer(robot, "for_each", "findings", "Open Findings", (0.52, 0.3))
    add_consumer(robot, "open_findings", "performance", "Table Writer", (0.78, 0.4))
    robot.click("File")
    robot.type_text("scores.csv")
    robot.set_dialog_result("study.json")
    robot.press_key("ctrl+s")
    robot.wait_until(lambda: not robot.session.is_modified)
    robot.click("Run all")
    robot.wait_until(lambda: robot.session.log[-1].level != "info", timeout=500)
    assert "Wrote scores.csv" in robot.last_message

    robot.click(robot.locate_output("open_findings", "performance"))
    assert robot.table_model.frame["top"].tolist() == [1, 2]
    robot.click("Statistics")
    assert "auc" in robot.table_model.frame["column"].tolist()


def test_study_built_in_editor_matches_command_line_output(project, display):
    write_study(project)
    assert run_scenario(build_study, display, project.directory) == 0
    assert (
        project.run_subprocess("run", "study.json", "--out", "out", "--cache", "fresh").returncode
        == 0
    )
    output_path = project.directory / "results/study/scores.csv"
    assert output_path.read_bytes() == (project.output_directory / "scores.csv").read_bytes()


def return_to_workflow(robot):
    """Leave the results page, which opens after a run that writes a report."""
    robot.wait_until(lambda: "run history" in robot.read_text().lower())
    robot.wait_until_idle()
    robot.click("Workflow")


def build_sweep(robot):
    robot.start(size=(1920, 1080))
    robot.click("New workflow")
    robot.scroll(robot.get_canvas_point(0.02, 0.02), -3)
    add_node(robot, "Table Reader", (0.06, 0.1))
    robot.fill_input("Path", "counts.csv")
    add_consumer(robot, "table_reader", "table", "Transpose", (0.17, 0.12))
    add_node(robot, "Table Reader", (0.06, 0.35))
    robot.fill_input("Path", "sheet.csv")
    add_consumer(robot, "table_reader_2", "table", "Join", (0.3, 0.3))
    robot.drag(
        robot.locate_output("transpose", "table"), robot.locate_input("join_tables", "right")
    )
    add_consumer(robot, "join_tables", "table", "Filter Rows", (0.44, 0.3))
    robot.click("Choose Column from a list")
    robot.click("batch")
    robot.select_choice("Condition", "is not")
    robot.fill_input("Value", "C")
    add_consumer(robot, "filter_rows", "table", "Prepare data", (0.58, 0.3))
    add_node(robot, "Table Creator", (0.06, 0.7))
    robot.fill_input("Text", "classifier\nforest\nsvm\nknn")
    add_consumer(robot, "table_creator", "table", "Table Loop", (0.25, 0.7))
    robot.fill_input("Columns", "classifier")
    robot.drag(robot.locate_output("prepare_data", "data"), robot.locate_input("table_loop", "+"))

    robot.double_click(robot.locate_card("table_loop"))
    robot.scroll(robot.get_canvas_point(0.02, 0.1), -5)
    robot.drag(robot.locate_card("$out"), robot.get_canvas_point(0.9, 0.3))
    add_consumer(robot, "$in", "data", "CogNet study", (0.4, 0.3))
    for name, value in {"Splits": 3, "Variable genes": 300, "Iterations": 1, "Top": 2}.items():
        robot.fill_input(name, value)
    robot.drag(robot.locate_output("$in", "classifier"), robot.locate_card("cognet_study"))
    robot.click_menu("Connect to classifier")
    add_producer(robot, "cognet_study", "network", "Network Reader", (0.3, 0.6))
    robot.fill_input("Path", "network.sif")
    add_producer(robot, "cognet_study", "gene_sets", "GMT Reader", (0.3, 0.85))
    robot.fill_input("Path", "sets.gmt")
    add_consumer(robot, "cognet_study", "findings", "Open Findings", (0.6, 0.3))
    robot.drag(robot.locate_output("open_findings", "headline"), robot.locate_input("$out", "+"))
    robot.click("untitled")

    add_consumer(robot, "table_loop", "headline", "Bar Chart", (0.42, 0.7))
    robot.fill_input("Category", "settings")
    robot.fill_input("Value", "auc")
    add_consumer(robot, "bar_chart", "figure", "Report Figures", (0.58, 0.7))
    add_consumer(robot, "report_figures", "report", "Report write", (0.75, 0.7))
    robot.click("Run all")
    robot.wait_until(lambda: not robot.session.client.is_running, timeout=500)
    assert "<img" in robot.session.report_path.read_text(encoding="utf-8")
    return_to_workflow(robot)
    robot.click(robot.locate_output("table_loop", "headline"))
    assert robot.table_model.frame["settings"].tolist() == ["forest", "svm", "knn"]


def test_sweep_built_from_counts_and_sample_sheet_writes_report(project):
    write_study(project)
    table = simulate_small_study().table.set_index("sample")
    counts = (2 ** table.drop(columns="class")).round().astype(int)
    project.write_file("counts.csv", counts.T.to_csv(index_label="gene"))
    project.write_file("sheet.csv", table[["class"]].assign(batch=[*"AABBAC" * 4]).to_csv())
    with start_virtual_display("1920x1080") as display:
        assert run_scenario(build_sweep, display, project.directory) == 0


def edit_and_inspect(robot):
    robot.start("flow.json")
    robot.start_drag(robot.locate_output("small", "table"), robot.locate_output("typed", "table"))
    assert "Both ports are outputs" in robot.read_text()
    robot.release_button()
    assert not robot.session.is_modified

    robot.drag(robot.locate_input("save", "table"), robot.get_canvas_point(0.9, 0.9))
    assert robot.get_state("save") == "UNCONFIGURED"
    robot.press_key("ctrl+z")
    robot.click(robot.locate_card("small"))
    robot.click("Value")
    robot.press_key("Delete")
    assert "small" in robot.session.scene.cards

    robot.drag(robot.get_canvas_point(0.01, 0.45), robot.locate_card("small"))
    assert {"typed", "small"} <= robot.session.selection
    robot.press_key("ctrl+c")
    robot.move_mouse(robot.get_canvas_point(0.1, 0.8))
    robot.press_key("ctrl+v")
    assert robot.session.document["nodes"]["small_2"]["in"] == {"table": "typed_2.table"}
    robot.click(robot.locate_card("small"), button=3)
    robot.click_menu("Collapse into meta-node")
    assert "small" not in robot.session.scene.cards
    robot.press_key("ctrl+z")
    robot.press_key("ctrl+z")
    assert not robot.session.is_modified

    robot.press_key("F5")
    robot.wait_until_idle()
    robot.click(robot.locate_output("typed", "table"))
    assert len(robot.table_model.rows) == 3
    robot.click(robot.to_window_point(robot.editor.screen.viewer.view.surface, (50, 10)))
    assert robot.table_model.format_cells(0, slice(3)) == ["EGFR", "MYC", "TP53"]
    robot.fill_input("search table", "myc")
    assert len(robot.table_model.rows) == 1
    robot.click("Copy")
    robot.wait_until_idle()
    assert robot.editor.window.get_clipboard() == "gene\tp\nMYC\t0.01"

    robot.click(robot.locate_card("small"))
    robot.click("Choose Column from a list")
    robot.click("gene")
    assert robot.session.document["nodes"]["small"]["settings"]["column"] == "gene"
    robot.double_click(robot.locate_card("each"))
    robot.click("Next iteration")
    robot.click(robot.locate_card("one"))
    assert robot.table_model.format_cells(0, slice(3)) == ["TP53"]
    robot.click_menu("View", "Dark theme")
    assert robot.editor.window.style.theme.panel[0] < 100
    assert robot.table_model.format_cells(0, slice(3)) == ["TP53"]


def test_editing_and_value_inspection(tmp_path, display):
    body = {"one": make_node("FilterRows", {"table": "$rows", "value": "$item"}, column="gene")}
    each = make_loop("ForEach", body, wires={"rows": "typed.table"}, items=["MYC", "TP53"])
    unprintable_title = {"title": "caf\udce9 ## \x00"}
    write_workflow(
        tmp_path / "flow.json",
        make_chain() | {"each": each | unprintable_title},
        **unprintable_title,
    )
    assert run_scenario(edit_and_inspect, display, tmp_path) == 0


def upgrade_and_inspect_study(robot):
    robot.start("method.json")
    robot.wait_until(lambda: "Workflow upgraded" in robot.read_text())
    assert "min_set_size" in robot.read_text()
    robot.click("OK")
    robot.press_key("ctrl+s")
    robot.press_key("F5")
    return_to_workflow(robot)

    robot.double_click(robot.locate_card("each"))
    robot.double_click(robot.locate_card("study"))  # The meta-node that held both copies.
    robot.click(robot.locate_card("study"))
    assert "Splits" in robot.read_text()
    robot.double_click(robot.locate_card("study"))
    robot.click(robot.locate_output("$in", "train"))
    sample_count = len(robot.table_model.rows)
    robot.click("Next split")
    assert 0 < len(robot.table_model.rows) < sample_count
    assert robot.get_state("rank") == "DONE"


def test_migrated_study_shows_notice_keeps_original_and_inspects_splits(tmp_path, display):
    release = Path(__file__).parents[2] / "compatibility/release_0_1_0"
    shutil.copytree(release / "data", tmp_path / "data")
    document = json.loads((release / "edited/method.json").read_bytes())
    for name, value in json.loads((release / "parameters.json").read_bytes())["cognet"].items():
        type_name = "path" if isinstance(value, str) else "int"
        document["params"][name] = {"type": type_name, "default": value}
    original = json.dumps(document)
    (tmp_path / "method.json").write_text(original)
    assert run_scenario(upgrade_and_inspect_study, display, tmp_path) == 0
    contents = {path.name: path.read_text() for path in tmp_path.glob("method*")}
    assert "Study@" in contents.pop("method.json")
    assert list(contents.values()) == [original]


def pan_to_distant_card(robot):
    robot.start("flow.json")
    gestures = robot.canvas.gestures
    gestures.zoom_by(1 / gestures.camera.zoom)
    robot.render_frames()
    assert "Far away" not in robot.read_text()
    while not gestures.camera.get_viewport(gestures.size).intersects(gestures.scene.rects["far"]):
        robot.drag(robot.get_canvas_point(0.7, 0.2), robot.get_canvas_point(0.3, 0.2), button=2)
    assert "Far away" in robot.read_text()


def test_panning_draws_cards_that_enter_the_viewport(tmp_path, display):
    nodes = {
        "near": make_node("TableCreator"),
        "far": make_node("TableCreator") | {"title": "Far away"},
    }
    write_workflow(tmp_path / "flow.json", nodes, layout={"near": [0, 0], "far": [2400, 0]})
    assert run_scenario(pan_to_distant_card, display, tmp_path) == 0


def edit_and_crash(robot):
    robot.start("flow.json")
    robot.click(robot.locate_card("save"))
    robot.press_key("Delete")
    robot.wait_until(lambda: any(Path("state").rglob("unsaved/*.json")))
    os.kill(os.getpid(), signal.SIGKILL)


def recover_and_save(robot):
    robot.start()
    robot.click("Recover")
    assert list(robot.session.scene.cards) == ["typed", "small"]
    robot.press_key("ctrl+q")
    robot.click("Cancel")
    assert not robot.editor.is_finished

    write_workflow("flow.json", make_chain(), seed=7)
    robot.click("Ignore")
    robot.press_key("ctrl+q")
    robot.click("Save")
    robot.click("Overwrite")
    assert robot.editor.is_finished


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_editor_recovers_changes_after_crash_and_confirms_overwrite(tmp_path, display):
    path = write_workflow(tmp_path / "flow.json", make_chain())
    assert run_scenario(edit_and_crash, display, tmp_path) == -signal.SIGKILL
    assert run_scenario(recover_and_save, display, tmp_path) == 0
    assert list(json.loads(path.read_bytes())["nodes"]) == ["typed", "small"]
    assert not any(tmp_path.rglob("unsaved/*.json"))
