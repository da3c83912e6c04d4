"""Inserts, replaces, bypasses and aligns nodes in the open graph. Each is one undo step."""

from collections.abc import Mapping
from typing import Literal

import networkx as nx

from cogloom.engine.document import edits
from cogloom.engine.document.names import make_unique_name
from cogloom.engine.document.tree import (
    Json,
    join_wire,
    omit_keys,
    set_entry,
    set_key,
    set_or_omit_key,
    split_wire,
)
from cogloom.engine.port_types import PortType, is_assignable
from cogloom.engine.utils.formatting import format_list
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.scene.layout import COLUMN_GAP
from cogloom.gui.scene.model import (
    CARD_WIDTH,
    HEADER_HEIGHT,
    NEW_PORT,
    PORT_ROW_HEIGHT,
    Link,
    Scene,
)
from cogloom.gui.state.catalog import PaletteEntry, list_palette_entries
from cogloom.gui.state.session import Session

PortTypes = Mapping[str, PortType]
Edge = Literal["left", "top", "right", "bottom"]


def match_link_ports(
    session: Session, link: Link, inputs: PortTypes, outputs: PortTypes
) -> tuple[str, str] | None:
    """Return the input and the output through which a node can carry `link`."""
    source_type, target_type = (session.scene.get_port(port).type for port in link)
    name = next((n for n, t in inputs.items() if is_assignable(t, source_type)), None)
    names = [n for n, t in outputs.items() if is_assignable(target_type, t)]
    if not (name and names) or session.analysis.is_switch(session.graph_path):
        return None
    # The input of a loop has no declared type, and an output of the wire's type is the closest.
    return name, min(names, key=lambda n: (n != name, outputs[n] != source_type))


def get_free_ports(session: Session, node_id: str) -> tuple[PortTypes, PortTypes]:
    """Return the ports of a node without wires. For any other card, both are empty."""
    scene = session.scene
    is_wired = any(port.card == node_id for link in scene.links for port in link)
    if is_wired or node_id not in session.graph.get("nodes", {}):
        return {}, {}
    card = scene.cards[node_id]
    inputs = {port.name: port.type for port in card.inputs if port.name != NEW_PORT}
    return inputs, {port.name: port.type for port in card.outputs}


def find_converters(session: Session, link: Link) -> list[PaletteEntry]:
    """Return the entries that can join the ports of `link` and need no other input."""
    entries = [
        entry
        for entry in list_palette_entries()
        if len(entry.required_inputs) == 1
        and match_link_ports(session, link, entry.required_inputs, entry.ports[1])
    ]
    return sorted(entries, key=lambda entry: not entry.is_converter)


def insert_entry(session: Session, entry: PaletteEntry, link: Link) -> None:
    """Add a node between the ports of `link`, which need not be connected yet."""
    ports = match_link_ports(session, link, *entry.ports)
    assert ports
    node_id = make_unique_name(entry.node_id, session.scene.cards)
    _insert_node(session, link, node_id, entry.spec, ports, f"Insert {entry.title}")


def insert_existing_node(session: Session, node_id: str, link: Link) -> None:
    ports = match_link_ports(session, link, *get_free_ports(session, node_id))
    assert ports
    label = f"Insert {session.scene.cards[node_id].title}"
    _insert_node(session, link, node_id, session.graph["nodes"][node_id], ports, label)


def _insert_node(
    session: Session, link: Link, node_id: str, spec: Json, ports: tuple[str, str], label: str
) -> None:
    scene, (source, target) = session.scene, link
    left = scene.rects[source.card].right + COLUMN_GAP
    top = scene.get_port_position(source)[1] - HEADER_HEIGHT - PORT_ROW_HEIGHT / 2
    shift = max(0, left + CARD_WIDTH + COLUMN_GAP - scene.rects[target.card].left)
    downstream = nx.descendants(
        nx.DiGraph([(a.card, b.card) for a, b in (*scene.links, link)]), target.card
    )
    positions = {
        key: (x + shift * (key == target.card or key in downstream), y)
        for key, (x, y) in scene.positions.items()
        if key != node_id
    }
    others = Scene({key: scene.cards[key] for key in positions}, positions)

    def transform(graph: Json) -> Json:
        graph = edits.move_nodes(graph, positions)
        node = graph.get("nodes", {}).get(node_id, spec)
        graph = edits.add_node(graph, node_id, node, others.find_free_position((left, top)))
        graph = edits.connect_port(graph, join_wire(source.card, source.port), node_id, ports[0])
        return edits.connect_port(graph, join_wire(node_id, ports[1]), target.card, target.port)

    session.edit_graph(label, transform)
    session.select([node_id])


def replace_node(session: Session, old_id: str, entry: PaletteEntry) -> None:
    """Replace a node, keeping the wires and settings that the new one accepts."""
    analysis, path = session.analysis, (*session.graph_path, old_id)
    # The id of a branch is its case.
    is_branch = analysis.is_switch(session.graph_path)
    new_id = old_id if is_branch else make_unique_name(entry.node_id, session.scene.cards)
    (inputs, outputs), old = entry.ports, analysis.get_node_info(path)
    old_types, dropped = analysis.get_setting_types(path), list[str]()
    shared_settings = {n: t for n, t in entry.setting_types.items() if old_types.get(n) == t}

    def choose_input(port: str, used: Json) -> str | None:
        if port in old_types:
            return port if port in shared_settings else None
        names = (n for n in inputs if n not in used and (n == port or n not in old.wires))
        matches = [name for name in names if is_assignable(inputs[name], old.wires[port].type)]
        return port if port in matches else next(iter(matches), None)

    def transform(graph: Json) -> Json:
        spec, wires = graph["nodes"][old_id], dict[str, str]()
        for port, wire in spec.get("in", {}).items():
            if name := choose_input(port, wires):
                wires[name] = wire
            else:
                dropped.append(port)
        settings = {n: v for n, v in spec.get("settings", {}).items() if n in shared_settings}
        spec = set_or_omit_key(set_or_omit_key(entry.spec, "settings", settings), "in", wires)
        replaced = edits.remove_nodes(graph, [old_id])
        replaced = edits.add_node(replaced, new_id, spec, graph["layout"][old_id])
        for wire, target, port in edits.iter_wires(graph):
            source_id, old_port = split_wire(wire)
            if source_id == old_id:
                port_type = analysis.resolve_wire(path[:-1], wire).type
                names = [n for n, t in outputs.items() if is_assignable(port_type, t)]
                if name := old_port if old_port in names else next(iter(names), None):
                    replaced = edits.connect_port(replaced, join_wire(new_id, name), target, port)
                else:
                    dropped.append(old_port)
        return replaced

    session.edit_graph(f"Replace with {entry.title}", transform)
    session.select([new_id])
    if dropped:
        session.log_message(f"{entry.title} has no match for the wires of {format_list(dropped)}.")


def is_selection_bypassed(session: Session) -> bool:
    specs = [session.graph["nodes"][node_id] for node_id in session.selected_nodes]
    return bool(specs) and all(spec.get("bypass") for spec in specs)


def toggle_bypass(session: Session) -> None:
    """Bypass the selected nodes, or restore them if all are bypassed."""
    node_ids, is_bypassed = session.selected_nodes, is_selection_bypassed(session)

    def transform(graph: Json) -> Json:
        for node_id in node_ids:
            spec = omit_keys(graph["nodes"][node_id], ["bypass"])
            spec = spec if is_bypassed else set_key(spec, "bypass", True)
            graph = set_entry(graph, "nodes", node_id, spec)
        return graph

    session.edit_graph("Restore bypassed nodes" if is_bypassed else "Bypass", transform)


def align_selection(session: Session, edge: Edge) -> None:
    rects = {key: rect for key, rect in session.scene.rects.items() if key in session.selection}
    line = getattr(Rect.union(rects.values()), edge)
    positions: dict[str, Point] = {}
    for key, rect in rects.items():
        offset = line - getattr(rect, edge)
        positions[key] = rect.translate(*(offset, 0) if edge in ("left", "right") else (0, offset))[
            :2
        ]
    session.move_items(positions, {})
