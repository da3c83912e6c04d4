"""Displays an interactive plot, linked to the other open views by their shared selection."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cogloom.engine.views import FigureOptions, Raster
from cogloom.gui.graphics.shapes import Box, Image, Point, Rect
from cogloom.gui.graphics.theme import WHITE
from cogloom.gui.scene.painting import paint_tooltip
from cogloom.gui.state.saved_selection import save_selection
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.surface import Surface
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.viewers.plot_controller import PlotController
from cogloom.gui.widgets.figure_export import prompt_export
from cogloom.gui.widgets.popups import MenuItem
from cogloom.gui.widgets.ui_context import UiContext

_DPI, _MIN_INCHES, _MAX_EXPORTED_LABELS = 108, 3.0, 100
_FIT_TOOLTIP = (
    "Show all. Scroll to zoom, or beside an axis to zoom that axis. Drag to select; drag with the "
    "right button to pan."
)


class PlotViewer:
    def __init__(
        self,
        toolbar: Container,
        body: Container,
        ui: UiContext,
        session: Session,
        controller: PlotController,
    ) -> None:
        self._ui, self._session, self.controller = ui, session, controller
        self.raster: Raster | None = None
        self._texture, self._texture_id = ui.acquire_texture(self), 0
        self._colour_by = ""
        self._rendered_options: FigureOptions | None = None
        self._is_rendering = False
        self._is_complete = True
        self._has_changed = ChangeTracker()
        toolbar.add_text_input("search plot", controller.search, width=100).set_placeholder(
            "Search"
        )
        toolbar.add_icon_button(
            "expand", _FIT_TOOLTIP, partial(setattr, controller, "limits", None)
        )
        if controller.index.colourings:
            toolbar.add_icon_button("palette", "Colour by", self._choose_colouring)
        toolbar.add_icon_button("download", "Export figure", self._export_figure)
        self._save_button = toolbar.add_flat_button(
            "Save selection", self._save_selection, "Add a node that outputs the selected names"
        )
        self.surface = Surface(body)
        self._image, self._highlights, self._overlay = (self.surface.add_layer() for _ in range(3))

    def _choose_colouring(self) -> None:
        labels = ["", *self.controller.index.colourings]
        items = [MenuItem(x or "Default", partial(setattr, self, "_colour_by", x)) for x in labels]
        self._ui.popups.show_choices("Colour by", items)

    def _save_selection(self) -> None:
        save_selection(self._session, self.controller.selection.current)

    def _get_options(self) -> FigureOptions:
        x_limits, y_limits = self.controller.limits or (None, None)
        return FigureOptions(colour_by=self._colour_by, x_limits=x_limits, y_limits=y_limits)

    def _export_figure(self) -> None:
        names = self.controller.selection.current.names
        options = replace(self._get_options(), labels=names[:_MAX_EXPORTED_LABELS])
        prompt_export(self._ui, self._session, self.controller.index.figure, options)

    def handle_key(self, key: str) -> bool:
        """Consume the keys that would otherwise delete the selected node."""
        return key in ("Delete", "Backspace")

    def _request_raster(self) -> None:
        """Render one state at a time, so that continuous zooming shows intermediate results."""
        (width, height), scale = self.surface.size, self.surface.style.scale
        dpi = min(_DPI, max(min(width, height), 100) / _MIN_INCHES)
        options = replace(
            self._get_options(), width=width / dpi, height=height / dpi, dpi=dpi * scale
        )
        if self._is_rendering or options == self._rendered_options:
            return
        self._is_rendering, self._rendered_options = True, options

        def render() -> tuple[Raster, Any]:
            try:
                raster = self.controller.index.figure.rasterize(options)
            except Exception:
                self._is_rendering = False
                raise
            return raster, raster.pixels.ravel() / np.float32(255)

        def show(result: tuple[Raster, Any]) -> None:
            self.raster, rgba = result
            self._is_rendering, self._is_complete = False, options.x_limits is None
            row_count, column_count, _ = self.raster.pixels.shape
            self._texture_id = self._texture.load(column_count, row_count, rgba)

        self._ui.loader.submit(("page", self), render, show)

    def update(self, size: Point) -> None:
        self.surface.resize(*size)
        controller, size = self.controller, self.surface.size
        if self._has_changed("image", self.raster, size):
            rect = Rect(0, 0, *size)
            image = [Image(rect, self._texture_id)] if self.raster else []
            self._image.draw([Box(rect, WHITE, radius=4), *image])
            if self.raster:
                controller.set_raster(self.raster, size, is_complete=self._is_complete)
        if self.raster:
            pointer = self.surface.to_local_pointer(self._ui.window.mouse)
            controller.handle_pointer(pointer)
            if self._has_changed("selection", controller.selection.current, self.raster, size):
                self._highlights.draw(controller.paint_selection())
            position = controller.hit and pointer.position
            if self._has_changed("hover", controller.hit, position, controller.drag_rect):
                text = "" if controller.drag_rect else controller.get_tooltip(pointer.position)
                tooltip = (
                    paint_tooltip(text, pointer.position, size, self._ui.theme) if text else ()
                )
                self._overlay.draw([*controller.paint_hover(), *tooltip])
        self._save_button.set_visible(bool(controller.selection.current.names))
        self._request_raster()
