"""The left panel, which shows either the palette or the outline."""

from collections.abc import Callable
from functools import partial

from cogloom.engine.planning.outline import NodePath
from cogloom.gui.panels.outline import Outline
from cogloom.gui.panels.palette import Palette
from cogloom.gui.state.catalog import PaletteEntry
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Container


class Sidebar:
    def __init__(
        self,
        parent: Container,
        session: Session,
        add_node: Callable[[PaletteEntry], object],
        reveal_node: Callable[[NodePath], object],
    ) -> None:
        self.panel = parent.add_panel()
        row = self.panel.add_row(2)
        self._tabs = [
            row.add_button(label, partial(self._select_tab, label == "Outline"))
            for label in ("Nodes", "Outline")
        ]
        self.palette = Palette(self.panel, add_node)
        self._outline = Outline(self.panel, session, reveal_node)
        self._select_tab(False)

    def _select_tab(self, shows_outline: bool) -> None:
        self._shows_outline = shows_outline
        self.palette.panel.set_visible(not shows_outline)
        self._outline.panel.set_visible(shows_outline)
        for is_outline, tab in enumerate(self._tabs):
            tab.set_variant("selected" if is_outline == shows_outline else "flat")

    def search_palette(self) -> None:
        self._select_tab(False)
        self.palette.search_input.focus()

    def search_workflow(self) -> None:
        self._select_tab(True)
        self._outline.search_input.focus()

    def update(self) -> None:
        if self._shows_outline:
            self._outline.update()
