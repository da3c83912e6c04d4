"""Opens, saves, reloads and recovers workflow files, confirming any loss of changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.loader import open_for_editing
from cogloom.engine.document.names import capitalize_first
from cogloom.engine.errors import CogloomError, Problem
from cogloom.gui.graphics import fonts
from cogloom.gui.state.recovery import Autosave, RecoveryFile, find_recovery_files
from cogloom.gui.state.session import Session
from cogloom.gui.system.preferences import get_state_directory
from cogloom.gui.toolkit.widgets import Action, Container
from cogloom.gui.widgets.popups import DialogButtons
from cogloom.gui.widgets.ui_context import UiContext

_POLL_SECONDS = 1.0


def format_error(problem: Problem) -> str:
    """Return `problem` as a sentence, keeping the case of a leading file name or node path."""
    return str(problem) if problem.location else capitalize_first(str(problem))


class FileController:
    def __init__(self, ui: UiContext) -> None:
        self.session: Session | None = None
        """The session of the current tab, or None while the start screen is shown."""
        self.sessions: dict[Session, Autosave] = {}
        self._ui, self._popups = ui, ui.popups
        self._next_poll_at = 0.0
        self._reported_contents: dict[Session, bytes | None] = {}

    @contextmanager
    def _report_errors(self, title: str) -> Iterator[None]:
        try:
            yield
        except CogloomError as error:
            text = "\n".join(map(format_error, error.problems[:8]))
            self._popups.show_message(title, text)

    def start_session(self, file: WorkflowFile | None) -> None:
        """Open `file` in a new tab, which replaces an unmodified tab of the same file."""
        if file is None:
            return
        autosave = Autosave(get_state_directory() / "unsaved")
        session, previous = Session(file, autosave), self._find_session(file.path)
        if previous and not previous.is_modified:
            self._close_session(previous)
        self.session, self.sessions[session] = session, autosave
        if file.path:
            self._ui.preferences.add_recent_file(file.path)
        self._show_migration_notices(file)

    def _find_session(self, path: Path | None) -> Session | None:
        return next((s for s in self.sessions if path and s.file.path == path), None)

    def _close_session(self, session: Session) -> None:
        autosave = self.sessions.pop(session)
        session.client.close()
        autosave.discard()
        autosave.close()
        self._reported_contents.pop(session, None)
        if session is self.session:
            self.session = next(reversed(self.sessions), None)

    def select_tab(self, session: Session | None) -> None:
        self.session = session

    def select_next_tab(self) -> None:
        sessions = list(self.sessions)
        index = sessions.index(self.session) + 1 if self.session else 0
        self.session = sessions[index % len(sessions)]

    def close(self) -> None:
        """Stop all workers. The recovery files of unsaved changes are kept."""
        for session, autosave in self.sessions.items():
            session.client.close()
            autosave.close()

    def _show_migration_notices(self, file: WorkflowFile) -> None:
        def build_body(body: Container) -> None:
            body.add_text("An earlier release saved this file. The upgrade changed the following.")
            text = "\n\n".join(file.migration_notices)
            line_count = len(fonts.wrap_text(text, 580, 17, 18))
            body.add_panel(scrollable=True).set_height(17 * line_count + 40).add_text(text, wrap=0)
            if file.original:
                body.add_help_text("Saving keeps the original file beside the upgraded one.")

        if file.migration_notices:
            self._popups.show_dialog("Workflow upgraded", build_body, [("OK", None)], 660)

    def confirm_close(self, on_done: Action) -> None:
        """Call `on_done` after the user has confirmed any unsaved changes or active run."""
        session = self.session
        if session and session.is_modified:
            title, save = f"Save {session.file.name}?", partial(self.save, on_done)
            buttons: DialogButtons = [("Save", save), ("Don't save", on_done), ("Cancel", None)]
            self._popups.show_question(title, "It has unsaved changes.", buttons)
        elif session and session.client.is_running:
            text = "Completed tasks stay cached, so the next run resumes from them."
            self._popups.show_question("Stop the run?", text, [("Stop", on_done), ("Cancel", None)])
        else:
            on_done()

    def create_workflow(self) -> None:
        self.start_session(WorkflowFile.create_empty())

    def close_workflow(self) -> None:
        if self.session:
            self.confirm_close(partial(self._close_session, self.session))

    def close_all(self, on_done: Action) -> None:
        """Close one tab after another, and call `on_done` unless the user cancels."""
        if (session := next(iter(self.sessions), None)) is None:
            on_done()
            return

        def close_next() -> None:
            self._close_session(session)
            self.close_all(on_done)

        self.session = session
        self.confirm_close(close_next)

    def open_workflow(self, path: Path) -> None:
        if session := self._find_session(path.absolute()):
            self.session = session
            return
        with self._report_errors("Cannot open the workflow"):
            self.start_session(open_for_editing(path))

    def choose_and_open(self) -> None:
        directory = self.session.file.directory if self.session else Path.cwd()
        pattern = "*.json *.cogloom"
        self._ui.choose_path("open_file", "Open workflow", directory, self.open_workflow, pattern)

    def save(self, on_done: Action | None = None) -> None:
        assert self.session
        file = self.session.file
        if file.path is None:
            self.save_as(on_done)
        elif file.read_if_changed() is None:
            self._write_file(self.session, on_done, file.path)
        else:
            buttons = [
                ("Save as\N{HORIZONTAL ELLIPSIS}", partial(self.save_as, on_done)),
                ("Overwrite", partial(self._write_file, self.session, on_done, file.path)),
                ("Cancel", None),
            ]
            title = f"{file.path.name} has changed on disk"
            self._popups.show_question(title, "Saving would overwrite those changes.", buttons)

    def save_as(self, on_done: Action | None = None) -> None:
        assert self.session
        write = partial(self._write_file, self.session, on_done)
        self._ui.choose_new_file("Save workflow", self.session.file.directory, [".json"], write)

    def _write_file(self, session: Session, on_done: Action | None, path: Path) -> None:
        with self._report_errors("Cannot save the workflow"):
            session.save(path)
            self._ui.preferences.add_recent_file(path)
            if on_done and session is self.session:
                on_done()

    def poll_file(self) -> None:
        """Report external changes to the file, and autosave errors."""
        session = self.session
        if not session or self._popups.is_open or time.monotonic() < self._next_poll_at:
            return
        self._next_poll_at = time.monotonic() + _POLL_SECONDS
        if (autosave := self.sessions[session]).error_message:
            session.log_message(autosave.error_message, "error")
            autosave.error_message = ""
        content = session.file.read_if_changed()
        if content not in (None, self._reported_contents.get(session)):
            self._reported_contents[session] = content
            text = "Another program modified the file. Reloading can be undone."
            buttons = [("Reload", partial(self._reload_file, session)), ("Ignore", None)]
            self._popups.show_question(f"{session.file.name} has changed on disk", text, buttons)

    def _reload_file(self, session: Session) -> None:
        with self._report_errors("Cannot reload the workflow"):
            session.reload()
            self._show_migration_notices(session.file)

    def offer_recovery(self) -> None:
        recovery_files = list(find_recovery_files(get_state_directory() / "unsaved"))
        if recovery := max(recovery_files, key=lambda file: file.modified_at, default=None):
            name = recovery.file.path or recovery.file.name
            timestamp = f"{recovery.modified_at:%d %B at %H:%M}"
            text = f"Cogloom closed before {name} was saved. It was last changed on {timestamp}."
            buttons = [
                ("Recover", partial(self._recover_file, recovery)),
                ("Discard", partial(self._discard_recovery, recovery)),
                ("Not now", None),
            ]
            self._popups.show_question("Recover unsaved changes?", text, buttons)

    def _discard_recovery(self, recovery: RecoveryFile) -> None:
        recovery.discard()
        self.offer_recovery()

    def _recover_file(self, recovery: RecoveryFile) -> None:
        with self._report_errors("Cannot recover the workflow"):
            self.start_session(recovery.file)
            assert self.session
            self.session.commit("Recover unsaved changes", recovery.document)
            (autosave := self.sessions[self.session]).flush()
            if not autosave.error_message:
                self._discard_recovery(recovery)
