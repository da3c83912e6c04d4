"""The bytes of unfinished releases. They stay on disk for a day, so that a retry resumes."""

import time
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cogloom.engine.utils.hashing import compute_sha256
from cogloom.nodes.reference_data.store import get_store_directory

_MAX_AGE_SECONDS = 24 * 3600


class FileVersion(BaseModel, frozen=True):
    """What a server states about a file. Parts of different versions are never joined."""

    size: int | None = None
    etag: str = ""
    last_modified: str = ""


class PartialDownload:
    """The part of one URL that has arrived. Callers hold the store's lock."""

    def __init__(self, url: str) -> None:
        self.path = _get_directory() / compute_sha256(url.encode())
        self._version_path = self.path.with_suffix(".json")
        try:
            self.version = FileVersion.model_validate_json(self._version_path.read_bytes())
        except OSError, ValidationError:
            self.version = FileVersion()

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    @property
    def is_complete(self) -> bool:
        return self.size == self.version.size

    def restart(self, version: FileVersion) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"")
        self.set_version(version)

    def set_version(self, version: FileVersion) -> None:
        self.version = version
        self._version_path.write_bytes(version.model_dump_json().encode())

    def discard(self) -> None:
        self.version = FileVersion()
        self._version_path.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def _get_directory() -> Path:
    return get_store_directory() / ".partial"


def remove_expired_downloads() -> None:
    for path in _get_directory().glob("*"):
        if time.time() - path.stat().st_mtime > _MAX_AGE_SECONDS:
            path.unlink()
