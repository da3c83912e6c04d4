"""The zoom and offset that map canvas coordinates to screen coordinates."""

from dataclasses import dataclass

from cogloom.gui.graphics.shapes import Point, Rect

_MIN_ZOOM, _MAX_ZOOM = 0.05, 2.5
_MAX_FIT_ZOOM = 1.25
_MARGIN = 26


@dataclass(frozen=True)
class Camera:
    zoom: float = 1.0
    offset: Point = (0, 0)
    """Screen position of the canvas origin."""

    def to_canvas(self, point: Point) -> Point:
        return (point[0] - self.offset[0]) / self.zoom, (point[1] - self.offset[1]) / self.zoom

    def to_screen(self, point: Point) -> Point:
        return point[0] * self.zoom + self.offset[0], point[1] * self.zoom + self.offset[1]

    def get_viewport(self, size: Point) -> Rect:
        return Rect(*self.to_canvas((0, 0)), *self.to_canvas(size))

    def anchor_at(self, point: Point, screen_point: Point) -> Camera:
        offset = (screen_point[0] - point[0] * self.zoom, screen_point[1] - point[1] * self.zoom)
        return Camera(self.zoom, offset)

    def zoom_by(self, factor: float, pivot: Point) -> Camera:
        zoom = min(max(self.zoom * factor, _MIN_ZOOM), _MAX_ZOOM)
        return Camera(zoom).anchor_at(self.to_canvas(pivot), pivot)


def fit_camera(
    bounds: Rect, screen: Rect, margin: float = _MARGIN, min_zoom: float = _MIN_ZOOM
) -> Camera:
    area = screen.expand(-margin)
    zoom = min(area.width / max(bounds.width, 1), area.height / max(bounds.height, 1))
    return Camera(min(max(zoom, min_zoom), _MAX_FIT_ZOOM)).anchor_at(bounds.centre, screen.centre)
