"""A new user's first session in the real window: from a template to a comparison of two runs."""

import json
import os
import re

from cogloom.gui.state.forms import Forms

from helpers.data import write_study
from helpers.editing import run_scenario

MAX_CLICKS = 7
QUICK_PARAMETERS = {"splits": 3, "iterations": 1, "top": 2, "chance_shuffles": 0}


def wait_for_plot(robot, page):
    robot.wait_until(lambda: page.row.current and getattr(page.row.current.view, "raster", None))
    return page.row.current.view


def run_template(robot):
    robot.start()
    robot.open_template("cognet")
    for label, name in {"Data": "DATA", "Gene sets": "GENE_SETS", "Network": "NETWORK"}.items():
        robot.set_dialog_result(os.environ[f"STUDY_{name}"])
        robot.click(f"Choose a file for {label}")
        robot.wait_until(lambda: not robot.editor.ui.process_waiter.is_busy)
    robot.wait_until_idle()
    robot.wait_until_idle()  # The preview starts after the cache lookup.
    assert re.search("is positive.*Scale", robot.read_text())
    for name, value in json.loads(os.environ["STUDY_PARAMETERS"]).items():
        forms = Forms(robot.session)
        forms.set_value(
            next(f for f in forms.get_workflow_fields() if f.setting.name == name), value
        )
    robot.click("Run all")
    page = robot.editor.screen.results
    robot.wait_until(lambda: page.section, timeout=500)
    assert page.section.summary.verdict in robot.read_text()
    assert robot.click_count <= MAX_CLICKS
    assert not robot.has_scrolled
    return page


def explore_first_study(robot):
    page = run_template(robot)
    view = wait_for_plot(robot, page)
    layers = [layer for layer in view.controller.index.layers if layer.items.kind == "gene"]
    x, y, gene = max(row for at in layers for row in zip(at.x, at.y, at.items.names, strict=True))
    robot.move_mouse(robot.to_window_point(view.surface, view.controller.to_screen(x, y)))
    assert gene in robot.read_text()

    robot.click(page.section.ranking.names[0])
    wait_for_plot(robot, page)
    assert "genes selected" in robot.read_text()
    assert len(page.row.panes) == 2

    robot.click("Workflow")
    robot.double_click(robot.locate_card("each"))
    robot.double_click(robot.locate_card("study"))
    robot.fill_input("search nodes", "gene filter")
    robot.drag(robot.find_widget("Keep Variable Genes"), robot.locate_wire("ttest", "data"))
    robot.fill_input("Genes", os.environ["STUDY_GENE_COUNT"])
    assert not robot.session.analysis.problems
    robot.click("Run all")
    robot.wait_until(lambda: len(page.history.runs) == 2 and not robot.editor.is_busy, timeout=500)
    robot.click("Compare runs")
    robot.wait_until(lambda: hasattr(page.row.current.view, "grid"))
    assert "keep_variable_genes" in page.row.current.view.grid.model.frame.to_csv()


def test_first_study_is_run_explored_edited_and_compared(project, display, monkeypatch):
    parameters = write_study(project)
    monkeypatch.setenv("STUDY_DATA", str(parameters.pop("data") / "first.csv"))
    for name in ("gene_sets", "network"):
        monkeypatch.setenv(f"STUDY_{name.upper()}", str(parameters.pop(name)))
    monkeypatch.setenv("STUDY_PARAMETERS", json.dumps(parameters | QUICK_PARAMETERS))
    monkeypatch.setenv("STUDY_GENE_COUNT", "300")
    assert run_scenario(explore_first_study, display, project.directory) == 0
