"""Runs a plan: opens the cache, starts the executor, and publishes the outputs with `run.json`."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cogloom.engine.errors import InputError, RunFailedError
from cogloom.engine.execution.content_cache import get_cached_content
from cogloom.engine.execution.events import Event, Labels, Observer, RunStarted
from cogloom.engine.execution.executor import (
    Executor,
    IterationExecutor,
    ThreadExecutor,
    get_default_worker_count,
)
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.execution.input_files import InputFiles
from cogloom.engine.execution.provenance import Provenance, describe_step, format_run_command
from cogloom.engine.execution.run_statistics import RunStatistics
from cogloom.engine.execution.scheduler import Scheduler, SchedulerServices
from cogloom.engine.execution.signals import defer_keyboard_interrupt
from cogloom.engine.planning.outline import find_upstream
from cogloom.engine.planning.output_names import iter_planned_files
from cogloom.engine.planning.plan import Plan, Step
from cogloom.engine.planning.trust import require_trust
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.reporter import Note
from cogloom.engine.storage.bundle_data import BundleDataRelocator
from cogloom.engine.storage.disk_cache import DiskCache, MissingValueError
from cogloom.engine.storage.output_directory import OutputDirectory
from cogloom.engine.storage.run_record import RECORD_FORMAT, RunRecord, create_previews
from cogloom.engine.storage.value_store import ValueStore
from cogloom.engine.utils.versions import get_library_versions

if TYPE_CHECKING:
    from cogloom.engine.execution.cluster.executor import ClusterExecutor

# Each attempt can discover missing cache values one step further upstream.
_MAX_ATTEMPTS = 50

RunMode = Literal["write", "compute", "cache_only"]


@dataclass(frozen=True)
class RunResult:
    outputs: Mapping[str, Any]
    """The values that the workflow declares under "out"."""
    notes: list[Note]
    record: RunRecord
    files: Mapping[str, bytes]
    """The content of each output file, whether or not it was written."""
    archive_directory: Path | None = None
    """Where the output directory's previous results are now, if they differed."""


def run_plan(
    plan: Plan,
    output_directory: Path,
    *,
    seed: int | None = None,
    worker_count: int | None = None,
    cache_directory: Path | None = None,
    observer: Observer | None = None,
    stop_event: threading.Event | None = None,
    mode: RunMode = "write",
    trust_scripts: bool = False,
    cluster: object = None,
) -> RunResult:
    """Run `plan`, or raise `RunFailedError` and leave `output_directory` unchanged.

    Mode "compute" writes no output file; "cache_only" also skips every uncached task. Setting
    `stop_event`, from any thread, raises `RunCancelledError`. `cluster` is "local", the address of
    a Dask scheduler, or a Dask cluster object.
    """
    if mode != "cache_only" and not trust_scripts:
        require_trust(plan)
    if mode == "write":
        plan.require_parameters()
        _check_output_directory(plan, OutputDirectory(output_directory))
    seed = plan.source.workflow.seed if seed is None else seed
    start_time, stop_event = time.perf_counter(), stop_event or threading.Event()
    with defer_keyboard_interrupt(stop_event), ExitStack() as stack:
        cache = stack.enter_context(closing(DiskCache(cache_directory)))
        store, node_classes = ValueStore(cache), (s.node_class for s in plan.root.iter_steps())
        threads = ThreadExecutor(store, worker_count or get_default_worker_count(), node_classes)
        stack.enter_context(threads)
        remote = stack.enter_context(_connect_cluster(cluster, cache, threads)) if cluster else None
        executor: Executor | None = remote or threads
        if mode == "cache_only":
            executor = remote = None
        for _ in range(_MAX_ATTEMPTS):
            output = OutputDirectory(output_directory)
            attempt = _RunAttempt(plan, store, output, seed, observer)
            if missing := attempt.run(executor, remote, stop_event):
                cache.invalidate_values(missing)
                continue
            result = attempt.create_result(time.perf_counter() - start_time)
            return _publish_result(result, output) if mode == "write" else result
    remedy = "Increase COGLOOM_CACHE_GB, or choose another directory with --cache."
    raise InputError(f"values are repeatedly evicted from the cache in {cache.directory}.", remedy)


def _check_output_directory(plan: Plan, output: OutputDirectory) -> None:
    output.check_unlocked()
    output.complete_publication()
    planned_names = [name for _, name in iter_planned_files(plan.root)]
    input_paths = [value for value in plan.parameters.values() if isinstance(value, Path)]
    output.check_writable(planned_names, input_paths)


def _publish_result(result: RunResult, output: OutputDirectory) -> RunResult:
    relocator = BundleDataRelocator(output.path)
    record = RunRecord.model_validate(relocator.rewrite_paths(result.record.model_dump()))
    relocator.copy_files()
    archive_directory = output.publish_files(record.to_bytes(), map(Path, record.inputs))
    return replace(result, record=record, archive_directory=archive_directory)


def _connect_cluster(
    address: object, cache: DiskCache, local_executor: ThreadExecutor
) -> ClusterExecutor:
    try:
        from cogloom.engine.execution.cluster.executor import ClusterExecutor
    except ImportError as error:
        remedy = 'Install Cogloom with its cluster extra: pip install ".[cluster]".'
        raise InputError(f"--cluster requires the package {error.name}.", remedy) from error
    return ClusterExecutor(address, cache, local_executor)


class _RunAttempt:
    def __init__(
        self,
        plan: Plan,
        store: ValueStore,
        output: OutputDirectory,
        seed: int,
        observer: Observer | None,
    ) -> None:
        self._plan, self._store, self._output = plan, store, output
        self._seed, self._observer = seed, observer
        self._statistics = RunStatistics()
        self._files = InputFiles(
            plan.access, plan.pinned_references, output, plan.source.accept_changed_references
        )
        self._values: dict[str, Any] = {}

    def _emit_event(self, event: Event) -> None:
        self._statistics(event)
        if self._observer:
            self._observer(event)

    def run(
        self,
        executor: Executor | None,
        iteration_executor: IterationExecutor | None,
        stop_event: threading.Event,
    ) -> set[str]:
        """Run the plan, and return the digests of any values that were missing from the cache."""
        self._emit_event(RunStarted())
        services = SchedulerServices(
            self._store,
            executor,
            self._files,
            self._create_context,
            self._emit_event,
            stop_event,
            iteration_executor,
        )
        scheduler = Scheduler(services, self._seed)
        outputs = scheduler.run(self._plan.root) or {}
        if scheduler.failures.missing_digests:
            return scheduler.failures.missing_digests
        if problems := list(scheduler.failures.iter_problems()):
            failure = RunFailedError(problems)
            for note in self._statistics.iter_notes():
                if note.level == "warning":
                    failure.add_note(f"warning: {note.text}")
            raise failure
        try:
            self._values = {name: self._store.load_item(item) for name, item in outputs.items()}
        except MissingValueError as error:
            return {error.digest}
        return set()

    def _create_context(
        self, step: Step, labels: Labels, seed: int | None, get_key: Callable[[], str]
    ) -> FileSystemContext:
        get_provenance = partial(self._get_provenance, step, labels)
        memoize = partial(get_cached_content, self._store, get_key)
        return FileSystemContext(seed, self._files, self._output, labels, get_provenance, memoize)

    def _get_provenance(self, step: Step, labels: Labels) -> Provenance:
        plan = self._plan
        upstream = find_upstream([step])[0] & self._statistics.executed_steps
        ordered_steps = [other for other in plan.root.iter_steps() if other in upstream]
        return Provenance(
            name=plan.source.name,
            title=plan.source.workflow.title,
            parameters=plan.parameters,
            seed=self._seed,
            versions=get_library_versions(),
            inputs=self._files.get_user_file_digests(),
            references=self._files.get_references(),
            nodes=[
                describe_step(other, self._statistics.get_sentences(other))
                for other in ordered_steps
            ],
            messages=self._statistics.get_messages(ordered_steps, step, labels),
            command=format_run_command(plan, self._seed),
        )

    def create_result(self, seconds: float) -> RunResult:
        source, notes = self._plan.source, list(self._statistics.iter_notes())
        task_counts, digests = (
            self._statistics.get_task_counts(),
            self._files.get_user_file_digests(),
        )
        record = RunRecord(
            format=RECORD_FORMAT,
            name=source.name,
            folder=str(source.directory),
            seed=self._seed,
            parameters=self._plan.parameters,
            versions=get_library_versions() | load_registry().get_plugin_versions(task_counts),
            inputs={str(path): digest for path, digest in digests.items()},
            references=self._files.get_references(),
            outputs=self._output.compute_digests(),
            reports=sorted(self._output.report_names),
            previews=create_previews(self._values),
            notes=[f"{note.level}: {note.text}" for note in notes],
            tasks=task_counts,
            seconds=round(seconds, 2),
            workflow=source.workflow.to_json(),
            meta_nodes={key: graph.to_json() for key, graph in sorted(source.meta_nodes.items())},
        )
        return RunResult(self._values, notes, record, self._output.staged_files)
