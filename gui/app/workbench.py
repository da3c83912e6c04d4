"""The screen of an open workflow: a toolbar and four panels separated by splitters."""

from dataclasses import dataclass
from functools import partial

from cogloom.engine.planning.outline import NodePath
from cogloom.engine.utils.formatting import format_duration
from cogloom.gui.app import menus
from cogloom.gui.app.menus import Command
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.panels.canvas import CanvasPanel
from cogloom.gui.panels.inspector import Inspector
from cogloom.gui.panels.results import ResultsPage
from cogloom.gui.panels.sidebar import Sidebar
from cogloom.gui.panels.viewer import ViewerPanel
from cogloom.gui.state.results import find_report
from cogloom.gui.state.session import Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.widgets import Container, Widget
from cogloom.gui.toolkit.window import MENU_HEIGHT
from cogloom.gui.viewers.selection import SharedSelection
from cogloom.gui.widgets.popups import ELLIPSIS, MenuItem
from cogloom.gui.widgets.ui_context import UiContext

_GAP, _TOOLBAR_HEIGHT = 7, 41
_TOOLBAR_ICONS = {
    "Undo": "rotate_left",
    "Redo": "rotate_right",
    "Fit to view": "expand",
    "Hide side panels": "left_right",
    "Auto layout": "wand_magic_sparkles",
    "Add note": "note_sticky",
    "Collapse into meta-node": "cubes",
}
_RESULTS_PAGE_KEYS = {"F1", "F5", "Shift+F5", "F7", "F9", "Ctrl+Shift+S", "Shift+F1"}
_RESULTS_PAGE_KEYS |= {f"Ctrl+{key}" for key in (*"NOQRSTWYZ", "PageDown")}
_SELECTION_MENU = (
    *("Open", "Run to selection", "Reset", "", f"Replace{ELLIPSIS}", "Bypass"),
    *("Align left", "Align top"),
    *("Collapse into meta-node", "Expand meta-node", f"Save as component{ELLIPSIS}", "Add note"),
    *("", "Cut", "Copy", "Duplicate", "Delete"),
)
_WIRE_MENU = (f"Insert node{ELLIPSIS}", "Delete")
_CANVAS_MENU = (
    *(f"Add node{ELLIPSIS}", "Add note", "Paste", ""),
    *("Fit to view", "Auto layout", "Go to parent"),
)


@dataclass
class _PanelSizes:
    palette: float = 205
    inspector: float = 300
    viewer_fraction: float = 0.37


class Workbench:
    def __init__(self, parent: Container, ui: UiContext, session: Session) -> None:
        self.ui, self.session = ui, session
        self.shows_results = self._is_wide = False
        self._toolbar, selection = parent.add_panel("transparent"), SharedSelection()
        self.canvas = CanvasPanel(parent, ui, session, self._show_context_menu)
        self.sidebar = Sidebar(parent, session, self.canvas.append_node, self._reveal_node)
        self.palette = self.sidebar.palette
        self.inspector = Inspector(parent, ui, session)
        self.viewer = ViewerPanel(parent, ui, session, self._reveal_node, selection)
        self.results = ResultsPage(parent, ui, session, selection)
        splitters = (parent.add_button("", lambda: None) for _ in range(3))
        self._splitters = [splitter.set_variant("splitter") for splitter in splitters]
        self.menus = {
            "Edit": menus.build_edit_menu(ui, self.canvas.gestures, self.sidebar),
            "View": menus.build_view_menu(ui, self.canvas.gestures, self.viewer),
            "Node": menus.build_node_menu(ui, self.canvas, self.palette),
            "Run": menus.build_run_menu(ui, session),
        }
        show_results = Command(
            "Results", self._toggle_results, "F7", is_checked=lambda: self.shows_results
        )
        widen = Command(
            "Hide side panels", self._toggle_side_panels, "F11", is_checked=lambda: self._is_wide
        )
        self.menus["View"][:0] = [show_results, widen]
        self._has_changed = ChangeTracker()
        self._is_writing = False
        self._commands = {c.label: c for menu in self.menus.values() for c in menu if c}
        self._buttons: list[tuple[Widget, Command]] = []
        self._build_toolbar()
        self._sizes = _PanelSizes()
        self._body_rect = self._viewer_rect = Rect(0, 0, 0, 0)
        self._viewer_has_focus = False

    def _build_toolbar(self) -> None:
        row = self._toolbar.add_row()
        self._page_tabs = [
            row.add_button(label, partial(setattr, self, "shows_results", label == "Results"))
            for label in ("Workflow", "Results")
        ]
        row.add_spacer(width=6)
        for label in ("Run all", "Run to selection", "Stop", "Reset", "Open report"):
            command, is_first = self._commands[label], not self._buttons
            text = "\N{BLACK RIGHT-POINTING TRIANGLE}  " * is_first + label
            button = row.add_button(text, command.run).set_variant("primary" if is_first else None)
            self._buttons.append((button.set_tooltip(f"{label} ({command.shortcut})"), command))
        row.add_spacer(width=6)
        for label, icon in _TOOLBAR_ICONS.items():
            command = self._commands[label]
            button = row.add_icon_button(icon, f"{label} ({command.shortcut})", command.run)
            self._buttons.append((button, command))
        row.add_spacer(width=6)
        self._status_label = row.add_text("", self.ui.theme.muted)

    def _toggle_results(self) -> None:
        self.shows_results = not self.shows_results

    def _toggle_side_panels(self) -> None:
        self._is_wide = not self._is_wide
        self.set_rect(Rect(0, MENU_HEIGHT, *self.ui.window.size))
        self.canvas.gestures.fit_to_view()

    def _switch_page(self) -> None:
        """Show the results after a run that writes a report, and the workflow after an edit."""
        session, job = self.session, self.session.client.job
        if self._has_changed("document", id(session.document)) and self.shows_results:
            self.shows_results = False
            self.canvas.gestures.reveal_selection()
        if self._has_changed("failure", session.run_errors) and session.run_errors:
            self.shows_results = False
        if self._has_changed("run", session.success_count) and self._is_writing:
            self.shows_results = find_report(session.analysis) is not None
        self._is_writing = job.mode == "write" if job else self._is_writing
        if self._has_changed("page", self.shows_results, self._is_wide):
            for widget in (self.canvas.panel, self.viewer.panel, self._splitters[2]):
                widget.set_visible(not self.shows_results)
            for widget in (self.sidebar.panel, self.inspector.panel, *self._splitters[:2]):
                widget.set_visible(not (self.shows_results or self._is_wide))
            self.results.panel.set_visible(self.shows_results)
            for is_results, tab in enumerate(self._page_tabs):
                tab.set_variant("selected" if is_results == self.shows_results else "flat")

    def _show_context_menu(self) -> None:
        labels = _SELECTION_MENU if self.session.selection else _CANVAS_MENU
        commands = map(self._commands.get, _WIRE_MENU if self.session.selected_link else labels)
        enabled = [command for command in commands if command is None or command.is_enabled()]
        self.ui.popups.show_menu(
            [MenuItem(c.label, c.run, c.shortcut) if c else None for c in enabled]
        )

    def _reveal_node(self, path: NodePath) -> None:
        self.session.open_graph(path[:-1], path[-1:])
        self.canvas.gestures.reveal_selection()

    def set_rect(self, rect: Rect) -> None:
        sizes, (x, y) = self._sizes, self.ui.window.mouse.position
        body = Rect(_GAP, rect.top + _TOOLBAR_HEIGHT, rect.right - _GAP, rect.bottom - _GAP)
        self._body_rect = body
        left_splitter, right_splitter, middle_splitter = self._splitters
        if left_splitter.is_active:
            sizes.palette = max(x - body.left - _GAP / 2, 120)
        elif right_splitter.is_active:
            sizes.inspector = max(body.right - x - _GAP / 2, 240)
        elif middle_splitter.is_active:
            sizes.viewer_fraction = min(max((body.bottom - y) / body.height, 0.08), 0.85)
            self.viewer.is_maximized = False
        left = body.left + min(sizes.palette, body.width * 0.2) + _GAP
        right = body.right - min(sizes.inspector, body.width * 0.4) - _GAP
        left, right = (body.left, body.right) if self._is_wide else (left, right)
        viewer_fraction = 0.85 if self.viewer.is_maximized else sizes.viewer_fraction
        viewer_top = body.bottom - body.height * viewer_fraction
        self._viewer_rect = Rect(left, round(viewer_top), right, body.bottom)
        self._toolbar.set_rect(Rect(_GAP, rect.top + _GAP, body.right, body.top - 4))
        self.sidebar.panel.set_rect(body._replace(right=left - _GAP))
        self.canvas.set_rect(Rect(left, body.top, right, round(viewer_top) - _GAP))
        self.viewer.set_rect(self._viewer_rect)
        self.inspector.set_rect(body._replace(left=right + _GAP))
        left_splitter.set_rect(body._replace(left=left - _GAP, right=left))
        right_splitter.set_rect(body._replace(left=right, right=right + _GAP))
        middle_splitter.set_rect(Rect(left, viewer_top - _GAP, right, viewer_top))

    def handle_key(self, key: str) -> bool:
        """Return whether a gesture or the viewer consumed `key`."""
        gestures = self.canvas.gestures
        if self.shows_results:
            # Keys that edit the hidden canvas are consumed.
            return self.results.row.handle_key(key) or key not in _RESULTS_PAGE_KEYS
        if not gestures.is_idle:
            if key == "Esc":
                gestures.cancel()
            return True
        return self._viewer_has_focus and self.viewer.row.handle_key(key)

    def update(self) -> None:
        self._switch_page()
        if self.shows_results:
            self.results.update(self._body_rect)
        else:
            self._update_workflow_page()
        for button, command in self._buttons:
            is_hidden = self.shows_results and command.label in _TOOLBAR_ICONS
            button.set_visible(not is_hidden).set_enabled(bool(command.is_enabled()))
        self._status_label.set_value(self._format_status())

    def _update_workflow_page(self) -> None:
        mouse = self.ui.window.mouse
        if mouse.buttons_pressed:
            self._viewer_has_focus = self._viewer_rect.contains(mouse.position)
        self.sidebar.update()
        self.canvas.update(self.palette.dragged_entry)
        if entry := self.palette.take_dropped_entry(mouse):
            self.canvas.drop_node(entry)
        self.inspector.update()
        self.viewer.update()

    def _format_status(self) -> str:
        session, job = self.session, self.session.client.job
        parts = [f"{self.canvas.gestures.camera.zoom:.0%}", *["Unsaved"] * session.is_modified]
        if cluster := session.client.cluster:
            parts.append(f"Cluster: {cluster}")
        if job and session.client.is_running:
            parts.append("Stopping" + ELLIPSIS if job.stopped_at else "Running" + ELLIPSIS)
            if (estimate := job.estimate) and not job.stopped_at:
                finished, expected = estimate.finished_task_count, estimate.expected_task_count
                parts[-1] = f"Running: {finished:,} of {expected:,} tasks"
                if seconds := estimate.remaining_seconds:
                    parts[-1] += f", about {format_duration(max(seconds, 1))} left"
        return "  \N{MIDDLE DOT}  ".join(parts)
