"""The start screen: recent files, and the bundled workflows as templates."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from cogloom.gui.app.file_controller import FileController
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import (
    LEFT_BUTTON,
    Box,
    Label,
    Rect,
    Shape,
    Sprite,
    make_icon,
    make_text_lines,
)
from cogloom.gui.graphics.theme import WHITE
from cogloom.gui.state.templates import TemplateEntry, group_templates
from cogloom.gui.toolkit.surface import Surface
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.ui_context import UiContext

_SIDEBAR_WIDTH, _GAP, _MARGIN = 300, 8, 22
_MIN_TILE_WIDTH, _TILE_HEIGHT, _HEADING_HEIGHT = 205, 63, 25


class StartScreen:
    def __init__(self, parent: Container, ui: UiContext, file_controller: FileController) -> None:
        self._ui, self._file_controller = ui, file_controller
        self._templates = group_templates()
        self._heading_tops: dict[str, float] = {}
        self._sidebar = parent.add_panel(scrollable=True)
        self._gallery = parent.add_panel("transparent", scrollable=True)
        self.surface = Surface(self._gallery)
        self._layer = self.surface.add_layer()
        self.tiles: dict[Path, Rect] = {}
        self._pressed_path: Path | None = None
        self._build_sidebar()

    def _build_sidebar(self) -> None:
        sidebar, theme, files = self._sidebar, self._ui.theme, self._file_controller
        logo = Surface(sidebar)
        logo.resize(_SIDEBAR_WIDTH - 30, 66)
        logo.add_layer().draw(
            [
                Box(Rect.from_size(0, 12, 44, 44), theme.button, radius=11),
                make_icon((22, 34), "diagram_project", 22, WHITE),
                Label(55, 13, "Cogloom", 38, theme.text, "bold"),
            ]
        )
        tagline = "Find pathways and genes that discriminate two sample classes."
        sidebar.add_text(tagline, theme.muted, 0)
        sidebar.add_spacer(6)
        sidebar.add_button("New workflow", files.create_workflow, -1).set_variant("primary")
        sidebar.add_button("Open\N{HORIZONTAL ELLIPSIS}", files.choose_and_open, -1)
        sidebar.add_spacer(10)
        sidebar.add_caption("Recent")
        recent = [path for path in self._ui.preferences.recent if path.is_file()]
        for path in recent:
            row = sidebar.add_selectable(path.stem, partial(files.open_workflow, path))
            row.set_font("bold").set_tooltip(str(path))
            reversed_tail = fonts.truncate_text(str(path.parent)[::-1], _SIDEBAR_WIDTH - 40, 15)
            sidebar.add_help_text(reversed_tail[::-1])
        if not recent:
            sidebar.add_help_text("No recent workflows.")

    def set_rect(self, rect: Rect) -> None:
        rect = rect.expand(-8)
        self._sidebar.set_rect(rect._replace(right=rect.left + _SIDEBAR_WIDTH))
        gallery = rect._replace(left=rect.left + _SIDEBAR_WIDTH)
        self._gallery.set_rect(gallery)
        available_width = gallery.width - 2 * _MARGIN + _GAP
        column_count = max(1, int(available_width // (_MIN_TILE_WIDTH + _GAP)))
        column_width = available_width / column_count
        top = 42.0
        for question, entries in self._templates.items():
            self._heading_tops[question] = top
            for index, entry in enumerate(entries):
                row, column = divmod(index, column_count)
                x = _MARGIN + column * column_width
                y = top + _HEADING_HEIGHT + row * (_TILE_HEIGHT + _GAP)
                self.tiles[entry.path] = Rect.from_size(x, y, column_width - _GAP, _TILE_HEIGHT)
            top = self.tiles[entries[-1].path].bottom + _GAP
        self.surface.resize(gallery.width - 12, Rect.union(self.tiles.values()).bottom + 4)

    def update(self) -> None:
        pointer = self.surface.to_local_pointer(self._ui.window.mouse)
        hits = (path for path, tile in self.tiles.items() if tile.contains(pointer.position))
        hovered_path = next(hits, None) if pointer.is_inside else None
        tops = tuple(self._heading_tops.values())
        sprites: dict[object, Sprite] = {"headings": Sprite(tops, self._paint_headings)}
        for entry in chain.from_iterable(self._templates.values()):
            version = (entry, self.tiles[entry.path], entry.path == hovered_path)
            sprites[entry] = Sprite(version, partial(self._paint_tile, *version))
        self._layer.sync_sprites(sprites)
        if LEFT_BUTTON in pointer.buttons_pressed:
            self._pressed_path = hovered_path
        elif self._pressed_path and LEFT_BUTTON not in pointer.buttons_down:
            pressed_path, self._pressed_path = self._pressed_path, None
            if pressed_path == hovered_path:
                self._file_controller.open_workflow(pressed_path)

    def _paint_headings(self) -> Iterator[Shape]:
        theme = self._ui.theme
        yield Label(_MARGIN, 6, "Start from a template", 26, theme.text, "bold")
        yield Label(_MARGIN + 225, 13, "Choose one, select the data and run it.", 17, theme.muted)
        for question, top in self._heading_tops.items():
            yield Label(_MARGIN, top + 3, question, 18, theme.text, "bold")

    def _paint_tile(self, entry: TemplateEntry, tile: Rect, is_hovered: bool) -> Iterator[Shape]:
        theme, max_width, x, y = self._ui.theme, tile.width - 20, tile.left + 11, tile.top + 7
        border = theme.accent if is_hovered else theme.border
        yield Box(tile, theme.panel, border, 9, 1.6 if is_hovered else 1)
        title = fonts.truncate_text(entry.title, max_width, 17, "bold")
        yield Label(x, y, title, 17, theme.accent, "bold")
        summary = fonts.wrap_text(entry.summary, max_width, 15, 2)
        yield from make_text_lines(x, y + 20, summary, 15, theme.muted)
