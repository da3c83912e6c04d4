"""SHA-256 digests of bytes and files."""

import hashlib
from pathlib import Path

from cogloom.engine.errors import InputError

MAX_FILE_BYTES = 2**31 - 1
MAX_STREAMED_FILE_BYTES = 200 * 10**9


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def has_digest(path: Path, digest: str | None) -> bool:
    """Return whether `path` is a regular file, not a symbolic link, whose SHA-256 is `digest`."""
    if digest is None or not path.is_file(follow_symlinks=False):
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def compute_file_digest(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """Return the SHA-256 of a regular file of at most `max_bytes`, or raise `InputError`."""
    if path.is_dir():
        raise InputError(f"{path} is a directory.", "Specify a file.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device.", "Save its content as a file.")
    try:
        if path.stat().st_size > max_bytes:
            cause = f"{path} is larger than the limit of {max_bytes // 10**9} GB."
            raise InputError(cause, "Check that it is the right file, or split it.")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        remedy = "Check the path and your permissions."
        raise InputError(f"cannot read {path}: {error.strerror}.", remedy) from error
