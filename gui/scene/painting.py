"""Converts cards, wires and notes to shapes."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle

from cogloom.engine.document.names import get_field_term
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.port_types import PortType, get_item_type
from cogloom.engine.values import Stackable, Value
from cogloom.gui.execution.status import NodeState, NodeStatus
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics import theme as colours
from cogloom.gui.graphics.shapes import (
    Box,
    Disc,
    Label,
    Line,
    Point,
    Polygon,
    Rect,
    Shape,
    make_icon,
    make_text_lines,
)
from cogloom.gui.graphics.theme import WHITE, Colour, Theme, apply_opacity, blend_colours
from cogloom.gui.scene.model import (
    BOUNDARY_HEADER_HEIGHT,
    FOOTER_HEIGHT,
    NEW_PORT,
    Card,
    CardPort,
    Note,
)
from cogloom.gui.scene.routing import sample_curve

MIN_DETAIL_ZOOM, MIN_TITLE_ZOOM = 0.45, 0.24
NOTE_HANDLE_SIZE = 18

_STATE_ICONS = {
    NodeState.UNCONFIGURED: "triangle_exclamation",
    NodeState.WAITING: "ellipsis",
    NodeState.READY: "circle_play",
    NodeState.QUEUED: "clock",
    NodeState.RUNNING: "gear",
    NodeState.DONE: "circle_check",
    NodeState.BYPASSED: "forward",
    NodeState.FAILED: "circle_xmark",
}


def get_state_style(state: NodeState, theme: Theme) -> tuple[str, Colour]:
    state_colours = {
        NodeState.UNCONFIGURED: theme.warning,
        NodeState.RUNNING: theme.accent,
        NodeState.DONE: theme.success,
        NodeState.FAILED: theme.error,
    }
    return _STATE_ICONS[state], state_colours.get(state, theme.muted)


def _is_subclass(port_type: PortType, base: type) -> bool:
    return isinstance(port_type, type) and issubclass(port_type, base)


def get_type_colour(port_type: PortType, theme: Theme) -> Colour:
    port_type = get_item_type(port_type)
    if not _is_subclass(port_type, Value) or _is_subclass(port_type, Stackable):
        return theme.wire
    if port_type.holds_samples:
        return colours.BLUE
    return _assign_type_colours().get(port_type, theme.wire)


@cache
def _assign_type_colours() -> dict[PortType, Colour]:
    """Assign colours round-robin, so that the types of one family get different colours."""
    value_types = (cls for cls in load_registry().types.values() if _is_subclass(cls, Value))
    types = (cls for cls in value_types if not cls.holds_samples)
    return dict(zip(types, cycle(colours.CATEGORY_COLOURS)))


def paint_port(port: CardPort, point: Point, theme: Theme) -> Iterator[Shape]:
    """Paint a triangle (samples), square (other values), diamond (lists) or disc (scalars)."""
    (x, y), colour = point, get_type_colour(port.type, theme)
    fill = colour if port.is_filled else theme.card
    if port.name == NEW_PORT:
        yield Disc(point, 6, theme.card)
        yield make_icon(point, "circle_plus", 12, theme.wire)
    elif get_item_type(port.type) is not port.type:
        yield Polygon([(x - 6, y), (x, y - 6), (x + 6, y), (x, y + 6)], fill, colour, 1.4)
    elif not _is_subclass(port.type, Value):
        yield Disc(point, 4.5, fill, colour, 1.4)
    elif port.type.holds_samples:
        yield Polygon([(x - 4, y - 5.5), (x + 6, y), (x - 4, y + 5.5)], fill, colour, 1.4)
    else:
        yield Box(Rect(x - 5, y - 5, x + 5, y + 5), fill, colour, 2, 1.4)


def paint_card(
    card: Card, status: NodeStatus | None, is_selected: bool, zoom: float, theme: Theme
) -> Iterator[Shape]:
    rect = Rect.from_size(0, 0, *card.size)
    has_failed = status is not None and status.state is NodeState.FAILED
    border = theme.accent if is_selected else theme.error if has_failed else theme.border
    if zoom < MIN_DETAIL_ZOOM:
        yield from _paint_simplified_card(card, status, border, zoom, theme)
        return
    if is_selected:
        yield Box(rect.expand(4), apply_opacity(theme.accent, 0.18), radius=12)
    if card.is_container:
        yield Box(Rect.from_size(7, 6, rect.width - 14, rect.height), theme.field, border, 8)
    else:
        yield Box(Rect.from_size(0, 2, *card.size), (0, 0, 0, 14), radius=9)
    yield Box(rect, theme.card if card.badge else theme.field, border, 9, 1.6 if is_selected else 1)
    if card.badge:
        yield Box(Rect.from_size(8, 8, 29, 29), card.badge.colour, radius=7)
        yield make_icon((22.5, 22.5), card.badge.icon, 15, WHITE)
        max_width = rect.width - 48
        sizes = (n for n in (16, 15, 14) if fonts.measure_text(card.title, n, "bold") <= max_width)
        size = next(sizes, 13)
        title = fonts.truncate_text(card.title, max_width, size, "bold")
        yield Label(43, 22 - size, title, size, theme.text, "bold")
        yield Label(43, 22, fonts.truncate_text(card.subtitle, max_width, 14), 14, theme.muted)
    else:
        yield Label(11, BOUNDARY_HEADER_HEIGHT / 2 - 7, card.title.upper(), 14, theme.muted, "bold")
    yield from _paint_ports(card, theme)
    if status and status.state is NodeState.BYPASSED:
        yield Box(rect.expand(-1), apply_opacity(theme.canvas, 0.62), radius=9)
    if status:
        yield from _paint_footer(card, status, theme)
        if status.error_message:
            yield from _paint_error(status.error_message, rect, theme)


def _paint_simplified_card(
    card: Card, status: NodeStatus | None, border: Colour, zoom: float, theme: Theme
) -> Iterator[Shape]:
    rect, colour = Rect.from_size(0, 0, *card.size), card.badge.colour if card.badge else theme.wire
    is_highlighted = border != theme.border
    fill = blend_colours(theme.card, colour, 0.3)
    stroke, radius = border if is_highlighted else colour, 9 * (zoom >= MIN_TITLE_ZOOM)
    yield Box(rect, fill, stroke, radius, 2 / zoom * is_highlighted)
    if zoom >= MIN_TITLE_ZOOM:
        lines = fonts.wrap_text(card.title, rect.width - 14, 30, 3)[:2]
        yield from make_text_lines(9, 4, lines, 30, theme.text)
        if status:
            icon, icon_colour = get_state_style(status.state, theme)
            yield make_icon((rect.right - 19, rect.bottom - 18), icon, 26, icon_colour)


def _paint_ports(card: Card, theme: Theme) -> Iterator[Shape]:
    for is_output, ports, opposite_ports in (
        (False, card.inputs, card.outputs),
        (True, card.outputs, card.inputs),
    ):
        for row, port in enumerate(ports):
            x, y = point = card.port_offsets[port.name, is_output]
            yield from paint_port(port, point, theme)
            max_width = card.size[0] - 22
            if row < len(opposite_ports):
                opposite_width = fonts.measure_text(get_field_term(opposite_ports[row].name), 14)
                max_width -= 6 + min(opposite_width, max_width / 2 - 3)
            label = "add" if port.name == NEW_PORT else get_field_term(port.name)
            text = fonts.truncate_text(label, max_width, 14)
            is_unused = port.is_optional and not port.is_filled
            colour = apply_opacity(theme.muted, 0.7) if is_unused else theme.text
            left = x - 11 - fonts.measure_text(text, 14) if is_output else x + 11
            yield Label(left, y - 7.5, text, 14, colour)


def _paint_footer(card: Card, status: NodeStatus, theme: Theme) -> Iterator[Shape]:
    (width, height), (icon, colour) = card.size, get_state_style(status.state, theme)
    middle = height - FOOTER_HEIGHT / 2 + 1.5
    strip = Rect(5, middle - 9, width - 5, middle + 8.5)
    yield Box(strip, blend_colours(theme.card, colour, 0.1), radius=5)
    if status.state is NodeState.RUNNING:
        bar_width = max(10, strip.width * status.fraction_done)
        progress_bar = strip._replace(right=strip.left + bar_width)
        yield Box(progress_bar, blend_colours(theme.card, colour, 0.35), radius=5)
    yield make_icon((15, middle), icon, 11, colour)
    max_width = width - 36 - 14 * bool(status.warning_count)
    text = fonts.truncate_text(status.text or status.state.value, max_width, 14)
    yield Label(25, middle - 7.5, text, 14, colour)
    if status.warning_count:
        yield make_icon((width - 15, middle), "triangle_exclamation", 11, theme.warning)


def _paint_error(text: str, card: Rect, theme: Theme) -> Iterator[Shape]:
    lines = fonts.wrap_text(text, card.width + 20, 14, 4)
    rect = Rect.from_size(-18, card.bottom + 12, card.width + 36, 14 * len(lines) + 12)
    x, fill = card.width / 2, theme.tint_panel(theme.error)
    yield Polygon([(x - 6, rect.top), (x, rect.top - 6), (x + 6, rect.top)], theme.error)
    yield Box(rect, fill, theme.error, 6)
    yield from make_text_lines(rect.left + 8, rect.top + 5, lines, 14, theme.text)


def paint_wire(
    waypoints: Sequence[Point], colour: Colour, zoom: float, is_highlighted: bool = False
) -> list[Shape]:
    segment_count = 20 if zoom >= MIN_DETAIL_ZOOM else 5
    thickness = max(1.7, 1 / zoom) * (1.9 if is_highlighted else 1)
    return [Line(sample_curve(waypoints, segment_count), colour, thickness)]


def paint_note(note: Note, is_selected: bool, theme: Theme) -> Iterator[Shape]:
    rect = Rect.from_size(0, 0, note.rect.width, note.rect.height)
    border = theme.accent if is_selected else apply_opacity(colours.AMBER, 0.5)
    yield Box(rect, apply_opacity(colours.AMBER, 0.1), border, 8, 1.6 if is_selected else 1)
    lines = fonts.wrap_text(note.text, rect.width - 22, 17, max(1, int((rect.height - 12) / 17)))
    yield from make_text_lines(11, 7, lines, 17, blend_colours(theme.text, theme.warning, 0.6))
    right, bottom = rect[2:]
    for inset in (8, 13):
        yield Line([(right - inset, bottom - 4), (right - 4, bottom - inset)], border)


def paint_tooltip(
    text: str, point: Point, screen: Point, theme: Theme, is_error: bool = False
) -> Iterator[Shape]:
    """Paint a tooltip next to `point`, clamped to the `screen` size."""
    lines = fonts.wrap_text(text, 320, 15, 12)
    width, height = max(fonts.measure_text(line, 15) for line in lines) + 20, 15 * len(lines) + 12
    x = max(4, min(point[0] + 14, screen[0] - width - 4))
    y = point[1] + 20 if point[1] + 24 + height < screen[1] else max(4, point[1] - height - 10)
    fill, border = (theme.tint_panel(theme.error), theme.error) if is_error else (theme.text,) * 2
    yield Box(Rect.from_size(x, y, width, height), fill, border, 6)
    yield from make_text_lines(x + 9, y + 5, lines, 15, theme.text if is_error else theme.panel)
