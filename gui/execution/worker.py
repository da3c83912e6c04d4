"""The worker process. It reads requests from stdin and writes messages to stdout."""

import os
import sys
import threading
import time
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import BinaryIO

from cogloom.engine.document.fingerprints import compute_fingerprints
from cogloom.engine.errors import CogloomError
from cogloom.engine.execution import events
from cogloom.engine.execution.executor import RunCancelledError, get_default_worker_count
from cogloom.engine.execution.progress_estimator import ProgressEstimator
from cogloom.engine.execution.runner import RunResult, run_plan
from cogloom.engine.planning.planner import build_outline
from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.utils.gc_tuning import tune_garbage_collector
from cogloom.gui.execution import protocol
from cogloom.gui.execution.protocol import JobEnded, Message, StartJob, TaskEnded

_FLUSH_INTERVAL_SECONDS = 0.1
_ESTIMATE_INTERVAL_SECONDS = 0.5
_MAX_BATCH_SIZE = 200
_MAX_BROWSABLE_ITERATIONS = 10_000


class _MessageWriter:
    """Writes messages in batches, because a run can finish thousands of tasks per second."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._batch: list[Message] = []
        self._lock = threading.Lock()
        threading.Thread(target=self._flush_periodically, daemon=True).start()

    def send(self, message: Message) -> None:
        with self._lock:
            self._batch.append(message)
        if len(self._batch) >= _MAX_BATCH_SIZE or isinstance(message, JobEnded):
            self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._batch:
                self._pipe.write(protocol.encode_messages(self._batch))
                self._pipe.flush()
                self._batch.clear()

    def _flush_periodically(self) -> None:
        while True:
            time.sleep(_FLUSH_INTERVAL_SECONDS)
            self._flush()


class _Job:
    def __init__(self, request: StartJob, writer: _MessageWriter) -> None:
        self.stop_event = threading.Event()
        self._request, self._number, self._send = request, request.job_number, writer.send
        self._estimated_at = 0.0

    def run(self) -> None:
        try:
            result = self._run_workflow()
            names, archive = list(result.files), str(result.archive_directory or "")
            self._send(JobEnded(self._number, "done", names, archive_directory=archive))
        except RunCancelledError:
            self._send(JobEnded(self._number, "stopped"))
        except CogloomError as error:
            self._send(JobEnded(self._number, "failed", errors=[*map(str, error.problems)]))

    def _run_workflow(self) -> RunResult:
        request = self._request
        if request.evicted_keys:
            with closing(DiskCache()) as cache:
                cache.delete_results(request.evicted_keys)
        outline = build_outline(request.location.make_source(request.document))
        self._fingerprints = compute_fingerprints(outline.plan)
        if request.mode == "write" and outline.problems:
            raise CogloomError(outline.problems)
        self._plan = (
            outline.plan if request.mode == "write" else outline.prune_plan(request.targets)
        )
        self._estimator = ProgressEstimator(self._plan.root, get_default_worker_count())
        self._send_started()
        return run_plan(
            self._plan,
            request.output_directory,
            observer=self._observe_event,
            stop_event=self.stop_event,
            mode=request.mode,
            cluster=request.cluster,
        )

    def _send_started(self) -> None:
        fingerprints = [self._fingerprints[step] for step in self._plan.root.iter_steps()]
        self._send(protocol.JobStarted(self._number, fingerprints))

    def _observe_event(self, event: events.Event) -> None:
        self._estimator(event)
        if isinstance(event, events.RunStarted):
            self._send_started()
        elif update := self._convert_event(event):
            fingerprint = self._fingerprints[event.step]
            self._send(protocol.StepUpdated(self._number, fingerprint, event.labels, update))
        if time.monotonic() - self._estimated_at > _ESTIMATE_INTERVAL_SECONDS:
            self._estimated_at = time.monotonic()
            self._send(protocol.JobEstimated(self._number, self._estimator.estimate_progress()))

    def _convert_event(self, event: events.Event) -> protocol.StepUpdate | None:
        match event:
            case events.LoopStarted(item_labels=labels, items=items):
                limit = _MAX_BROWSABLE_ITERATIONS
                return protocol.LoopIterations(len(items), [*labels[:limit]], [*items[:limit]])
            case events.FeedbackIterationStarted(feedback=feedback):
                return protocol.FeedbackValues(dict(feedback))
            case events.TaskProgress(fraction=fraction, is_download=is_download):
                return protocol.TaskRunning(fraction, is_download)
            case events.LoopFinished(outputs=outputs, problems=problems):
                ports = outputs and {n: v for n, v in outputs.items() if not n.startswith("#")}
                return TaskEnded(ports, problems)
            case events.TaskFinished(step, _, result, seconds, key, problems):
                if result is None:
                    return TaskEnded(None, problems, (), key, seconds is not None)
                # A writer is reported as done only if its files reach the output directory.
                if self._request.mode == "write" or not step.node_class.is_writer():
                    is_computed = seconds is not None
                    return TaskEnded(result.outputs, problems, result.notes, key, is_computed)
        return None


def _read_requests(pipe: BinaryIO, jobs: SimpleQueue[_Job], writer: _MessageWriter) -> None:
    job = None
    for line in pipe:
        if job:
            job.stop_event.set()
        # The last line is truncated if the editor was killed while writing it.
        with suppress(ValueError):
            if isinstance(request := protocol.decode_request(line), StartJob):
                jobs.put(job := _Job(request, writer))
    os._exit(0)


def main() -> None:
    tune_garbage_collector()
    # Redirect stdout to stderr, so that a node's output cannot corrupt the message stream.
    writer = _MessageWriter(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    # On Windows, a thread that is blocked on stdin hangs the import of SciPy, whose Fortran runtime
    # inspects that handle. Requests are read from a duplicate, and stdin becomes the null device.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform != "win32":
        os.nice(5)
    jobs: SimpleQueue[_Job] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests, jobs, writer), daemon=True).start()
    try:
        while True:
            jobs.get().run()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        # A normal exit would block on the executor's threads.
        os._exit(1)


if __name__ == "__main__":
    main()
