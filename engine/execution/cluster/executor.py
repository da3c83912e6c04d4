"""Runs loop iterations and tasks on a Dask cluster. Short ones, and file access, run locally."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import itemgetter
from typing import Any

import dask
import numpy as np
from cachetools import LRUCache
from distributed import Client, KilledWorker, LocalCluster

from cogloom.engine.errors import CogloomError, InputError
from cogloom.engine.execution.cluster import worker
from cogloom.engine.execution.cluster.iteration import Iteration, run_iteration
from cogloom.engine.execution.cluster.loop_body import (
    can_send_iterations,
    detach_body,
    get_constants,
    remove_node_classes,
)
from cogloom.engine.execution.events import TaskFinished
from cogloom.engine.execution.executor import (
    IterationResult,
    ProgressCallback,
    Task,
    ThreadExecutor,
    TimedResult,
)
from cogloom.engine.execution.frames import Frame
from cogloom.engine.planning.plan import Step
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.storage.serialization import get_nested_digests
from cogloom.engine.storage.value_store import TaskResult, ValueStore, parse_task_result
from cogloom.engine.values import ValueReference

# Approximately the overhead of one Dask task in the coordinator and the Dask scheduler.
_MIN_REMOTE_SECONDS = 0.02
# With fewer iterations than this and than workers, single tasks keep more workers busy.
_MIN_ITERATION_COUNT = 8
_MAX_INLINE_BYTES = 64 * 1024
_CLUSTER_CACHE_BYTES = 2 * 2**30
_WORKER_POLL_SECONDS = 5
_DASK_CONFIG = {
    "distributed.admin.large-graph-warning-threshold": "1000 GB",
    "distributed.comm.timeouts.connect": "10s",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}
_DISCONNECTED = ("the connection to the cluster's scheduler was lost.", "Restart the scheduler.")


class ClusterExecutor(ExitStack):
    def __init__(self, address: object, cache: DiskCache, local_executor: ThreadExecutor) -> None:
        """Connect to `address`. "local" starts one process per worker of `local_executor`."""
        super().__init__()
        self._cache = cache
        self._local_executor = local_executor
        self._store = ValueStore(cache)
        # By node type for a task, and by loop step for an iteration.
        self._mean_seconds: dict[str | Step, float] = {}
        # By digest: the buffer or its future, the nested digests, and the size.
        self._uploads: LRUCache[str, tuple[Any, list[str], int]]
        self._uploads = LRUCache(_CLUSTER_CACHE_BYTES, itemgetter(2))
        self._next_poll_time, self._worker_count = 0.0, 1
        with ExitStack() as stack:
            stack.enter_context(dask.config.set(_DASK_CONFIG))
            client = _connect_client(address, local_executor.worker_count, stack)
            self._client = stack.enter_context(client)
            self._check_worker_environments()
            self._pool = self._client.get_executor(pure=False)
            stack.callback(self._pool.shutdown, wait=False)
            self.push(stack.pop_all())

    def _check_worker_environments(self) -> None:
        """Check the connected workers. Each task repeats the check for workers that join later."""
        expected, problems = worker.describe_environment(), []
        for address, info in self._client.scheduler_info(n_workers=-1)["workers"].items():
            try:
                actual = self._client.run(worker.describe_environment, workers=[address])[address]
            except OSError:  # The worker has disconnected.
                continue
            except Exception:  # The worker cannot import Cogloom.
                actual = {name: version for name, version in expected.items() if name != "cogloom"}
            problems += worker.compare_environments(str(info["name"]), actual, expected)
        if problems:
            raise CogloomError(problems)

    @property
    def worker_count(self) -> int:
        if time.monotonic() > self._next_poll_time and self._client.status == "running":
            self._next_poll_time = time.monotonic() + _WORKER_POLL_SECONDS
            with suppress(OSError, CancelledError):
                self._worker_count = max(1, sum(self._client.nthreads().values()))
        return self._worker_count

    def submit(self, task: Task, on_progress: ProgressCallback) -> Future[TimedResult]:
        node_type = type(task.node).__name__
        if self._is_short(node_type) or task.file_digests or node_type not in load_registry().nodes:
            future = self._local_executor.submit(task, on_progress)
        else:
            request = worker.TaskRequest(
                task.key, node_type, vars(task.node), task.inputs, task.seed
            )
            store_response = partial(self._store_task, task.key)
            future = self._submit_request(request, list(task.inputs.values()), store_response)
        future.add_done_callback(partial(self._record_task_duration, node_type))
        return future

    def submit_iteration(self, frame: Frame, seed: int) -> Future[IterationResult] | None:
        assert frame.loop
        loop, iteration_count = frame.loop.step, len(frame.loop.items)
        if self._is_short(loop) or iteration_count < min(self.worker_count, _MIN_ITERATION_COUNT):
            return None
        if not can_send_iterations(loop):
            return None
        iteration = Iteration(detach_body(frame), seed, frame.seed_labels)
        # A cache-only pass finds the tasks that the worker need not compute.
        cached = run_iteration(iteration, self._store, None).create_result(frame)
        if cached.outputs is not None:
            future: Future[IterationResult] = Future()
            future.set_result(cached)
            return future
        items, records = get_constants(iteration.body), {}
        for event in cached.events:
            match event:
                case TaskFinished(result=TaskResult(outputs), key=str(key)):
                    records[key] = self._cache.get_result(key)
                    items += outputs.values()
        request = worker.IterationRequest(iteration, remove_node_classes(iteration.body), records)
        return self._submit_request(request, items, partial(self._store_iteration, loop, frame))

    def _store_task(self, key: str, response: worker.Response) -> TimedResult:
        self._cache.add_results(response.results, response.new_values.values())
        record, _ = response.results[key]
        return parse_task_result(record), response.seconds

    def _store_iteration(
        self, loop: Step, frame: Frame, response: worker.Response
    ) -> IterationResult:
        assert response.log
        # Concurrent iterations can compute the same task. As with threads, it counts only once.
        repeated_keys = {key for key in response.results if self._cache.get_result(key)}
        for _, event_fields in response.log.events:
            if event_fields.get("key") in repeated_keys:
                event_fields["seconds"] = None
        self._cache.add_results(response.results, response.new_values.values())
        self._record_duration(loop, response.seconds)
        return response.log.create_result(frame)

    def _is_short(self, kind: str | Step) -> bool:
        return self._mean_seconds.get(kind, _MIN_REMOTE_SECONDS) < _MIN_REMOTE_SECONDS

    def _record_task_duration(self, node_type: str, future: Future[TimedResult]) -> None:
        if not future.cancelled() and not future.exception():
            self._record_duration(node_type, future.result()[1])

    def _record_duration(self, kind: str | Step, seconds: float) -> None:
        # An exponential moving average discounts the first task's compilation time.
        self._mean_seconds[kind] = (self._mean_seconds.get(kind, seconds) + seconds) / 2

    def _submit_request[T](
        self,
        request: worker.TaskRequest | worker.IterationRequest,
        items: list[Any],
        store_response: Callable[[worker.Response], T],
    ) -> Future[T]:
        """Send `request` with the values that `items` refer to. The future holds any error."""
        future: Future[T] = Future()
        try:
            if self._client.status != "running":
                raise InputError(*_DISCONNECTED)
            buffers = dict(self._upload_values(_iter_digests(items)))
            execute = partial(worker.execute_request, request, worker.describe_environment())
            remote_future = self._pool.submit(execute, *buffers.values())
            remote_future.add_done_callback(partial(_receive_response, store_response, future))
        except Exception as error:
            future.set_exception(error)
        return future

    def _upload_values(self, digests: Iterable[str]) -> Iterator[tuple[str, Any]]:
        """Yield each digest with a buffer or, for a large value, a future that is uploaded once."""
        for digest in digests:
            if not (entry := self._uploads.get(digest)):
                content = self._cache.read_value(digest)
                buffer: Any = worker.ValueBuffer(digest, np.frombuffer(content, np.uint8))
                if len(content) > _MAX_INLINE_BYTES:
                    key = f"value-{digest}"
                    buffer = self._client.submit(partial(worker.retain_buffer, buffer), key=key)
                size = min(max(len(content), 2**20), _CLUSTER_CACHE_BYTES // 2)
                entry = self._uploads[digest] = (buffer, get_nested_digests(content), size)
            yield digest, entry[0]
            yield from self._upload_values(entry[1])


def _receive_response[T](
    store_response: Callable[[worker.Response], T], future: Future[T], remote_future: Future[Any]
) -> None:
    try:
        response = remote_future.result()
        if not isinstance(response, worker.Response):
            raise CogloomError(response)
        future.set_result(store_response(response))
    except KilledWorker:
        remedy = "Give the workers more memory, and check their logs."
        future.set_exception(InputError("every worker that ran this step crashed.", remedy))
    except CancelledError, OSError:
        future.set_exception(InputError(*_DISCONNECTED))
    except Exception as error:
        future.set_exception(error)


def _iter_digests(item: Any) -> Iterator[str]:
    if isinstance(item, ValueReference):
        yield item.digest
    elif isinstance(item, list):
        for element in item:
            yield from _iter_digests(element)


@contextmanager
def _exclude_working_directory() -> Iterator[None]:
    """Keep it out of `sys.path` in new processes, which `multiprocessing` starts with `-c`."""
    previous = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if previous is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = previous


def _connect_client(address: object, process_count: int, stack: ExitStack) -> Any:
    try:
        if address != "local":
            return Client(address, set_as_default=False)
        stack.enter_context(_exclude_working_directory())
        # Any client of a Dask port can execute code, so TLS is required even on loopback.
        cluster = LocalCluster(
            n_workers=process_count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            security=True,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            # Workers ignore SIGINT and print no traceback; the coordinator shuts them down.
            preload="import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)",
        )
        return Client(stack.enter_context(cluster), set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        remedy = 'Specify "local", or the address of a running scheduler: tcp://HOST:8786.'
        raise InputError(f"cannot reach the cluster {address}: {error}.", remedy) from error
