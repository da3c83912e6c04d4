"""The scheduling loop: submits ready tasks, and starts loop iterations when workers are idle.

A loop never occupies a worker, so nested loops cannot deadlock. Ready tasks take priority over new
iterations, and inner loops over outer ones, which bounds the number of active iterations.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from cogloom.engine.execution import events
from cogloom.engine.execution.events import Labels, LoopFinished, TaskFinished, TaskProgress
from cogloom.engine.execution.executor import (
    Executor,
    IterationExecutor,
    IterationResult,
    RunCancelledError,
    Task,
    TimedResult,
    call_node,
    load_inputs,
)
from cogloom.engine.execution.failures import FailureCollector
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.execution.frames import DependencyGraph, Frame, LoopState
from cogloom.engine.execution.input_files import DownloadRequiredError, FileResolver
from cogloom.engine.execution.task_keys import compute_task_key, derive_seed
from cogloom.engine.node import Conditional, Loop, Node
from cogloom.engine.planning.plan import Scope, Step
from cogloom.engine.reporter import Reporter
from cogloom.engine.storage.value_store import TaskResult, ValueStore

# Queued tasks keep the workers busy while the scheduler thread is occupied.
_TASKS_PER_WORKER = 2
_ACTIVE_ITERATIONS_PER_WORKER = 4


@dataclass(frozen=True)
class SchedulerServices:
    store: ValueStore
    executor: Executor | None
    """None for a cache-only run, which skips uncached tasks."""
    files: FileResolver
    create_context: Callable[[Step, Labels, int | None, Callable[[], str]], FileSystemContext]
    """Its last argument returns the task's key."""
    emit_event: events.Observer
    stop_event: threading.Event
    iteration_executor: IterationExecutor | None = None


class Scheduler:
    def __init__(self, services: SchedulerServices, seed: int) -> None:
        self.failures = FailureCollector()
        self._services = services
        self._emit_event = services.emit_event
        self._seed = seed
        self._graphs: dict[Step, DependencyGraph] = {}
        self._ready: deque[tuple[Frame, Step]] = deque()
        # Loops with iterations that have not started.
        self._loops: list[LoopState] = []
        # By task key. Steps with the same key share one computation.
        self._running: dict[str, list[tuple[Frame, Step]]] = {}
        self._progress: dict[str, float] = {}
        self._submitted_iteration_count = 0
        # The handler of each completed future, to be called on the scheduler's thread.
        self._completed: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self, root: Scope, seed_labels: Labels = ()) -> dict[str, Any] | None:
        """Return the outputs of `root`, or None if a step failed or was skipped."""
        self._graphs = {step: DependencyGraph(step.body) for step in root.iter_steps() if step.body}
        frame = self._start_frame(Frame(DependencyGraph(root)))
        frame.seed_labels = seed_labels
        while not frame.is_finished:
            if self._services.stop_event.is_set():
                raise RunCancelledError
            running_count = len(self._running) + self._submitted_iteration_count
            has_capacity = running_count < _TASKS_PER_WORKER * self._worker_count
            can_start = has_capacity and self._completed.empty()
            if can_start and self._ready:
                self._start_step(*self._ready.popleft())
            elif not (can_start and self._start_iteration()):
                self._receive_result()
        return frame.get_scope_outputs()

    @property
    def _worker_count(self) -> int:
        return self._services.executor.worker_count if self._services.executor else 1

    def _start_frame(self, frame: Frame) -> Frame:
        self._ready.extend((frame, step) for step, n in frame.pending_counts.items() if n == 0)
        return frame

    def _start_iteration(self) -> bool:
        """Start an iteration of the most recent loop with capacity, and return whether one did."""
        for loop in reversed(self._loops):
            max_active = 1 if loop.feedback else _ACTIVE_ITERATIONS_PER_WORKER * self._worker_count
            if loop.started_count - loop.finished_count < max_active:
                frame = Frame(self._graphs[loop.step], loop, loop.started_count)
                if loop.feedback:
                    event = events.FeedbackIterationStarted(loop.step, frame.labels, loop.feedback)
                    self._emit_event(event)
                loop.started_count += 1
                if loop.started_count == len(loop.items):
                    self._loops.remove(loop)
                if not self._submit_iteration(loop, frame):
                    self._close_frame_if_finished(self._start_frame(frame))
                return True
        return False

    def _submit_iteration(self, loop: LoopState, frame: Frame) -> bool:
        """Return whether the iteration executor has accepted `frame`."""
        executor = self._services.iteration_executor
        if future := executor and executor.submit_iteration(frame, self._seed):
            self._submitted_iteration_count += 1
            self._handle_when_done(future, partial(self._receive_iteration, loop, frame.index))
        return bool(future)

    def _handle_when_done[T](self, future: Future[T], handler: Callable[[Future[T]], None]) -> None:
        future.add_done_callback(lambda completed: self._completed.put(partial(handler, completed)))

    def _start_step(self, frame: Frame, step: Step) -> None:
        if step.guards and frame.is_inactive(step):
            return self._skip_step(frame, step, outputs={})
        if any(frame.outputs[other] is None for other in frame.graph.predecessors[step]):
            return self._skip_step(frame, step)
        try:
            outcome = self._dispatch_node(frame, step)
        except RunCancelledError:
            raise
        except DownloadRequiredError:
            return self._skip_step(frame, step)
        except Exception as error:
            return self._skip_step(frame, step, error)
        if isinstance(outcome, LoopState):
            return self._start_loop(outcome)
        return self._finish_task(frame, outcome) if outcome else None

    def _dispatch_node(self, frame: Frame, step: Step) -> LoopState | TaskFinished | None:
        services, settings = self._services, frame.get_values(step.settings)
        reporter = _DownloadReporter(services, step, frame.labels) if services.executor else None
        settings = services.files.resolve_references(step.node_class, settings, reporter)
        node = step.node_class.model_validate(settings)
        services.files.check_access(node)
        if isinstance(node, Loop):
            inputs = load_inputs(node, frame.get_values(step.inputs), services.store)
            return LoopState(step, frame, node, inputs)
        return self._start_task(frame, step, node)

    def _start_loop(self, loop: LoopState) -> None:
        self._emit_event(events.LoopStarted(loop.step, loop.frame.labels, loop.labels, loop.items))
        if loop.items:
            self._loops.append(loop)
        else:
            self._finish_loop(loop)

    def _start_task(self, frame: Frame, step: Step, node: Node) -> TaskFinished | None:
        """Return the event if the task completes immediately, or None if a worker computes it."""
        services, create_event = self._services, partial(TaskFinished, step, frame.labels)
        if isinstance(node, Conditional):
            return create_event(TaskResult(frame.get_values(node.select_branch(step.branches)), []))
        inputs, node_id = frame.get_values(step.inputs), step.path[-1]
        seed = derive_seed(self._seed, frame.seed_labels, node_id) if node.stochastic else None
        if node.accesses_filesystem:
            if services.executor is None and node.is_writer():
                return create_event(TaskResult({}, []))
            start_time, get_key = (
                time.perf_counter(),
                partial(compute_task_key, node, inputs, {}, seed),
            )
            ctx = services.create_context(step, frame.labels, seed, get_key)
            outputs = call_node(node, inputs, services.store, ctx)
            return create_event(TaskResult(outputs, ctx.notes), time.perf_counter() - start_time)

        file_digests = services.files.compute_digests(node)
        key = compute_task_key(node, inputs, file_digests, seed)
        if key not in self._running:
            if (cached := services.store.find_result(key)) or services.executor is None:
                return create_event(cached, key=key)
            task = Task(key, node, inputs, file_digests, seed)
            future = services.executor.submit(task, partial(self._progress.__setitem__, key))
            self._handle_when_done(future, partial(self._receive_task, key))
        self._running.setdefault(key, []).append((frame, step))
        self._emit_event(TaskProgress(step, frame.labels, 0.0))
        return None

    def _receive_result(self) -> None:
        while self._progress:
            key, fraction = self._progress.popitem()
            for frame, step in self._running.get(key, []):
                self._emit_event(TaskProgress(step, frame.labels, fraction))
        try:
            # Without a timeout, Windows does not deliver Ctrl-C.
            handle_result = self._completed.get(timeout=0.2)
        except Empty:
            return
        handle_result()

    def _receive_iteration(
        self, loop: LoopState, index: int, future: Future[IterationResult]
    ) -> None:
        self._submitted_iteration_count -= 1
        if error := future.exception():
            self.failures.add_error(loop.step, loop.frame.labels, error)
            return self._finish_iteration(loop, index, None)
        result = future.result()
        self.failures.missing_digests.update(result.missing_digests)
        for event in result.events:
            if isinstance(event, TaskFinished | LoopFinished):
                self.failures.add_problems(event.step, event.labels, event.problems)
            self._emit_event(event)
        return self._finish_iteration(loop, index, result.outputs)

    def _receive_task(self, key: str, future: Future[TimedResult]) -> None:
        for index, (frame, step) in enumerate(self._running.pop(key)):
            if error := future.exception():
                self._skip_step(frame, step, error)
            else:
                # Only the first step that shares the key counts as computed.
                result, seconds = future.result()
                event = TaskFinished(step, frame.labels, result, None if index else seconds, key)
                self._finish_task(frame, event)

    def _finish_task(self, frame: Frame, event: TaskFinished) -> None:
        self._emit_event(event)
        self._complete_step(frame, event.step, event.result.outputs if event.result else None)

    def _skip_step(
        self,
        frame: Frame,
        step: Step,
        error: BaseException | None = None,
        outputs: Mapping[str, Any] | None = None,
    ) -> None:
        problems = self.failures.add_error(step, frame.labels, error) if error else []
        event_class = LoopFinished if step.body else TaskFinished
        self._emit_event(event_class(step, frame.labels, None, problems=problems))
        self._complete_step(frame, step, outputs)

    def _complete_step(self, frame: Frame, step: Step, outputs: Mapping[str, Any] | None) -> None:
        frame.outputs[step] = outputs
        for successor in frame.graph.successors[step]:
            frame.pending_counts[successor] -= 1
            if not frame.pending_counts[successor]:
                self._ready.append((frame, successor))
        self._close_frame_if_finished(frame)

    def _close_frame_if_finished(self, frame: Frame) -> None:
        if frame.loop and frame.is_finished:
            self._finish_iteration(frame.loop, frame.index, frame.get_scope_outputs())

    def _finish_iteration(
        self, loop: LoopState, index: int, outputs: Mapping[str, Any] | None
    ) -> None:
        loop.collect_outputs(index, outputs)
        # After a failure, the remaining iterations of a feedback loop have no input.
        is_aborted = loop.has_failed and loop.feedback and loop in self._loops
        if is_aborted:
            self._loops.remove(loop)
        if is_aborted or loop.finished_count == len(loop.items):
            self._finish_loop(loop)

    def _finish_loop(self, loop: LoopState) -> None:
        outputs = loop.get_outputs()
        self._emit_event(LoopFinished(loop.step, loop.frame.labels, outputs))
        self._complete_step(loop.frame, loop.step, outputs)


@dataclass
class _DownloadReporter(Reporter):
    services: SchedulerServices
    step: Step
    labels: Labels

    def note(self, text: str) -> None:
        self.services.emit_event(TaskProgress(self.step, self.labels, 0.0, True, text))

    warn = note

    def progress(self, fraction: float) -> None:
        if self.services.stop_event.is_set():
            raise RunCancelledError
        self.services.emit_event(TaskProgress(self.step, self.labels, fraction, is_download=True))
