"""Command definitions, from which the menus, shortcuts and toolbar are built."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

from cogloom.engine.planning.outline import NodePath
from cogloom.gui.app.file_controller import FileController
from cogloom.gui.app.sharing import SharingController, prompt_save_component
from cogloom.gui.execution.client import get_output_directory
from cogloom.gui.interaction.gestures import ZOOM_STEP, GestureController
from cogloom.gui.panels.canvas import CanvasPanel
from cogloom.gui.panels.palette import Palette
from cogloom.gui.panels.sidebar import Sidebar
from cogloom.gui.panels.viewer import ViewerPanel
from cogloom.gui.state import operations, rewiring
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Action
from cogloom.gui.widgets.external import open_externally
from cogloom.gui.widgets.popups import ELLIPSIS
from cogloom.gui.widgets.ui_context import UiContext


@dataclass(frozen=True)
class Command:
    label: str
    run: Action
    keys: str = ""
    """Space-separated shortcuts. Menus display the first."""
    is_enabled: Callable[[], object] = lambda: True
    is_checked: Callable[[], bool] | None = None

    @property
    def shortcut(self) -> str:
        """The label of the first shortcut. On macOS, Dear ImGui reports Cmd as Ctrl."""
        keys = self.keys.partition(" ")[0]
        return keys.replace("Ctrl", "Cmd") if sys.platform == "darwin" else keys


Menu = list[Command | None]
"""None is a separator."""


def build_file_menu(files: FileController, sharing: SharingController, on_quit: Action) -> Menu:
    def is_open() -> bool:
        return files.session is not None

    return [
        Command("New", files.create_workflow, "Ctrl+N"),
        Command(f"Open{ELLIPSIS}", files.choose_and_open, "Ctrl+O"),
        Command("Close", files.close_workflow, "Ctrl+W", is_open),
        Command("New tab", partial(files.select_tab, None), "Ctrl+T", is_open),
        Command("Next tab", files.select_next_tab, "Ctrl+PageDown", lambda: files.sessions),
        None,
        Command("Save", files.save, "Ctrl+S", is_open),
        Command(f"Save as{ELLIPSIS}", files.save_as, "Ctrl+Shift+S", is_open),
        None,
        Command(f"Export diagram{ELLIPSIS}", sharing.export_diagram, is_enabled=is_open),
        Command(f"Export bundle{ELLIPSIS}", sharing.export_bundle, is_enabled=is_open),
        Command(f"Verify results{ELLIPSIS}", sharing.verify_results),
        None,
        Command("Quit", on_quit, "Ctrl+Q"),
    ]


def build_edit_menu(ui: UiContext, gestures: GestureController, sidebar: Sidebar) -> Menu:
    session = gestures.session
    delete = partial(operations.delete_selection, session)

    def add_reveal(action: Action) -> Action:
        def run() -> None:
            action()
            gestures.reveal_selection()

        return run

    def copy() -> None:
        ui.window.set_clipboard(operations.copy_selection(session))

    def cut() -> None:
        copy()
        delete()

    def paste() -> None:
        operations.paste_text(session, ui.window.get_clipboard(), gestures.cursor_position)

    def select_all() -> None:
        session.select([*session.scene.cards, *session.scene.notes])

    def has_selection() -> bool:
        return bool(session.selected_nodes or session.selected_notes)

    def prompt_text(key: str) -> None:
        on_accept = partial(operations.set_workflow_text, session, key)
        ui.popups.show_prompt(f"Workflow {key}", session.document.get(key, ""), on_accept)

    redo = add_reveal(session.redo)
    duplicate = add_reveal(partial(operations.duplicate_selection, session))
    return [
        Command("Undo", add_reveal(session.undo), "Ctrl+Z", lambda: session.history.undo_stack),
        Command("Redo", redo, "Ctrl+Y Ctrl+Shift+Z", lambda: session.history.redo_stack),
        None,
        Command("Cut", cut, "Ctrl+X", has_selection),
        Command("Copy", copy, "Ctrl+C", has_selection),
        Command("Paste", paste, "Ctrl+V"),
        Command("Duplicate", duplicate, "Ctrl+D", has_selection),
        Command(
            "Delete", delete, "Delete Backspace", lambda: session.selected_link or has_selection()
        ),
        None,
        Command("Select all", select_all, "Ctrl+A"),
        Command("Search palette", sidebar.search_palette, "Ctrl+F"),
        Command("Search workflow", sidebar.search_workflow, "Ctrl+Shift+F"),
        None,
        Command(f"Workflow title{ELLIPSIS}", partial(prompt_text, "title")),
        Command(f"Workflow help{ELLIPSIS}", partial(prompt_text, "help")),
    ]


def build_view_menu(ui: UiContext, gestures: GestureController, viewer: ViewerPanel) -> Menu:
    def apply_auto_layout() -> None:
        operations.apply_auto_layout(gestures.session)
        gestures.fit_to_view()

    def toggle_minimap() -> None:
        ui.preferences.minimap = not ui.preferences.minimap

    return [
        Command("Fit to view", gestures.fit_to_view, "F Ctrl+0"),
        Command("Zoom in", partial(gestures.zoom_by, ZOOM_STEP), "Ctrl++ Ctrl+Shift++ + Shift++"),
        Command("Zoom out", partial(gestures.zoom_by, 1 / ZOOM_STEP), "Ctrl+- -"),
        Command("Auto layout", apply_auto_layout, "Ctrl+L"),
        Command("Minimap", toggle_minimap, is_checked=lambda: ui.preferences.minimap),
        Command("Messages", viewer.show_messages),
        None,
    ]


def build_node_menu(ui: UiContext, canvas: CanvasPanel, palette: Palette) -> Menu:
    session = canvas.gestures.session
    is_meta_node = partial(operations.can_expand, session)
    collapse = partial(operations.collapse_selection, session)
    expand = partial(operations.expand_selection, session)
    save_component = partial(prompt_save_component, ui, session, palette.reload)

    def add_note() -> None:
        operations.add_note(session, canvas.gestures.cursor_position)

    def is_container() -> bool:
        nodes = session.selected_nodes
        return len(nodes) == 1 and session.scene.cards[nodes[0]].is_container

    def open_container() -> None:
        session.open_graph((*session.graph_path, *session.selected_nodes))

    def open_parent() -> None:
        session.open_graph(session.graph_path[:-1], session.graph_path[-1:])

    def make_align_command(edge: rewiring.Edge) -> Command:
        align = partial(rewiring.align_selection, session, edge)
        return Command(f"Align {edge}", align, is_enabled=lambda: len(session.selected_nodes) > 1)

    bypass = partial(rewiring.toggle_bypass, session)
    is_bypassed = partial(rewiring.is_selection_bypassed, session)
    # No unmodified letter edits the graph, since text is easily typed outside a field.
    return [
        Command(f"Add node{ELLIPSIS}", canvas.pick_node, "Ctrl+Shift+A"),
        Command("Add note", add_note, "Ctrl+Shift+N Insert"),
        None,
        Command(
            f"Insert node{ELLIPSIS}", canvas.pick_insertion, "Ctrl+I", lambda: session.selected_link
        ),
        Command(
            f"Replace{ELLIPSIS}",
            canvas.pick_replacement,
            "Ctrl+H",
            lambda: len(session.selected_nodes) == 1,
        ),
        Command("Bypass", bypass, "Ctrl+B", lambda: session.selected_nodes, is_bypassed),
        *map(make_align_command, get_args(rewiring.Edge)),
        None,
        Command("Open", open_container, "Enter", is_container),
        Command("Go to parent", open_parent, "Esc", lambda: session.graph_path),
        Command("Collapse into meta-node", collapse, "Ctrl+G", lambda: session.selected_nodes),
        Command("Expand meta-node", expand, "Ctrl+Shift+G", is_meta_node),
        Command(f"Save as component{ELLIPSIS}", save_component, is_enabled=is_meta_node),
    ]


def build_run_menu(ui: UiContext, session: Session) -> Menu:
    client = session.client

    def get_selected_paths() -> list[NodePath]:
        return [(*session.graph_path, node_id) for node_id in session.selected_nodes]

    def can_run_selection() -> bool:
        return bool(session.selected_nodes) and not client.is_running

    def confirm_reset() -> None:
        paths = get_selected_paths()
        scope = "the selected nodes and their dependents" if paths else "all nodes"
        text = f"This deletes the cached results of {scope}. Edits do not require a reset."
        buttons = [("Reset", partial(session.reset_nodes, paths or [()])), ("Cancel", None)]
        ui.popups.show_question("Reset results?", text, buttons)

    def set_cluster(cluster: str) -> None:
        client.cluster = cluster.strip()

    def get_address() -> str:
        return "" if client.cluster == "local" else client.cluster

    def prompt_address() -> None:
        title = "Dask scheduler address, such as tcp://head-node:8786"
        ui.popups.show_prompt(title, get_address(), set_cluster)

    def open_report() -> None:
        assert session.report_path
        open_externally(ui, session.report_path)

    def open_output() -> None:
        open_externally(ui, get_output_directory(session.location))

    def has_output() -> bool:
        return get_output_directory(session.location).is_dir()

    use_threads, use_processes = partial(set_cluster, ""), partial(set_cluster, "local")
    return [
        Command("Run all", session.run, "F5 Ctrl+R", lambda: not client.is_running),
        Command(
            "Run to selection", lambda: session.run(get_selected_paths()), "F6", can_run_selection
        ),
        Command("Stop", client.stop_job, "Shift+F5", lambda: client.is_running),
        Command("Reset", confirm_reset, "F8", lambda: not client.is_running),
        None,
        Command("Use threads", use_threads, is_checked=lambda: not client.cluster),
        Command("Use processes", use_processes, is_checked=lambda: client.cluster == "local"),
        Command(f"Use cluster{ELLIPSIS}", prompt_address, is_checked=lambda: bool(get_address())),
        None,
        Command("Open report", open_report, "F9", lambda: session.report_path),
        Command("Open output directory", open_output, is_enabled=has_output),
    ]
