"""Events that a run sends to its observers, on the thread that started the run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cogloom.engine.errors import Problem
from cogloom.engine.planning.plan import Step
from cogloom.engine.storage.value_store import TaskResult

Labels = tuple[int | str, ...]
"""The iteration label of each enclosing loop, outermost first."""


@dataclass(frozen=True, slots=True)
class RunStarted:
    """Sent at the start, and again if the run restarts to recompute missing cache values."""


@dataclass(frozen=True, slots=True)
class LoopStarted:
    step: Step
    labels: Labels
    item_labels: Sequence[int | str]
    items: Sequence[Any]


@dataclass(frozen=True, slots=True)
class FeedbackIterationStarted:
    """An iteration of a feedback loop has started. `labels` ends with that iteration's label."""

    step: Step
    labels: Labels
    feedback: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class LoopFinished:
    step: Step
    labels: Labels
    outputs: Mapping[str, Any] | None
    """None if the loop or an iteration failed or was skipped."""
    problems: Sequence[Problem] = ()
    """Errors in the settings of the loop node."""


@dataclass(frozen=True, slots=True)
class TaskProgress:
    """A task was submitted (`fraction` is 0) or has reported progress."""

    step: Step
    labels: Labels
    fraction: float
    is_download: bool = False
    message: str = ""


@dataclass(frozen=True, slots=True)
class TaskFinished:
    step: Step
    labels: Labels
    result: TaskResult | None
    """None if the task was skipped or failed; `problems` describes a failure."""
    seconds: float | None = None
    """None if the task was not computed."""
    key: str | None = None
    """The cache key of `result`."""
    problems: Sequence[Problem] = ()


Event = (
    RunStarted | LoopStarted | FeedbackIterationStarted | LoopFinished | TaskProgress | TaskFinished
)
Observer = Callable[[Event], None]
