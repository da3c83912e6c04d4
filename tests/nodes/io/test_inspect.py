import json
import subprocess
import sys

import pytest

from cogloom.engine.cli.main import main

from helpers.files import NAMES, PLATFORM, SERIES
from helpers.knime import make_knime_table
from helpers.project import make_node

COMPLETE_TABLE = "class,G1,G2\n" + "pos,1,2\n" * 3 + "neg,3,4\n" * 3


@pytest.fixture
def inspect(project, capsys, monkeypatch):
    monkeypatch.chdir(project.directory)

    def run_inspect(content, *options, name="t.csv"):
        project.write_file(name, content)
        status = main(["inspect", name, *options])
        out, err = capsys.readouterr()
        return (json.loads(out) if "--json" in options else out) if status == 0 else err

    return run_inspect


def test_complete_table_has_no_needs(inspect):
    actual = inspect(COMPLETE_TABLE, "--json")
    assert (actual["rows"], actual["columns"], actual["samples"]) == (6, 3, 6)
    assert (actual["classes"], actual["needs"]) == ({"neg": 3, "pos": 3}, [])
    assert inspect(COMPLETE_TABLE).endswith("It is ready for a study.\n")


def test_needs_are_listed_until_settings_resolve_them(inspect, project):
    actual = inspect(SERIES, "--json")
    assert "classes" not in actual
    assert [need.split(".")[0] for need in actual["needs"]] == ["gene symbols", "classes"]
    project.write_file("gpl.txt", PLATFORM)
    settings = ["--set", "platform=gpl.txt", "--set", "class_column=DISEASE STATE"]
    actual = inspect(SERIES, "--json", *settings)
    assert (actual["genes"], actual["classes"]) == (1, {"ill": 1, "ill, très": 1, "well": 1})
    assert "set positive" in actual["needs"][0]


@pytest.mark.parametrize(
    ("name", "content", "content_type"),
    [
        ("t.csv", "class,G\npos,1\npos,2\n", "expression data"),
        ("t.csv", "class,G\npos,1\nneg,<2\nneg,3\n", "expression data"),
        ("t.csv", "class,G\n", "expression data"),
        ("t.csv", "gene,logFC,p\nA,1,7\n", "test results"),
        ("t.csv", "city,country\nOslo,Norway\n", "table"),
        ("t.csv", "one\n", "table"),
        ("t.csv", "pathway,gene\np,A\n", "gene sets"),
        ("t.txt", PLATFORM, "platform"),
        ("t.txt", NAMES, "gene names"),
        ("t.cls", "2 2 1\n# a b\na b\n", "classes"),
        ("t.gmt", "s\tname\tA\n", "gene sets"),
        ("t.sif", "A pp B\n", "network"),
    ],
)
def test_content_type_is_detected(inspect, name, content, content_type):
    actual = inspect(content, "--json", name=name)
    assert actual["kind"] == content_type
    assert {"rows", "columns"} <= actual.keys()


def test_invalid_file_or_setting_is_reported(inspect):
    assert "t.csv, line 3: has 1 cell" in inspect("a,b\n1,2\n3\n4,5\n")
    assert 'Did you mean "samples"' in inspect(COMPLETE_TABLE, "--set", "sample=x")
    assert "no file or directory" in inspect(COMPLETE_TABLE, "--set", "samples=none.csv")
    assert '"layout" cannot be' in inspect(COMPLETE_TABLE, "--set", "layout=sideways")


@pytest.mark.parametrize("content", [COMPLETE_TABLE, SERIES, "Title\n\ngene;a;b\nA;1,5;2\nB;3;4\n"])
def test_table_view_matches_command_output(inspect, project, content):
    printed = inspect(content)
    project.write_workflow(
        {"read": make_node("TableReader", path="t.csv")}, {"table": "read.table"}
    )
    assert project.run().outputs["table"].views()[-1].text + "\n" == printed


def test_inspect_does_not_import_numba(project):
    text_file = project.write_file("t.csv", COMPLETE_TABLE)
    knime_file = project.write_file(
        "t.table", make_knime_table(["class", "G"], [["s", "pos", 1.5]])
    )
    script = (
        "import sys; from cogloom.engine.cli.main import main\n"
        "assert [main(['inspect', path]) for path in sys.argv[1:]] == [0, 0]\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, text_file, knime_file], check=True)


def test_gene_table_names_its_columns_and_contrasts(inspect):
    actual = inspect("gene,logFC.A,p.A,FDR.A,logFC.B,FDR.B\nCD2,2,.1,.2,-1,.3\n", "--json")
    assert (actual["p_column"], actual["change_column"]) == ("FDR.A", "logFC.A")
    assert actual["contrasts"] == ["A", "B"]


def test_scale_is_that_of_the_samples_in_the_study(inspect):
    table = "class,G1,G2\n" + "pos,7.5,8.5\n" * 3 + "neg,6.5,9.5\n" * 3 + "blank,900.5,800.5\n"
    actual = inspect(table, "--set", "positive=pos", "--set", "negative=neg", "--json")
    assert actual["scale"] == "log"
    assert any("log (6.5 to 9.5)" in note for note in actual["notes"])
