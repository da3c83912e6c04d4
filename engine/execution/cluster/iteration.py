"""Runs one loop iteration in a scheduler of its own, and records its events for the coordinator."""

import threading
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NoReturn

from cogloom.engine.execution.events import Event, Labels, RunStarted, TaskProgress
from cogloom.engine.execution.executor import Executor, IterationResult
from cogloom.engine.execution.frames import Frame
from cogloom.engine.execution.scheduler import Scheduler, SchedulerServices
from cogloom.engine.node import Node
from cogloom.engine.planning.plan import Scope, Step
from cogloom.engine.reporter import Reporter
from cogloom.engine.storage.value_store import ValueStore


@dataclass(frozen=True)
class Iteration:
    body: Scope
    """The result of `detach_body`."""
    seed: int
    seed_labels: Labels


@dataclass(frozen=True)
class IterationLog:
    outputs: Mapping[str, Any] | None
    missing_digests: Set[str]
    events: Sequence[tuple[type[Any], dict[str, Any]]]
    """Each event's class and fields. `step` is an index, and `labels` is relative to the body."""

    def create_result(self, frame: Frame) -> IterationResult:
        """Bind the events to the steps and labels of the coordinator's `frame`."""
        steps, events = list(frame.graph.scope.iter_steps()), []
        for event_class, item in self.events:
            location = {"step": steps[item["step"]], "labels": frame.labels + item["labels"]}
            events.append(event_class(**item | location))
        return IterationResult(self.outputs, events, self.missing_digests)


def run_iteration(
    iteration: Iteration, store: ValueStore, executor: Executor | None
) -> IterationLog:
    """Run `iteration`. Without an `executor`, skip the tasks that are not in `store`."""
    step_indices = {step: index for index, step in enumerate(iteration.body.iter_steps())}
    events: list[tuple[type[Any], dict[str, Any]]] = []

    def record_event(event: Event) -> None:
        if not isinstance(event, RunStarted | TaskProgress):
            item = {field.name: getattr(event, field.name) for field in fields(event)}
            events.append((type(event), item | {"step": step_indices[event.step]}))

    services = SchedulerServices(
        store, executor, _NoInputFiles(), _reject_filesystem_access, record_event, threading.Event()
    )
    scheduler = Scheduler(services, iteration.seed)
    outputs = scheduler.run(iteration.body, iteration.seed_labels)
    return IterationLog(outputs, scheduler.failures.missing_digests, events)


class _NoInputFiles:
    """The `FileResolver` of a body in which no setting names a file."""

    def resolve_references(
        self, node_class: type[Node], settings: Mapping[str, Any], reporter: Reporter | None
    ) -> dict[str, Any]:
        return dict(settings)

    def check_access(self, node: Node) -> None:
        pass

    def compute_digests(self, node: Node) -> dict[Path, str]:
        return {}


def _reject_filesystem_access(step: Step, *_: object) -> NoReturn:
    raise AssertionError(f"{step} accesses the file system, and must run on the coordinator")
