"""Each editing action in the real window, and that one undo reverts it."""

import webbrowser
from contextlib import contextmanager
from pathlib import Path

from helpers.editing import make_chain, run_scenario, write_workflow
from helpers.project import make_node


@contextmanager
def expect_one_undo_step(robot):
    before, step_count = robot.session.document, len(robot.session.history.undo_stack)
    yield
    assert robot.session.document != before
    assert len(robot.session.history.undo_stack) == step_count + 1
    robot.press_key("ctrl+z")
    assert robot.session.document == before


def get_wires(robot, node_id):
    return robot.session.graph["nodes"][node_id].get("in")


def edit_graph(robot):
    robot.start("flow.json")
    robot.fill_input("search nodes", "sorter")
    with expect_one_undo_step(robot):
        robot.drag(robot.find_widget("Sort Rows"), robot.locate_wire("save", "table"))
        assert get_wires(robot, "sort_rows") == {"table": "small.table"}
        assert get_wires(robot, "save") == {"table": "sort_rows.table"}
    with expect_one_undo_step(robot):
        robot.drag(robot.locate_card("loose"), robot.locate_wire("small", "table"))
        assert get_wires(robot, "small") == {"table": "loose.table"}
    with expect_one_undo_step(robot):
        robot.session.select([])
        robot.click(robot.locate_card("small"), button=3)
        robot.click_menu("Replace…")
        robot.fill_input("search", "transpose")
        robot.press_key("Return")
        assert get_wires(robot, "transpose") == {"table": "typed.table"}
        assert get_wires(robot, "save") == {"table": "transpose.table"}
    with expect_one_undo_step(robot):
        robot.drag(robot.locate_output("typed", "table"), robot.locate_input("test", "data"))
        robot.click_menu("Connect through Choose Classes")
        assert get_wires(robot, "test") == {"data": "choose_classes.data"}
    with expect_one_undo_step(robot):
        robot.press_key("ctrl+a")
        robot.click_menu("Node", "Align top")
        assert {top for _, top in robot.session.scene.positions.values()} == {0}
    with expect_one_undo_step(robot):
        robot.click(robot.locate_card("small"))
        robot.press_key("ctrl+b")
        assert robot.get_state("small") == "BYPASSED"

    for key in "na":
        robot.press_key(key)
    assert not robot.session.is_modified
    assert not robot.editor.ui.popups.is_open


def test_each_editing_action_is_one_undo_step(tmp_path, display):
    nodes = make_chain() | {"loose": make_node("Transpose"), "test": make_node("TTest")}
    layout = {"typed": [0, 0], "small": [260, 0], "save": [520, 0]}
    layout |= {"loose": [260, 150], "test": [520, 150]}
    write_workflow(tmp_path / "flow.json", nodes, layout=layout)
    assert run_scenario(edit_graph, display, tmp_path) == 0


def navigate_tabs_and_levels(robot):
    robot.start("flow.json")
    first_session = robot.session
    robot.click(robot.locate_card("save"))
    robot.press_key("Delete")
    robot.click("New tab")
    robot.open_template("cognet")
    robot.press_key("ctrl+shift+f")
    robot.type_text("rankpath")
    robot.click("Rank Pathways")
    assert (*robot.session.graph_path, *robot.session.selection) == ("each", "study", "rank")
    robot.press_key("F1")
    assert "Outputs: ranking" in robot.read_text()
    robot.click("OK")

    robot.click_menu("View")
    robot.press_key("Escape")
    assert robot.session.graph_path == ("each", "study")
    robot.press_key("Escape")
    assert robot.session.graph_path == ("each",)

    opened = []
    webbrowser.open = lambda address: opened.append(address) or True
    robot.click_menu("Help", "Manual")
    assert 'href="cluster.html"' in Path.from_uri(opened[0]).read_text(encoding="utf-8")

    robot.click("flow *")
    assert robot.session is first_session
    robot.click("Close workflow")
    robot.click("Don't save")
    assert robot.session.file.name == "cognet"
    assert robot.session.graph_path == ("each",)


def test_tabs_outline_and_help(tmp_path, display):
    write_workflow(tmp_path / "flow.json", make_chain())
    assert run_scenario(navigate_tabs_and_levels, display, tmp_path) == 0
