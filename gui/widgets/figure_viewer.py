"""Displays a figure, with zoom and pan."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cogloom.engine.utils.atomic_write import write_atomically
from cogloom.engine.views import FigureOptions
from cogloom.gui.graphics.shapes import Box, Image, Point, Rect
from cogloom.gui.graphics.theme import WHITE
from cogloom.gui.interaction.gestures import ZOOM_STEP
from cogloom.gui.scene.camera import Camera, fit_camera
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.surface import Surface
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.figure_export import prompt_export
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.gui.viewers.pages import Bitmap


class FigureViewer:
    def __init__(
        self, toolbar: Container, body: Container, ui: UiContext, session: Session, bitmap: Bitmap
    ):
        self._ui, self._session, self._bitmap = ui, session, bitmap
        self._bounds = Rect(0, 0, *bitmap.size)
        self._camera: Camera | None = None
        self._drag_anchor: Point | None = None
        self._texture = self._texture_width = 0
        self._texture_store = ui.acquire_texture(self)
        self._drawn_state: object = None
        toolbar.add_icon_button(
            "expand", "Show all. Scroll to zoom, drag to pan.", self._reset_camera
        )
        toolbar.add_icon_button("download", "Export figure", self._save_figure)
        self.surface = Surface(body)
        self._layer = self.surface.add_layer()

    def _reset_camera(self) -> None:
        self._camera = None

    def _save_figure(self) -> None:
        if figure := self._bitmap.figure:
            return prompt_export(self._ui, self._session, figure, FigureOptions())

        def write(path: Path) -> None:
            write_atomically(path, self._bitmap.files[path.suffix.lower()])
            self._session.log_message(f"Wrote {path}", "success")

        directory = self._session.file.directory
        return self._ui.choose_new_file("Export figure", directory, list(self._bitmap.files), write)

    def handle_key(self, key: str) -> bool:
        """Consume the keys that would otherwise delete the selected node."""
        return key in ("Delete", "Backspace")

    def _load_texture(self, pixels: Any) -> None:
        self._texture = self._texture_store.load(pixels.shape[1], pixels.shape[0], pixels.ravel())

    def update(self, size: Point) -> None:
        self.surface.resize(*size)
        pointer = self.surface.to_local_pointer(self._ui.window.mouse)
        camera = self._camera or fit_camera(self._bounds, Rect(0, 0, *self.surface.size), 2, 0.01)
        if pointer.wheel_steps:
            camera = self._camera = camera.zoom_by(ZOOM_STEP**pointer.wheel_steps, pointer.position)
        if pointer.buttons_pressed:
            self._drag_anchor = camera.to_canvas(pointer.position)
        elif self._drag_anchor and pointer.buttons_down:
            camera = self._camera = camera.anchor_at(self._drag_anchor, pointer.position)
        else:
            self._drag_anchor = None

        rect = Rect(*camera.to_screen((0, 0)), *camera.to_screen(self._bounds[2:]))
        width = max(1, min(self.surface.style.to_pixels(rect.width), int(self._bounds.width)))
        if width != self._texture_width:
            self._texture_width = width
            decode = partial(self._bitmap.decode_pixels, width)
            self._ui.loader.submit(("page", self), decode, self._load_texture)
        if self._texture and (rect, self._texture) != self._drawn_state:
            self._drawn_state = (rect, self._texture)
            self._layer.draw([Box(rect, WHITE), Image(rect, self._texture)])
