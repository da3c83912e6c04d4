"""Bundles, verification and the JSON Schema."""

import json
import os
import shutil
import time
import zipfile

import jsonschema
import pytest

from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    find_bundled_workflows,
    format_meta_node_tag,
    load_registry,
)
from cogloom.engine.sharing.json_schema import build_workflow_schema
from cogloom.engine.storage.loader import open_workflow

from helpers.project import Project, make_loop, make_node


@pytest.fixture
def author(tmp_path):
    """A workflow with a meta-node in a subdirectory, a local file and an external directory."""
    project = Project(tmp_path / "ada-private" / "work")
    project.write_file("parts/local.csv", "x\n1\n")
    part = {"read": make_node("TableReader", path="local.csv")}
    project.write_workflow(part, {"table": "read.table"}, "parts/part.json")
    project.write_file("../ada-tables/one.csv", "y\n2\n")
    body = {"read": make_node("TableReader", {"path": "$item"})}
    nodes = {
        "part": {"use": "parts/part.json"},
        "files": make_node("ListFiles", {"path": "$data"}),
        "each": make_loop("ForEach", body, {"all": "read.table"}, {"items": "files.paths"}),
        "simulate": make_node("Simulator", genes=100, samples=3),
        "prepare": {"use": format_meta_node_tag("prepare-data"), "in": {"table": "simulate.table"}},
        "test": make_node("TTest", {"data": "prepare.data"}),
    }
    for name, wire in [("local", "part.table"), ("all", "each.all"), ("p", "test.genes")]:
        nodes[f"save_{name}"] = make_node("TableWriter", {"table": wire}, file=f"{name}.csv")
    return project.write_workflow(nodes, params={"data": {"type": "path"}}, seed=5)


DATA = ("--set", "data=../ada-tables")


def pack_for_recipient(author, tmp_path, *options):
    recipient = Project(tmp_path / "recipient")
    recipient.directory.mkdir(exist_ok=True)
    recipient.workflow = recipient.directory / "study.cogloom"
    assert author.run_cli("pack", "flow.json", *DATA, "-o", recipient.workflow, *options) == (0, "")
    return recipient


def read_entries(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_bundle_with_data_gives_the_same_bytes_in_another_directory(author, tmp_path, monkeypatch):
    author.run_cli("run", "flow.json", *DATA, "--out", "out")
    recipient, expected = (
        pack_for_recipient(author, tmp_path, "--with-data"),
        author.read_csv_files(),
    )
    shutil.rmtree(author.directory.parent)
    for name in ("HOME", "COGLOOM_CACHE", "COGLOOM_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "other-home"))
    assert recipient.run_subprocess("run", "study.cogloom", "--out", "out").returncode == 0
    assert recipient.read_csv_files() == expected
    assert len(expected) == 3
    assert recipient.run_cli("verify", "out")[0] == 0


@pytest.mark.parametrize("options", [(), ("--with-data",)])
def test_bundle_contains_no_directory_names_of_its_author(author, tmp_path, options):
    content = read_entries(pack_for_recipient(author, tmp_path, *options).workflow)
    text = json.dumps({name: data.decode() for name, data in content.items()})
    assert "ada-" not in text
    assert str(tmp_path) not in text
    assert {"part.json", "prepare-data.json"} < content.keys()
    assert any(name.endswith(".csv") for name in content) == bool(options)


def test_bundle_without_data_reads_from_its_directory(author, tmp_path):
    recipient = pack_for_recipient(author, tmp_path)
    assert len(recipient.get_check_errors()) == 2
    recipient.write_file("parts/local.csv", "x\n7\n")
    recipient.run(data=recipient.write_file("theirs.csv", "y\n8\n"))
    assert recipient.read_csv_files()["all.csv"] == b"iteration,y\ntheirs,8\n"


def test_every_bundled_workflow_packs_and_checks(project):
    for name in find_bundled_workflows():
        assert project.run_cli("pack", name, "-o", "b.cogloom") == (0, ""), name
        assert project.run_cli("check", "b.cogloom") == (0, ""), name


def replace_entries(recipient, changes):
    content = read_entries(recipient.workflow) | changes
    with zipfile.ZipFile(recipient.workflow, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return recipient


@pytest.mark.parametrize(
    "name", ["../x.csv", "data/../../x.csv", "/x.csv", "C:/x.csv", "..\\x.csv"]
)
def test_entry_with_an_unsafe_path_is_refused(author, tmp_path, name):
    recipient = replace_entries(pack_for_recipient(author, tmp_path, "--with-data"), {name: "x"})
    assert "not a safe relative path" in recipient.get_check_errors()[0]
    assert not list(tmp_path.rglob("x.csv"))


def test_link_entry_is_extracted_as_a_regular_file(author, tmp_path):
    recipient = pack_for_recipient(author, tmp_path, "--with-data")
    content = read_entries(recipient.workflow)
    with zipfile.ZipFile(recipient.workflow, "w") as archive:
        for name, data in content.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o120777 << 16
            archive.writestr(entry, data)
    unpacked = list(open_workflow(recipient.workflow).directory.rglob("*.csv"))
    assert len(unpacked) == 2
    assert not any(file.is_symlink() for file in unpacked)


def test_damaged_newer_and_oversized_bundles_are_refused(author, tmp_path):
    recipient = pack_for_recipient(author, tmp_path, "--with-data")
    original = recipient.workflow.read_bytes()
    manifest = json.loads(read_entries(recipient.workflow)["bundle.json"])
    for changes, message in [
        ({"data/one.csv": "y\n3\n"}, "data/one.csv does not match its digest"),
        ({"bundle.json": json.dumps(manifest | {"format": 2})}, "newer release"),
        ({"bundle.json": json.dumps(manifest | {"plugins": {"extra": "2"}})}, "the plug-in extra"),
        ({"zeros": bytes(101 * 10**6)}, "unpacks to over"),
    ]:
        recipient.workflow.write_bytes(original)
        assert message in replace_entries(recipient, changes).get_check_errors()[0]
    recipient.workflow.write_bytes(original[:-40])
    assert "is not a valid bundle" in recipient.get_check_errors()[0]


def test_packing_twice_gives_the_same_bytes(author, tmp_path):
    first = pack_for_recipient(author, tmp_path, "--with-data").workflow.read_bytes()
    os.utime(author.directory / "parts/local.csv", (time.time() - 10**6,) * 2)
    assert pack_for_recipient(author, tmp_path, "--with-data").workflow.read_bytes() == first


@pytest.fixture
def completed(author):
    author.run_cli("run", "flow.json", *DATA, "--out", "out")
    return author


def test_unchanged_results_verify_without_the_cache(completed):
    shutil.rmtree(os.environ["COGLOOM_CACHE"])
    assert completed.run_cli("verify", "out") == (0, "")
    assert not os.path.exists(os.environ["COGLOOM_CACHE"])  # noqa: PTH110


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("out/local.csv", "x\n2\n", "local.csv has changed since the run"),
        ("parts/local.csv", "x\n2\n", "parts/local.csv has changed since the run"),
        ("../ada-tables/one.csv", None, "one.csv is missing"),
    ],
)
def test_verify_names_the_changed_file(completed, file, content, message):
    if content:
        completed.write_file(file, content)
    else:
        (completed.directory / file).unlink()
    status, messages = completed.run_cli("verify", "out")
    assert status == 1
    assert message in messages


def test_verify_recomputes_and_names_other_versions(completed):
    record = json.loads((completed.output_directory / "run.json").read_text())
    record["seed"], record["versions"]["numpy"] = 6, "0.1"
    completed.write_file("out/run.json", json.dumps(record))
    status, messages = completed.run_cli("verify", "out")
    assert status == 1
    assert "numpy 0.1" in messages
    assert "p.csv differs" in messages
    assert "local.csv" not in messages


def test_schema_accepts_bundled_workflows_and_rejects_invalid_settings():
    validator = jsonschema.Draft202012Validator(build_workflow_schema(load_registry()))
    validator.check_schema(validator.schema)
    for path in [*find_bundled_workflows().values(), *find_bundled_meta_nodes().values()]:
        validator.validate(json.loads(path.read_text(encoding="utf-8")))
    for invalid in (
        make_node("TopGenes", top=0),
        make_node("TopGenes", tops=1),
        make_node("Nothing"),
    ):
        assert not validator.is_valid({"format": 1, "nodes": {"n": invalid}})
