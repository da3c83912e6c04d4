"""User operations on the open graph. Each is one undo step."""

from cogloom.engine.document import clipboard, edits, tree
from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.expansion import expand_meta_node
from cogloom.engine.document.meta_nodes import collapse_nodes
from cogloom.engine.document.names import capitalize_first, make_unique_name
from cogloom.engine.document.tree import Json, get_graph, join_wire, replace_graph
from cogloom.engine.errors import InputError
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.port_types import is_assignable
from cogloom.engine.utils.formatting import format_count
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.scene.builder import NOTE_KEY_PREFIX, build_scene
from cogloom.gui.scene.layout import COLUMN_GAP, compute_layout
from cogloom.gui.scene.model import CARD_WIDTH, NEW_PORT, PortRef
from cogloom.gui.state.catalog import PaletteEntry
from cogloom.gui.state.session import Session


def find_compatible_port(session: Session, entry: PaletteEntry, port: PortRef) -> str | None:
    """Return the first port of `entry` that can be connected to `port`."""
    port_type, (inputs, outputs) = session.scene.get_port(port).type, entry.ports
    if port.is_output:
        return next((name for name in inputs if is_assignable(inputs[name], port_type)), None)
    return next((name for name in outputs if is_assignable(port_type, outputs[name])), None)


def add_node(
    session: Session, entry: PaletteEntry, position: Point, wired_to: PortRef | None = None
) -> None:
    node_id = make_unique_name(entry.node_id, session.scene.cards)

    def transform(graph: Json) -> Json:
        graph = edits.add_node(graph, node_id, entry.spec, position)
        if not (wired_to and (name := find_compatible_port(session, entry, wired_to))):
            return graph
        if wired_to.is_output:
            return _add_wire(session, graph, wired_to, PortRef(node_id, name))
        return _add_wire(session, graph, PortRef(node_id, name, True), wired_to)

    session.edit_graph(f"Add {entry.title}", transform)
    session.select([node_id])
    for notice in entry.migration_notices:
        session.log_message(capitalize_first(notice))


def append_node(session: Session, entry: PaletteEntry, default_position: Point) -> None:
    """Add a node after the selected node, and connect the two if their ports are compatible."""
    scene, node_ids = session.scene, session.selected_nodes
    if len(node_ids) != 1 or session.analysis.is_switch(session.graph_path):
        return add_node(session, entry, scene.find_free_position(default_position))
    rect, ports = scene.rects[node_ids[0]], scene.iter_ports(node_ids[0])
    source = next(
        (p for p in ports if p.is_output and find_compatible_port(session, entry, p)), None
    )
    position = scene.find_free_position((rect.right + COLUMN_GAP, rect.top))
    return add_node(session, entry, position, source)


def connect_ports(
    session: Session, source: PortRef, target: PortRef, replaced_end: PortRef | None = None
) -> None:
    def transform(graph: Json) -> Json:
        graph = edits.disconnect_port(graph, *replaced_end[:2]) if replaced_end else graph
        return _add_wire(session, graph, source, target)

    title = session.scene.cards[target.card].title
    session.edit_graph(f"Connect {source.port} to {title}", transform)


def _add_wire(session: Session, graph: Json, source: PortRef, target: PortRef) -> Json:
    port = target.port
    if port == NEW_PORT and target.card == tree.OUTPUTS_ID:
        port = make_unique_name(source.port, graph.get("out", {}))
    elif port == NEW_PORT:
        analysis, path = session.analysis, (*session.graph_path, target.card)
        used_names = {*analysis.get_node_info(path).variables, *analysis.get_inputs(path)}
        port = make_unique_name(source.port, used_names)
    return edits.connect_port(graph, join_wire(source.card, source.port), target.card, port)


def disconnect_port(session: Session, target: PortRef) -> None:
    node_id, port = target.card, target.port
    if (node_id, port) not in (wire[1:] for wire in edits.iter_wires(session.graph)):
        cause = f'"{port}" is read by nodes inside "{node_id}".'
        raise InputError(cause, f'Open "{node_id}" and disconnect it there.')
    session.edit_graph(f"Disconnect {port}", lambda g: edits.disconnect_port(g, node_id, port))


def delete_selection(session: Session) -> None:
    nodes, notes = session.selected_nodes, session.selected_notes
    if session.selected_link:
        disconnect_port(session, session.selected_link.target)
    elif nodes or notes:
        items = format_count(len(nodes), "node") if nodes else format_count(len(notes), "note")
        session.edit_graph(f"Delete {items}", lambda graph: edits.remove_nodes(graph, nodes, notes))


def copy_selection(session: Session) -> str:
    nodes, notes = session.selected_nodes, session.selected_notes
    graph = session.pin_layout(session.graph)
    return clipboard.copy_nodes(session.analysis, session.graph_path, graph, nodes, notes)


def paste_text(session: Session, text: str, position: Point) -> None:
    path, document = session.graph_path, session.get_editable_document(session.graph_path)
    document = replace_graph(document, path, session.pin_layout(get_graph(document, path)))
    position = session.scene.find_free_position(position)
    result = clipboard.paste_nodes(session.analysis, document, path, text, position)
    session.commit("Paste", result.document)
    session.select([*result.node_ids, *(NOTE_KEY_PREFIX + key for key in result.note_ids)])
    for notice in result.migration_notices:
        session.log_message(capitalize_first(str(notice)))


def duplicate_selection(session: Session) -> None:
    rects = {**session.scene.rects, **{key: note.rect for key, note in session.scene.notes.items()}}
    bounds = Rect.union(rects[key] for key in session.selection)
    paste_text(session, copy_selection(session), (bounds.left, bounds.bottom + 36))


def add_note(session: Session, position: Point) -> None:
    """Add a note around the selected nodes, or at `position` if no node is selected."""
    rect = Rect.from_size(*position, 260, 90)
    if session.selected_nodes:
        rect = Rect.union(session.scene.rects[key] for key in session.selected_nodes).expand(20)
        rect = rect._replace(top=rect.top - 22)
    note_id = make_unique_name("note", session.graph.get("notes", {}))
    box = edits.round_coordinates([rect.left, rect.top, rect.width, rect.height])
    session.edit_graph("Add a note", lambda g: edits.set_note(g, note_id, text="Note", box=box))
    session.select([NOTE_KEY_PREFIX + note_id])


def apply_auto_layout(session: Session) -> None:
    session.move_items(compute_layout(session.scene.cards, session.scene.links), {})


def collapse_selection(session: Session) -> None:
    new_id, node_ids = make_unique_name("meta_node", session.scene.cards), session.selected_nodes
    analysis, path = session.analysis, session.graph_path
    session.edit_graph("Collapse", lambda g: collapse_nodes(analysis, path, g, node_ids, new_id))
    session.select([new_id])


def can_expand(session: Session) -> bool:
    path = (*session.graph_path, *session.selected_nodes)
    is_container = len(session.selected_nodes) == 1 and session.analysis.has_body(path)
    spec = session.analysis.get_spec(path) if is_container else {}
    return is_container and spec.get("type") is None and not spec.get("bypass")


def expand_selection(session: Session) -> None:
    path, outer_rects = (*session.graph_path, *session.selected_nodes), dict(session.scene.rects)
    body = session.analysis.get_graph(path)
    body_scene = build_scene(session.analysis, path, body)
    body_rects = {node_id: body_scene.rects[node_id] for node_id in body.get("nodes", {})}
    card = outer_rects.pop(path[-1])
    bounds = Rect.union(body_rects.values() or [card])
    dx, dy = card.left - bounds.left, card.top - bounds.top
    positions = {key: (rect.left + dx, rect.top + dy) for key, rect in body_rects.items()}

    document = session.get_editable_document(path)
    graph = session.pin_layout(get_graph(document, path[:-1]))
    expanded = Rect.from_size(card.left, card.top, bounds.width, bounds.height)
    if any(rect.intersects(expanded) for rect in outer_rects.values()):
        dx = bounds.width - CARD_WIDTH
        shifted = {k: (r.left + dx, r.top) for k, r in outer_rects.items() if r.left >= card.right}
        graph = edits.move_nodes(graph, shifted)
    analysis = WorkflowAnalysis(replace_graph(document, path[:-1], graph), session.location)
    document, node_ids = expand_meta_node(analysis, path, positions)
    session.commit("Expand", document)
    session.select(node_ids)


def rename_output(session: Session, old_name: str, new_name: str) -> None:
    """Rename an output of the open graph, and update the wires that read it."""
    path, document = session.graph_path, session.get_editable_document(session.graph_path)
    graph = get_graph(document, path)
    if not new_name.replace("-", "_").isidentifier() or new_name in graph["out"].keys() - {
        old_name
    }:
        remedy = "Use a unique name made of letters, digits, - and _."
        raise InputError(f'"{new_name}" is not a valid output name.', remedy)
    outputs = {new_name if name == old_name else name: wire for name, wire in graph["out"].items()}
    document = replace_graph(document, path, tree.set_key(graph, "out", outputs))
    if path:
        replacements = {join_wire(path[-1], old_name): join_wire(path[-1], new_name)}
        parent = edits.replace_wires(get_graph(document, path[:-1]), replacements)
        document = replace_graph(document, path[:-1], parent)
    session.commit(f"Rename {old_name}", document)


def set_title(session: Session, path: NodePath, title: str) -> None:
    document = session.get_editable_document(path[:-1])
    spec = tree.set_or_omit_key(tree.get_node(document, path), "title", title)
    session.commit("Rename", tree.replace_node(document, path, spec), (path, "#title"))


def set_workflow_text(session: Session, key: str, text: str) -> None:
    """Set the workflow's `title` or `help`."""
    session.commit(f"Change the {key}", tree.set_or_omit_key(session.document, key, text), key)
