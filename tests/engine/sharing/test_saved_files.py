"""Commands keep files that are not theirs, and saved files do not depend on the cache."""

import shutil

import pytest

from cogloom.engine.document.loader import open_for_editing
from cogloom.gui.state.recovery import Autosave
from cogloom.gui.state.session import Session
from cogloom.workflows import api

from helpers.project import make_node


@pytest.fixture
def packed(project):
    project.write_file("in.csv", "a\n1\n")
    nodes = {
        "read": make_node("TableReader", path="in.csv"),
        "save": make_node("TableWriter", {"table": "read.table"}, file="t.csv"),
    }
    project.write_workflow(nodes).run_cli("pack", "flow.json", "--with-data", "-o", "a.cogloom")
    return project


@pytest.mark.parametrize(("command", "name"), [("pack", "b.cogloom"), ("diagram", "b.svg")])
def test_foreign_file_is_not_overwritten(packed, command, name):
    file = packed.write_file(name, "mine")
    status, stderr = packed.run_cli(command, "flow.json", "-o", name)
    assert (status, name in stderr, file.read_text()) == (1, True, "mine")


def test_different_bundle_is_kept_and_an_identical_one_is_not(packed):
    original = (packed.directory / "a.cogloom").read_bytes()
    for _ in range(2):
        assert packed.run_cli("pack", "flow.json", "-o", "a.cogloom") == (0, "")
    assert [file.read_bytes() for file in packed.directory.glob("a.previous*")] == [original]


def test_diagram_is_replaced_only_until_it_is_edited(packed):
    assert [packed.run_cli("diagram", n, "-o", "a.svg")[0] for n in ("demo", "flow.json")] == [0, 0]
    content = (packed.directory / "a.svg").read_bytes().replace(b"<defs>", b"<defs><g/>")
    file = packed.write_file("a.svg", content)
    assert (packed.run_cli("diagram", "demo", "-o", "a.svg")[0], file.read_bytes()) == (1, content)


def save_in_editor(bundle, path):
    session = Session(open_for_editing(bundle), Autosave(path.parent / "unsaved"))
    try:
        session.save(path)
        assert not session.is_modified
    finally:
        session.client.close()


def save_with_api(bundle, path):
    api.load(bundle).save(path)


@pytest.mark.parametrize("save", [save_in_editor, save_with_api])
def test_saved_bundle_has_its_data_beside_it(packed, save):
    path = packed.write_file("saved/other.txt", "").with_name("flow.json")
    save(packed.directory / "a.cogloom", path)
    shutil.rmtree(packed.cache_directory)
    path.parent.rename(packed.directory / "moved")
    assert packed.run_cli("run", "moved/flow.json", "--out", "out")[0] == 0
    assert packed.read_csv_files() == {"t.csv": b"a\n1\n"}
