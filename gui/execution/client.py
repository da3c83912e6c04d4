"""Starts and stops jobs in the worker process, and collects their messages into records."""

import re
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cachetools import LRUCache

from cogloom.engine.document.analysis import DocumentLocation, WorkflowAnalysis
from cogloom.engine.execution.progress_estimator import ProgressEstimate
from cogloom.engine.planning.outline import NodePath
from cogloom.gui.execution import protocol
from cogloom.gui.execution.protocol import JobEnded, JobMode
from cogloom.gui.execution.records import StepRecord
from cogloom.gui.execution.worker_process import WorkerProcess

# A compiled kernel cannot be interrupted, so the worker is then killed. The cache is crash-safe.
_STOP_TIMEOUT_SECONDS = 1.2
_POLL_BUDGET_SECONDS = 0.002
# Recomputing the status of hundreds of steps in every frame would make panning stutter.
_UPDATE_INTERVAL_SECONDS = 0.3
_MAX_RECORDS = 50_000


def get_output_directory(location: DocumentLocation) -> Path:
    return location.directory / "results" / re.sub(r"[^\w-]", "_", location.name)


@dataclass
class Job:
    number: int
    mode: JobMode
    is_background: bool
    """Whether the job is a cache lookup or a data preview, which any other job may replace."""
    started_at: float = field(default_factory=time.monotonic)
    records: dict[str, StepRecord] = field(default_factory=dict)
    estimate: ProgressEstimate | None = None
    stopped_at: float | None = None


class WorkerClient:
    def __init__(self, on_job_end: Callable[[Job, JobEnded], None]) -> None:
        self.records: LRUCache[str, StepRecord] = LRUCache(_MAX_RECORDS)
        """Keyed by step fingerprint."""
        self.job: Job | None = None
        self.revision = 0
        """Incremented when `records` changes; throttled during a run."""
        self.worker: WorkerProcess | None = None
        self.cluster = ""
        """`local` or a Dask scheduler address. If empty, tasks run in the worker's threads."""
        self._on_job_end = on_job_end
        self._job_count = 0
        self._changed_fingerprints: set[str] | None = None
        self._pending_fingerprints: set[str] = set()
        self._published_at = 0.0

    @property
    def is_running(self) -> bool:
        return self.job is not None and not self.job.is_background

    def get_record(self, fingerprint: str) -> StepRecord:
        return self.records.get(fingerprint) or StepRecord()

    def pop_changed_fingerprints(self) -> set[str] | None:
        """Return the keys of the records changed since the last call. None means all keys."""
        fingerprints, self._changed_fingerprints = self._changed_fingerprints, set()
        return fingerprints

    def start_job(
        self,
        mode: JobMode,
        analysis: WorkflowAnalysis,
        targets: Collection[NodePath] = ((),),
        evicted_fingerprints: Iterable[str] = (),
        *,
        is_background: bool = False,
    ) -> None:
        """Start a job, after deleting the cached results of `evicted_fingerprints`."""
        evicted_records = [self.records.pop(key, StepRecord()) for key in evicted_fingerprints]
        self._job_count += 1
        self._mark_all_changed()
        self.job = Job(self._job_count, mode, is_background or mode == "cache_only")
        self.worker = self.worker or WorkerProcess()
        request = protocol.StartJob(
            job_number=self.job.number,
            mode=mode,
            document=analysis.document,
            location=analysis.location,
            targets=list(targets),
            output_directory=get_output_directory(analysis.location),
            cluster="" if self.job.is_background else self.cluster,
            evicted_keys=[key for record in evicted_records for key in record.cache_keys],
        )
        self.worker.send(request)

    def stop_job(self) -> None:
        if self.job and self.worker and self.job.stopped_at is None:
            self.job.stopped_at = time.monotonic()
            self.worker.send(protocol.StopJob())

    def close(self) -> None:
        if self.worker:
            self.worker.kill()
        self.worker = None

    def poll(self) -> None:
        deadline = time.perf_counter() + _POLL_BUDGET_SECONDS
        while self.worker and not self.worker.batches.empty() and time.perf_counter() < deadline:
            if (batch := self.worker.batches.get()) is None:
                self._abort_job()
            for message in batch or ():
                if self.job and message.job_number == self.job.number:
                    self._handle_message(self.job, message)
        self._publish_changes()
        stopped_at = self.job and self.job.stopped_at
        if stopped_at and time.monotonic() - stopped_at > _STOP_TIMEOUT_SECONDS:
            self._abort_job()

    def _mark_all_changed(self) -> None:
        self.revision += 1
        self._changed_fingerprints, self._pending_fingerprints = None, set()

    def _publish_changes(self) -> None:
        now = time.monotonic()
        if self._pending_fingerprints and now - self._published_at > _UPDATE_INTERVAL_SECONDS:
            self.revision += 1
            if self._changed_fingerprints is not None:
                self._changed_fingerprints |= self._pending_fingerprints
            self._pending_fingerprints, self._published_at = set(), now

    def _abort_job(self) -> None:
        self.close()
        if job := self.job:
            self._end_job(job, JobEnded(job.number, "stopped" if job.stopped_at else "crashed"))

    def _handle_message(self, job: Job, message: protocol.Message) -> None:
        match message:
            case protocol.JobStarted(fingerprints=fingerprints):
                job.records = {fingerprint: StepRecord() for fingerprint in fingerprints}
                if self.is_running:
                    self.records.update(job.records)
                    self._mark_all_changed()
            case protocol.JobEstimated(estimate=estimate):
                job.estimate = estimate
            case protocol.StepUpdated(fingerprint=fingerprint, labels=labels, update=update):
                job.records[fingerprint].apply_update(labels, update)
                if self.is_running:
                    self._pending_fingerprints.add(fingerprint)
            case JobEnded():
                self._end_job(job, message)

    def _end_job(self, job: Job, result: JobEnded) -> None:
        self.job = None
        self._mark_all_changed()
        # A lookup's records are published only when it completes, so that statuses do not flicker.
        is_complete_lookup = job.is_background and result.outcome != "stopped"
        for fingerprint, record in job.records.items():
            record.running_fractions.clear()
            if is_complete_lookup and (record.summaries or record.loops):
                record.inherit_failures(self.get_record(fingerprint))
                self.records[fingerprint] = record
        self._on_job_end(job, result)
