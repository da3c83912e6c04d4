"""The earlier runs of an output directory. Each is a complete copy in `history/DATE_TIME`."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from cogloom.engine.errors import CogloomError, InputError
from cogloom.engine.planning.output_names import RUN_RECORD_NAME
from cogloom.engine.storage.run_record import RunRecord, read_output_digests, read_run_record
from cogloom.engine.utils.atomic_write import write_durably
from cogloom.engine.utils.hashing import has_digest

HISTORY_NAME = "history"
_PARTIAL_COPY_NAME = ".cogloom-partial"


@dataclass(frozen=True)
class StoredRun:
    directory: Path
    record: RunRecord
    finished_at: datetime
    """In local time."""
    byte_count: int

    @property
    def is_archived(self) -> bool:
        return self.directory.resolve().parent.name == HISTORY_NAME


def _get_finish_time(directory: Path) -> datetime:
    return datetime.fromtimestamp((directory / RUN_RECORD_NAME).stat().st_mtime).astimezone()


def _list_run_files(directory: Path) -> list[Path]:
    names = [*(read_output_digests(directory) or ()), RUN_RECORD_NAME]
    return [directory / name for name in names if (directory / name).is_file()]


def read_run(directory: Path) -> StoredRun:
    """Return the run in `directory`, or raise `InputError` if it has no valid `run.json`."""
    record = read_run_record(directory / RUN_RECORD_NAME)
    byte_count = sum(file.stat().st_size for file in _list_run_files(directory))
    return StoredRun(directory, record, _get_finish_time(directory), byte_count)


def list_runs(output_directory: Path) -> list[StoredRun]:
    """Return the latest run of `output_directory`, then its earlier runs from newest to oldest."""
    archived = sorted(_iter_archived_directories(output_directory), reverse=True)
    runs = []
    for directory in (output_directory, *archived):
        with suppress(CogloomError, OSError):
            runs.append(read_run(directory))
    return runs


def _iter_archived_directories(output_directory: Path) -> Iterator[Path]:
    records = output_directory.glob(f"{HISTORY_NAME}/[!.]*/{RUN_RECORD_NAME}")
    return (record.parent for record in records)


def archive_run(output_directory: Path) -> Path:
    """Copy the latest run into the history atomically, and return the copy's directory."""
    files = _list_run_files(output_directory)
    history = output_directory / HISTORY_NAME
    stem = f"{_get_finish_time(output_directory):%Y-%m-%d_%H%M%S}"
    for number in count(1):
        target = history / (stem if number == 1 else f"{stem}_{number:02}")
        if not target.exists():
            break
        # A process that was killed just after archiving has left this copy.
        if all(_has_equal_content(file, target / file.name) for file in files):
            return target
    partial_copy = history / _PARTIAL_COPY_NAME
    shutil.rmtree(partial_copy, ignore_errors=True)
    partial_copy.mkdir(parents=True)
    try:
        for file in files:
            write_durably(partial_copy / file.name, file.read_bytes())
            with suppress(OSError):  # Some network file systems refuse to set attributes.
                shutil.copystat(file, partial_copy / file.name)
        return partial_copy.replace(target)
    finally:
        shutil.rmtree(partial_copy, ignore_errors=True)


def _has_equal_content(file: Path, copy: Path) -> bool:
    return copy.is_file() and copy.read_bytes() == file.read_bytes()


def follow_archived_inputs(record: RunRecord) -> RunRecord:
    """Redirect parameters that name another run's result, such as a model, if it was archived."""
    parameters, inputs = dict(record.parameters), dict(record.inputs)
    for name, value in record.parameters.items():
        if isinstance(value, str) and (digest := record.inputs.get(value)):
            inputs.pop(value, None)
            parameters[name] = _find_archived_file(value, digest)
            inputs[parameters[name]] = digest
    return record.model_copy(update={"parameters": parameters, "inputs": inputs})


def _find_archived_file(name: str, digest: str) -> str:
    path = Path(name)
    copies = [directory / path.name for directory in _iter_archived_directories(path.parent)]
    with suppress(OSError):
        if copies and not has_digest(path, digest):
            return next((str(copy) for copy in sorted(copies) if has_digest(copy, digest)), name)
    return name


def remove_run(run: StoredRun) -> list[Path]:
    """Delete an archived run. Return the files that stay: those added or edited since the run."""
    if not run.is_archived:
        remedy = f"Name an earlier run, or {run.directory / HISTORY_NAME} for all of them."
        raise InputError(f"{run.directory} holds the latest run, which is not removed.", remedy)
    try:
        for name, digest in run.record.outputs.items():
            if has_digest(run.directory / name, digest):
                (run.directory / name).unlink()
        (run.directory / RUN_RECORD_NAME).unlink()
        if not (kept_files := sorted(run.directory.iterdir())):
            run.directory.rmdir()
    except OSError as error:
        remedy = "Close it in other programs, and check your permissions."
        raise InputError(f"cannot remove {error.filename}: {error.strerror}.", remedy) from error
    return kept_files
