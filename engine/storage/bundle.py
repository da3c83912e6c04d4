"""The `.cogloom` bundle: a zip archive of a workflow, its meta-nodes, its data and a manifest."""

import json
import ntpath
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ConfigDict

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.embedded_migration import create_embedded_source, migrate_references
from cogloom.engine.model.json_parsing import MAX_JSON_BYTES, parse_json, validate_document
from cogloom.engine.model.workflow import Workflow
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.bundle_data import get_bundle_cache_directory
from cogloom.engine.utils.hashing import compute_file_digest, compute_sha256

BUNDLE_FORMAT = 1
MANIFEST_ENTRY, WORKFLOW_ENTRY = "bundle.json", "workflow.json"
MAX_ENTRIES = 20_000
MAX_UNPACKED_BYTES = 20 * 10**9
# A table of zeros compresses by a factor of a few hundred. Deflate's maximum is 1,032.
MAX_COMPRESSION_RATIO = 500
_PORTABLE_NAME = re.compile(r'[^\x00-\x1f\\:*?"<>|]*[^\x00-\x1f\\:*?"<>|. ]')
# Without it, zipfile records the current system, and Windows would write other bytes.
_UNIX_SYSTEM_ID = 3
_REPACK_REMEDY = "Ask its author to pack it again."


class BundleManifest(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int
    name: str
    versions: dict[str, str]
    plugins: dict[str, str]
    references: list[DataReference]
    meta_nodes: list[str]
    data: dict[str, str]
    """The digest of each data entry. If empty, paths are relative to the bundle's directory."""


def is_portable_path(name: str) -> bool:
    """Return whether a relative path stays inside its directory and is valid on every OS."""
    # Device names such as CON are refused only on Windows, since existing bundles may hold them.
    is_device = sys.platform == "win32" and ntpath.isreserved(name)
    return not is_device and all(_PORTABLE_NAME.fullmatch(part) for part in name.split("/"))


def is_bundle(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MANIFEST_ENTRY in archive.namelist()
    return False


def write_bundle(
    file: IO[bytes],
    manifest: BundleManifest,
    workflows: Mapping[str, Workflow],
    data: Mapping[str, Path],
) -> None:
    documents = {name: workflow.to_json() for name, workflow in workflows.items()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, document in ({MANIFEST_ENTRY: manifest.model_dump()} | documents).items():
            archive.writestr(_create_entry(name), json.dumps(document, indent=2) + "\n")
        for name, path in data.items():
            entry = _create_entry(name)
            with path.open("rb") as source, archive.open(entry, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)


def _create_entry(name: str) -> zipfile.ZipInfo:
    """The entry has a fixed timestamp and no owner, so that bundles are reproducible."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    entry.create_system = _UNIX_SYSTEM_ID
    return entry


def open_bundle(path: Path) -> WorkflowSource:
    problems: list[Problem] = []
    with _open_archive(path) as archive:
        remaining_bytes = MAX_JSON_BYTES

        def read_document(name: str) -> object:
            nonlocal remaining_bytes
            with archive.open(name) as file:
                content = file.read(remaining_bytes + 1)
            if (remaining_bytes := remaining_bytes - len(content)) < 0:
                cause = f"has over {MAX_JSON_BYTES // 10**6} MB of JSON."
                raise InputError(cause, _REPACK_REMEDY, path.name)
            return parse_json(content, f"{path.name}: {name}", problems)

        document = read_document(MANIFEST_ENTRY)
        manifest = validate_document(BundleManifest, document, BUNDLE_FORMAT, path.name)
        workflow = read_document(WORKFLOW_ENTRY)
        meta_nodes = {name: read_document(name) for name in manifest.meta_nodes}
        directory = _extract_data(archive, manifest.data) if manifest.data else path.parent
    installed = {package for package, _ in load_registry().plugins.values()}
    for package in sorted(manifest.plugins.keys() - installed):
        cause = f"needs the plug-in {package}, and was packed with {manifest.plugins[package]}."
        problems.append(Problem(cause, "Install it.", path.name))
    return replace(
        create_embedded_source(manifest.name, path, directory, workflow, meta_nodes),
        problems=problems,
        pinned_references=migrate_references(manifest.references),
        recorded_versions=manifest.versions | manifest.plugins,
    )


@contextmanager
def _open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_entries(archive, path)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise InputError(f"is not a valid bundle ({error}).", _REPACK_REMEDY, path.name) from error
    except OSError as error:
        remedy = "Check your permissions and the free disk space."
        raise InputError(f"cannot be unpacked: {error}.", remedy, path.name) from error


def _check_entries(archive: zipfile.ZipFile, path: Path) -> None:
    entries = archive.infolist()
    max_bytes = min(MAX_UNPACKED_BYTES, max(10**8, MAX_COMPRESSION_RATIO * path.stat().st_size))
    if len(entries) > MAX_ENTRIES or sum(entry.file_size for entry in entries) > max_bytes:
        cause = f"unpacks to over {MAX_ENTRIES:,} files or {max_bytes // 10**6:,} MB."
        raise InputError(cause, "Ask its author to pack it without --with-data.", path.name)
    for entry in entries:
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{entry.filename!r} has an unsupported compression method")
        if not is_portable_path(entry.filename.removesuffix("/")):
            cause = f"has the entry {entry.filename!r:.200}, which is not a safe relative path."
            raise InputError(cause, "Do not use this bundle.", path.name)


def _extract_data(archive: zipfile.ZipFile, digests: Mapping[str, str]) -> Path:
    """Extract the data entries to a cache directory named after their digests, and return it."""
    key = compute_sha256(json.dumps(digests, sort_keys=True).encode())[:32]
    directory = get_bundle_cache_directory() / key
    entries = {name: archive.getinfo(name) for name in digests}
    files = {directory / name: digest for name, digest in digests.items()}
    if all(file.is_file() and compute_file_digest(file) == d for file, d in files.items()):
        return directory
    directory.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=directory.parent) as temporary_directory:
        for name, digest in digests.items():
            # Unlike tarfile, zipfile never creates symbolic links.
            file = Path(archive.extract(entries[name], temporary_directory))
            if compute_file_digest(file) != digest:
                raise ValueError(f"{name} does not match its digest")
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            file.replace(directory / name)
    return directory
