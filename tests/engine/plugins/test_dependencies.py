import ast
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from cogloom.engine.plugins.dependencies import _find_imports, find_class_dependencies
from cogloom.engine.plugins.registry import load_registry

from helpers.project import make_node

PLUGIN = """
from pathlib import Path

from cogloom.engine.node import Node, Ports


class Product(Node):
    class Outputs(Ports):
        value: int

    def run(self, inputs, ctx):
        from plugin_helper import get_factor

        scale = int(Path(__file__).with_name("scale.txt").read_text())
        return self.Outputs(value=scale * get_factor())


class Unrelated(Node):
    def run(self, inputs, ctx):
        import unrelated_helper
"""
FILES = {
    "plugin.py": PLUGIN,
    "plugin_helper.py": "def get_factor():\n    import library\n    return library.FACTOR * 1\n",
    "unrelated_helper.py": "",
    "scale.txt": "2\n",
    "plugin-1.0.dist-info/METADATA": "Name: plugin\nVersion: 1.0\n",
    "plugin-1.0.dist-info/entry_points.txt": "[cogloom.nodes]\nplugin = plugin\n",
    "library/__init__.py": "FACTOR = 3\n",
    "some_library-1.0.dist-info/METADATA": "Name: some-library\nVersion: 1.0\n",
    "some_library-1.0.dist-info/RECORD": "library/__init__.py,,\n",
}


def test_plugin_is_recomputed_exactly_when_a_dependency_changes(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.directory / "site"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    project.write_workflow({"product": make_node("Product")}, {"value": "product.value"})
    files = dict(FILES)

    def run_after_edits(*edits, newline="\n"):
        for name, old, new in edits:
            files[name] = files[name].replace(old, new)
        for name, content in files.items():
            project.write_file(f"site/{name}", content.replace("\n", newline))
        lines = project.run_subprocess("run", "flow.json").stdout.splitlines()
        return lines[1], lines[-1].startswith("1 task computed")

    assert run_after_edits() == ("value: 6", True)
    unrelated = [
        ("unrelated_helper.py", "", "A = 1"),
        ("plugin.py", "ted_helper", "ted_helper, os"),
    ]
    assert run_after_edits(*unrelated, newline="\r\n") == ("value: 6", False)
    assert run_after_edits(("plugin_helper.py", "* 1", "* 10")) == ("value: 60", True)
    assert run_after_edits(("scale.txt", "2", "4")) == ("value: 120", True)
    version = ("some_library-1.0.dist-info/METADATA", "1.0", "1.1")
    assert run_after_edits(("library/__init__.py", "3", "5"), version) == ("value: 200", True)


@pytest.mark.parametrize("name", ["PathfindR", "SubpathwaySearch", "RankPathways", "TTest"])
def test_search_depends_on_no_plot_or_report(name):
    dependencies = find_class_dependencies(load_registry().nodes[name])
    assert {"numpy", "python"} <= dependencies.versions.keys()
    assert "matplotlib" not in dependencies.versions
    assert not [file for file in dependencies.files if "nodes.plots" in file or ".report." in file]


def test_plot_depends_on_its_style_and_libraries():
    dependencies = find_class_dependencies(load_registry().nodes["PathwayPicture"])
    assert {"matplotlib", "networkx", "pillow"} <= dependencies.versions.keys()
    assert any(file.endswith(".mplstyle") for file in dependencies.files)


def test_dynamically_imported_library_is_a_dependency():
    assert "scikit-learn" in find_class_dependencies(load_registry().nodes["FitModel"]).versions


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import a.b as c, d", {"a", "a.b", "d"}),
        ("from a import (\n    b,  # b (or c), x\n    c as d,\n)", {"a", "a.b", "a.c"}),
        ("from . import a\nfrom ..b import c", {"p", "p.q", "p.q.a", "p.b", "p.b.c"}),
        ("if x: import a; import \\\n  b\nimport os", {"a", "b"}),
    ],
)
def test_import_forms(source, expected):
    assert _find_imports(source, "p.q") == expected


def test_every_import_that_the_parser_finds_is_matched():
    for path in Path(find_spec("cogloom.nodes").origin).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        statements = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.ImportFrom)]
        expected = {f"{node.module}.{alias.name}" for node in statements for alias in node.names}
        assert {n for n in expected if n.startswith("cogloom.")} <= _find_imports(source, "")
