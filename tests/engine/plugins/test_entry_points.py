"""Plug-ins load through entry points, and a broken one affects no other."""

import json
import re
import tomllib
import zipfile
from pathlib import Path

import pytest

from helpers.project import make_node

GUIDE = (Path(__file__).parents[3] / "docs/extending.md").read_text(encoding="utf-8")
CODE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]
PROJECT = tomllib.loads(re.search(r"```toml\n(.*?)```", GUIDE, re.DOTALL)[1])["project"]
VERSION_2_CODE = CODE.replace("    count: int", "    version = 2\n    count: int")


@pytest.fixture
def install_plugin(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.directory / "site"))

    def install_plugin(name, code, groups):
        info = f"site/{name.replace('-', '_')}-1.0.dist-info"
        project.write_file(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
        )
        lines = []
        for group, points in groups.items():
            ((point, module),) = points.items()
            project.write_file(f"site/{module}.py", code)
            lines += [f"[{group}]", f"{point} = {module}"]
        project.write_file(f"{info}/entry_points.txt", "\n".join(lines))

    return install_plugin


def test_setting_can_be_annotated_with_a_type_alias(project, install_plugin):
    alias = "from typing import Literal\ntype Count = Literal[1, 20]\n"
    install_plugin(
        "aliased", alias + CODE.replace("count: int", "count: Count"), PROJECT["entry-points"]
    )
    assert "`1`, `20`" in project.run_subprocess("nodes", "BestGenes", "--markdown").stdout


def test_documented_plugin_runs_although_others_are_broken(project, install_plugin):
    install_plugin(PROJECT["name"], CODE, PROJECT["entry-points"])
    groups = ("cogloom.nodes", "cogloom.workflows", "cogloom.commands")
    install_plugin(
        "crashing", "import nothing_here", {group: {"a": "crashing"} for group in groups}
    )
    install_plugin("exiting", "raise SystemExit", {"cogloom.nodes": {"a": "exiting"}})
    install_plugin(
        "duplicate", CODE.replace("BestGenes", "TTest"), {"cogloom.nodes": {"a": "duplicate"}}
    )
    invalid = CODE.replace("BestGenes", "Invalid").replace("count: int", "count: Context")
    install_plugin("invalid", invalid, {"cogloom.nodes": {"a": "invalid"}})
    unmigrated = VERSION_2_CODE.replace("BestGenes", "Unmigrated")
    install_plugin("unmigrated", unmigrated, {"cogloom.nodes": {"a": "unmigrated"}})
    nodes = {
        "typed": make_node("TableCreator", text="gene,p\nA,0.5\nB,0.1"),
        "best": make_node("BestGenes", {"genes": "typed.table"}, count=1),
        "save": make_node("TableWriter", {"table": "best.best"}, file="best.csv"),
    }
    process = project.write_workflow(nodes).run_subprocess("run", "flow.json", "--out", "out")
    assert project.read_csv_files() == {"best.csv": b"gene,p\nB,0.1\n"}
    failed = re.findall(r"warning: the plug-in (\w+) failed to load", process.stderr)
    assert sorted(failed) == ["crashing", "duplicate", "exiting", "invalid", "unmigrated"]
    assert "Unmigrated@2 has no NodeMigration" in process.stderr

    record = json.loads((project.output_directory / "run.json").read_text())
    assert record["versions"][PROJECT["name"]] == "1.0"
    project.run_subprocess("pack", "flow.json", "-o", "b.cogloom")
    with zipfile.ZipFile(project.directory / "b.cogloom") as bundle:
        assert json.loads(bundle.read("bundle.json"))["plugins"] == {PROJECT["name"]: "1.0"}


def test_plugin_declares_migrations(project, install_plugin):
    migrations = """
from cogloom.engine.migrations import NodeMigration
MIGRATIONS = [NodeMigration("BestGenes", from_version=1, settings={"n": "count"})]
"""
    install_plugin(PROJECT["name"], VERSION_2_CODE + migrations, PROJECT["entry-points"])
    nodes = {
        "table": make_node("TableCreator", text="gene,p"),
        "best": {"type": "BestGenes@1", "settings": {"n": 1}, "in": {"genes": "table.table"}},
    }
    process = project.write_workflow(nodes).run_subprocess("check", "flow.json")
    assert (process.returncode, process.stderr) == (0, "")
