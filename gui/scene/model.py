"""Geometry of one graph: cards, the links between their ports, and notes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import dist
from typing import NamedTuple

from cogloom.engine.port_types import PortType
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.graphics.theme import Colour
from cogloom.gui.scene.routing import route_wires, sample_curve

CARD_WIDTH, BOUNDARY_CARD_WIDTH = 164, 112
HEADER_HEIGHT, BOUNDARY_HEADER_HEIGHT, PORT_ROW_HEIGHT, FOOTER_HEIGHT = 44, 30, 19, 28
NEW_PORT = "+"
"""Name of the placeholder port that adds an input to a loop or to the Outputs card."""


class PortRef(NamedTuple):
    """Identifies a port of a card."""

    card: str
    port: str
    is_output: bool = False


class CardPort(NamedTuple):
    name: str
    type: PortType
    is_filled: bool = True
    """False for an input without a wire."""
    is_optional: bool = False


class Badge(NamedTuple):
    icon: str
    colour: Colour


@dataclass(frozen=True)
class Card:
    title: str
    subtitle: str
    badge: Badge | None
    """None for the Inputs and Outputs cards."""
    inputs: tuple[CardPort, ...]
    outputs: tuple[CardPort, ...]
    is_container: bool = False
    footer_height: float = FOOTER_HEIGHT

    @cached_property
    def size(self) -> Point:
        rows = PORT_ROW_HEIGHT * max(len(self.inputs), len(self.outputs))
        if self.badge is None:
            return BOUNDARY_CARD_WIDTH, BOUNDARY_HEADER_HEIGHT + rows + 8
        return CARD_WIDTH, HEADER_HEIGHT + rows + self.footer_height

    @cached_property
    def port_offsets(self) -> Mapping[tuple[str, bool], Point]:
        """Offset of each port from the card's top left corner, by (name, is_output)."""
        top = (HEADER_HEIGHT if self.badge else BOUNDARY_HEADER_HEIGHT) + PORT_ROW_HEIGHT / 2
        return {
            (port.name, is_output): (self.size[0] * is_output, top + PORT_ROW_HEIGHT * row)
            for is_output, ports in ((False, self.inputs), (True, self.outputs))
            for row, port in enumerate(ports)
        }


class Link(NamedTuple):
    source: PortRef
    target: PortRef


class Note(NamedTuple):
    text: str
    rect: Rect


class Route(NamedTuple):
    waypoints: tuple[Point, ...]
    bounds: Rect


@dataclass(frozen=True, eq=False)
class Scene:
    cards: Mapping[str, Card] = field(default_factory=dict)
    positions: Mapping[str, Point] = field(default_factory=dict)
    links: Sequence[Link] = ()
    notes: Mapping[str, Note] = field(default_factory=dict)

    @cached_property
    def rects(self) -> Mapping[str, Rect]:
        return {
            key: Rect.from_size(*self.positions[key], *card.size)
            for key, card in self.cards.items()
        }

    @cached_property
    def routes(self) -> Mapping[Link, Route]:
        endpoints = [(self.get_port_position(a), self.get_port_position(b)) for a, b in self.links]
        paths = route_wires(endpoints, self.rects.values())
        routes = (Route(waypoints, Rect.from_points(waypoints)) for waypoints in paths)
        return dict(zip(self.links, routes, strict=True))

    @cached_property
    def bounds(self) -> Rect:
        rects = [*self.rects.values(), *(note.rect for note in self.notes.values())]
        rects += [route.bounds for route in self.routes.values()]
        return Rect.union(rects or [_DEFAULT_BOUNDS])

    def get_port_position(self, port_ref: PortRef) -> Point:
        x, y = self.positions[port_ref.card]
        dx, dy = self.cards[port_ref.card].port_offsets[port_ref[1:]]
        return x + dx, y + dy

    def get_port(self, port_ref: PortRef) -> CardPort:
        card = self.cards[port_ref.card]
        ports = card.outputs if port_ref.is_output else card.inputs
        return next(port for port in ports if port.name == port_ref.port)

    def iter_ports(self, key: str) -> Iterator[PortRef]:
        return (PortRef(key, *port) for port in self.cards[key].port_offsets)

    def find_card(self, point: Point, tolerance: float = 0) -> str | None:
        hit_area = Rect(*point, *point).expand(tolerance)
        hits = [key for key, rect in self.rects.items() if rect.intersects(hit_area)]
        return hits[-1] if hits else None

    def find_port(self, point: Point, tolerance: float) -> PortRef | None:
        key = self.find_card(point, tolerance)
        ports = self.iter_ports(key) if key else ()
        distances = [(dist(self.get_port_position(port), point), port) for port in ports]
        return min(distances)[1] if distances and min(distances)[0] <= tolerance else None

    def find_link(self, point: Point, tolerance: float) -> Link | None:
        for link, route in self.routes.items():
            if route.bounds.expand(tolerance + 60).contains(point):
                segments = pairwise(sample_curve(route.waypoints))
                if any(_get_segment_distance(point, *segment) <= tolerance for segment in segments):
                    return link
        return None

    def find_free_position(self, position: Point) -> Point:
        """Return the first position at or below `position` where a new card overlaps no other."""
        (x, y), height = position, HEADER_HEIGHT + 3 * PORT_ROW_HEIGHT + FOOTER_HEIGHT
        for rect in sorted(self.rects.values(), key=lambda rect: rect.top):
            if rect.expand(8).intersects(Rect.from_size(x, y, CARD_WIDTH, height)):
                y = rect.bottom + 30
        return x, y


_DEFAULT_BOUNDS = Rect(0, 0, 690, 300)


def _get_segment_distance(point: Point, start: Point, end: Point) -> float:
    p, a, b = complex(*point), complex(*start), complex(*end)
    fraction = min(max(((p - a) / (b - a)).real, 0), 1) if a != b else 0
    return abs(p - a - fraction * (b - a))
