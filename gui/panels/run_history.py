"""Lists the stored runs of the workflow, two of which can be compared."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cogloom.engine.views import View
from cogloom.gui.execution.client import get_output_directory
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.external import open_externally
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.engine.storage.run_history import StoredRun

_MAX_RUNS = 100


def _load_runs(directory: Path) -> Sequence[StoredRun]:
    from cogloom.engine.storage.run_history import list_runs

    return list_runs(directory)[:_MAX_RUNS]


class RunHistoryPanel:
    def __init__(
        self,
        parent: Container,
        ui: UiContext,
        session: Session,
        show_view: Callable[[Callable[[], View]], object],
    ) -> None:
        self._ui, self._session, self._show_view = ui, session, show_view
        self.panel = parent.add_panel(scrollable=True)
        self.runs: Sequence[StoredRun] = ()
        self._checked: list[int] = []

    def reload(self) -> None:
        load = partial(_load_runs, get_output_directory(self._session.location))
        self._ui.loader.submit(("page", self), load, self._set_runs)

    def _set_runs(self, runs: Sequence[StoredRun]) -> None:
        self.runs, self._checked = runs, list(range(len(runs)))[:2]
        self._build_rows()

    def _set_checked(self, index: int, is_checked: bool) -> None:
        others = [other for other in self._checked if other != index]
        self._checked = [index, *others][:2] if is_checked else others
        self._build_rows()

    def _get_title(self, index: int) -> str:
        return f"Run {len(self.runs) - index}"

    def _build_rows(self) -> None:
        panel = self.panel
        panel.clear()
        panel.add_caption("Run history")
        panel.add_button("Compare runs", self._compare_runs, -1).set_enabled(
            len(self._checked) == 2
        )
        if len(self.runs) < 2:
            panel.add_help_text("After a change and another run, compare the two here.")
        for index, run in enumerate(self.runs):
            row, title = panel.add_row(2), self._get_title(index)
            checkbox = row.add_checkbox(title, partial(self._set_checked, index))
            checkbox.set_value(index in self._checked)
            open_directory = partial(open_externally, self._ui, run.directory)
            row.add_icon_button("folder_open", f"Open {run.directory}", open_directory)
            latest = "" if run.is_archived else ", latest"
            panel.add_help_text(f"{run.finished_at:%d %b %H:%M:%S}{latest}")

    def _compare_runs(self) -> None:
        later, earlier = sorted(self._checked)
        runs, titles = self.runs, (self._get_title(earlier), self._get_title(later))

        def build_view() -> View:
            from cogloom.gui.viewers.run_tables import compare_as_table

            return compare_as_table(runs[earlier], runs[later], titles)

        self._show_view(build_view)
