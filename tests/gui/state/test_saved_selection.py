import pytest

from cogloom.engine.document import edits
from cogloom.gui.state.saved_selection import save_selection
from cogloom.gui.viewers.selection import ItemSelection, ValueOrigin

from helpers.editing import make_chain, wait_until, write_workflow
from helpers.project import make_loop, make_node


def test_a_saved_selection_undoes_in_one_step_and_reruns_headless(edit, project):
    session = edit(write_workflow(project.directory / "flow.json", make_chain()))
    original = session.document
    origin = ValueOrigin((), ["typed.table", "small.table"])
    save_selection(session, ItemSelection("gene", ["MYC", "007"], origin))
    session.undo()
    assert session.document == original
    session.redo()
    session.edit_graph("", lambda g: edits.connect_port(g, "selection.selection", "save", "table"))
    session.run()
    wait_until(session)
    from_editor = (project.directory / "results/flow/small.csv").read_bytes()
    assert from_editor.split() == [b"gene", b"MYC", b"007"]
    project.write_workflow(session.document["nodes"]).run()
    assert (project.output_directory / "small.csv").read_bytes() == from_editor


@pytest.mark.parametrize(
    ("shown", "is_in_loop", "has_leak"),
    [("split.train", False, False), ("split.test", False, True), ("split.train", True, True)],
)
def test_a_selection_is_learned_from_the_samples_shown(project, shown, is_in_loop, has_leak):
    project.write_file("a.csv", "")
    reader = {
        "read": make_node("TableReader", path="a.csv"),
        "all": make_node("ChooseClasses", {"table": "read.table"}),
    }
    wires = {"train": "split.train", "test": "split.test", "genes": "picked.selection"}
    study = {
        "split": make_node("StratifiedSplit", {"data": "$data" if is_in_loop else "all.data"}),
        "plot": make_node("HeatMap", {"data": shown}),
        "picked": make_node("SavedSelection", {"shown": "plot.figure"}, names=["G1"]),
        "fit": make_node("FitPredict", wires),
        "score": make_node("Score", {"predictions": "fit.predictions"}),
    }
    if is_in_loop:
        study = {"splits": make_loop("CountingLoop", study, {}, {"data": "all.data"}, count=2)}
    workflow = project.write_workflow(reader | study)
    if has_leak:
        assert "picked -> fit -> score" in workflow.get_check_errors()[0]
    else:
        assert workflow.make_plan()
