"""Drawing surfaces, their layers, and textures."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import dearpygui.dearpygui as dpg

from cogloom.gui.graphics.cjk_font import CJK_RUN, needs_cjk_font
from cogloom.gui.graphics.fonts import measure_text, sanitize_text
from cogloom.gui.graphics.shapes import (
    Box,
    Disc,
    Image,
    Label,
    Line,
    Point,
    Pointer,
    Polygon,
    Shape,
    Sprite,
)
from cogloom.gui.toolkit.style import Style
from cogloom.gui.toolkit.widgets import Container, Widget


class Surface(Widget):
    def __init__(self, parent: Container) -> None:
        super().__init__(dpg.add_drawlist(10, 10, parent=parent.item), parent.style)
        self.size: Point = (10, 10)

    def resize(self, width: float, height: float) -> None:
        self.size = (max(width, 10), max(height, 10))
        self._configure(
            width=self.style.to_pixels(self.size[0]), height=self.style.to_pixels(self.size[1])
        )

    def add_layer(self) -> Layer:
        """Add a layer above the existing ones."""
        return Layer(dpg.add_draw_node(parent=self.item), self.style)

    @property
    def origin(self) -> Point:
        x, y = dpg.get_item_rect_min(self.item)
        return x / self.style.scale, y / self.style.scale

    def to_local_pointer(self, mouse: Pointer) -> Pointer:
        (x, y), is_inside = self.origin, dpg.is_item_hovered(self.item)
        if not is_inside:
            mouse = replace(
                mouse, buttons_pressed=frozenset(), is_double_click=False, wheel_steps=0
            )
        return replace(
            mouse, position=(mouse.position[0] - x, mouse.position[1] - y), is_inside=is_inside
        )


class Layer:
    def __init__(self, node: int, style: Style) -> None:
        self._node, self._style = node, style
        self._sprites: dict[Hashable, tuple[int, Hashable, Point]] = {}
        self._zoom = 1.0

    def draw(self, shapes: Iterable[Shape]) -> None:
        """Replace the layer's contents with `shapes`."""
        self._clear()
        _draw_shapes(shapes, self._node, self._style.scale, self._style)

    def sync_sprites(
        self, sprites: Mapping[Any, Sprite], zoom: float = 1, offset: Point = (0, 0)
    ) -> None:
        """Display exactly `sprites`, redrawing only those whose version changed."""
        if zoom != self._zoom:
            self._zoom = zoom
            self._clear()
        self.set_offset(offset)
        for key in self._sprites.keys() - sprites.keys():
            dpg.delete_item(self._sprites.pop(key)[0])
        self.update_sprites(sprites.items())

    def update_sprites(self, sprites: Iterable[tuple[Hashable, Sprite]]) -> None:
        """Add or redraw `sprites`, and keep all others."""
        # Dear PyGui's transforms do not scale text or radii, so they are used only to translate.
        factor = self._zoom * self._style.scale
        for key, (version, shapes, origin) in sprites:
            node, drawn_version, drawn_origin = self._sprites.get(key) or (0, None, (0, 0))
            if node and drawn_version == version and drawn_origin == origin:
                continue
            if not node or drawn_version != version:
                if node:
                    dpg.delete_item(node, children_only=True)
                node = node or dpg.add_draw_node(parent=self._node)
                _draw_shapes(shapes(), node, factor, self._style)
            if drawn_origin != origin:
                _translate(node, origin, factor)
            self._sprites[key] = (node, version, origin)

    def set_offset(self, offset: Point) -> None:
        _translate(self._node, offset, self._style.scale)

    def _clear(self) -> None:
        self._sprites.clear()
        dpg.delete_item(self._node, children_only=True)


def _translate(node: int, offset: Point, factor: float) -> None:
    pixel_offset = [round(offset[0] * factor), round(offset[1] * factor)]
    dpg.apply_transform(node, dpg.create_translation_matrix(pixel_offset))


def _draw_label(label: Label, node: int, factor: float, style: Style) -> None:
    """Draw runs of CJK characters in the system's font, and the others in the label's face."""
    x, y, text, size, colour, face = label
    runs = CJK_RUN.split(sanitize_text(text))
    for run in filter(None, runs):
        corner = (round(x * factor), round(y * factor))
        item = dpg.draw_text(corner, run, size=size * factor, color=colour, parent=node)
        if len(runs) > 1 and needs_cjk_font(run):
            dpg.bind_item_font(item, style.cjk_font)
        elif face != "regular":
            dpg.bind_item_font(item, style.fonts[face])
        x += measure_text(run, size, face) if len(runs) > 1 else 0


def _draw_shapes(shapes: Iterable[Shape], node: int, factor: float, style: Style) -> None:
    for shape in shapes:
        match shape:
            case Label():
                _draw_label(shape, node, factor, style)
            case Box((left, top, right, bottom), fill, stroke, radius, thickness):
                dpg.draw_rectangle(
                    (round(left * factor), round(top * factor)),
                    (round(right * factor), round(bottom * factor)),
                    fill=fill,
                    color=stroke,
                    rounding=radius * factor,
                    thickness=max(1, thickness * factor),
                    parent=node,
                )
            case Line(points, colour, thickness):
                scaled = [(x * factor, y * factor) for x, y in points]
                dpg.draw_polyline(scaled, color=colour, thickness=thickness * factor, parent=node)
            case Disc((x, y), radius, fill, stroke, thickness):
                paint = {"fill": fill, "color": stroke, "thickness": thickness * factor}
                dpg.draw_circle((x * factor, y * factor), radius * factor, **paint, parent=node)
            case Polygon(points, fill, stroke, thickness):
                draw = dpg.draw_triangle if len(points) == 3 else dpg.draw_quad
                scaled = [(x * factor, y * factor) for x, y in points]
                draw(*scaled, fill=fill, color=stroke, thickness=thickness * factor, parent=node)
            case Image((left, top, right, bottom), texture):
                corners = (
                    (round(left * factor), round(top * factor)),
                    (round(right * factor), round(bottom * factor)),
                )
                dpg.draw_image(texture, *corners, parent=node)


class Texture:
    """Holds the current image. Dear PyGui frees the memory of static textures only."""

    def __init__(self) -> None:
        self._registry = dpg.add_texture_registry()
        self._items: list[int] = []

    def load(self, width: int, height: int, rgba: Any) -> int:
        """Create a texture from `rgba`, a float32 buffer of shape (height * width * 4,)."""
        self._items.append(dpg.add_static_texture(width, height, rgba, parent=self._registry))
        # Keep the previous texture: deleting one that is still being drawn crashes.
        while len(self._items) > 2:
            dpg.delete_item(self._items.pop(0))
        return self._items[-1]
