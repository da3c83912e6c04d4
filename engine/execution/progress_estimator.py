"""Estimates the remaining tasks and time of a run from the events observed so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from cogloom.engine.execution.events import Event, LoopStarted, RunStarted, TaskFinished
from cogloom.engine.planning.plan import Constant, Scope, Step


@dataclass(frozen=True)
class ProgressEstimate:
    finished_task_count: int
    expected_task_count: int
    remaining_seconds: float | None


class ProgressEstimator:
    def __init__(self, root: Scope, worker_count: int) -> None:
        self._root = root
        self._worker_count = worker_count
        # The number of finished tasks or, for a loop step, the number of starts.
        self._event_counts: Counter[Step] = Counter()
        self._iteration_counts: Counter[Step] = Counter()
        self._computed_counts: Counter[Step] = Counter()
        self._mean_seconds: defaultdict[Step, float] = defaultdict(float)

    def __call__(self, event: Event) -> None:
        match event:
            case RunStarted():
                self._event_counts.clear()
                self._iteration_counts.clear()
            case LoopStarted(step):
                self._event_counts[step] += 1
                self._iteration_counts[step] += len(event.items)
            case TaskFinished(step, seconds=seconds):
                self._event_counts[step] += 1
                if seconds is not None:
                    self._record_duration(step, seconds)

    def _record_duration(self, step: Step, seconds: float) -> None:
        self._computed_counts[step] += 1
        count = self._computed_counts[step]
        # A step's first task on each worker includes compilation, so the next duration replaces it.
        weight = 1 if count <= self._worker_count + 1 else 1 / count
        self._mean_seconds[step] += weight * (seconds - self._mean_seconds[step])

    def estimate_progress(self) -> ProgressEstimate:
        expected_counts, counts = self._estimate_task_counts(self._root, 1.0), self._event_counts
        remaining_seconds = sum(
            max(0.0, expected_counts[step] - counts[step]) * seconds / self._worker_count
            for step, seconds in self._mean_seconds.items()
        )
        # Until the most frequent steps have run, slow steps upstream of them may have no duration.
        max_count = max(expected_counts.values(), default=0)
        frequent = [step for step, n in expected_counts.items() if step.loops and n == max_count]
        pending = [step for step in frequent if not counts[step]]
        is_reliable = len(pending) < len(frequent) and all(step.guards for step in pending)
        finished_count = sum(counts[step] for step in expected_counts)
        total = max(finished_count, round(sum(expected_counts.values())))
        return ProgressEstimate(finished_count, total, remaining_seconds if is_reliable else None)

    def _estimate_task_counts(self, scope: Scope, repeat_count: float) -> dict[Step, float]:
        counts: dict[Step, float] = {}
        for step in scope.steps:
            if step.body is None:
                counts[step] = repeat_count
            else:
                # Future branch choices are unknown, so a conditional loop uses its observed starts.
                start_count = max(1.0, self._event_counts[step]) if step.guards else repeat_count
                iteration_count = start_count * self._estimate_iteration_count(step)
                counts |= self._estimate_task_counts(step.body, iteration_count)
        return counts

    def _estimate_iteration_count(self, loop: Step) -> float:
        if self._event_counts[loop]:
            return self._iteration_counts[loop] / self._event_counts[loop]
        count = loop.settings.get("count")
        return float(count.value) if isinstance(count, Constant) else 1.0
