"""Autosaves unsaved edits, and finds the recovery files of editors that were killed.

Each editor holds a lock beside its recovery file. The OS releases it when the process exits.
A recovery file is the JSON array `[name, directory, path, allowed_paths, saved_hex, document]`.
"""

import json
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.json_writer import patch_json
from cogloom.engine.document.tree import Json
from cogloom.engine.errors import CogloomError
from cogloom.engine.utils.atomic_write import write_atomically


@dataclass(frozen=True)
class RecoveryFile:
    path: Path
    modified_at: datetime
    file: WorkflowFile
    """The workflow as it was last saved."""
    document: Json
    """The workflow with the unsaved edits."""

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".lock").unlink(missing_ok=True)


class Autosave:
    """Writes on a background thread, because a minimised window renders no frames."""

    def __init__(self, directory: Path) -> None:
        self.error_message = ""
        self._path = directory / f"{uuid.uuid4().hex}.json"
        self._lock = FileLock(self._path.with_suffix(".lock"), thread_local=False)
        self._writer = ThreadPoolExecutor(1)
        self._latest_snapshot: tuple[WorkflowFile, Json] | None = None

    def schedule_write(self, file: WorkflowFile, document: Json) -> None:
        self._latest_snapshot = (file, document)
        self._writer.submit(self._write_snapshot, self._latest_snapshot)

    def discard(self) -> None:
        self._latest_snapshot = None
        self._writer.submit(self._path.unlink, missing_ok=True)

    def flush(self) -> None:
        self._writer.submit(lambda: None).result()

    def close(self) -> None:
        self._writer.shutdown()
        if self._lock.is_locked:
            self._lock.release()
            self._path.with_suffix(".lock").unlink(missing_ok=True)

    def _write_snapshot(self, snapshot: tuple[WorkflowFile, Json]) -> None:
        if snapshot is not self._latest_snapshot:
            return
        file, document = snapshot
        location = [file.name, file.directory, file.path, file.allowed_paths]
        content = json.dumps([*location, file.content.hex(), document], default=str)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self._lock.is_locked:
                self._lock.acquire()
            write_atomically(self._path, content.encode())
        except (OSError, CogloomError) as error:
            self.error_message = f"Autosave failed, so save manually: {error}"


def find_recovery_files(directory: Path) -> Iterator[RecoveryFile]:
    for path in sorted(directory.glob("*.json")):
        # The lock of a running editor raises Timeout, which is an OSError.
        lock = FileLock(path.with_suffix(".lock"), timeout=0)
        with suppress(OSError, ValueError, CogloomError), lock:
            yield _read_recovery_file(path)


def _read_recovery_file(path: Path) -> RecoveryFile:
    adapter = TypeAdapter(tuple[object, Path, Path | None, tuple[Path, ...], str, Json])
    fields = adapter.validate_python(json.loads(path.read_bytes()))
    name, directory, saved_path, allowed_paths, saved_hex, document = fields
    saved = WorkflowFile.parse(bytes.fromhex(saved_hex), f"{name}.json")
    edited = WorkflowFile.parse(patch_json(saved.content, document), f"{name}.json")
    file = replace(
        saved,
        directory=directory,
        path=saved_path,
        allowed_paths=allowed_paths,
        migration_notices=edited.migration_notices,
        original=edited.original or saved.original,
    )
    return RecoveryFile(path, datetime.fromtimestamp(path.stat().st_mtime), file, edited.document)
