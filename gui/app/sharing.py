"""Script trust prompts, diagram and bundle export, verification and saved components."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cogloom.engine.document.names import get_node_title
from cogloom.engine.model.workflow_file import BUNDLE_SUFFIX
from cogloom.engine.planning.trust import trust_scripts
from cogloom.engine.utils.atomic_write import write_atomically
from cogloom.gui.app.file_controller import FileController
from cogloom.gui.execution.client import get_output_directory
from cogloom.gui.state import components
from cogloom.gui.state.catalog import list_palette_entries
from cogloom.gui.state.session import Session, UntrustedScriptsError
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.popups import ELLIPSIS, DialogButtons
from cogloom.gui.widgets.ui_context import UiContext


def confirm_trust(ui: UiContext, error: UntrustedScriptsError) -> None:
    """Ask the user to trust the first script. Retrying the run raises again for the next."""
    script = error.scripts[0]

    def build_body(body: Container) -> None:
        text = f"{script.location} is a Python script and runs with your user's permissions."
        body.add_text(f"{text} Run it only if you have read it, or trust its author.", wrap=0)
        body.add_panel(scrollable=True).set_height(260).add_text(script.code, wrap=0)

    def accept() -> None:
        trust_scripts([script])
        error.retry()

    buttons = [("Cancel", None), ("Trust and run", accept)]
    ui.popups.show_dialog("Trust this script?", build_body, buttons)


class SharingController:
    """Runs `cogloom pack` and `cogloom verify` in a subprocess, which can be cancelled."""

    def __init__(self, ui: UiContext, file_controller: FileController) -> None:
        self._ui, self._file_controller, self._popups = ui, file_controller, ui.popups

    @property
    def _session(self) -> Session:
        assert self._file_controller.session
        return self._file_controller.session

    def export_diagram(self) -> None:
        session = self._session

        def write(path: Path) -> None:
            from cogloom.gui.export.svg import render_scene_svg

            write_atomically(path, render_scene_svg(session.scene).encode())
            session.log_message(f"Wrote {path}", "success")

        self._ui.choose_new_file("Export diagram", session.file.directory, [".svg"], write)

    def export_bundle(self) -> None:
        if self._session.is_modified or not self._session.file.path:
            save = partial(self._file_controller.save, self.export_bundle)
            text = "Bundles are built from the saved file."
            return self._popups.show_question("Save?", text, [("Save", save), ("Cancel", None)])
        text = "A bundle is one file with the workflow, its meta-nodes and, optionally, its data."
        buttons: DialogButtons = [
            ("Without data", self._choose_bundle_path),
            ("Include data files", partial(self._choose_bundle_path, "--with-data")),
            ("Cancel", None),
        ]
        return self._popups.show_question("Export bundle", text, buttons)

    def _choose_bundle_path(self, *options: str) -> None:
        file = self._session.file

        def pack(path: Path) -> None:
            self._run_command("Bundle export", "pack", file.path, "-o", path, *options)

        self._ui.choose_new_file("Export bundle", file.directory, [BUNDLE_SUFFIX], pack)

    def verify_results(self) -> None:
        session = self._file_controller.session
        directory = get_output_directory(session.location).parent if session else Path.cwd()
        verify = partial(self._run_command, "Verification", "verify")
        self._ui.choose_path("directory", "Select an output directory", directory, verify)

    def _run_command(self, title: str, *arguments: object) -> None:
        process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "cogloom.engine.cli", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

        def show_result(streams: tuple[str, str]) -> None:
            stdout, stderr = streams[0], streams[1].splitlines()
            problems = [line for line in stderr if line.startswith(("error", "warning"))]
            outcome = "failed" if process.returncode else "finished"
            self._popups.close()
            text = "\n".join([*problems[:10], stdout]).strip()
            self._popups.show_message(f"{title} {outcome}", text)

        self._ui.set_child_process(process)
        self._ui.process_waiter.submit("process", process.communicate, show_result)
        buttons = [("Stop", self._ui.kill_child_process)]
        self._popups.show_question(title + ELLIPSIS, "This may take several minutes.", buttons)


def prompt_save_component(ui: UiContext, session: Session, on_saved: Callable[[], object]) -> None:
    node_path = (*session.graph_path, *session.selected_nodes)

    def save(title: str) -> None:
        components.save_component(session.analysis, node_path, title)
        list_palette_entries.cache_clear()
        on_saved()
        session.log_message(f"Saved {title} as a component in the palette.", "success")

    def confirm(title: str) -> None:
        if (path := components.get_component_path(title)).exists():
            buttons = [("Cancel", None), ("Replace", partial(save, title))]
            ui.popups.show_question(f"Replace {title}?", f"{path} already exists.", buttons)
        else:
            save(title)

    default_title = get_node_title(session.analysis.get_spec(node_path))
    ui.popups.show_prompt("Component name", default_title, confirm)
