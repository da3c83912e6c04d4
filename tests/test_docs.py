"""The documentation and the docstring examples agree with the code."""

import doctest
import importlib
import json
import pkgutil
import re
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from cogloom.engine.console.reference import format_node_reference
from cogloom.engine.plugins.registry import load_registry

from helpers.data import write_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def find_code_blocks(language, pages=PAGES):
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_node_reference_is_current():
    committed = (ROOT / "docs/nodes.md").read_text(encoding="utf-8")
    assert committed == format_node_reference(load_registry()) + "\n", "cogloom nodes --markdown"


def test_every_node_and_setting_is_documented():
    for node_class in load_registry().nodes.values():
        assert node_class.__doc__
        assert all(field.description for field in node_class.model_fields.values())


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_internal_links_resolve():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8")):
            file, _, anchor = link.partition("#")
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in find_anchors(target), f"{page.name}: {link}"


def test_doctests_pass():
    modules = [
        module
        for package in ("cogloom.engine", "cogloom.gui", "cogloom.nodes")
        for module in pkgutil.walk_packages(
            importlib.import_module(package).__path__, f"{package}."
        )
    ]
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(result.attempted for result in results) > 0
    assert not any(result.failed for result in results)


def create_local_cluster(security, **_):
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=1, threads_per_worker=1, security=security, **loopback)
    scale = cluster.scale
    cluster.scale = lambda n=1, jobs=None: scale(n)
    return cluster


def test_the_example_workflow_runs(project):
    write_study(project)
    (example,) = [block for block in find_code_blocks("json") if "format" in json.loads(block)]
    project.write_file("flow.json", example)
    project.run()
    assert list(project.read_table("scores.csv").columns[:2]) == ["dataset", "split"]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if find_code_blocks("python", [p])], ids=lambda p: p.name
)
def test_the_python_examples_run(project, monkeypatch, page):
    write_study(project)
    monkeypatch.chdir(project.directory)
    monkeypatch.setitem(
        sys.modules, "dask_jobqueue", SimpleNamespace(SLURMCluster=create_local_cluster)
    )
    namespace = {"__name__": __name__}
    for example in find_code_blocks("python", [page]):
        exec(example, namespace)
    assert len(namespace) > 2


def test_every_package_is_in_the_wheel():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    roots = ("engine", "gui", "nodes", "workflows")
    directories = (
        file.parent.relative_to(ROOT)
        for root in roots
        for file in (ROOT / root).rglob("__init__.py")
    )
    expected = [".".join(("cogloom", *directory.parts)) for directory in directories]
    assert sorted(packages) == sorted([*expected, "cogloom.docs"])  # The editor's manual.
