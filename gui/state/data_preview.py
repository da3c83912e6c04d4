"""Describes a workflow's input data before a run, from the notes of the nodes that read it."""

from collections.abc import Collection
from pathlib import Path

from cogloom.engine.node import Marker, Role
from cogloom.engine.planning.outline import find_upstream
from cogloom.engine.planning.plan import Constant, Step
from cogloom.engine.reporter import Note
from cogloom.gui.state.session import Session

_PREVIEWED_NODE = "LogScale"


def is_input_preparation(steps: Collection[Step]) -> bool:
    """Return whether `steps` and their dependencies run without resampling, tests or scripts."""
    return not any(
        step.node_class.stochastic
        or step.node_class.role in (Role.PARTITIONS, Role.TESTS)
        or step.node_class.get_marked_settings(Marker.CODE)
        for step in find_upstream(steps)[0]
    )


class DataPreview:
    def __init__(self, session: Session) -> None:
        self._session, self.analysis = session, session.analysis
        runnable = (s for s in self.analysis.fingerprints if s in self.analysis.runnable_steps)
        self._targets = [
            step
            for step in runnable
            if step.node_class.__name__ == _PREVIEWED_NODE and is_input_preparation([step])
        ]
        upstream = find_upstream(self._targets)[0]
        self._steps = [step for step in self.analysis.fingerprints if step in upstream]
        self._is_started = False

    def start_if_needed(self, *, is_typing: bool) -> None:
        """Read the data in the background, once. Nothing is downloaded.

        A directory is skipped while `is_typing`, since it may be a prefix of the intended path.
        """
        session = self._session
        if self._is_started or session.is_busy or not self._targets:
            return
        sources = (source for step in self._steps for source in step.settings.values())
        paths = [s.value for s in sources if isinstance(s, Constant) and isinstance(s.value, Path)]
        if is_typing and not all(path.is_file() for path in paths):
            return
        self._is_started = True
        targets = [step.path for step in self._targets]
        is_done = all(session.progress.get_status(path).state.name == "DONE" for path in targets)
        if not is_done and all(path.is_absolute() for path in paths):
            session.client.start_job("compute", self.analysis, targets, is_background=True)

    @property
    def is_loading(self) -> bool:
        job = self._session.client.job
        return bool(job and job.is_background and job.mode == "compute")

    def get_notes(self) -> list[Note]:
        """Return the notes of the displayed data set."""
        progress = self._session.progress
        summaries = (
            progress.get_record(step).get_summary(progress.get_labels(step.loops))
            for step in self._steps
            if not step.body
        )
        return list(dict.fromkeys(note for summary in summaries for note in summary.notes))
