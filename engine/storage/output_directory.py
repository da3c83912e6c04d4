"""Stages a run's output files, and replaces the previous run's files with them.

An existing file is replaced or deleted only if the directory's `run.json` lists its current digest,
and different results are first copied to the history. The new files are written to a staging
directory, whose renaming commits the run. If the process is killed after that, the next command
that uses the directory moves them into place.
"""

import ntpath
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

from cogloom.engine.errors import InputError, OutputConflictError, Problem
from cogloom.engine.planning.output_names import (
    RUN_RECORD_NAME,
    UNSAFE_CHARACTERS,
    is_valid_output_name,
)
from cogloom.engine.storage.bundle_data import COPY_PREFIX
from cogloom.engine.storage.run_history import HISTORY_NAME, archive_run
from cogloom.engine.storage.run_record import is_repetition, read_output_digests
from cogloom.engine.utils.atomic_write import write_durably
from cogloom.engine.utils.hashing import compute_sha256, has_digest

_STAGING_NAME, _COMMITTED_NAME = ".cogloom-staging", ".cogloom-committed"
_LOCK_NAME = ".cogloom-lock"
_LOCK_TIMEOUT_SECONDS = 10
_OTHER_DIRECTORY_REMEDY = "choose another directory with --out."


class OutputDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.staged_files: dict[str, bytes] = {}
        self.report_names: list[str] = []
        self._casefolded_names: set[str] = set()
        self._previous_digests = read_output_digests(path)

    def is_previous_output(self, path: Path) -> bool:
        """Return whether an earlier run wrote the file or directory `path` in this directory."""
        if self._previous_digests is None:
            return False
        is_known = path.name in (*self._previous_digests, RUN_RECORD_NAME, HISTORY_NAME)
        return (is_known or path.name.startswith(COPY_PREFIX)) and path.parent.samefile(self.path)

    def stage_file(
        self, name: str, labels: Sequence[int | str], content: bytes, is_report: bool
    ) -> None:
        """Add a file, with the loop `labels` appended to its stem, as in `scores_ALL_3.csv`."""
        parts = [PurePath(name).stem, *(UNSAFE_CHARACTERS.sub("_", str(label)) for label in labels)]
        name = "_".join(filter(None, parts)) + PurePath(name).suffix
        if not is_valid_output_name(name) or (sys.platform == "win32" and ntpath.isreserved(name)):
            remedy = "Use a shorter name without special characters."
            raise InputError(f'"{name}" is not a valid output file name.', remedy)
        if name.casefold() in self._casefolded_names:
            raise InputError(f"{name} is written twice.", "Use a distinct name for each file.")
        self._casefolded_names.add(name.casefold())
        self.staged_files[name] = content
        self.report_names += [name] if is_report else []

    def compute_digests(self) -> dict[str, str]:
        return {name: compute_sha256(self.staged_files[name]) for name in sorted(self.staged_files)}

    def check_writable(self, names: Iterable[str], input_paths: Iterable[Path]) -> None:
        """Raise if `names` cannot be written without losing a user's file or moving an input."""
        recorded_digests = read_output_digests(self.path)
        digests = recorded_digests or {}
        problems = []
        with self._convert_errors():
            ancestor = next(path for path in (self.path, *self.path.parents) if path.exists())
            if not ancestor.is_dir():
                raise NotADirectoryError(f"{ancestor} is not a directory")
            if not os.access(ancestor, os.W_OK):
                raise PermissionError(f"{ancestor} is read-only")
            resolved_inputs = {path.resolve() for path in input_paths}
            for name in sorted({*names, *digests, RUN_RECORD_NAME}):
                if not (file := self.path / name).exists(follow_symlinks=False):
                    continue
                is_record = name == RUN_RECORD_NAME and recorded_digests is not None
                if not (is_record or has_digest(file, digests.get(name))):
                    state = "has changed since the run" if name in digests else "is not Cogloom's"
                    cause = f"{file} {state}, so it is not overwritten."
                    problems.append(Problem(cause, f"Move it, or {_OTHER_DIRECTORY_REMEDY}"))
                elif file.resolve() in resolved_inputs:
                    cause = f"{file} is an input of this run, so it is not replaced."
                    problems.append(Problem(cause, _OTHER_DIRECTORY_REMEDY.capitalize()))
                elif _is_open_elsewhere(file):
                    cause = f"{file} is open in another program, so it cannot be replaced."
                    problems.append(Problem(cause, f"Close it, or {_OTHER_DIRECTORY_REMEDY}"))
        if problems:
            raise OutputConflictError.from_problems(problems)

    def publish_files(self, record: bytes, input_paths: Iterable[Path]) -> Path | None:
        """Replace the previous outputs. Return their directory in the history, if they differ."""
        staging_directory, archive_directory = self.path / _STAGING_NAME, None
        with self._convert_errors():
            self.path.mkdir(parents=True, exist_ok=True)
            with self._acquire_lock():
                self._install_committed_files()
                self.check_writable(self.staged_files, input_paths)
                shutil.rmtree(staging_directory, ignore_errors=True)
                staging_directory.mkdir()
                try:
                    for name, content in ({RUN_RECORD_NAME: record} | self.staged_files).items():
                        write_durably(staging_directory / name, content)
                    previous = self.path / RUN_RECORD_NAME
                    if previous.exists() and not is_repetition(previous.read_bytes(), record):
                        archive_directory = archive_run(self.path)
                    staging_directory.replace(self.path / _COMMITTED_NAME)
                finally:
                    shutil.rmtree(staging_directory, ignore_errors=True)
                self._install_committed_files()
        return archive_directory

    def complete_publication(self) -> None:
        """Finish a publication that was interrupted after its commit."""
        if (self.path / _COMMITTED_NAME).exists():
            with self._convert_errors(), self._acquire_lock():
                self._install_committed_files()

    def check_unlocked(self) -> None:
        """Raise if a lock would prevent publication, so that no run is computed in vain."""
        if (self.path / _LOCK_NAME).exists():
            with self._convert_errors(), self._acquire_lock():
                pass

    def _install_committed_files(self) -> None:
        """Move the committed files, in an order that keeps `run.json` listing every output."""
        source = self.path / _COMMITTED_NAME
        if not source.is_dir(follow_symlinks=False):
            return
        if (source / RUN_RECORD_NAME).exists():
            for name, digest in (read_output_digests(self.path) or {}).items():
                if has_digest(self.path / name, digest):
                    (self.path / name).unlink()
            (source / RUN_RECORD_NAME).replace(self.path / RUN_RECORD_NAME)
        for file in sorted(source.iterdir()):
            if (target := self.path / file.name).exists(follow_symlinks=False):
                cause = f"{target} is not Cogloom's, so {file} cannot take its place."
                raise OutputConflictError(cause, "Move it, and repeat the command.")
            file.replace(target)
        source.rmdir()

    @contextmanager
    def _acquire_lock(self) -> Iterator[None]:
        """The lock of a dead process is broken automatically, but only on the same host."""
        from filelock import SoftFileLock, Timeout  # Slow to import, and `check` does not need it.

        path = self.path / _LOCK_NAME
        try:
            with SoftFileLock(path, timeout=_LOCK_TIMEOUT_SECONDS):
                yield
        except Timeout as error:
            owner = " on ".join(path.read_text("utf-8", "replace").split()[:2])
            remedy = f"If that run has ended, delete {path}. Otherwise {_OTHER_DIRECTORY_REMEDY}"
            cause = f"{self.path} is locked by process {owner:.100}."
            raise OutputConflictError(cause, remedy) from error

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = f"Free disk space, close open files, or {_OTHER_DIRECTORY_REMEDY}"
            raise InputError(f"cannot write results to {self.path}: {error}.", remedy) from error


def _is_open_elsewhere(file: Path) -> bool:
    """Renaming a file to itself changes nothing, but Windows refuses it while the file is open."""
    try:
        file.replace(file)
    except PermissionError:
        return True
    return False
