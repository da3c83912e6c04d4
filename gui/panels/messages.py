"""Lists the workflow's errors, warnings and notes with links to their nodes, then the log."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from cogloom.engine.document.leaks import describe_problem, format_titles
from cogloom.engine.document.names import capitalize_first, format_sentence
from cogloom.engine.errors import Problem
from cogloom.engine.planning.outline import NodePath
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Container

_MAX_ROWS = 60


class _Message(NamedTuple):
    level: str
    node_path: NodePath
    location: str
    text: str


def format_problem(problem: Problem) -> str:
    return f"{capitalize_first(problem.cause)} {problem.remedy}"


class MessageList:
    def __init__(
        self, parent: Container, session: Session, reveal_node: Callable[[NodePath], object]
    ) -> None:
        self.panel = parent.add_panel("transparent", scrollable=True)
        self._session, self._reveal_node = session, reveal_node
        self._displayed_state: object = None
        self._messages: list[_Message] = []

    def _iter_messages(self) -> Iterator[_Message]:
        session, analysis = self._session, self._session.analysis
        for path, problem in analysis.problems_under[()]:
            is_missing = path and problem.setting in analysis.get_missing_inputs(path)
            text = format_problem(describe_problem(analysis, problem))
            text = f'Needs "{problem.setting}".' if is_missing else text
            origin = problem.leak_paths[0] if problem.leak_paths else path
            yield _Message("error", origin, format_titles(analysis, origin), text)
        failures = list(session.progress.iter_failures(()))
        for step, labels, problem in failures:
            iteration = ", ".join(str(label) for label in labels if label != "")
            location = format_titles(analysis, step.visible_path) + f" ({iteration})" * bool(
                iteration
            )
            yield _Message("error", step.visible_path, location, format_problem(problem))
        for line in () if failures else session.run_errors:
            yield _Message("error", (), "", capitalize_first(line))
        for level in ("warning", "note"):
            for step in analysis.fingerprints:
                for note in session.progress.get_record(step).get_summary(()).notes[:3]:
                    if note.level == level:
                        yield _Message(
                            level,
                            step.visible_path,
                            format_titles(analysis, step.visible_path),
                            format_sentence(note.text),
                        )

    def update(self, *, visible: bool) -> int:
        """Refresh the list and return the number of errors and warnings."""
        self.panel.set_visible(visible)
        # Records change several times a second during a run, so refresh only after it.
        if not self._session.client.is_running:
            self._messages = list(dict.fromkeys(self._iter_messages()))
        state = (self._messages, len(self._session.log))
        if visible and state != self._displayed_state:
            self._displayed_state = state
            self._build_rows()
        return sum(entry.level != "note" for entry in self._messages)

    def _build_rows(self) -> None:
        panel, theme = self.panel, self.panel.style.theme
        level_styles = {
            "error": ("circle_xmark", theme.error),
            "warning": ("triangle_exclamation", theme.warning),
            "note": ("circle_info", theme.muted),
        }
        panel.clear()
        for entry in self._messages[:_MAX_ROWS]:
            row = panel.add_row()
            row.add_icon(*level_styles[entry.level])
            column = row.add_column()
            if entry.node_path:
                reveal = partial(self._reveal_node, entry.node_path)
                column.add_selectable(entry.location, reveal).set_font("caption")
            column.add_text(entry.text, wrap=0)
        if not self._messages:
            panel.add_text("No errors or warnings.", theme.muted)
        if self._session.log:
            panel.add_separator()
        for message in reversed(self._session.log[-_MAX_ROWS:]):
            panel.add_help_text(f"{message.time}   {message.text}")
