"""The per-user store of reference data. A release is added atomically, and never overwritten."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from cogloom.engine.errors import InputError
from cogloom.engine.utils.atomic_write import open_atomically
from cogloom.engine.utils.hashing import compute_sha256

_METADATA_FILE, _TERMS_DIRECTORY = "about.json", "accepted-terms"
HGNC_SEPARATOR = "_hgnc-"
"""In a release's label, precedes the release of HGNC that mapped its gene names."""


def get_store_directory() -> Path:
    path = os.environ.get("COGLOOM_DATA")
    return Path(path).expanduser().absolute() if path else user_data_path("cogloom") / "data"


def is_offline() -> bool:
    return os.environ.get("COGLOOM_OFFLINE", "") not in ("", "0")


def has_accepted_terms(provider: str) -> bool:
    return (get_store_directory() / _TERMS_DIRECTORY / provider).is_file()


def accept_terms_of(provider: str, url: str) -> None:
    with _translate_write_errors():
        content = f"{url}\n{datetime.now(UTC):%Y-%m-%d}\n".encode()
        _write_file(get_store_directory() / _TERMS_DIRECTORY / provider, content)


def _write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_atomically(path) as file:
        file.write(content)


@contextmanager
def _translate_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot write to {get_store_directory()}: {error.strerror}."
        raise InputError(cause, "Free disk space, or set COGLOOM_DATA elsewhere.") from error


class Release(NamedTuple):
    """A provider's data, converted to one file that a reader node accepts.

    The file is not compressed, because its digest would then depend on the build of zlib.
    """

    label: str
    file_name: str
    content: bytes


@dataclass(frozen=True)
class ReleaseRecord:
    """The metadata of a stored release."""

    path: Path
    digest: str
    fetched_at: str
    is_default: bool = True
    """False if the release was only requested by its label, so that other runs do not use it."""

    @property
    def release(self) -> str:
        return self.path.parent.name

    def has_label(self, label: str) -> bool:
        return label in (self.release, self.release.partition(HGNC_SEPARATOR)[0])

    def verify_path(self) -> Path:
        """Return `path` after checking that its content matches `digest`."""
        with suppress(OSError):
            if compute_sha256(self.path.read_bytes()) == self.digest:
                return self.path
        name = "=".join(self.path.parts[-4:-2])
        raise InputError(
            f"{self.path} does not match the digest of the download.",
            f'Run "cogloom data remove {name}:{self.release}", and download it again.',
        )


class ReleaseStore:
    """The stored releases of one name, each in its own directory."""

    def __init__(self, parameter: str, name: str) -> None:
        self.directory = get_store_directory() / parameter / name

    def list_releases(self) -> list[ReleaseRecord]:
        """Return the releases from oldest to newest."""
        records = []
        for file in self.directory.glob(f"[!.]*/{_METADATA_FILE}"):
            with suppress(OSError, ValueError, LookupError, TypeError):
                metadata = json.loads(file.read_bytes())
                path = file.with_name(metadata["file"])
                state = metadata["digest"], metadata["fetched"], metadata.get("default", True)
                records.append(ReleaseRecord(path, *state))
        return sorted(records, key=lambda record: record.fetched_at)

    def find_release(self, label: str = "") -> ReleaseRecord | None:
        """Return the release `label`, or the newest default one if `label` is empty."""
        records = reversed(self.list_releases())
        return next((r for r in records if (r.has_label(label) if label else r.is_default)), None)

    def find_digest(self, digest: str) -> ReleaseRecord | None:
        return next((record for record in self.list_releases() if record.digest == digest), None)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Lock the whole store, so that concurrent runs respect the providers' rate limits."""
        from filelock import FileLock

        with _translate_write_errors():
            get_store_directory().mkdir(parents=True, exist_ok=True)
            with FileLock(get_store_directory() / ".lock", is_singleton=True):
                yield

    def add_release(self, release: Release, urls: Sequence[str], is_default: bool) -> ReleaseRecord:
        digest = compute_sha256(release.content)
        if record := self.find_digest(digest):
            path = record.verify_path()
            if record.is_default or not is_default:
                return record
        else:
            label = re.sub(r"[^\w.-]+", "-", release.label).strip(".-") or "unnamed"
            if (self.directory / label / _METADATA_FILE).exists():
                label += f"-{digest[:8]}"
            path = self.directory / label / release.file_name
        timestamp = datetime.now(UTC).isoformat()
        metadata = {"file": path.name, "digest": digest, "fetched": timestamp, "from": urls}
        text = json.dumps(metadata | {"default": is_default}, indent=2)
        with self.acquire_lock():
            if not record:
                _write_file(path, release.content)
            # The metadata file is written last, since it marks the release as complete.
            _write_file(path.with_name(_METADATA_FILE), text.encode())
        return ReleaseRecord(path, digest, timestamp, is_default)

    def remove_releases(self, label: str = "") -> list[str]:
        """Remove the release `label`, or all if `label` is empty. Return the removed labels."""
        labels = [r.release for r in self.list_releases() if label in ("", r.release)]
        if labels:
            with self.acquire_lock():
                shutil.rmtree(self.directory / label)
        return labels
