"""Tabs with the values at the selected node's ports, and with the workflow's messages."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from cogloom.engine.document.edits import iter_wires
from cogloom.engine.document.names import format_label, get_field_term
from cogloom.engine.document.tree import OUTPUTS_ID, join_wire
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Unknown
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.panels.messages import MessageList
from cogloom.gui.scene.model import PortRef
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.viewers.selection import SharedSelection, ValueOrigin
from cogloom.gui.widgets.panes import Pane, PaneRow, Viewer
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.gui.viewers.pages import Page

_ROW_HEIGHT, _PADDING, _CORNER_WIDTH = 31, 7, 170


def _load_pages(item: object) -> list[Page]:
    # Imported on the loader thread, because importing pandas takes about a second.
    from cogloom.gui.viewers.pages import build_pages

    return build_pages(item)


def _load_item(pane: Pane, item: object) -> None:
    pane.item = item
    if item is None:
        pane.show_text("Not computed yet.")
    else:
        pane.load_pages(partial(_load_pages, item))


class ViewerPanel:
    def __init__(
        self,
        parent: Container,
        ui: UiContext,
        session: Session,
        reveal: Callable[[NodePath], object],
        selection: SharedSelection,
    ):
        self._ui, self._session = ui, session
        self.is_maximized = False
        self.panel = parent.add_panel()
        self._tabs, self._corner, self._placeholder = (
            self.panel.add_panel("transparent") for _ in range(3)
        )
        self._body = self.panel.add_panel("transparent")
        self.row = PaneRow(self._body, ui, session, selection)
        self._messages = MessageList(self.panel, session, reveal)
        corner = self._corner.add_row(2)
        self._messages_tab = corner.add_button("Messages", self.show_messages, _CORNER_WIDTH - 37)
        corner.add_icon_button("up_down", "Maximize or restore this panel", self._toggle_maximized)
        self._rect = Rect(0, 0, 600, 200)
        self._shows_messages = False
        self._selected_tab: PortRef | None = None
        self._has_changed = ChangeTracker()

    @property
    def view(self) -> Viewer | None:
        return self.row.current.view if self.row.current else None

    def set_rect(self, rect: Rect) -> None:
        self._rect = rect
        inner = Rect(0, 0, rect.width, rect.height).expand(-_PADDING)
        tab_row = inner._replace(bottom=inner.top + _ROW_HEIGHT - 2)
        self.panel.set_rect(rect)
        self._tabs.set_rect(tab_row._replace(right=tab_row.right - _CORNER_WIDTH))
        self._corner.set_rect(tab_row._replace(left=tab_row.right - _CORNER_WIDTH))
        self._placeholder.set_rect(tab_row.translate(0, _ROW_HEIGHT))
        self._body.set_rect(inner._replace(top=inner.top + _ROW_HEIGHT))
        self._messages.panel.set_rect(inner._replace(left=14, top=inner.top + _ROW_HEIGHT + 4))

    def _toggle_maximized(self) -> None:
        self.is_maximized = not self.is_maximized

    def show_messages(self) -> None:
        self._shows_messages = True

    def _select_tab(self, port: PortRef) -> None:
        self._selected_tab, self._shows_messages = port, False

    def _iter_wires(self) -> Iterator[tuple[PortRef, str]]:
        """Yield the wires of the selected card's outputs and selected port, or of its inputs."""
        session = self._session
        cards = [key for key in session.scene.cards if key in session.selection] or [OUTPUTS_ID]
        if session.selected_link:
            ports = [session.selected_link.source]
        elif len(cards) == 1 and cards[0] in session.scene.cards:
            ports = list(session.scene.iter_ports(cards[0]))
            if any(port.is_output for port in ports):
                ports = [port for port in ports if port.is_output or port == session.selected_port]
        else:
            return
        graph = session.analysis.get_graph(session.graph_path)
        wires = {PortRef(card, name): wire for wire, card, name in iter_wires(graph)}
        for port in ports:
            if wire := join_wire(port.card, port.port) if port.is_output else wires.get(port):
                yield port, wire

    def update(self) -> None:
        session = self._session
        selection = (session.selection, session.selected_link, session.selected_port)
        if self._has_changed("selection", session.graph_path, *selection):
            self._selected_tab = session.selected_port
            self._shows_messages = self._shows_messages and not session.selected_port
        if self._has_changed("failure", session.run_errors) and session.run_errors:
            self._shows_messages = True
        if self._has_changed("done", session.success_count) and session.success_count:
            self._shows_messages = False
        revisions = (session.revision, session.client.revision, len(session.log))
        state = (self._selected_tab, self._shows_messages, self._rect.width)
        if self._has_changed("state", *revisions, *state):
            self._refresh()
        if not self._shows_messages:
            self._placeholder.set_visible(not self.row.panes)
            self._body.set_visible(bool(self.row.panes))
            body = self._rect.expand(-_PADDING)
            self.row.update((body.width, body.height - _ROW_HEIGHT))

    def _refresh(self) -> None:
        wires = dict(self._iter_wires())
        tab = self._selected_tab if self._selected_tab in wires else next(iter(wires), None)
        problem_count = self._messages.update(visible=self._shows_messages)
        self._messages_tab.set_label(f"Messages ({problem_count})" if problem_count else "Messages")
        if self._has_changed("tabs", list(wires), tab, self._shows_messages, self._rect.width):
            self._messages_tab.set_variant("selected" if self._shows_messages else "flat")
            self._placeholder.set_visible(not self._shows_messages)
            self._body.set_visible(not self._shows_messages)
            self._build_tabs(list(wires), None if self._shows_messages else tab)
        graph_path = self._session.graph_path
        origin = ValueOrigin(graph_path, [wires[tab]]) if tab else None
        source = self._session.analysis.resolve_wire(graph_path, wires[tab]) if tab else Unknown()
        item = self._session.progress.get_value(source)
        is_pending = item is None and self._session.client.is_running
        if self._has_changed("value", origin, item, is_pending):
            self._load_value(origin, item)
        self._refresh_pinned_panes()

    def _build_tabs(self, ports: list[PortRef], selected: PortRef | None) -> None:
        self._tabs.clear()
        row = self._tabs.add_row(2)
        suffix = " (in)" if any(port.is_output for port in ports) else ""
        names = [format_label(get_field_term(p.port)) + suffix * (not p.is_output) for p in ports]
        max_width = self._rect.width - _CORNER_WIDTH - 2 * _PADDING
        fits = sum(fonts.measure_text(name, 17) + 20 for name in names) < max_width
        for port, name in zip(ports, names, strict=True):
            label = name if fits else fonts.truncate_text(name, max_width / len(ports) - 20, 17)
            button = row.add_button(label, partial(self._select_tab, port))
            button.set_variant("selected" if port == selected else "flat")
            button.set_tooltip(name * (label != name))

    def _load_value(self, origin: ValueOrigin | None, item: object) -> None:
        session, previous = self._session, self.row.current
        self._placeholder.clear()
        if origin and item is not None:
            if not (pane := previous if previous and previous.origin == origin else None):
                pane = self.row.open_pane(origin, origin.wires[0])
            if pane.item != item:
                _load_item(pane, item)
            return
        self.row.close_current()
        row, muted = self._placeholder.add_row(), self._ui.theme.muted
        row.add_spacer(width=3)
        if origin is None:
            row.add_text("Click a node or a port to view its value.", muted)
        elif session.client.is_running:
            row.add_text("Waiting for the result.", muted)
        else:
            paths = [(*session.graph_path, node) for node in session.selected_nodes]
            row.add_button("Run to selection" if paths else "Run", partial(session.run, paths))
            row.add_text("Not computed yet.", muted)

    def _refresh_pinned_panes(self) -> None:
        analysis = self._session.analysis
        for pane in self.row.pinned:
            path, (wire,) = pane.origin
            source = analysis.resolve_wire(path, wire) if analysis.has_body(path) else Unknown()
            if (item := self._session.progress.get_value(source)) != pane.item:
                _load_item(pane, item)
