"""Finds the elements of a plot by position and by name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cogloom.engine.plots import Boxes, Cells, Items, Plot, Points
from cogloom.engine.views import FigureView
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.viewers.selection import ItemSelection

FloatArray = NDArray[np.float64]
IndexArray = NDArray[np.intp]
_MAX_TOOLTIP_DETAILS = 8


class Layer:
    """The elements of one mark: rectangles of one size in data coordinates, or points."""

    def __init__(self, items: Items, x: FloatArray, y: FloatArray, size: Point = (0, 0)) -> None:
        self.items, self.x, self.y, self.size = items, x, y, size
        self.members: Sequence[str] = items.names
        self.owners: IndexArray = np.arange(len(x))
        """For each of `members`, the index of its element."""
        if items.members:
            self.members = [name for names in items.members for name in names]
            self.owners = np.repeat(self.owners, list(map(len, items.members)))
        self.keys = [name.casefold() for name in self.members]

    def get_members(self, is_chosen: NDArray[np.bool_]) -> list[str]:
        return [self.members[index] for index in np.flatnonzero(is_chosen[self.owners]).tolist()]

    def find_selected(self, selection: ItemSelection) -> IndexArray:
        if selection.kind != self.items.kind:
            return np.empty(0, np.intp)
        is_selected = np.fromiter(map(selection.keys.__contains__, self.keys), np.bool_)
        return np.flatnonzero(np.bincount(self.owners[is_selected]))

    def describe_element(self, index: int) -> list[str]:
        lines = [self.items.names[index]]
        if self.items.members and len(members := self.items.members[index]) > 1:
            lines.append(", ".join(members))
        for label, values in list(self.items.details.items())[:_MAX_TOOLTIP_DETAILS]:
            if (value := values[index]) == value and value != "":
                lines.append(f"{label}: {value if isinstance(value, str) else f'{value:.3g}'}")
        return lines


class Hit(NamedTuple):
    layer: Layer
    element: int


class PlotIndex:
    def __init__(self, figure: FigureView, plot: Plot) -> None:
        self.figure, self.plot = figure, plot
        self.layers = list(_iter_layers(plot))
        self._cells = next((mark for mark in plot.marks if isinstance(mark, Cells)), None)

    @property
    def colourings(self) -> list[str]:
        """The details by which the points can be coloured."""
        items = (mark.items for mark in self.plot.marks if isinstance(mark, Points) and mark.size)
        return list(dict.fromkeys(label for item in items if item for label in item.details))

    def find_nearest(self, point: Point, tolerance: Point) -> Hit | None:
        """Return the element nearest to `point`, within an ellipse with the radii `tolerance`."""
        best_distance, best_hit = 1.0, None
        for layer in self.layers:
            dx = (np.abs(layer.x - point[0]) - layer.size[0] / 2).clip(0) / tolerance[0]
            dy = (np.abs(layer.y - point[1]) - layer.size[1] / 2).clip(0) / tolerance[1]
            distances = dx * dx + dy * dy
            if distances[index := int(distances.argmin())] < best_distance:
                best_distance, best_hit = float(distances[index]), Hit(layer, index)
        return best_hit

    def describe_hit(self, hit: Hit, point: Point) -> str:
        lines, cells = hit.layer.describe_element(hit.element), self._cells
        if cells and hit.layer.items is cells.rows and self.plot.colour_scale:
            column = min(max(round(point[0]), 0), len(cells.columns.names) - 1)
            lines.append(f"{self.plot.colour_scale.label}: {cells.values[hit.element, column]:.2f}")
            lines += next(
                layer for layer in self.layers if layer.items is cells.columns
            ).describe_element(column)
        return "\n".join(lines)

    def find_in_rect(self, rect: Rect) -> tuple[str, list[str]]:
        """Return the kind and the names of the elements that intersect `rect`."""
        (x, y), kind, names = rect.centre, "", list[str]()
        for layer in self.layers:
            is_inside = np.abs(layer.x - x) <= (rect.width + layer.size[0]) / 2
            is_inside &= np.abs(layer.y - y) <= (rect.height + layer.size[1]) / 2
            if is_inside.any() and kind in ("", layer.items.kind):
                kind = layer.items.kind
                names += layer.get_members(is_inside)
        return kind, names

    def search(self, query: str) -> tuple[str, list[str]]:
        """Find the names that equal a comma-separated term of `query`, or else contain it."""
        terms = {term.strip().casefold() for term in query.split(",")} - {""}
        for is_match in (terms.__contains__, lambda key: any(term in key for term in terms)):
            for kind in dict.fromkeys(layer.items.kind for layer in self.layers):
                layers = (layer for layer in self.layers if layer.items.kind == kind)
                pairs = (p for layer in layers for p in zip(layer.keys, layer.members, strict=True))
                if names := [name for key, name in pairs if is_match(key)]:
                    return kind, names
        return "", []


def _iter_layers(plot: Plot) -> Iterator[Layer]:
    for mark in plot.marks:
        match mark:
            case Points(x, y, items=Items() as items) if len(x):
                yield Layer(items, x, y)
            case Boxes(x, y, width, height, items=Items() as items) if len(x):
                yield Layer(items, x, y, (width, height))
            case Cells(values, rows, columns):
                height, width = values.shape
                x, y = np.arange(width, dtype=float), np.arange(height, dtype=float)
                yield Layer(rows, np.full(height, x.mean()), y, (width, 1))
                yield Layer(columns, x, np.full(width, y.mean()), (1, height))
