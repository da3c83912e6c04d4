"""Atomic file replacement: a reader sees either the previous content or the new content."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import EACCES
from io import BufferedWriter
from pathlib import Path

from cogloom.engine.errors import InputError

TEMPORARY_SUFFIX = ".tmp"


@contextmanager
def open_atomically(path: Path, *, fsync: bool = True) -> Iterator[BufferedWriter]:
    """Open a temporary file that replaces `path` if the block exits without an exception.

    Symbolic links and permissions are preserved. Without `fsync`, a power failure may leave a
    truncated file.
    """
    path = path.resolve()
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(EACCES, "the file is read-only")
    temporary_path = path.with_name(f".{uuid.uuid4().hex}{TEMPORARY_SUFFIX}")
    try:
        with temporary_path.open("xb") as file:
            yield file
            if fsync:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_durably(path: Path, content: bytes) -> None:
    """Create the file `path`, and wait until `content` has reached the disk."""
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the content of `path`, or raise `InputError` and leave the file unchanged."""
    try:
        with open_atomically(path) as file:
            file.write(content)
    except OSError as error:
        remedy = "If another program has it open, close it there. Otherwise use another path."
        raise InputError(f"cannot save {path}: {error.strerror}.", remedy) from error
