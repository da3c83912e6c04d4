"""The progress and results of one step, accumulated from the worker's updates."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cogloom.engine.errors import Problem
from cogloom.engine.execution.events import Labels
from cogloom.engine.reporter import Note
from cogloom.gui.execution.protocol import (
    FeedbackValues,
    LoopIterations,
    StepUpdate,
    TaskEnded,
    TaskRunning,
)

_MAX_SUMMARIES = 200_000
_MAX_NOTES = 20


@dataclass(slots=True)
class TaskSummary:
    """An aggregate over the tasks of a step whose iteration labels share a prefix."""

    finished_count: int = 0
    outputs: Mapping[str, Any] | None = None
    """Set only if the prefix has a label for every enclosing loop."""
    failure: tuple[Labels, Problem] | None = None
    notes: tuple[Note, ...] = ()


@dataclass
class StepRecord:
    summaries: dict[Labels, TaskSummary] = field(default_factory=dict)
    running_fractions: dict[Labels, float] = field(default_factory=dict)
    is_downloading: bool = False
    loops: dict[Labels, LoopIterations] = field(default_factory=dict)
    feedback: dict[Labels, Mapping[str, Any]] = field(default_factory=dict)
    cache_keys: set[str] = field(default_factory=set)
    computed_count: int = 0

    def get_summary(self, labels: Labels) -> TaskSummary:
        return self.summaries.get(labels) or TaskSummary()

    def get_running_fractions(self, labels: Labels) -> list[float]:
        """Return the progress of each running task whose labels start with `labels`."""
        running = self.running_fractions.items()
        return [fraction for key, fraction in running if key[: len(labels)] == labels]

    def apply_update(self, labels: Labels, update: StepUpdate) -> None:
        match update:
            case TaskRunning(fraction_done, is_downloading):
                self.running_fractions[labels], self.is_downloading = fraction_done, is_downloading
            case LoopIterations():
                self.loops[labels] = update
            case FeedbackValues(values):
                self.feedback[labels] = values
            case TaskEnded():
                self._add_task(labels, update)

    def _add_task(self, labels: Labels, task: TaskEnded) -> None:
        self.running_fractions.pop(labels, None)
        self.computed_count += task.is_computed
        if task.cache_key:
            self.cache_keys.add(task.cache_key)
        for depth in range(len(labels) + 1):
            if labels[:depth] not in self.summaries and len(self.summaries) >= _MAX_SUMMARIES:
                return
            summary = self.summaries.setdefault(labels[:depth], TaskSummary())
            summary.finished_count += task.outputs is not None
            if task.problems and not summary.failure:
                summary.failure = (labels, task.problems[0])
            if task.notes and len(summary.notes) < _MAX_NOTES:
                summary.notes = tuple(dict.fromkeys([*summary.notes, *task.notes]))
        summary.outputs = task.outputs

    def inherit_failures(self, previous: StepRecord) -> None:
        """Copy unresolved failures from `previous`, because the cache does not store them."""
        for labels, summary in previous.summaries.items():
            if summary.failure and self.get_summary(summary.failure[0]).outputs is None:
                self.summaries.setdefault(labels, TaskSummary()).failure = summary.failure
