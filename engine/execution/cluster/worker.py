"""Executes a task or a loop iteration on a cluster worker. Values arrive and return as bytes."""

import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from distributed import get_worker
from threadpoolctl import threadpool_limits

from cogloom.engine.errors import Problem
from cogloom.engine.execution.cluster.iteration import Iteration, IterationLog, run_iteration
from cogloom.engine.execution.cluster.loop_body import load_node_class, restore_node_classes
from cogloom.engine.execution.executor import (
    ProgressCallback,
    Task,
    TimedResult,
    execute_task,
    preload_imports,
)
from cogloom.engine.execution.failures import convert_exception
from cogloom.engine.node import Node
from cogloom.engine.plugins.dependencies import find_class_dependencies
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.serialization import SerializedValue
from cogloom.engine.storage.value_store import ValueStore
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.utils.versions import get_library_versions

_CODE_KEY = "node code"


@dataclass(frozen=True)
class ValueBuffer:
    digest: str
    content: Any
    """A uint8 array, which Dask transfers without copying."""


@dataclass(frozen=True)
class TaskRequest:
    key: str
    node_type: str
    settings: Mapping[str, Any]
    inputs: Mapping[str, Any]
    seed: int | None

    def execute(self) -> None:
        node = load_node_class(self.node_type, self.settings).model_validate(self.settings)
        task = Task(self.key, node, self.inputs, {}, self.seed)
        _, _CACHE.response.seconds = _InlineExecutor().submit(task, lambda _: None).result()


@dataclass(frozen=True)
class IterationRequest:
    iteration: Iteration
    node_types: Sequence[str]
    """The result of `remove_node_classes`."""
    cached_records: Mapping[str, str | None]
    """By task key, the results that the coordinator already has."""

    def execute(self) -> None:
        start_time = time.perf_counter()
        restore_node_classes(self.iteration.body, self.node_types)
        _CACHE.records.update(self.cached_records)
        _CACHE.response.log = run_iteration(self.iteration, _STORE, _InlineExecutor())
        _CACHE.response.seconds = time.perf_counter() - start_time


@dataclass
class Response:
    results: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """By task key, each computed record and the digests that it refers to."""
    new_values: dict[str, SerializedValue] = field(default_factory=dict)
    seconds: float = 0.0
    log: IterationLog | None = None
    """None for a `TaskRequest`."""


@cache
def describe_environment() -> dict[str, str]:
    """Return the package versions and code digests that must match on every machine."""
    registry = load_registry()
    dependencies = map(find_class_dependencies, registry.nodes.values())
    digests = sorted({digest for item in dependencies for digest in item.files.values()})
    code_digest = compute_sha256("".join(digests).encode())[:16]
    return get_library_versions() | dict(registry.plugins.values()) | {_CODE_KEY: code_digest}


def compare_environments(
    worker_name: str, actual: Mapping[str, str], expected: Mapping[str, str]
) -> list[Problem]:
    names = [name for name in {**expected, **actual} if expected.get(name) != actual.get(name)]
    # A version mismatch also changes the code digest, and is the more informative of the two.
    differences = ", ".join(
        f"{name} {actual.get(name, 'missing')} (expected {expected.get(name, 'none')})"
        for name in [name for name in names if name != _CODE_KEY] or names
    )
    remedy = "Install the same packages on that worker, or stop it."
    return [Problem(f"the worker {worker_name} has {differences}.", remedy)] if names else []


class _WorkerValueCache(threading.local):
    """A `CacheBackend` that holds the inputs and the response of the current thread's request."""

    contents: dict[str, Any]
    records: dict[str, str | None]
    response: Response

    def get_result(self, key: str) -> str | None:
        return self.records.get(key)

    def read_value(self, digest: str) -> memoryview:
        return memoryview(self.contents[digest]).toreadonly()

    def add_result(
        self, key: str, record: str, new_values: Iterable[SerializedValue], digests: Iterable[str]
    ) -> None:
        for value in new_values:
            if value.digest not in self.contents:
                content = self.contents[value.digest] = b"".join(value.chunks)
                self.response.new_values[value.digest] = replace(value, chunks=[content])
        self.records[key] = record
        self.response.results[key] = (record, sorted(digests))


_CACHE = _WorkerValueCache()
_STORE = ValueStore(_CACHE)
_IMPORT_LOCK = threading.Lock()


@cache
def _initialize_thread(node_class: type[Node], thread_id: int) -> None:
    with _IMPORT_LOCK:
        preload_imports(node_class)
        threadpool_limits(1)


class _InlineExecutor:
    """Runs each task on the calling thread: a request occupies one thread of its worker."""

    worker_count = 1

    def submit(self, task: Task, on_progress: ProgressCallback) -> Future[TimedResult]:
        future: Future[TimedResult] = Future()
        try:
            _initialize_thread(type(task.node), threading.get_ident())
            future.set_result(execute_task(task, _STORE, on_progress))
        except Exception as error:
            future.set_exception(error)
        return future


def execute_request(
    request: TaskRequest | IterationRequest, environment: Mapping[str, str], *buffers: ValueBuffer
) -> Response | list[Problem]:
    """Execute `request`, unless this worker differs from the coordinator's `environment`."""
    worker_name = str(get_worker().name)
    if problems := compare_environments(worker_name, describe_environment(), environment):
        return problems
    try:
        _CACHE.contents = {buffer.digest: buffer.content for buffer in buffers}
        _CACHE.records, _CACHE.response = {}, Response()
        request.execute()
        return _CACHE.response
    except Exception as error:
        return convert_exception(error)
    finally:
        vars(_CACHE).clear()


def retain_buffer(buffer: ValueBuffer) -> ValueBuffer:
    """Return `buffer` as a task result, which Dask transfers and restores if a worker is lost."""
    return buffer
