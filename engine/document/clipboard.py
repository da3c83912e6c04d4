"""Copy and paste. The clipboard text is a workflow document, so any editor can paste it."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cogloom.engine.document import edits, tree
from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.document.json_writer import dump_json
from cogloom.engine.document.meta_nodes import find_referenced_names
from cogloom.engine.document.names import make_unique_name
from cogloom.engine.document.tree import INPUTS_ID, Json, omit_keys
from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.json_parsing import MAX_JSON_BYTES
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.planning.outline import NodePath


class PasteResult(NamedTuple):
    document: Json
    node_ids: list[str]
    note_ids: list[str]
    migration_notices: list[Problem]


def copy_nodes(
    analysis: WorkflowAnalysis,
    path: NodePath,
    graph: Json,
    node_ids: Collection[str],
    note_ids: Collection[str],
) -> str:
    """Serialize nodes and notes of `graph`, whose `layout` must list every node."""
    copied = edits.remove_nodes(graph, graph["layout"].keys() - {*node_ids, INPUTS_ID})
    fragment = {
        "nodes": copied["nodes"],
        "notes": {key: note for key, note in graph.get("notes", {}).items() if key in note_ids},
        "layout": omit_keys(copied.get("layout", {}), [INPUTS_ID]),
    }
    directory = analysis.locate_graph(path)[1]
    header = {"format": WORKFLOW_FORMAT, "folder": str(directory)}
    source = replace(analysis.location, directory=directory).make_source(header | fragment)
    names = {*find_referenced_names(analysis, path, fragment), *get_workflow_parameters(source)}
    declared = analysis.relocate_graph((), directory).get("params", {})
    parameters = {name: parameter for name, parameter in declared.items() if name in names}
    return dump_json({**header, "params": parameters, **fragment}).decode()


def paste_nodes(
    analysis: WorkflowAnalysis,
    document: Json,
    path: NodePath,
    text: str,
    top_left: edits.Coordinates,
) -> PasteResult:
    """Add the nodes, notes and parameters of `text` to the graph at `path`."""
    fragment, notices = _parse_fragment(text, analysis.source.directory)
    variables, parameters = analysis.get_node_info(path).variables, fragment.get("params", {})
    for name, parameter in omit_keys(parameters, variables).items():
        document = tree.set_entry(document, "params", name, parameter)

    graph, new_ids, note_ids = tree.get_graph(document, path), dict[str, str](), []
    nodes, notes = fragment.get("nodes", {}), fragment.get("notes", {})
    for node_id in nodes:
        new_ids[node_id] = make_unique_name(node_id, {*graph.get("nodes", {}), *new_ids.values()})
    positions = {n: [*fragment.get("layout", {}).get(n, []), 0, 0][:2] for n in nodes}
    boxes = {key: [*note.get("box", []), 0, 0, 0, 0][:4] for key, note in notes.items()}
    corners = [*positions.values(), *boxes.values()]
    dx, dy = (top_left[axis] - min((c[axis] for c in corners), default=0) for axis in (0, 1))

    for node_id, spec in nodes.items():
        sources = {port: tree.split_wire(wire) for port, wire in spec.get("in", {}).items()}
        wires = {
            port: tree.join_wire(new_ids.get(source_id, INPUTS_ID), name)
            for port, (source_id, name) in sources.items()
            if source_id in new_ids
            or (source_id == INPUTS_ID and name in {*variables, *parameters})
        }
        (x, y), spec = positions[node_id], tree.set_or_omit_key(spec, "in", wires)
        graph = edits.add_node(graph, new_ids[node_id], spec, (x + dx, y + dy))
    for key, (x, y, *size) in boxes.items():
        note_ids.append(make_unique_name(key, graph.get("notes", {})))
        box = edits.round_coordinates([x + dx, y + dy, *size])
        graph = edits.set_note(graph, note_ids[-1], text=notes[key].get("text", ""), box=box)
    document = tree.replace_graph(document, path, graph)
    return PasteResult(document, list(new_ids.values()), note_ids, notices)


def _parse_fragment(text: str, target: Path) -> tuple[Json, list[Problem]]:
    try:
        stored = json.loads(text[:MAX_JSON_BYTES])
        directory = Path(stored.get("folder", target))
    except ValueError, RecursionError, AttributeError, TypeError:
        raise InputError("the clipboard contains no nodes.", "Copy nodes first.") from None
    migrated = migrate_workflow(omit_keys(stored, ["folder"]), "clipboard")
    fragment = DocumentLocation(directory, "clipboard").relocate_document(migrated.document, target)
    return fragment, list(migrated.notices)
