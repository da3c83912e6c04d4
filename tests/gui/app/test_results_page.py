"""One scenario in the real window, from a run to a comparison of two runs."""

import webbrowser
from pathlib import Path

from PIL import Image

from helpers.editing import run_scenario, write_workflow
from helpers.project import make_node

TERMS = (
    "ID,Term_Description,Fold_Enrichment,adjusted_p,Up_regulated,Down_regulated\n"
    'T1,First term,3,0.001,"A, B",C\n'
)


def wait_for_plot(robot, page):
    robot.wait_until(lambda: page.row.current and getattr(page.row.current.view, "raster", None))
    return page.row.current.view


def explore_results(robot):
    robot.start("flow.json")
    robot.click("Run all")
    page = robot.editor.screen.results
    view = wait_for_plot(robot, page)
    robot.move_mouse(robot.to_window_point(view.surface, view.controller.to_screen(3, 4)))
    assert "fold change: 3" in robot.read_text()
    robot.click("First term")
    assert "3 genes selected" in robot.read_text()

    robot.click("Export figure")
    robot.set_dialog_result("volcano.png")
    robot.click("Save as…")
    robot.wait_until(lambda: "volcano.png" in robot.last_message)
    assert Image.open("volcano.png").size == (1035, 990)
    webbrowser.open = lambda _: False
    robot.click("Open report")
    assert str(Path("results/flow/report.html").absolute()) in robot.read_text()
    robot.press_key("Escape")

    robot.click("Save selection")
    assert robot.session.document["nodes"]["selection"]["settings"]["names"] == ["A", "B", "C"]
    robot.session.commit("Change the title", robot.session.document | {"title": "Second"})
    robot.click("Run all")
    robot.wait_until(lambda: len(page.history.runs) == 2 and not robot.editor.is_busy)
    robot.click("Compare runs")
    robot.wait_until(lambda: hasattr(page.row.current.view, "grid"))
    rows = page.row.current.view.grid.model.frame.to_numpy().tolist()
    assert ["Workflow", "title", "", "Second"] in rows


def test_results_are_explored_selected_exported_and_compared(tmp_path, display):
    genes = "gene,logFC,p\nA,3,0.0001\nB,1,0.01\nC,-2,0.001\nD,0.1,0.5\n"
    nodes = {
        "genes": make_node("TableCreator", text=genes),
        "terms": make_node("TableCreator", text=TERMS),
        "volcano": make_node("VolcanoPlot", {"genes": "genes.table"}),
        "figures": make_node("ReportFigures", {"figure": "volcano.figure"}),
        "report": make_node("TermsReport", {"terms": "terms.table", "figures": "figures.report"}),
        "write": make_node("ReportWriter", {"report": "report.report"}),
    }
    write_workflow(tmp_path / "flow.json", nodes)
    assert run_scenario(explore_results, display, tmp_path) == 0
