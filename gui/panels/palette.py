"""The searchable node palette."""

import time
from collections.abc import Callable
from functools import partial

from cogloom.gui.graphics.shapes import LEFT_BUTTON, Pointer
from cogloom.gui.state.catalog import PaletteEntry, list_palette_entries, search_entries
from cogloom.gui.toolkit.widgets import Container, Widget

_DOUBLE_CLICK_SECONDS = 0.5


class Palette:
    def __init__(self, parent: Container, on_select: Callable[[PaletteEntry], object]) -> None:
        self._on_select = on_select
        self._last_click: tuple[PaletteEntry | None, float] = (None, 0)
        self.panel = parent.add_column()
        self.search_input = self.panel.add_text_input("search nodes", self._build_rows)
        self.search_input.set_placeholder("Search nodes")
        self._list = self.panel.add_panel("transparent", scrollable=True)
        self._rows: dict[PaletteEntry, Widget] = {}
        self._dragged_entry: PaletteEntry | None = None
        self._build_rows("")

    @property
    def dragged_entry(self) -> PaletteEntry | None:
        return self._dragged_entry

    def take_dropped_entry(self, mouse: Pointer) -> PaletteEntry | None:
        """Return the dragged entry in the frame in which the mouse button is released."""
        if LEFT_BUTTON in mouse.buttons_pressed:
            active_entries = (entry for entry, widget in self._rows.items() if widget.is_active)
            self._dragged_entry = next(active_entries, None)
        if LEFT_BUTTON in mouse.buttons_down:
            return None
        entry, self._dragged_entry = self._dragged_entry, None
        return entry

    def reload(self) -> None:
        self._build_rows(self.search_input.value)

    def _build_rows(self, query: str) -> None:
        self._list.clear()
        self._rows.clear()
        self._list.scroll_to(0)
        family = ""
        entries = list_palette_entries()
        entries = search_entries(entries, query) if query.strip() else entries
        for entry in entries:
            if entry.family != family and not query.strip():
                family = entry.family
                self._list.add_spacer(2)
                self._list.add_caption(family)
            row = self._list.add_row()
            row.add_icon(*entry.badge)
            widget = row.add_selectable(entry.title, partial(self._on_click, entry))
            self._rows[entry] = widget
            widget.set_drag_label(entry.title).set_tooltip(f"{entry.title}\n{entry.summary}")
        if not entries:
            self._list.add_help_text("No results")

    def _on_click(self, entry: PaletteEntry) -> None:
        """Add the node, ignoring the second click of a double click."""
        (last_entry, last_time), self._last_click = self._last_click, (entry, time.monotonic())
        if last_entry is not entry or time.monotonic() - last_time > _DOUBLE_CLICK_SECONDS:
            self._on_select(entry)
