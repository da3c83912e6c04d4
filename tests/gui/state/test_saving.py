import difflib
import json

import pytest

from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.errors import CogloomError
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, find_bundled_workflows
from cogloom.engine.storage.loader import open_workflow
from cogloom.gui.state import operations
from cogloom.gui.state.forms import Forms
from cogloom.gui.state.recovery import Autosave, find_recovery_files

from helpers.editing import get_palette_entry, get_states, make_chain, write_workflow
from helpers.project import make_node

HAND_FORMATTED = """{ "format":2,
\t"nodes" : {
\t\t"a": {"type":"SplitText", "settings": {"text": "caf\\u00e9, \N{GREEK SMALL LETTER BETA}"}},

\t\t"b": {"type":"Unheard@3", "in": {"x": "a.items"}, "settings": {"k": 1.50, "e": 1e-3},
\t\t      "colour": [ 1,2 ]}
\t},
\t"remark": "kept"
}"""
ENCODINGS = {
    "tabs": HAND_FORMATTED.encode(),
    "Notepad": b"\xef\xbb\xbf" + HAND_FORMATTED.replace("\n", "\r\n").encode(),
    "UTF-16": HAND_FORMATTED.encode("utf-16"),
    "indented": json.dumps(json.loads(HAND_FORMATTED), indent=4).encode(),
}


def count_changed_lines(before, after):
    old, new = (text.decode(json.detect_encoding(text)).split("\n") for text in (before, after))
    opcodes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in opcodes if tag != "equal")


def test_saving_an_unmodified_bundled_workflow_preserves_its_bytes(tmp_path):
    for path in [*find_bundled_workflows().values(), *find_bundled_meta_nodes().values()]:
        file = WorkflowFile.open_copy(path)
        file.save(file.document, tmp_path / "copy.json")
        assert (tmp_path / "copy.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("encoding", [*ENCODINGS, "bundled"])
def test_saving_preserves_formatting_and_each_move_changes_one_line(edit, tmp_path, encoding):
    path, original = tmp_path / "flow.json", ENCODINGS.get(encoding)
    path.write_bytes(original := original or find_bundled_workflows()["cognet"].read_bytes())
    session = edit(path)
    session.save(path)
    assert path.read_bytes() == original

    first, second, *_ = session.scene.cards
    for x, key in enumerate([first, second, first]):
        before, positions = path.read_bytes(), dict(session.scene.positions)
        session.move_items({key: (x, 500)}, {})
        session.save(path)
        assert count_changed_lines(before, path.read_bytes()) == 1
        assert edit(path).scene.positions == positions | {key: (x, 500)}


def test_moving_one_node_in_a_stored_layout_changes_one_line(edit, tmp_path):
    session, path = edit(find_bundled_workflows()["cognet"]), tmp_path / "flow.json"
    session.open_graph(("each",))
    operations.add_node(session, get_palette_entry("Table Creator"), (0, 300))
    session.save(path)
    before = path.read_bytes()
    session.move_items({"read": (1, 2)}, {})
    session.save(path)
    assert count_changed_lines(before, path.read_bytes()) == 1


def test_an_unknown_node_type_is_a_placeholder_and_is_saved_unchanged(edit, tmp_path):
    (path := tmp_path / "flow.json").write_text(HAND_FORMATTED, encoding="utf-8")
    session = edit(path)
    assert [port.name for port in session.scene.cards["b"].inputs] == ["x"]
    assert get_states(session) == {"a": "READY", "b": "FAILED"}
    operations.add_node(session, get_palette_entry("Table Creator"), (0, 300))
    session.save(path)
    assert set(HAND_FORMATTED.split("\n")[:5]) <= set(path.read_text(encoding="utf-8").split("\n"))
    saved, original = json.loads(path.read_bytes()), json.loads(HAND_FORMATTED)
    assert (saved["nodes"]["b"], saved["remark"]) == (original["nodes"]["b"], "kept")


def test_a_file_with_a_duplicate_key_is_rejected(tmp_path):
    (path := tmp_path / "flow.json").write_text('{"format": 1, "nodes": {"a": {}, "a": {}}}')
    with pytest.raises(CogloomError, match='"a"'):
        WorkflowFile.open(path)


def test_a_failed_save_preserves_the_file_and_the_edits(edit, monkeypatch):
    session = edit(make_chain())
    path, before = session.file.path, session.file.content
    session.move_items({"typed": (5, 5)}, {})

    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(CogloomError, match="No space left"):
        session.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    assert session.is_modified


def get_path_field(session):
    return Forms(session).get_node_fields(("read",))[0]


def test_a_selected_file_is_found_after_its_directory_is_moved(edit, tmp_path):
    session = edit({"read": make_node("TableReader")})
    (data := session.file.directory / "genes.csv").write_text("gene\nTP53\n")
    Forms(session).set_path(get_path_field(session), data)
    session.save(session.file.path)
    moved = session.file.directory.rename(tmp_path / "moved")
    assert list(edit(moved / "flow.json").analysis.iter_input_paths(())) == [moved / "genes.csv"]
    (moved / "genes.csv").unlink()
    assert get_states(edit(moved / "flow.json")) == {"read": "FAILED"}


def test_saving_to_another_directory_relocates_the_undo_history(edit, tmp_path):
    for directory in ("work", "other"):
        for name in ("first.csv", "second.csv"):
            write_workflow(tmp_path / directory / name, {})
    session = edit({"read": make_node("TableReader", path="first.csv")})
    Forms(session).set_value(get_path_field(session), "second.csv")
    session.save(path := tmp_path / "other/flow.json")
    x = make_plan(open_workflow(path)).root.steps[0]
    assert x.settings["path"].value == tmp_path / "work/second.csv"
    session.undo()
    assert list(session.analysis.iter_input_paths(())) == [tmp_path / "work/first.csv"]


def test_a_relocated_path_is_not_mistaken_for_a_catalogue_name(edit, tmp_path):
    session = edit({"read": make_node("TableReader", path=str(tmp_path / "other/kegg"))})
    session.save(write_workflow(tmp_path / "other/flow.json", {}))
    assert list(session.analysis.iter_input_paths(())) == [tmp_path / "other/kegg"]


def test_typing_a_path_grants_that_file_but_no_parent_directory(edit, tmp_path):
    typed_path, other_path = (
        write_workflow(tmp_path / "data" / name, {}) for name in ("typed.csv", "other.csv")
    )
    session = edit(
        {"read": make_node("TableReader"), "other": make_node("TableReader", path=str(other_path))}
    )
    for length in range(len(str(tmp_path)), len(str(typed_path)) + 1):
        Forms(session).set_value(get_path_field(session), str(typed_path)[:length])
    session.save(session.file.path)
    assert get_states(edit(session.file.path)) == {"read": "READY", "other": "FAILED"}
    session.allow_paths([other_path])
    assert get_states(edit(session.file.path)) == {"read": "READY", "other": "READY"}


def test_only_recovery_files_of_exited_editors_are_listed(tmp_path):
    file, autosave = WorkflowFile.create_empty(), Autosave(tmp_path)
    autosave.schedule_write(file, document := file.document | {"nodes": make_chain()})
    autosave.flush()
    (tmp_path / "damaged.json").write_text("[1")
    assert list(find_recovery_files(tmp_path)) == []
    autosave.close()
    assert [(recovery.file, recovery.document) for recovery in find_recovery_files(tmp_path)] == [
        (file, document)
    ]
