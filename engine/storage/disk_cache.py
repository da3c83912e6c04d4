"""A content-addressed cache of task results and values, safe across threads and processes.

Task results and small values are rows of one SQLite database; large values are files. Every read is
verified, and a digest mismatch is treated as a cache miss.
"""

import json
import mmap
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from cogloom.engine.errors import InputError
from cogloom.engine.storage.serialization import SerializedValue, compute_content_digest
from cogloom.engine.utils.atomic_write import TEMPORARY_SUFFIX, open_atomically
from cogloom.engine.utils.file_systems import is_on_local_disk
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.utils.user_directories import get_cache_directory

DEFAULT_LIMIT_GB = 10.0
CACHE_DIRECTORY_NAME, BUNDLE_DIRECTORY_NAME = "cogloom-cache-1", "cogloom-bundles"
_MAX_ROW_BYTES = 128 * 1024
# A memory map holds a file descriptor, so only the largest values are mapped.
_MIN_MMAP_BYTES = 8 * 2**20
# Windows can neither delete nor replace a mapped file, which eviction and `verify` require.
_CAN_DELETE_MAPPED_FILES = os.name == "posix"
# Updating the access time on every hit would make a cached rerun write as many rows as it reads.
_ACCESS_TIME_RESOLUTION_SECONDS = 3600
_TEMPORARY_FILE_TIMEOUT_SECONDS = 3600
_LOCK_TIMEOUT_SECONDS = 60
# Evicting below the limit leaves space for SQLite's overhead and for the next run.
_EVICTION_TARGET_FRACTION = 0.75

_SCHEMA = """
CREATE TABLE IF NOT EXISTS results (
    key TEXT PRIMARY KEY, record TEXT, checksum TEXT, digests TEXT, used REAL);
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, content BLOB);
"""


class MissingValueError(Exception):
    """A cached task result refers to a value that was evicted or cannot be read."""

    def __init__(self, digest: str) -> None:
        super().__init__(digest)
        self.digest = digest


def _get_default_limit_bytes() -> int:
    text = os.environ.get("COGLOOM_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return int(float(text) * 1e9)
    except ValueError, OverflowError:
        raise InputError(f'COGLOOM_CACHE_GB is "{text}".', "Set it to a number.") from None


def _compute_checksum(key: str, record: str) -> str:
    return compute_sha256(f"{key}{record}".encode())[:16]


def _write_value_file(path: Path, value: SerializedValue) -> None:
    try:
        with open_atomically(path, fsync=False) as file:
            file.writelines(value.chunks)
    except PermissionError:
        # Windows cannot replace the file if another task has just written it and has it open.
        if not path.exists():
            raise


class DiskCache:
    def __init__(self, directory: Path | None = None, limit_bytes: int | None = None) -> None:
        # Eviction deletes files, so it is confined to a dedicated subdirectory.
        self.directory = (directory or get_cache_directory()) / CACHE_DIRECTORY_NAME
        self.limit_bytes = _get_default_limit_bytes() if limit_bytes is None else limit_bytes
        self._value_directory = self.directory / "values"
        self._lock = threading.RLock()
        self._accessed_keys: list[str] = []
        with self._convert_errors():
            self.directory.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._value_directory.mkdir(exist_ok=True)
            is_local = is_on_local_disk(self.directory)
            # Reading a mapped file that another host has evicted would crash the process.
            self._can_map_files = is_local and _CAN_DELETE_MAPPED_FILES
            index_path = self.directory / "index.sqlite"
            self._db = sqlite3.connect(
                index_path, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False
            )
            try:
                # WAL needs shared memory, which hosts cannot share. The statement ignores the lock
                # timeout if another process is creating the same database.
                with suppress(sqlite3.OperationalError):
                    self._db.execute(f"PRAGMA journal_mode = {'WAL' if is_local else 'TRUNCATE'}")
                self._db.execute("PRAGMA synchronous = NORMAL")
                self._db.executescript(_SCHEMA)
            except sqlite3.Error:
                self._db.close()
                raise

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            remedy = "Free disk space, run `cogloom cache clear`, or choose another with --cache."
            cause = f"cannot use the cache in {self.directory}: {error}."
            raise InputError(cause, remedy) from error

    @contextmanager
    def _begin_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._convert_errors(), self._lock, self._db:
            yield self._db

    def get_result(self, key: str) -> str | None:
        with self._begin_transaction() as db:
            query = "SELECT record, checksum, used FROM results WHERE key = ?"
            row = db.execute(query, (key,)).fetchone()
        if row is None or row[1] != _compute_checksum(key, row[0]):
            return None
        if row[2] < time.time() - _ACCESS_TIME_RESOLUTION_SECONDS:
            self._accessed_keys.append(key)
        return str(row[0])

    def add_result(
        self, key: str, record: str, new_values: Iterable[SerializedValue], digests: Iterable[str]
    ) -> None:
        """Store a task result. `digests` lists every value that it refers to, at any depth."""
        self.add_results({key: (record, digests)}, new_values)

    def add_results(
        self,
        results: Mapping[str, tuple[str, Iterable[str]]],
        new_values: Iterable[SerializedValue],
    ) -> None:
        """Store each key's record and digests, in one transaction."""
        value_rows = []
        for value in new_values:
            if value.size <= _MAX_ROW_BYTES:
                value_rows.append((value.digest, b"".join(value.chunks)))
            elif not (path := self._value_directory / value.digest).exists():
                with self._convert_errors():
                    _write_value_file(path, value)
        result_rows = [
            (key, record, _compute_checksum(key, record), json.dumps(sorted(digests)), time.time())
            for key, (record, digests) in results.items()
        ]
        with self._begin_transaction() as db:
            if value_rows:
                db.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", value_rows)
            db.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", result_rows)

    def read_value(self, digest: str) -> memoryview:
        with self._begin_transaction() as db:
            row = db.execute("SELECT content FROM blobs WHERE digest = ?", (digest,)).fetchone()
        content = memoryview(row[0]) if row else self._read_file(digest)
        if compute_content_digest(content) != digest:
            raise MissingValueError(digest)
        return content

    def _read_file(self, digest: str) -> memoryview:
        path = self._value_directory / digest
        with self._convert_errors(), suppress(FileNotFoundError), path.open("rb") as file:
            if not self._can_map_files or os.fstat(file.fileno()).st_size < _MIN_MMAP_BYTES:
                return memoryview(file.read())
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        raise MissingValueError(digest)

    def invalidate_values(self, digests: set[str]) -> None:
        """Delete these values and the results that refer to them, to force recomputation."""
        with self._begin_transaction() as db:
            rows = db.execute("SELECT key, digests FROM results").fetchall()
            self.delete_results(key for key, text in rows if digests.intersection(json.loads(text)))
            self._delete_values(digests)

    def delete_results(self, keys: Iterable[str]) -> None:
        with self._begin_transaction() as db:
            db.executemany("DELETE FROM results WHERE key = ?", zip(keys))

    def _delete_values(self, digests: set[str]) -> None:
        self._db.executemany("DELETE FROM blobs WHERE digest = ?", zip(digests))
        for digest in digests:
            with suppress(OSError):
                (self._value_directory / digest).unlink()

    def count_results(self) -> int:
        with self._begin_transaction() as db:
            return int(db.execute("SELECT count(*) FROM results").fetchone()[0])

    def compute_size(self) -> int:
        """Return the number of bytes in use."""
        with self._begin_transaction() as db:
            page_count, free_page_count, page_size = (
                int(db.execute(f"PRAGMA {name}").fetchone()[0])
                for name in ("page_count", "freelist_count", "page_size")
            )
            return (page_count - free_page_count) * page_size + sum(self._get_file_sizes().values())

    def _get_file_sizes(self) -> dict[str, int]:
        sizes = {}
        for path in self._value_directory.iterdir():
            # A concurrent run may rename or evict the file.
            with suppress(FileNotFoundError):
                sizes[path.name] = path.stat().st_size
        return sizes

    def close(self) -> None:
        """Update access times and, if over `limit_bytes`, evict the least recently used results."""
        try:
            with self._begin_transaction() as db:
                now, query = time.time(), "UPDATE results SET used = ? WHERE key = ?"
                db.executemany(query, ((now, key) for key in self._accessed_keys))
            if self.compute_size() > self.limit_bytes:
                with self._begin_transaction() as db:
                    sizes = dict(db.execute("SELECT digest, length(content) FROM blobs"))
                    self._evict_results(sizes | self._get_file_sizes())
        finally:
            self._db.close()

    def _evict_results(self, value_sizes: Mapping[str, int]) -> None:
        remaining_bytes = _EVICTION_TARGET_FRACTION * self.limit_bytes
        retained_digests: set[str] = set()
        evicted_keys = []
        query = "SELECT key, digests, length(record) FROM results ORDER BY used DESC"
        for key, digests_json, record_size in self._db.execute(query).fetchall():
            digests = set(json.loads(digests_json)) - retained_digests
            remaining_bytes -= 2 * len(key) + len(digests_json) + record_size
            remaining_bytes -= sum(value_sizes.get(digest, 0) for digest in digests)
            if remaining_bytes >= 0:
                retained_digests |= digests
            else:
                evicted_keys.append(key)
        self._db.executemany("DELETE FROM results WHERE key = ?", zip(evicted_keys))
        unused_names = value_sizes.keys() - retained_digests
        self._delete_values({name for name in unused_names if not self._is_being_written(name)})

    def _is_being_written(self, name: str) -> bool:
        with suppress(FileNotFoundError):
            if name.endswith(TEMPORARY_SUFFIX):
                age_seconds = time.time() - (self._value_directory / name).stat().st_mtime
                return age_seconds < _TEMPORARY_FILE_TIMEOUT_SECONDS
        return False
