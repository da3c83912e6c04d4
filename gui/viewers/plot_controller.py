"""Hover, selection, zoom and pan on a rendered plot, and the shapes that show them."""

from collections.abc import Iterator
from math import dist
from typing import Any

import numpy as np

from cogloom.engine.plots import Limits
from cogloom.engine.utils.formatting import format_count
from cogloom.engine.views import Raster
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import LEFT_BUTTON, Box, Disc, Label, Point, Pointer, Rect, Shape
from cogloom.gui.graphics.theme import TRANSPARENT, WHITE, apply_opacity, parse_rgb
from cogloom.gui.viewers.plot_index import Hit, IndexArray, Layer, PlotIndex
from cogloom.gui.viewers.selection import SharedSelection, ValueOrigin

_HOVER_RADIUS, _MIN_DRAG_DISTANCE, _MARKER_RADIUS, _FONT_SIZE = 9, 5, 4.5, 14
_ZOOM_STEP, _MAX_ZOOM = 1.35, 1e6
_MAX_MARKERS, _MAX_LABELS = 250, 15
# A plot is white in both themes, like the exported figure.
_HIGHLIGHT = parse_rgb(0x7C1FD8)


class PlotController:
    def __init__(self, index: PlotIndex, selection: SharedSelection, origin: ValueOrigin) -> None:
        self.index, self.selection, self._origin = index, selection, origin
        self.limits: tuple[Limits, Limits] | None = None
        """The requested x and y limits. None shows the whole plot."""
        self.hit: Hit | None = None
        self.drag_rect: Rect | None = None
        self.area = Rect(0, 0, 1, 1)
        self._shown_limits = self._full_limits = np.array([(0.0, 1.0), (0.0, 1.0)])
        self._drag_start: Point | None = None
        self._pan_position: Point | None = None
        self._hover_state: object = None

    def set_raster(self, raster: Raster, size: Point, *, is_complete: bool) -> None:
        """Adopt the geometry of `raster`, displayed at `size`. `is_complete` means unzoomed."""
        ratios = np.array(size) / raster.pixels.shape[1::-1]
        self.area = Rect(*(np.tile(ratios, 2) * raster.data_area).tolist())
        self._shown_limits = np.array([raster.x_limits, raster.y_limits])
        if is_complete:
            self._full_limits = self._shown_limits
        self._hover_state = None

    @property
    def _pixel_size(self) -> Point:
        """The signed data distance of one pixel."""
        (left, right), (bottom, top) = self._shown_limits.tolist()
        return (right - left) / self.area.width, (bottom - top) / self.area.height

    def to_data(self, point: Point) -> Point:
        (dx, dy), (left, top) = self._pixel_size, self._shown_limits.diagonal().tolist()
        return left + (point[0] - self.area.left) * dx, top + (point[1] - self.area.top) * dy

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        (dx, dy), (left, top) = self._pixel_size, self._shown_limits.diagonal().tolist()
        return self.area.left + (x - left) / dx, self.area.top + (y - top) / dy

    def get_tooltip(self, position: Point) -> str:
        return self.index.describe_hit(self.hit, self.to_data(position)) if self.hit else ""

    def search(self, query: str) -> None:
        self.selection.select(*self.index.search(query), self._origin)

    def handle_pointer(self, pointer: Pointer) -> None:
        position = pointer.position
        is_over_data = pointer.is_inside and self.area.contains(position)
        if (state := (position, is_over_data)) != self._hover_state:
            self._hover_state, (dx, dy) = state, self._pixel_size
            tolerance = (abs(dx) * _HOVER_RADIUS, abs(dy) * _HOVER_RADIUS)
            point = self.to_data(position)
            self.hit = self.index.find_nearest(point, tolerance) if is_over_data else None
        if pointer.wheel_steps:
            self._zoom_at(position, _ZOOM_STEP**-pointer.wheel_steps)
        if pointer.is_double_click:
            self.limits = None
        self._update_pan(pointer)
        if LEFT_BUTTON in pointer.buttons_pressed and not pointer.space:
            self._drag_start = position
        if self._drag_start and (
            self.drag_rect or dist(self._drag_start, position) > _MIN_DRAG_DISTANCE
        ):
            self.drag_rect = Rect.from_points([self._drag_start, position])
        if self._drag_start and LEFT_BUTTON not in pointer.buttons_down:
            self._finish_selection(extend=pointer.shift)

    def _finish_selection(self, *, extend: bool) -> None:
        kind, names = self.selection.current.kind, list[str]()
        if self.drag_rect and self.drag_rect.intersects(self.area):
            visible = self._clip_rect(self.drag_rect)
            rect = Rect.from_points([self.to_data(visible[:2]), self.to_data(visible[2:])])
            kind, names = self.index.find_in_rect(rect)
        elif self.hit:
            layer, element = self.hit
            kind, names = layer.items.kind, layer.get_members(np.arange(len(layer.x)) == element)
        if names or not extend:
            self.selection.select(kind, names, self._origin, extend=extend)
        self._drag_start = self.drag_rect = None

    def _zoom_at(self, position: Point, factor: float) -> None:
        """Zoom both axes or, if `position` is beside the data area, only the adjacent axis."""
        area, limits = self.area, np.array(self.limits or self._full_limits)
        fractions = np.array(
            [(position[0] - area.left) / area.width, (area.bottom - position[1]) / area.height]
        )
        factors = np.where((fractions >= 0) & (fractions <= 1), factor, 1)[:, None]
        anchors = limits[:, :1] + fractions[:, None] * np.diff(limits)
        limits = anchors + (limits - anchors) * factors
        zooms = np.diff(self._full_limits) / np.diff(limits)
        if zooms.max() < _MAX_ZOOM:
            self._set_limits(np.where(zooms > 1, limits, self._full_limits))

    def _update_pan(self, pointer: Pointer) -> None:
        buttons = pointer.buttons_down if pointer.space else pointer.buttons_down - {LEFT_BUTTON}
        if buttons and self._pan_position and self.limits:
            shift = np.subtract(self._pan_position, pointer.position) * self._pixel_size
            self._set_limits(np.array(self.limits) + shift[:, None])
        is_panning = buttons and (self._pan_position or pointer.buttons_pressed)
        self._pan_position = pointer.position if is_panning else None

    def _set_limits(self, limits: Any) -> None:
        x_limits, y_limits = map(tuple, limits.tolist())
        self.limits = None if (limits == self._full_limits).all() else (x_limits, y_limits)

    def _clip_rect(self, rect: Rect) -> Rect:
        return Rect(*np.clip(rect, self.area[:2] * 2, self.area[2:] * 2).tolist())

    def _paint_marker(self, layer: Layer, x: float, y: float, thickness: float) -> Shape:
        if not any(layer.size):
            return Disc((x, y), _MARKER_RADIUS, TRANSPARENT, _HIGHLIGHT, thickness)
        width, height = (abs(a / b) for a, b in zip(layer.size, self._pixel_size, strict=True))
        rect = self._clip_rect(Rect.from_size(x - width / 2, y - height / 2, width, height))
        return Box(rect, TRANSPARENT, _HIGHLIGHT, 0, thickness)

    def paint_hover(self) -> Iterator[Shape]:
        if self.drag_rect:
            yield Box(self.drag_rect, apply_opacity(_HIGHLIGHT, 0.1), _HIGHLIGHT)
        elif self.hit:
            layer, element = self.hit
            yield self._paint_marker(layer, *self.to_screen(layer.x[element], layer.y[element]), 2)

    def paint_selection(self) -> Iterator[Shape]:
        selection, labels, match_count = self.selection.current, list[tuple[Point, str]](), 0
        for layer in self.index.layers:
            indices = layer.find_selected(selection)
            match_count += len(indices)
            x, y = self.to_screen(layer.x[indices], layer.y[indices])
            margins = np.abs(np.divide(layer.size, self._pixel_size)) / 2
            is_visible = np.abs(x - self.area.centre[0]) < self.area.width / 2 + margins[0]
            is_visible &= np.abs(y - self.area.centre[1]) < self.area.height / 2 + margins[1]
            x, y, indices = x[is_visible], y[is_visible], indices[is_visible]
            is_matrix = self.index.plot.y_axis.categories is not None
            if is_matrix and len(indices) == len(layer.x):
                continue  # Outlines around every row would hide the cells.
            for index in _thin_points(x, y).tolist():
                point = (float(x[index]), float(y[index]))
                yield self._paint_marker(
                    layer, *point, 1.5 if is_matrix or not any(layer.size) else 3
                )
                if not any(layer.size):
                    labels.append((point, layer.items.names[indices[index]]))
        yield from self._paint_labels(labels if len(labels) <= _MAX_MARKERS else [])
        if match_count:
            text = f"{format_count(len(selection.names), selection.kind)} selected"
            yield from _paint_tag((4, 2), text, is_bold=True)

    def _paint_labels(self, labels: list[tuple[Point, str]]) -> Iterator[Shape]:
        """Label the topmost points, where a label covers no other."""
        occupied: list[Rect] = []
        for (x, y), name in sorted(labels, key=lambda label: label[0][1])[:_MAX_LABELS]:
            width = fonts.measure_text(name, _FONT_SIZE)
            left = x + 7 if x + 7 + width < self.area.right else x - 7 - width
            rect = Rect.from_size(left, y - _FONT_SIZE / 2, width, _FONT_SIZE)
            if not any(map(rect.intersects, occupied)):
                occupied.append(rect)
                yield from _paint_tag(rect[:2], name)


def _paint_tag(corner: Point, text: str, *, is_bold: bool = False) -> Iterator[Shape]:
    face: fonts.Face = "bold" if is_bold else "regular"
    rect = Rect.from_size(*corner, fonts.measure_text(text, _FONT_SIZE, face), _FONT_SIZE)
    yield Box(rect.expand(1), apply_opacity(WHITE, 0.8), radius=3)
    yield Label(*corner, text, _FONT_SIZE, _HIGHLIGHT, face)


def _thin_points(x: Any, y: Any) -> IndexArray:
    """Return the index of one point per grid cell, on a grid coarse enough for `_MAX_MARKERS`."""
    indices, cell_size = np.arange(len(x)), 4
    while len(indices) > _MAX_MARKERS:
        cells = (x[indices] // cell_size).astype(int) * 10_000 + (y[indices] // cell_size).astype(
            int
        )
        indices, cell_size = indices[np.unique(cells, return_index=True)[1]], cell_size * 2
    return indices
