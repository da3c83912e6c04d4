"""Builds the scene of one graph of a workflow document."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from cogloom.engine.document.analysis import WorkflowAnalysis, get_parameter_type, is_plain_type
from cogloom.engine.document.edits import iter_wires
from cogloom.engine.document.meta_nodes import find_captured_names, find_referenced_names
from cogloom.engine.document.names import get_node_title
from cogloom.engine.document.tree import INPUTS_ID, OUTPUTS_ID, Json, split_wire
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Constant, Unknown
from cogloom.engine.port_types import PortType
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.scene.badges import META_BADGE, MISSING_BADGE, get_badge
from cogloom.gui.scene.layout import COLUMN_GAP, compute_layout
from cogloom.gui.scene.model import (
    BOUNDARY_CARD_WIDTH,
    NEW_PORT,
    Card,
    CardPort,
    Link,
    Note,
    PortRef,
    Scene,
)

NOTE_KEY_PREFIX = "#"
"""Distinguishes note ids from node ids in a selection."""
MIN_NOTE_SIZE = (90, 36)
_MAX_COORDINATE = 1e6
_EMPTY_BODY_WIDTH = 660


def get_wired_inputs(analysis: WorkflowAnalysis, path: NodePath) -> dict[str, PortType]:
    """Return the `$name` variables drawn as wires. Scalar parameters appear only in forms."""
    info = analysis.get_node_info(path)
    declared = {name: get_parameter_type(parameter) for name, parameter in info.parameters.items()}
    template = analysis.get_template_class(path)
    body_inputs = template.BodyInputs.get_ports() if template else {}
    names = [name for name in (*body_inputs, *declared, *info.variables) if name in info.variables]
    if path and analysis.find_parameter_scope(path) == path:
        # An inline meta-node can read every outer variable, but shows only its own inputs.
        used_names = find_referenced_names(analysis, path, analysis.get_graph(path))
        names = list(filter((analysis.get_bound_names(path) | used_names).__contains__, names))
    types = {name: declared.get(name, info.variables[name].type) for name in names}
    return {
        name: port_type
        for name, port_type in types.items()
        if not (is_plain_type(port_type) and isinstance(info.variables[name], Constant | Unknown))
    }


def build_scene(analysis: WorkflowAnalysis, path: NodePath, graph: Json) -> Scene:
    names, nodes = get_wired_inputs(analysis, path), graph.get("nodes", {})
    links = []
    for wire, target, port in iter_wires(graph):
        origin, name = split_wire(wire)
        if origin in nodes or (origin == INPUTS_ID and name in names):
            links.append(Link(PortRef(origin, name, True), PortRef(target, port)))
    for node_id, spec in nodes.items():
        captured = find_captured_names(analysis, (*path, node_id), spec) - spec.get("in", {}).keys()
        for name in filter(captured.__contains__, names):
            links.append(Link(PortRef(INPUTS_ID, name, True), PortRef(node_id, name)))
    linked_ports: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for port_ref in (port_ref for link in links for port_ref in link):
        linked_ports[port_ref.card, port_ref.is_output].append(port_ref.port)

    cards = {}
    if names:
        outputs = tuple(CardPort(*item) for item in names.items())
        cards[INPUTS_ID] = Card("Inputs", "", None, (), outputs)
    for node_id, spec in nodes.items():
        ports = linked_ports[node_id, False], linked_ports[node_id, True]
        cards[node_id] = _build_card(analysis, (*path, node_id), spec, *ports)
    if graph.get("out") or (path and not analysis.is_switch(path)):
        types = dict(analysis.get_required_outputs(path))
        for name, wire in graph.get("out", {}).items():
            types.setdefault(name, analysis.resolve_wire(path, wire).type)
        wired = linked_ports[OUTPUTS_ID, False]
        card_ports = [CardPort(name, port_type, name in wired) for name, port_type in types.items()]
        card_ports += [] if analysis.get_required_outputs(path) else [_NEW_CARD_PORT]
        cards[OUTPUTS_ID] = Card("Outputs", "", None, tuple(card_ports), ())
    return Scene(cards, _compute_positions(cards, links, graph), links, dict(_iter_notes(graph)))


_NEW_CARD_PORT = CardPort(NEW_PORT, Any, is_filled=False, is_optional=True)


def _build_card(
    analysis: WorkflowAnalysis,
    path: NodePath,
    spec: Json,
    wired_inputs: Collection[str],
    wired_outputs: Collection[str],
) -> Card:
    info = analysis.get_node_info(path)
    declared = analysis.get_inputs(path)
    settings = analysis.get_setting_types(path)
    missing = analysis.get_missing_inputs(path)
    inputs = [
        CardPort(name, port_type, name in wired_inputs, not required)
        for name, (port_type, required) in declared.items()
        if name not in settings or name in wired_inputs or name in missing
    ]
    sources = {**info.variables, **info.wires}
    undeclared = (name for name in wired_inputs if name not in declared)
    inputs += [CardPort(name, sources.get(name, Unknown()).type) for name in undeclared]
    if spec.get("body") is not None:
        inputs.append(_NEW_CARD_PORT)
    output_types = {name: source.type for name, source in (info.outputs or {}).items()}
    output_types |= {name: Any for name in wired_outputs if name not in output_types}
    outputs = tuple(CardPort(*item) for item in output_types.items())

    is_container = analysis.has_body(path)
    is_meta_node = is_container and spec.get("type") is None
    default_badge = META_BADGE if is_meta_node else MISSING_BADGE
    badge = get_badge(info.node_class) if info.node_class else default_badge
    subtitle = _get_subtitle(analysis, path, spec)
    return Card(get_node_title(spec), subtitle, badge, tuple(inputs), outputs, is_container)


def _get_subtitle(analysis: WorkflowAnalysis, path: NodePath, spec: Json) -> str:
    """Return the node's file names, else its single-line text settings, else its id."""
    step = analysis.get_step(path)
    sources = step.settings if step else analysis.get_sources(path)
    values = [s.value for s in sources.values() if isinstance(s, Constant) and s.value is not None]
    if files := [value.name for value in values if isinstance(value, Path)]:
        return ", ".join(files)
    texts = [value for value in values if isinstance(value, str) and "\n" not in value]
    return ", ".join(texts) if texts and step and not step.body else path[-1]


def _is_valid_geometry(coordinates: list[float], min_length: int) -> bool:
    return len(coordinates) >= min_length and all(abs(x) < _MAX_COORDINATE for x in coordinates)


def _compute_positions(
    cards: Mapping[str, Card], links: list[Link], graph: Json
) -> dict[str, Point]:
    """Return card positions. Auto layout ignores saved ones, so moving a card moves no other."""
    layout = graph.get("layout", {})
    positioned = (key for key in cards if _is_valid_geometry(layout.get(key, []), 2))
    saved = {key: (layout[key][0], layout[key][1]) for key in positioned}
    unpositioned = [key for key in cards if key not in saved]
    if not unpositioned:
        return saved
    if cards.keys() == {INPUTS_ID, OUTPUTS_ID}:
        return {INPUTS_ID: (0, 0), OUTPUTS_ID: (_EMPTY_BODY_WIDTH, 0)} | saved
    if len(saved) < 2 or not {INPUTS_ID, OUTPUTS_ID}.issuperset(unpositioned):
        return compute_layout(cards, links) | saved
    bounds = Rect.union(Rect.from_size(*saved[key], *cards[key].size) for key in saved)
    inputs_left = bounds.left - BOUNDARY_CARD_WIDTH - COLUMN_GAP
    lefts = {INPUTS_ID: inputs_left, OUTPUTS_ID: bounds.right + COLUMN_GAP}
    return {key: (lefts[key], bounds.top) for key in unpositioned} | saved


def _iter_notes(graph: Json) -> Iterator[tuple[str, Note]]:
    for note_id, note in graph.get("notes", {}).items():
        box = note.get("box", [])
        x, y, width, height = box[:4] if _is_valid_geometry(box, 4) else (0, -120, 260, 90)
        rect = Rect.from_size(x, y, max(width, MIN_NOTE_SIZE[0]), max(height, MIN_NOTE_SIZE[1]))
        yield NOTE_KEY_PREFIX + note_id, Note(note.get("text", ""), rect)
