"""Validates the possible endpoints of a wire that is being dragged."""

from typing import Any

import networkx as nx

from cogloom.engine.document.edits import build_dependency_graph
from cogloom.engine.document.tree import INPUTS_ID
from cogloom.engine.port_types import PortType, format_type, get_item_type, is_assignable
from cogloom.gui.scene.model import NEW_PORT, Link, PortRef
from cogloom.gui.state.session import Session


class PendingWire:
    def __init__(self, session: Session, anchor: PortRef) -> None:
        self.anchor = anchor
        self.type = session.scene.get_port(anchor).type
        self._scene = session.scene
        self._analysis = session.analysis
        self._graph_path = session.graph_path
        graph = build_dependency_graph(session.analysis.get_graph(session.graph_path))
        find_related = nx.ancestors if anchor.is_output else nx.descendants
        self._cycle_nodes = find_related(graph, anchor.card) if anchor.card in graph else set()
        ports = (port for key in self._scene.cards for port in self._scene.iter_ports(key))
        self.compatible_ports = [port for port in ports if not self.get_port_error(port)]

    def get_port_error(self, other: PortRef, port_type: PortType = None) -> str:
        """Return why the wire cannot end at `other`, or "". Pass `port_type` for a setting."""
        anchor, port_type = self.anchor, port_type or self._scene.get_port(other).type
        if other.is_output == anchor.is_output:
            side = "outputs" if other.is_output else "inputs"
            return f"Both ports are {side}. Connect an output to an input."
        if other.card == anchor.card:
            return "A node cannot be connected to itself."
        if other.card in self._cycle_nodes:
            return "This wire would create a cycle. To repeat nodes, put them in a loop."
        cards = (anchor.card, other.card)
        if self._analysis.is_switch(self._graph_path) and INPUTS_ID not in cards:
            return "Branches of a Switch cannot be connected, because only one of them runs."
        pairs = [(anchor, self.type), (other, port_type)]
        (source, source_type), (target, target_type) = pairs if anchor.is_output else pairs[::-1]
        if is_assignable(target_type, source_type):
            return ""
        accepts_items = is_assignable(target_type, get_item_type(source_type))
        hint = " Use a For Each loop to iterate over the list." if accepts_items else ""
        expected, actual = format_type(target_type), format_type(source_type)
        return f'"{target.port}" expects {expected}, but "{source.port}" outputs {actual}.{hint}'

    def find_convertible_link(self, key: str, port: PortRef | None) -> Link | None:
        """Return the link to `port`, or to card `key`, if only its types prevent connecting it."""
        ports = [port] if port else list(self._scene.iter_ports(key))
        candidates = [p for p in ports if not self.get_port_error(p, Any) and p.port != NEW_PORT]
        if other := min(candidates, key=lambda p: self._scene.get_port(p).is_filled, default=None):
            return Link(self.anchor, other) if self.anchor.is_output else Link(other, self.anchor)
        return None

    def find_targets(self, key: str) -> list[PortRef]:
        """Return the compatible ports and settings of card `key`, or its one unwired match."""
        ports = [port for port in self.compatible_ports if port.card == key]
        existing = (port for port in ports if port.port != NEW_PORT)
        unwired = [port for port in existing if not self._scene.get_port(port).is_filled]
        if len(unwired) == 1:
            return unwired
        is_node = self._scene.cards[key].badge is not None
        settings = self._analysis.get_setting_types((*self._graph_path, key)) if is_node else {}
        setting_ports = [
            PortRef(key, name)
            for name, port_type in settings.items()
            if not self.get_port_error(PortRef(key, name), port_type)
        ]
        return list(dict.fromkeys(ports + setting_ports))

    def get_card_error(self, key: str) -> str:
        is_output = self.anchor.is_output
        opposite = [port for port in self._scene.iter_ports(key) if port.is_output != is_output]
        creates_cycle = key == self.anchor.card or key in self._cycle_nodes
        if opposite and (creates_cycle or len(opposite) == 1):
            return self.get_port_error(opposite[0])
        direction = "input" if is_output else "output"
        return (
            f"{self._scene.cards[key].title} has no {direction} of type {format_type(self.type)}."
        )
