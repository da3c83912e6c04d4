"""Task execution in threads. A task is one leaf node in one loop iteration."""

import dis
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from cogloom.engine.context import Context
from cogloom.engine.execution.events import Event
from cogloom.engine.execution.frames import Frame
from cogloom.engine.node import Node, Ports
from cogloom.engine.storage.value_store import TaskResult, ValueStore

ProgressCallback = Callable[[float], None]
TimedResult = tuple[TaskResult, float]
"""A result that is already cached, and its computation time in seconds."""


@dataclass(frozen=True, slots=True)
class Task:
    key: str
    node: Node
    inputs: Mapping[str, Any]
    file_digests: Mapping[Path, str]
    seed: int | None


class Executor(Protocol):
    @property
    def worker_count(self) -> int:
        """The number of tasks that can currently run concurrently."""

    def submit(self, task: Task, on_progress: ProgressCallback) -> Future[TimedResult]: ...


@dataclass(frozen=True, slots=True)
class IterationResult:
    outputs: Mapping[str, Any] | None
    """The outputs of the loop's body, or None if a step failed."""
    events: Sequence[Event]
    missing_digests: Set[str]


class IterationExecutor(Protocol):
    def submit_iteration(self, frame: Frame, seed: int) -> Future[IterationResult] | None:
        """Run all of `frame` as one unit, or return None to have its tasks submitted singly."""


class RunCancelledError(Exception):
    """The run was cancelled. A running task raises this at its next progress report."""


def get_default_worker_count() -> int:
    return os.process_cpu_count() or 1


def load_inputs(node: Node, inputs: Mapping[str, Any], store: ValueStore) -> Ports:
    return node.Inputs(**{name: store.load_item(item) for name, item in inputs.items()})


def call_node(
    node: Node, inputs: Mapping[str, Any], store: ValueStore, ctx: Context
) -> dict[str, Any]:
    outputs = node.run(load_inputs(node, inputs, store), ctx)
    return {name: getattr(outputs, name) for name in node.Outputs.get_ports()}


def execute_task(task: Task, store: ValueStore, on_progress: ProgressCallback) -> TimedResult:
    start_time = time.perf_counter()
    ctx = Context(task.seed, task.file_digests, on_progress)
    outputs = call_node(task.node, task.inputs, store, ctx)
    result = store.save_result(task.key, outputs, ctx.notes, ctx.sentences)
    return result, time.perf_counter() - start_time


class ThreadExecutor(ExitStack):
    """Runs tasks in threads, which share input values. Kernels release the GIL."""

    def __init__(self, store: ValueStore, worker_count: int, node_classes: Iterable[type[Node]]):
        super().__init__()
        self.worker_count = worker_count
        self._store = store
        self._node_classes = list(dict.fromkeys(node_classes))
        self._is_cancelled = False

    def submit(self, task: Task, on_progress: ProgressCallback) -> Future[TimedResult]:
        report_progress = partial(self._report_progress, on_progress)
        return self._pool.submit(execute_task, task, self._store, report_progress)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        """Created for the first task, so that a fully cached run imports no kernel."""
        for node_class in self._node_classes:
            preload_imports(node_class)
        self.enter_context(threadpool_limits(1))
        # The OpenMP limit applies only to the thread that sets it.
        pool = ThreadPoolExecutor(self.worker_count, "cogloom", threadpool_limits, (1, "openmp"))
        self.callback(self._shut_down_pool)
        return pool

    def _shut_down_pool(self) -> None:
        self._is_cancelled = True
        self._pool.shutdown(cancel_futures=True)

    def _report_progress(self, on_progress: ProgressCallback, fraction: float) -> None:
        if self._is_cancelled:
            raise RunCancelledError
        on_progress(fraction)


def preload_imports(node_class: type[Node]) -> None:
    """Import the modules that `run` imports; concurrent imports can expose partial modules."""
    for instruction in dis.get_instructions(node_class.run):
        if instruction.opname == "IMPORT_NAME" and instruction.argval:
            # The task raises the same error, which is then reported with the node's location.
            with suppress(Exception):
                import_module(instruction.argval)
