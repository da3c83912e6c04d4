"""Panes that each display one view of a value, and a row in which they can be pinned."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Point, Rect
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.viewers.selection import SharedSelection, ValueOrigin
from cogloom.gui.widgets.figure_viewer import FigureViewer
from cogloom.gui.widgets.popups import ELLIPSIS
from cogloom.gui.widgets.table_viewer import TableViewer
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.gui.viewers.pages import Content, Page
    from cogloom.gui.widgets.plot_viewer import PlotViewer

type Viewer = TableViewer | FigureViewer | PlotViewer

_ROW_HEIGHT, _GAP, _HEADER_WIDTH, _SINGLE_ROW_WIDTH, _BUTTON_WIDTH = 31, 8, 260, 680, 36
_MAX_PINNED_PANES = 3


class Pane:
    def __init__(self, row: PaneRow, origin: ValueOrigin, title: str = "") -> None:
        self._row, self._ui, self.origin, self._title = row, row.ui, origin, title
        self.view: Viewer | None = None
        self.pages: Sequence[Page] = ()
        self.page_title = ""
        self.item: object = None
        """The stored value that `pages` were built from, if any."""
        self._panel = row.parent.add_panel("transparent")
        self._header, self._toolbar, self._body = (
            self._panel.add_panel("transparent") for _ in range(3)
        )
        self._header_width: float = _HEADER_WIDTH

    def _clear(self) -> None:
        self._ui.loader.cancel(("page", self), ("page", self.view))
        self.view = None
        self._toolbar.clear()
        self._body.clear()

    def close(self) -> None:
        self._clear()
        self._panel.delete()

    def show_text(self, text: str) -> None:
        self._clear()
        self._body.add_text(text, self._ui.theme.muted, wrap=0)
        self.build_header()

    def load_pages(self, build: Callable[[], Sequence[Page]]) -> None:
        """Call `build` on the loader thread. The page with the current title stays selected."""
        self.show_text(f"Loading{ELLIPSIS}")
        self._ui.loader.submit(("page", self), build, self.set_pages)

    def set_pages(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self._select_page(self.page_title)

    def _select_page(self, title: str) -> None:
        page = next((page for page in self.pages if page.title == title), self.pages[0])
        self.page_title = page.title
        self.show_text(f"Loading{ELLIPSIS}")
        self._ui.loader.submit(("page", self), lambda: page.content, self._show_content)

    def build_header(self) -> None:
        self._header.clear()
        row, is_pinned = self._header.add_row(2), self in self._row.pinned
        icon, tooltip = (
            ("xmark", "Unpin") if is_pinned else ("thumbtack", "Pin beside the next view")
        )
        row.add_icon_button(icon, tooltip, partial(self._row.toggle_pin, self))
        width = self._header_width - _BUTTON_WIDTH - _GAP
        if len(self.pages) > 1:
            combo_box = row.add_combo_box("view", self._select_page, width)
            combo_box.set_choices([page.title for page in self.pages]).set_value(self.page_title)
        elif self.pages:
            title = ": ".join(filter(None, (self._title * is_pinned, self.page_title)))
            label = row.add_text(fonts.truncate_text(title, width, 17, "bold")).set_font("bold")
            label.set_tooltip(f"{title}\n{self.pages[0].caption}".strip())

    def _show_content(self, content: Content) -> None:
        from cogloom.gui.viewers.pages import Bitmap
        from cogloom.gui.viewers.plot_controller import PlotController
        from cogloom.gui.viewers.plot_index import PlotIndex
        from cogloom.gui.widgets.plot_viewer import PlotViewer

        self._clear()
        toolbar = self._toolbar.add_row(3)
        arguments = (toolbar, self._body, self._ui, self._row.session)
        if isinstance(content, str):
            toolbar.add_flat_button("Copy", partial(self._ui.window.set_clipboard, content))
            self._body.add_panel("transparent", scrollable=True).add_text(content, wrap=0)
        elif isinstance(content, Bitmap):
            self.view = FigureViewer(*arguments, content)
        elif isinstance(content, PlotIndex):
            controller = PlotController(content, self._row.selection, self.origin)
            self.view = PlotViewer(*arguments, controller)
        else:
            select_names = partial(self._row.selection.select, origin=self.origin)
            self.view = TableViewer(*arguments, content, select_names)

    def update(self, rect: Rect) -> None:
        is_wide = rect.width >= _SINGLE_ROW_WIDTH
        header = Rect(0, 0, _HEADER_WIDTH if is_wide else rect.width, _ROW_HEIGHT - 2)
        toolbar = header._replace(left=header.right, right=rect.width)
        toolbar = toolbar if is_wide else header.translate(0, _ROW_HEIGHT)
        body = Rect(0, toolbar.bottom + 2, rect.width, rect.height)
        self._panel.set_rect(rect)
        self._header.set_rect(header)
        self._toolbar.set_rect(toolbar)
        self._body.set_rect(body)
        if header.width != self._header_width:
            self._header_width = header.width
            self.build_header()
        if self.view:
            self.view.update((body.width, body.height))


class PaneRow:
    """The pinned panes, followed by the current one, which the next view replaces."""

    def __init__(
        self, parent: Container, ui: UiContext, session: Session, selection: SharedSelection
    ) -> None:
        self.parent, self.ui, self.session, self.selection = parent, ui, session, selection
        self.pinned: list[Pane] = []
        self.current: Pane | None = None

    @property
    def panes(self) -> list[Pane]:
        return [*self.pinned, self.current] if self.current else list(self.pinned)

    def close_current(self) -> None:
        if self.current:
            self.current.close()
        self.current = None

    def close_all(self) -> None:
        for pane in self.panes:
            pane.close()
        self.pinned, self.current = [], None

    def open_pane(self, origin: ValueOrigin, title: str = "") -> Pane:
        self.close_current()
        self.current = Pane(self, origin, title)
        return self.current

    def toggle_pin(self, pane: Pane) -> None:
        if pane is self.current:
            self.pinned, self.current = [*self.pinned, pane], None
            if len(self.pinned) > _MAX_PINNED_PANES:
                self.pinned.pop(0).close()
        else:
            self.pinned.remove(pane)
            if self.panes:
                return pane.close()
            self.current = pane
        return pane.build_header()

    def handle_key(self, key: str) -> bool:
        views = [pane.view for pane in self.panes if pane.view]
        mouse = self.ui.window.mouse
        hovered = [view for view in views if view.surface.to_local_pointer(mouse).is_inside]
        return any(view.handle_key(key) for view in hovered or views[-1:])

    def update(self, size: Point) -> None:
        panes = self.panes
        for index, pane in enumerate(panes):
            pitch = (size[0] + _GAP) // len(panes)
            pane.update(Rect.from_size(index * pitch, 0, pitch - _GAP, size[1]))
