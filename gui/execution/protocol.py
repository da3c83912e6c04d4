"""Messages between the editor and its worker process, encoded as JSON lines.

The editor sends one request per line. The worker sends one list of messages per line.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Discriminator, TypeAdapter

from cogloom.engine.document.analysis import DocumentLocation
from cogloom.engine.document.tree import Json
from cogloom.engine.errors import Problem
from cogloom.engine.execution.events import Labels
from cogloom.engine.execution.progress_estimator import ProgressEstimate
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.reporter import Note
from cogloom.engine.storage.serialization import decode_json_item, encode_json_item
from cogloom.engine.values import ValueReference

JobMode = Literal["write", "compute", "cache_only"]
"""`compute` writes no output files. `cache_only` only reads results from the cache."""
JobOutcome = Literal["done", "stopped", "failed", "crashed"]


@dataclass(frozen=True)
class StartJob:
    """Cancels the current job and starts a new one."""

    job_number: int
    mode: JobMode
    document: Json
    location: DocumentLocation
    targets: list[NodePath]
    output_directory: Path
    cluster: str
    evicted_keys: list[str]
    """Cache keys to delete before the job runs."""
    type: Literal["start"] = "start"


@dataclass(frozen=True)
class StopJob:
    type: Literal["stop"] = "stop"


@dataclass(frozen=True)
class JobStarted:
    """Sent again if the run restarts to recompute values that are missing from the cache."""

    job_number: int
    fingerprints: list[str]
    type: Literal["started"] = "started"


@dataclass(frozen=True)
class JobEstimated:
    job_number: int
    estimate: ProgressEstimate
    type: Literal["estimated"] = "estimated"


@dataclass(frozen=True)
class JobEnded:
    job_number: int
    outcome: JobOutcome
    file_names: Sequence[str] = ()
    errors: Sequence[str] = ()
    archive_directory: str = ""
    """Where the previous results were moved, if they differed."""
    type: Literal["ended"] = "ended"


@dataclass(frozen=True)
class TaskRunning:
    fraction_done: float
    is_downloading: bool
    type: Literal["running"] = "running"


@dataclass(frozen=True)
class TaskEnded:
    outputs: Mapping[str, Any] | None
    """None if the task failed or was skipped."""
    problems: Sequence[Problem]
    notes: Sequence[Note] = ()
    cache_key: str | None = None
    is_computed: bool = False
    type: Literal["ended"] = "ended"


@dataclass(frozen=True)
class LoopIterations:
    count: int
    labels: Sequence[int | str]
    """Truncated, like `items`, if `count` is very large."""
    items: Sequence[Any]
    type: Literal["iterations"] = "iterations"


@dataclass(frozen=True)
class FeedbackValues:
    values: Mapping[str, Any]
    type: Literal["feedback"] = "feedback"


StepUpdate = TaskRunning | TaskEnded | LoopIterations | FeedbackValues


@dataclass(frozen=True)
class StepUpdated:
    job_number: int
    fingerprint: str
    labels: Labels
    update: Annotated[StepUpdate, Discriminator("type")]
    type: Literal["updated"] = "updated"


Request = StartJob | StopJob
Message = JobStarted | JobEstimated | JobEnded | StepUpdated

_get_adapter = cache(TypeAdapter)


def encode_request(request: Request) -> bytes:
    def encode_item(item: Any) -> Any:
        return str(item) if isinstance(item, Path) else _encode_item(item)

    return json.dumps(request, default=encode_item).encode() + b"\n"


def decode_request(line: bytes) -> Request:
    adapter: TypeAdapter[Request] = _get_adapter(Annotated[Request, Discriminator("type")])
    return adapter.validate_python(json.loads(line))


def encode_messages(messages: Sequence[Message]) -> bytes:
    return json.dumps(messages, default=_encode_item).encode() + b"\n"


def decode_messages(line: bytes) -> list[Message]:
    adapter = _get_adapter(list[Annotated[Message, Discriminator("type")]])
    return list(adapter.validate_python(json.loads(line, object_hook=decode_json_item)))


def _encode_item(item: Any) -> Any:
    if is_dataclass(item) and not isinstance(item, ValueReference):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    return encode_json_item(item)
