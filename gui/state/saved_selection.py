"""Saves the selection of the linked views as a node."""

from cogloom.engine.document import edits
from cogloom.engine.document.names import make_unique_name
from cogloom.engine.document.tree import Json
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.utils.formatting import format_count
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.state.session import Session
from cogloom.gui.viewers.selection import ItemSelection

_NODE_TYPE = "SavedSelection"
_MARGIN = 50


def save_selection(session: Session, selection: ItemSelection) -> None:
    """Add the node as one undo step. It is wired to the data shown, for the leakage check."""
    assert selection.origin
    graph_path, wires = selection.origin
    session.open_graph(graph_path)
    node_id = make_unique_name("selection", session.scene.cards)
    settings: Json = {"column": selection.kind, "names": list(selection.names)}
    settings |= {"view_count": len(wires)} if len(wires) > 1 else {}
    ports = ["shown", *(f"shown_{number}" for number in range(2, len(wires) + 1))]
    spec = edits.make_node_spec(load_registry().nodes[_NODE_TYPE])
    spec |= {"settings": settings, "in": dict(zip(ports, wires, strict=True))}
    bounds = Rect.union(session.scene.rects.values())
    source = session.scene.rects.get(wires[0].partition(".")[0], bounds)
    position = session.scene.find_free_position((source.right + _MARGIN, source.bottom + _MARGIN))
    session.edit_graph("Save selection", lambda g: edits.add_node(g, node_id, spec, position))
    session.select([node_id])
    items = format_count(len(selection.names), selection.kind)
    session.log_message(f'Saved {items} as the node "{node_id}".', "success")
