"""Edits of a single graph. Each function returns a new graph."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import networkx as nx

from cogloom.engine.document.tree import (
    OUTPUTS_ID,
    Json,
    omit_keys,
    remove_entries,
    set_entry,
    set_key,
    set_or_omit_key,
    split_wire,
)
from cogloom.engine.node import Conditional, Loop, Node, Template
from cogloom.engine.port_types import format_type

Coordinates = Sequence[float]


def round_coordinates(coordinates: Coordinates) -> list[int]:
    return [round(coordinate) for coordinate in coordinates]


def make_node_spec(node_class: type[Node]) -> Json:
    """Return the spec of a new node, with an empty body if `node_class` is a container."""
    spec: Json = {"type": node_class.get_type_tag()}
    if issubclass(node_class, Template):
        ports = node_class.BodyInputs.get_ports()
        parameters = {name: {"type": format_type(port.type)} for name, port in ports.items()}
        return spec | {"forward": True, "body": {"params": parameters, "nodes": {}}}
    return spec | {"body": {"nodes": {}}} if issubclass(node_class, Loop | Conditional) else spec


def add_node(graph: Json, node_id: str, spec: Json, position: Coordinates) -> Json:
    graph = set_entry(graph, "nodes", node_id, spec)
    return set_entry(graph, "layout", node_id, round_coordinates(position))


def move_nodes(graph: Json, positions: Mapping[str, Coordinates]) -> Json:
    """Set node positions. New keys are never last, so no other line of the file gains a comma."""
    layout = graph.get("layout", {})
    moved = {node_id: round_coordinates(position) for node_id, position in positions.items()}
    layout = {**omit_keys(moved, layout), **layout, **moved}
    if "layout" in graph or len(moved) != 1 or not graph:
        return set_or_omit_key(graph, "layout", layout)
    *leading_items, last_item = graph.items()
    return dict([*leading_items, ("layout", layout), last_item])


def remove_nodes(graph: Json, node_ids: Collection[str], note_ids: Collection[str] = ()) -> Json:
    """Remove notes, and nodes with all their wires."""

    def remove_wires(parent: Json, section: str) -> Json:
        wires = parent.get(section, {})
        ports = [port for port, wire in wires.items() if split_wire(wire)[0] in node_ids]
        return remove_entries(parent, section, ports) if ports else parent

    remaining = omit_keys(graph.get("nodes", {}), node_ids)
    nodes = {node_id: remove_wires(spec, "in") for node_id, spec in remaining.items()}
    graph = remove_wires(set_or_omit_key(graph, "nodes", nodes), "out")
    return remove_entries(remove_entries(graph, "layout", node_ids), "notes", note_ids)


def connect_port(graph: Json, wire: str, node_id: str, port: str) -> Json:
    """Wire an input or setting, replacing its previous wire or value."""
    if node_id == OUTPUTS_ID:
        return set_entry(graph, "out", port, wire)
    spec = remove_entries(graph["nodes"][node_id], "settings", [port])
    return set_entry(graph, "nodes", node_id, set_entry(spec, "in", port, wire))


def disconnect_port(graph: Json, node_id: str, port: str) -> Json:
    if node_id == OUTPUTS_ID:
        return remove_entries(graph, "out", [port])
    return set_entry(graph, "nodes", node_id, remove_entries(graph["nodes"][node_id], "in", [port]))


def set_setting(graph: Json, node_id: str, name: str, value: Any) -> Json:
    """Set a setting, replacing its wire if it has one. A `value` of None restores the default."""
    spec = remove_entries(graph["nodes"][node_id], "in", [name])
    if value is None:
        return set_entry(graph, "nodes", node_id, remove_entries(spec, "settings", [name]))
    return set_entry(graph, "nodes", node_id, set_entry(spec, "settings", name, value))


def set_note(graph: Json, note_id: str, **changes: Any) -> Json:
    return set_entry(graph, "notes", note_id, graph.get("notes", {}).get(note_id, {}) | changes)


def replace_wires(graph: Json, replacements: Mapping[str, str]) -> Json:
    def replace_section(parent: Json, section: str) -> Json:
        wires = {port: replacements.get(w, w) for port, w in parent.get(section, {}).items()}
        return set_or_omit_key(parent, section, wires)

    nodes = {name: replace_section(spec, "in") for name, spec in graph.get("nodes", {}).items()}
    return replace_section(set_key(graph, "nodes", nodes), "out")


def iter_wires(graph: Json) -> Iterable[tuple[str, str, str]]:
    """Yield `(wire, target_node_id, target_port)` for every wire."""
    for node_id, spec in graph.get("nodes", {}).items():
        yield from ((wire, node_id, port) for port, wire in spec.get("in", {}).items())
    yield from ((wire, OUTPUTS_ID, port) for port, wire in graph.get("out", {}).items())


def build_dependency_graph(graph: Json) -> nx.DiGraph[str]:
    """Return a directed graph with an edge from each wire's source node to its target node."""
    dependencies: nx.DiGraph[str] = nx.DiGraph()
    dependencies.add_nodes_from(graph.get("nodes", {}))
    dependencies.add_edges_from((split_wire(w)[0], target) for w, target, _ in iter_wires(graph))
    return dependencies
