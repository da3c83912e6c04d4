import json
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.json_writer import patch_json
from cogloom.engine.errors import CogloomError
from cogloom.engine.planning.plan import Constant, Output
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.plugins.registry import find_bundled_workflows, load_registry
from cogloom.engine.sharing.packing import pack_bundle
from cogloom.engine.storage.loader import open_workflow
from cogloom.gui.export.svg import render_workflow_svg
from cogloom.gui.interaction.pending_wire import PendingWire
from cogloom.gui.scene.builder import build_scene
from cogloom.gui.scene.model import PortRef
from cogloom.gui.state import components, operations
from cogloom.gui.state.catalog import list_palette_entries, search_entries
from cogloom.gui.state.forms import Forms, format_value, parse_value

from helpers.editing import get_palette_entry, get_states, make_chain, open_session, write_workflow
from helpers.project import make_loop, make_node

COGNET = find_bundled_workflows()["cognet"]


def make_nested_nodes():
    body = {"part": {"use": "prepare-data", "forward": True, "in": {"table": "$rows"}}}
    return make_chain() | {
        "repeat": make_loop("CountingLoop", body, wires={"rows": "small.table"}, count=2)
    }


def apply_random_edit(session, choose):
    scene, forms = session.scene, Forms(session)
    keys = [*scene.cards, *scene.notes]
    session.select([choose(keys) for _ in range(choose([1, 2]))] if keys else [])
    ports = [end for key in scene.cards for end in scene.iter_ports(key)]
    fields = (
        forms.get_node_fields((*session.graph_path, session.selected_nodes[0]))
        if session.selected_nodes
        else []
    )
    titles = ["Filter Rows", "For Each", "Switch", "Meta-node", "Prepare data", "Study"]

    def connect_ports():
        start = choose(ports)
        if start.is_output and (targets := PendingWire(session, start).compatible_ports):
            operations.connect_ports(session, start, choose(targets))

    def run_menu_action():
        if entries := list(forms.iter_menu_actions(choose(fields))):
            choose(entries)[1]()

    choices = [
        (True, lambda: operations.add_node(session, get_palette_entry(choose(titles)), (0, 0))),
        (True, lambda: operations.add_note(session, (0, 0))),
        (True, lambda: operations.delete_selection(session)),
        (True, lambda: operations.apply_auto_layout(session)),
        (
            True,
            lambda: session.open_graph(
                choose([p for p in session.analysis.node_infos if session.analysis.has_body(p)])
            ),
        ),
        (ports, connect_ports),
        (scene.links, lambda: operations.disconnect_port(session, choose(scene.links).target)),
        (
            session.selected_nodes,
            lambda: session.move_items({session.selected_nodes[0]: (choose([3, 400]), 7)}, {}),
        ),
        (session.selected_nodes, lambda: operations.duplicate_selection(session)),
        (session.selected_nodes, lambda: operations.collapse_selection(session)),
        (operations.can_expand(session), lambda: operations.expand_selection(session)),
        (fields, run_menu_action),
        (
            fields and fields[0].edit_target,
            lambda: forms.set_value(fields[0], choose([None, "x", 3])),
        ),
        (session.history.undo_stack, session.undo),
    ]
    with suppress(CogloomError):
        choose([action for is_possible, action in choices if is_possible])()


@settings(max_examples=25)
@given(st.randoms(use_true_random=False))
def test_random_edits_can_be_undone_and_redone(tmp_path_factory, random):
    directory = tmp_path_factory.mktemp("series")
    with open_session(
        write_workflow(directory / "flow.json", make_nested_nodes()), directory
    ) as session:
        start = json.dumps(session.document)
        for _ in range(14):
            apply_random_edit(session, random.choice)
        end, edit_count = json.dumps(session.document), len(session.history.undo_stack)
        assert json.dumps(json.loads(patch_json(session.file.content, session.document))) == end
        for _ in range(edit_count):
            session.undo()
        assert (json.dumps(session.document), session.is_modified) == (start, False)
        for _ in range(edit_count):
            session.redo()
        assert json.dumps(session.document) == end


def test_undo_opens_the_edited_graph_and_merges_keystrokes(edit):
    session = edit(make_nested_nodes())
    forms = Forms(session)
    session.open_graph(("repeat", "part"))
    operations.add_node(session, get_palette_entry("Table Creator"), (0, 300))
    assert "use" not in session.analysis.get_spec(session.graph_path)
    for text in ("a", "ab", "abc"):
        forms.set_value(forms.get_node_fields((*session.graph_path, "table_creator"))[0], text)
    session.open_graph(())
    session.undo()
    assert (session.graph_path, session.selection) == (("repeat", "part"), {"table_creator"})
    assert session.analysis.get_spec((*session.graph_path, "table_creator")) == {
        "type": "TableCreator@1"
    }
    assert session.log[-1].text == "Undid in repeat/part: Set text"


def hash_computations(analysis):
    """Hash what each step computes, independently of the meta-nodes that contain it."""
    hashes = {}

    def describe_source(wire):
        if isinstance(wire, Output):
            return hashes.get(wire.step), wire.port
        return wire.value if isinstance(wire, Constant) else type(wire).__name__

    for step in analysis.fingerprints:
        arguments = sorted(
            (name, repr(describe_source(s))) for name, s in (step.settings | step.inputs).items()
        )
        seed = step.path[-1] if step.node_class.stochastic else None
        hashes[step] = hash((step.node_class.__name__, seed, len(step.loops), repr(arguments)))
    return sorted(hashes.values()), [str(problem) for problem in analysis.problems]


@pytest.mark.parametrize("name", ["cognet", "demo", "pathfindr"])
def test_expanding_and_collapsing_change_no_computation(edit, name):
    session = edit(find_bundled_workflows()[name])
    before = hash_computations(session.analysis)
    for path in [p for p in session.analysis.node_infos if 0 < len(p) < 4]:
        session.open_graph(path[:-1], path[-1:])
        if operations.can_expand(session) and not session.analysis.is_switch(path[:-1]):
            operations.expand_selection(session)
            assert hash_computations(session.analysis) == before, path
            operations.collapse_selection(session)
            assert hash_computations(session.analysis) == before, path
            session.undo()
            session.undo()


def test_collapsing_rejects_a_selection_that_would_create_a_cycle(edit):
    session = edit(make_chain())
    session.select(["typed", "save"])
    with pytest.raises(CogloomError, match="small"):
        operations.collapse_selection(session)


def test_an_invalid_connection_is_rejected_with_its_cause(edit):
    session = edit(
        make_chain()
        | {
            "files": make_node("ListFiles"),
            "read": make_node("TableReader"),
            "sort": make_node("SortRows", {"table": "small.table"}),
        }
    )
    table, paths = (
        PendingWire(session, PortRef(*end, True)) for end in [("sort", "table"), ("files", "paths")]
    )
    assert table.compatible_ports == [PortRef("save", "table")]
    assert "cycle" in table.get_port_error(PortRef("small", "table"))
    assert "outputs" in table.get_port_error(PortRef("typed", "table", True))
    assert "list of path" in paths.get_port_error(PortRef("read", "path"))
    assert "For Each" in paths.get_port_error(PortRef("read", "path"))


def test_pasting_in_another_directory_preserves_wires_paths_and_parameters(edit, tmp_path):
    write_workflow(tmp_path / "work/genes.csv", {})
    nodes = {
        "typed": make_node("TableReader", path="genes.csv"),
        "small": make_node("FilterRows", {"table": "typed.table", "column": "$by"}),
    }
    source = edit(nodes, params={"by": {"type": "text", "default": "p"}})
    source.select(nodes)
    target = edit(write_workflow(tmp_path / "other/flow.json", make_chain()))
    operations.paste_text(target, operations.copy_selection(source), (0, 400))
    assert target.document["nodes"]["small_2"]["in"] == {"table": "typed_2.table", "column": "$by"}
    assert target.document["params"] == source.document["params"]
    assert list(target.analysis.iter_input_paths(())) == [tmp_path / "work/genes.csv"]
    for text in ("", "some words", "[1]", '{"nodes": 3}', '{"format": 1, "folder": 7}'):
        with pytest.raises(CogloomError):
            operations.paste_text(target, text, (0, 0))


def test_a_setting_becomes_a_parameter_that_the_command_line_can_set(edit):
    session = edit(make_chain())
    forms = Forms(session)
    dict(forms.iter_menu_actions(forms.get_node_fields(("small",))[1]))[
        "Convert to workflow parameter"
    ]()
    session.save(session.file.path)
    assert [(f.label, f.value) for f in forms.get_workflow_fields()] == [
        ("Condition", "<"),
        ("Seed", None),
    ]
    plan = make_plan(open_workflow(session.file.path), {"condition": ">"})
    assert plan.root.steps[1].settings["condition"].value == ">"


def test_a_forwarded_parameter_is_set_and_validated_from_a_nested_node(edit):
    session = edit(COGNET)
    forms = Forms(session)
    order = [field.label for field in forms.get_workflow_fields()]

    def get_splits_field():
        return next(f for f in forms.get_node_fields(("each", "study")) if f.label == "Splits")

    forms.set_value(get_splits_field(), parse_value("many", int))
    assert "many" in get_splits_field().problem
    forms.set_value(get_splits_field(), parse_value("7", int))
    assert (get_splits_field().problem, session.document["params"]["splits"]["default"]) == ("", 7)
    assert [field.label for field in forms.get_workflow_fields()] == order
    forms.set_value(get_splits_field(), None)
    assert not session.is_modified


@given(st.lists(st.text("ab, [", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_a_list_round_trips_through_its_text_field(items):
    assert parse_value(format_value(items), list[str]) == items


def test_leakage_is_explained_on_the_node_that_causes_it(edit):
    nodes = {
        "typed": make_chain()["typed"],
        "data": make_node("ChooseClasses", {"table": "typed.table"}),
        "fit": make_node("FitPredict", {"train": "data.data", "test": "data.data"}),
        "score": make_node("Score", {"predictions": "fit.predictions"}),
    }
    session = edit(nodes)
    messages = {key: session.progress.get_status((key,)).error_message for key in nodes}
    assert [key for key, message in messages.items() if "Leakage" in message] == ["fit"]


def test_every_palette_entry_has_a_card_a_form_and_a_search_match(edit):
    session = edit({f"n{index}": entry.spec for index, entry in enumerate(list_palette_entries())})
    for index, entry in enumerate(list_palette_entries()):
        path = (f"n{index}",)
        labels = [field.setting.name for field in Forms(session).get_node_fields(path)]
        assert labels == list(session.analysis.get_setting_types(path))
        assert session.scene.cards[path[0]].badge == entry.badge
        assert (
            search_entries(list_palette_entries(), entry.title)[0].title.casefold()
            == entry.title.casefold()
        )


@pytest.mark.parametrize("name", find_bundled_workflows())
def test_auto_layout_is_left_to_right_without_overlap(edit, name):
    analysis = edit(find_bundled_workflows()[name]).analysis
    graphs = {id(analysis.get_graph(p)): p for p in analysis.node_infos if analysis.has_body(p)}
    for path in graphs.values():
        scene = build_scene(analysis, path, analysis.get_graph(path) | {"layout": {}})
        assert not any(a.intersects(b) for a, b in combinations(scene.rects.values(), 2))
        assert all(
            scene.get_port_position(start)[0] < scene.get_port_position(end)[0]
            for start, end in scene.links
        )


def test_a_saved_component_keeps_its_ports(edit, tmp_path, monkeypatch):
    monkeypatch.setenv("COGLOOM_CONFIG", str(tmp_path / "config"))
    session = edit(make_chain())
    session.select(["small"])
    operations.collapse_selection(session)
    components.save_component(session.analysis, ("meta_node",), "Small p")
    ((spec, _),) = components.load_components()
    card = edit({"component": spec}).scene.cards["component"]
    assert (card.title, card.inputs[0].name, card.outputs[0].name) == ("Small p", "table", "table")


def test_a_bundle_opens_as_a_self_contained_copy(edit, tmp_path):
    write_workflow(tmp_path / "work/genes.csv", {})
    write_workflow(
        tmp_path / "work/part.json", {"read": make_node("TableReader", path="genes.csv")}
    )
    path = write_workflow(tmp_path / "work/flow.json", {"part": {"use": "part.json"}})
    (tmp_path / "sent").mkdir()
    pack_bundle(make_plan(open_workflow(path)), tmp_path / "sent/flow.cogloom", with_data=True)
    session = edit(tmp_path / "sent/flow.cogloom")
    assert (session.file.path, get_states(session)) == (None, {"part": "READY"})
    session.save(tmp_path / "sent/mine.json")
    assert not WorkflowAnalysis(
        session.document, replace(session.location, allowed_paths=())
    ).problems


def test_a_diagram_is_valid_svg_and_escapes_titles(tmp_path):
    nodes = make_chain() | {"odd": make_node("TableCreator") | {"title": '<a href="x">\x00\udcff'}}
    svg = ElementTree.fromstring(
        render_workflow_svg(open_workflow(write_workflow(tmp_path / "f.json", nodes)))
    )
    labels = {element.get("aria-label") for element in svg.iter()}
    assert {"Filter Rows", "small.csv", '<a href="x"> ?'} <= labels


def test_the_palette_omits_internal_nodes():
    node_classes = load_registry().nodes.values()
    public_tags = {cls.get_type_tag() for cls in node_classes if not cls.internal}
    assert len(public_tags) < len(node_classes)
    assert {e.spec["type"] for e in list_palette_entries() if "type" in e.spec} == public_tags


def test_a_new_study_has_an_empty_body_with_train_and_selection(edit):
    session = edit({})
    operations.add_node(session, get_palette_entry("Study"), (0, 0))
    session.open_graph(("study",))
    assert session.graph["nodes"] == {}
    assert [port.name for port in session.scene.cards["$in"].outputs] == ["train"]
    assert list(session.analysis.get_required_outputs(("study",))) == ["selection"]


def test_an_edit_inside_a_study_inlines_its_body_and_changes_both_expansions(edit):
    session, path = edit(COGNET), ("each", "study", "pathfindr")
    forms = Forms(session)

    def get_field():
        return next(f for f in forms.get_node_fields(path) if f.label == "Max set size")

    parameters = [field.label for field in forms.get_workflow_fields()]
    if detach_setting := dict(forms.iter_menu_actions(get_field())).get("Set on this node"):
        detach_setting()
    forms.set_value(get_field(), 77)
    study = session.analysis.get_spec(path[:-1])
    assert (study["type"], "use" in study, session.analysis.problems) == ("Study@2", False, [])
    assert [s.settings["max_set_size"].value for s in session.analysis.steps_under[path]] == [
        77,
        77,
    ]
    assert [field.label for field in forms.get_workflow_fields()] == parameters
