"""Drawing primitives and mouse state. Lengths are pixels at a UI scale of 100%."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.theme import TRANSPARENT, Colour

Point = tuple[float, float]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_size(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x, y, x + width, y + height)

    @classmethod
    def from_points(cls, points: Iterable[Point]) -> Self:
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def union(cls, rects: Iterable[Rect]) -> Self:
        return cls.from_points(corner for rect in rects for corner in (rect[:2], rect[2:]))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def expand(self, margin: float) -> Rect:
        return Rect(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )

    def translate(self, dx: float, dy: float) -> Rect:
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def encloses(self, other: Rect) -> bool:
        return self.contains(other[:2]) and self.contains(other[2:])

    def contains(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def intersects(self, other: Rect) -> bool:
        left, top, right, bottom = self
        return left <= other[2] and other[0] <= right and top <= other[3] and other[1] <= bottom


class Box(NamedTuple):
    rect: Rect
    fill: Colour
    stroke: Colour = TRANSPARENT
    radius: float = 0
    thickness: float = 1


class Disc(NamedTuple):
    centre: Point
    radius: float
    fill: Colour
    stroke: Colour = TRANSPARENT
    thickness: float = 1


class Polygon(NamedTuple):
    points: Sequence[Point]
    fill: Colour
    stroke: Colour = TRANSPARENT
    thickness: float = 1


class Line(NamedTuple):
    points: Sequence[Point]
    colour: Colour
    thickness: float = 1


class Label(NamedTuple):
    x: float
    y: float
    text: str
    size: float
    colour: Colour
    face: fonts.Face = "regular"


class Image(NamedTuple):
    rect: Rect
    texture: int


Shape = Box | Disc | Polygon | Line | Label | Image


class Sprite(NamedTuple):
    """Retained shapes: redrawn when `version` changes, translated when `origin` does."""

    version: Hashable
    shapes: Callable[[], Iterable[Shape]]
    origin: Point = (0, 0)


def make_centred_label(
    point: Point, text: str, size: float, colour: Colour, face: fonts.Face = "regular"
) -> Label:
    x = point[0] - fonts.measure_text(text, size, face) / 2
    return Label(x, point[1] - size / 2, text, size, colour, face)


def make_icon(point: Point, name: str, size: float, colour: Colour) -> Label:
    return make_centred_label(point, fonts.get_icon_glyph(name), size, colour, "icons")


def make_text_lines(
    x: float, y: float, texts: Sequence[str], size: float, colour: Colour
) -> list[Label]:
    return [Label(x, y + row * size, text, size, colour) for row, text in enumerate(texts)]


LEFT_BUTTON, RIGHT_BUTTON, MIDDLE_BUTTON = range(3)


@dataclass(frozen=True)
class Pointer:
    """Mouse and modifier state in one frame, in the coordinates of one surface."""

    position: Point = (0, 0)
    is_inside: bool = False
    buttons_down: frozenset[int] = frozenset()
    buttons_pressed: frozenset[int] = frozenset()
    is_double_click: bool = False
    wheel_steps: float = 0
    shift: bool = False
    control: bool = False
    space: bool = False
