"""Locations of the per-user cache and configuration."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from cogloom.engine.errors import InputError


def get_cache_directory() -> Path:
    """Return `COGLOOM_CACHE` or the user's cache. If that is read-only, use a temporary one."""
    if configured := os.environ.get("COGLOOM_CACHE"):
        return Path(configured)
    directory = platformdirs.user_cache_path("cogloom")
    ancestor = next(filter(os.path.exists, (directory, *directory.parents)), directory)
    return directory if os.access(ancestor, os.W_OK) else _create_temporary_cache_directory()


@cache
def _create_temporary_cache_directory() -> Path:
    """Reuse one directory per user, provided that no other user can write to it."""
    directory = Path(tempfile.gettempdir(), "cogloom-cache")
    if sys.platform == "win32":  # Each user has a private temporary directory.
        return directory
    directory = directory.with_name(f"{directory.name}-{os.getuid()}")
    with suppress(OSError):
        directory.mkdir(mode=0o700, exist_ok=True)
        status = directory.lstat()
        if status.st_uid == os.getuid() and stat.S_IMODE(status.st_mode) == 0o700:
            return directory
    return Path(tempfile.mkdtemp(prefix="cogloom-cache-"))


def get_config_directory() -> Path:
    return Path(os.environ.get("COGLOOM_CONFIG") or platformdirs.user_config_path("cogloom"))


@contextmanager
def open_config_subdirectory(name: str) -> Iterator[Path]:
    """Create and yield the subdirectory `name`. An `OSError` in the block becomes `InputError`."""
    directory = get_config_directory() / name
    try:
        directory.mkdir(parents=True, exist_ok=True)
        yield directory
    except OSError as error:
        remedy = "Check your permissions, or set COGLOOM_CONFIG to another directory."
        raise InputError(f"cannot write to {directory}: {error.strerror}.", remedy) from error
