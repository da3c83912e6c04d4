import re

import pytest

from cogloom.engine.planning.trust import find_untrusted_scripts, trust_scripts

from helpers.project import make_node


def write_script_workflow(project, code, **settings):
    nodes = {
        "typed": make_node("TableCreator", text="g,x\na,1\nb,2\na,3"),
        "script": make_node("Script", {"table": "typed.table"}, code=code, **settings),
        "save": make_node("TableWriter", {"table": "script.table"}, file="t.csv"),
    }
    return project.write_workflow(nodes)


def write_trusted_workflow(project, code, **settings):
    trust_scripts(
        find_untrusted_scripts(write_script_workflow(project, code, **settings).make_plan())
    )
    return project


def test_a_script_is_inert_until_trusted_and_again_once_edited(project):
    marker_file = project.directory / "ran"
    code = f"from pathlib import Path\nPath({str(marker_file)!r}).touch()"
    assert "--trust-scripts" in write_script_workflow(project, code).get_run_errors()[0]
    assert code in project.run_subprocess("check", "flow.json").stdout
    assert not marker_file.exists()

    write_trusted_workflow(project, code).run()
    marker_file.unlink()
    assert "--trust-scripts" in write_script_workflow(project, code + "\n").get_run_errors()[0]
    assert not marker_file.exists()
    assert project.run_subprocess("run", "flow.json", "--trust-scripts").returncode == 0
    assert marker_file.exists()
    assert find_untrusted_scripts(project.make_plan())


def test_code_cannot_be_wired(project):
    nodes = {"s": make_node("Script", {"code": "$code"}, inputs="", outputs="")}
    project.write_workflow(nodes, params={"code": {"type": "text", "default": "1"}})
    (error,) = project.get_check_errors()
    assert re.match(r"s: .code. cannot be wired", error)


def test_tables_are_data_frames_and_printing_is_a_note(project):
    code = 'table.loc[0, "x"] = 5\nprint("rows:", len(table))\ntable = table.groupby("g").x.sum()'
    assert write_trusted_workflow(project, code).run().notes[0].text == "script: rows: 3"
    assert project.read_csv_files() == {"t.csv": b"g,x\na,8\nb,2\n"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('x = 1\n\ntable["y"]', "script: line 3 (`table[\"y\"]`) failed with KeyError: 'y'."),
        ("def f():\n    1 / 0\nf()", "script: line 2 (`1 / 0`) failed with ZeroDivisionError"),
        ("x = 1\nif x", "script: line 2 (`if x`) failed with SyntaxError"),
        ("raise SystemExit(3)", "failed with SystemExit: 3"),
        ("del table", 'does not assign the output "table"'),
        ("table = 3", '"table" is declared as Table, but has type int'),
    ],
)
def test_errors_show_the_users_own_line(project, code, message):
    assert message in write_trusted_workflow(project, code).get_run_errors()[0]


def test_ports_are_as_declared(project):
    script = make_node(
        "Script", {"n": "add.value"}, code="m = n / 2", inputs="n: int", outputs="m: float"
    )
    project.write_workflow({"add": make_node("Add", a=3), "s": script}, {"m": "s.m"})
    trust_scripts(find_untrusted_scripts(project.make_plan()))
    assert project.run().outputs == {"m": 1.5}
    assert (
        'Did you mean "Table"?'
        in write_script_workflow(project, "", inputs="table: table_").get_check_errors()[0]
    )


@pytest.mark.parametrize("learns", [True, False])
def test_a_script_counts_as_learning_unless_it_says_otherwise(project, learns):
    nodes = {
        "simulate": make_node("Simulator"),
        "script": make_node("Script", {"table": "simulate.table"}, code="", learns=learns),
        "all": make_node("ChooseClasses", {"table": "script.table"}),
        "split": make_node("StratifiedSplit", {"data": "all.data"}),
        "fit": make_node("FitPredict", {"train": "split.train", "test": "split.test"}),
        "score": make_node("Score", {"predictions": "fit.predictions"}),
    }
    project.write_workflow(nodes)
    assert "script has learned" in project.get_check_errors()[0] if learns else project.make_plan()


def test_script_cannot_change_the_value_that_other_nodes_receive(project):
    nodes = {
        "table": make_node("Simulator", samples=6, genes=100),
        "data": make_node("ChooseClasses", {"table": "table.table"}),
        "test": make_node("TTest", {"data": "data.data"}),
    }
    outputs = {"genes": "test.genes"}
    expected = project.write_workflow(nodes, outputs).run().outputs["genes"].frame
    code = "data.expression.genes.reverse()\ncount = 1"
    settings = {"code": code, "inputs": "data: Dataset", "outputs": "count: int"}
    nodes = {"script": make_node("Script", {"data": "data.data"}, **settings)} | nodes
    project.cache_directory = project.directory / "empty"
    plan = project.write_workflow(nodes, outputs).make_plan()
    result = project.run_plan(plan, worker_count=1, trust_scripts=True)
    assert result.outputs["genes"].frame.equals(expected)
