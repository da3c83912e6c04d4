"""Workflows, clipboard text, recovery files and components from release 0.1.0, in the editor."""

import json
import shutil
from pathlib import Path

import pytest

from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.errors import NewerReleaseError
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.gui.scene.builder import build_scene
from cogloom.gui.state import operations
from cogloom.gui.state.components import get_component_path, load_components
from cogloom.gui.state.recovery import find_recovery_files
from cogloom.workflows.api import load

from helpers.editing import open_session, write_workflow

RELEASE = Path(__file__).parent / "release_0_1_0"
WORKFLOWS = [
    path.relative_to(RELEASE).as_posix()
    for pattern in ("workflows/*.json", "edited/*.json", "every-node.json", "*.cogloom")
    for path in sorted(RELEASE.glob(pattern))
]
OLD_DOCUMENT = {
    "format": 1,
    "nodes": {"table": {"type": "TypedTable@1", "settings": {"text": "x"}}},
}


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "release")


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_workflow_opens_and_saves(release, tmp_path, name):
    saved_path = (release / name).with_suffix(".json")
    with open_session(release / name, tmp_path) as session:
        analysis = session.analysis
        assert not analysis.problems
        for path in filter(analysis.has_body, analysis.node_infos):
            assert build_scene(analysis, path, analysis.get_graph(path)).cards
        session.save(saved_path)
    with open_session(saved_path, tmp_path) as session:
        assert session.document == json.loads(saved_path.read_bytes())
        assert (session.file.migration_notices, session.analysis.problems) == ((), [])
        fingerprints = [*session.analysis.fingerprints.values()]
    if name.endswith(".cogloom"):
        assert list(release.rglob("bundle-data-*"))
    else:
        assert fingerprints == [*analysis.fingerprints.values()]
    if name.startswith("workflows/"):
        assert not list(release.rglob("*.original*"))


def save_in_editor(path):
    with open_session(path, path.parent) as session:
        assert session.file.migration_notices
        session.save(path)
        assert "method.original-2.json" in session.log[-1].text
        session.save(path)


def save_in_python(path):
    flow = load(path)
    flow.save(path)
    flow.save(path)


@pytest.mark.parametrize("save", [save_in_editor, save_in_python])
def test_saving_merged_methods_keeps_the_original_file(release, save):
    path = release / "edited/method.json"
    original = path.read_bytes()
    path.with_suffix(".original.json").write_text("unrelated")
    save(path)
    assert json.loads(path.read_bytes())["format"] == WORKFLOW_FORMAT
    assert {p.name: p.read_bytes() for p in path.parent.glob("method.original*")} == {
        "method.original.json": b"unrelated",
        "method.original-2.json": original,
    }


def test_clipboard_text_is_migrated(tmp_path):
    with open_session(write_workflow(tmp_path / "flow.json", {}), tmp_path) as session:
        operations.paste_text(session, json.dumps(OLD_DOCUMENT | {"folder": str(tmp_path)}), (0, 0))
        assert session.document["nodes"]["table"]["type"] == "TableCreator@1"
        with pytest.raises(NewerReleaseError):
            operations.paste_text(session, json.dumps({"format": WORKFLOW_FORMAT + 1}), (0, 0))


def test_a_component_is_migrated(tmp_path, monkeypatch):
    monkeypatch.setenv("COGLOOM_CONFIG", str(tmp_path))
    (path := get_component_path("Old")).parent.mkdir()
    path.write_text(json.dumps(OLD_DOCUMENT))
    ((spec, _),) = load_components()
    assert spec["body"]["nodes"]["table"]["type"] == "TableCreator@1"


def test_a_recovery_file_is_migrated_and_keeps_its_merged_methods(tmp_path):
    saved = (RELEASE / "workflows/cognet.json").read_bytes()
    edited = json.loads((RELEASE / "edited/method.json").read_bytes())
    path = tmp_path / "work/flow.json"
    fields = ["flow", str(path.parent), str(path), [], saved.hex(), edited]
    (tmp_path / "killed.json").write_text(json.dumps(fields))
    (recovery,) = find_recovery_files(tmp_path)
    assert recovery.document == WorkflowFile.open(RELEASE / "edited/method.json").document
    path.parent.mkdir()
    assert (
        json.loads(recovery.file.save(recovery.document, path).backup_path.read_bytes()) == edited
    )
