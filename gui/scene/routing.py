"""Wire routing: horizontal at the ports, and around intervening cards."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from cogloom.gui.graphics.shapes import Point, Rect

# Routing is O(wires * cards) and runs in every frame of a drag.
_MAX_OBSTACLES = 60
_CLEARANCE, _LANE_WIDTH = 12, 7
_CROSSING_COST = 70
_MIN_BACKWARD_LENGTH, _TURN_WIDTH = 150, 45
Wire = tuple[Point, Point]


def route_wires(wires: Sequence[Wire], cards: Collection[Rect]) -> Iterator[tuple[Point, ...]]:
    """Yield the waypoints of each wire, including its start and end."""
    obstacles = sorted(cards) if len(cards) <= _MAX_OBSTACLES else []
    all_detours = [list(_iter_detours(wire, obstacles, wires)) for wire in wires]
    # Wires from one port use one lane; lanes are ordered like their ports.
    starts: dict[tuple[Rect, int], set[Point]] = defaultdict(set)
    for (start, _), detours in zip(wires, all_detours, strict=True):
        for card, side in detours:
            starts[card, side].add(start)
    for (start, end), detours in zip(wires, all_detours, strict=True):
        waypoints = [start]
        for card, side in detours:
            lane = sum(side * other[1] < side * start[1] for other in starts[card, side])
            y = _get_detour_y(card, side) + side * _LANE_WIDTH * lane
            waypoints += [(card.left, y), (card.right, y)]
        yield (*waypoints, *_route_backward(start, end, obstacles), end)


def _route_backward(start: Point, end: Point, obstacles: list[Rect]) -> list[Point]:
    """Route a right-to-left wire along the unobstructed y nearest to its midpoint."""
    if start[0] - end[0] < _MIN_BACKWARD_LENGTH:
        return []
    between = [card for card in obstacles if card.left < start[0] and end[0] < card.right]
    levels = (_get_detour_y(card, side) for card in between for side in (-1, 1))
    spans = [(card.top - _LANE_WIDTH, card.bottom + _LANE_WIDTH) for card in between]
    free_levels = [y for y in levels if not any(top < y < bottom for top, bottom in spans)]
    middle = (start[1] + end[1]) / 2
    y = min(free_levels, key=lambda level: abs(level - middle), default=middle)
    return [(start[0], y), (end[0], y)]


def _get_detour_y(card: Rect, side: int) -> float:
    return card.top - _CLEARANCE if side < 0 else card.bottom + _CLEARANCE + 4


def _iter_detours(
    wire: Wire, obstacles: list[Rect], wires: Sequence[Wire]
) -> Iterator[tuple[Rect, int]]:
    """Yield each card that obstructs `wire`, with -1 to pass above it or 1 to pass below."""
    position, end = wire
    for card in obstacles:
        if _is_obstacle(card, position, end):
            # Crossings with the card's wires when passing above, minus those when passing below.
            crossing_balance = 0
            for source, target in wires:
                if card.contains(target) and source[0] == position[0]:
                    crossing_balance += _get_sign(position[1] - source[1])
                if card.contains(source) and target[0] == end[0]:
                    crossing_balance += _get_sign(end[1] - target[1])
            length_balance = position[1] + end[1] - card.top - card.bottom
            side = _get_sign(crossing_balance * _CROSSING_COST + length_balance) or 1
            # The detour itself may be obstructed by earlier cards.
            turn = (card.left, _get_detour_y(card, side))
            earlier = [other for other in obstacles if other.right < card.left]
            yield from _iter_detours((position, turn), earlier, wires)
            yield card, side
            position = (card.right, _get_detour_y(card, side))


def _get_sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _is_obstacle(card: Rect, start: Point, end: Point) -> bool:
    if not (start[0] < card.left - _CLEARANCE and card.right + _CLEARANCE < end[0]):
        return False
    fractions = ((x - start[0]) / (end[0] - start[0]) for x in (card.left, card.right))
    heights = [start[1] + (end[1] - start[1]) * t * t * (3 - 2 * t) for t in fractions]
    return min(heights) < card.bottom + _LANE_WIDTH and max(heights) > card.top - _LANE_WIDTH


def sample_curve(waypoints: Sequence[Point], segment_count: int = 20) -> list[Point]:
    """Sample the Bézier curves that join `waypoints`."""
    points = [waypoints[0]]
    for (x0, y0), (x1, y1) in pairwise(waypoints):
        tangent = (x1 - x0) / 2 if x1 - x0 > 30 else min(20 + (x0 - x1 + abs(y1 - y0)) / 4, 120)
        for step in range(1, segment_count) if y0 != y1 else ():
            t = step / segment_count
            ease = t * t * (3 - 2 * t)
            bulge = 3 * t * (1 - t) * (1 - 2 * t) * tangent
            if x0 == x1 and len(waypoints) > 2:
                bulge = 3 * t * (1 - t) * (_TURN_WIDTH if x0 == waypoints[0][0] else -_TURN_WIDTH)
            points.append((x0 + (x1 - x0) * ease + bulge, y0 + (y1 - y0) * ease))
        points.append((x1, y1))
    return points
