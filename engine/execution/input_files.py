"""Resolves, authorizes and hashes the files that a run reads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from cogloom.engine.model.catalogue import DataReference, StoredRelease, get_catalogue
from cogloom.engine.model.file_access import FileAccess
from cogloom.engine.model.nested_files import NestedFiles, get_nested_files, list_directory
from cogloom.engine.node import Marker, Node
from cogloom.engine.reporter import Reporter
from cogloom.engine.storage.output_directory import OutputDirectory
from cogloom.engine.utils.hashing import (
    MAX_FILE_BYTES,
    MAX_STREAMED_FILE_BYTES,
    compute_file_digest,
)


class DownloadRequiredError(Exception):
    """A cache-only run needs reference data that has not been downloaded."""


class FileResolver(Protocol):
    """The methods of `InputFiles` that the scheduler calls."""

    def resolve_references(
        self, node_class: type[Node], settings: Mapping[str, Any], reporter: Reporter | None
    ) -> dict[str, Any]: ...

    def check_access(self, node: Node) -> None: ...

    def compute_digests(self, node: Node) -> dict[Path, str]: ...


class InputFiles:
    def __init__(
        self,
        access: FileAccess,
        pinned: Sequence[DataReference],
        output: OutputDirectory,
        accept_changed: bool = False,
    ) -> None:
        self._access = access
        self._output = output
        self._accept_changed = accept_changed
        self._digests: dict[Path, str] = {}
        self._checked_paths: set[Path] = set()
        # Both are keyed by node type and reference name.
        self._pins = {(pin.node, pin.name): pin for pin in pinned if pin.release}
        self._releases: dict[tuple[str, str], StoredRelease] = {}

    def resolve_references(
        self, node_class: type[Node], settings: Mapping[str, Any], reporter: Reporter | None
    ) -> dict[str, Any]:
        """Replace reference names in `settings` by paths. Downloads require a `reporter`."""
        resolved = dict(settings)
        for name, value in settings.items():
            if isinstance(value, Path) and not value.is_absolute():
                resolved[name] = self._get_release(node_class, name, str(value), reporter).path
        return resolved

    def _get_release(
        self, node_class: type[Node], setting: str, name: str, reporter: Reporter | None
    ) -> StoredRelease:
        key = (node_class.__name__, name)
        if key not in self._releases:
            if (catalogue := get_catalogue(node_class, setting)) is None:
                raise FileNotFoundError(f"there is no file or directory {name}")
            pin = self._pins.get(key)
            release = catalogue.find_pinned_release(pin) if pin else catalogue.find_release(name)
            if release is None:
                if reporter is None:
                    raise DownloadRequiredError
                release = (
                    catalogue.fetch_pinned_release(pin, reporter, self._accept_changed)
                    if pin
                    else catalogue.fetch_release(name, reporter)
                )
            self._releases[key] = release
            self._access = self._access.allow_paths([release.path])
        return self._releases[key]

    def check_access(self, node: Node) -> None:
        """Raise `AccessDeniedError` if a setting names a path that the workflow may not read."""
        for path in _iter_paths(node):
            if path not in self._checked_paths:
                self._access.check_path(path)
                self._checked_paths.add(path)

    def compute_digests(self, node: Node) -> dict[Path, str]:
        """Return the digest of each file that `node` may read."""
        files: list[Path] = []
        for setting, path in vars(node).items():
            if isinstance(path, Path) and node.is_directory_input(path):
                files += self._list_visible_files(path, get_nested_files(type(node), setting))
            elif isinstance(path, Path):
                files.append(path)
        streamed = [getattr(node, name) for name in node.get_marked_settings(Marker.STREAMED)]
        return {file: self.compute_digest(file, file in streamed) for file in files}

    def compute_digest(self, file: Path, is_streamed: bool = False) -> str:
        if file not in self._digests:
            self._access.check_path(file)
            max_bytes = MAX_STREAMED_FILE_BYTES if is_streamed else MAX_FILE_BYTES
            digest = compute_file_digest(file, max_bytes)
            self._access.check_path(file, digest)
            self._digests[file] = digest
        return self._digests[file]

    def allow_listed_files(self, manifest: Path, paths: Iterable[Path]) -> None:
        """Allow `paths` if the user named `manifest`, rather than the workflow's author."""
        if manifest in self._access.allowed_paths:
            self._access = self._access.allow_paths(path for path in paths if path.is_absolute())

    def list_files(self, directory: Path, nested: NestedFiles | None = None) -> list[Path]:
        """Return the sorted files in `directory`, except outputs that this run will replace."""
        if not self._access.is_allowed(directory):
            paths = _sort_paths(p for p in self._access.recorded_digests if directory in p.parents)
            if nested:
                return [path for path in paths if nested.accepts(path.relative_to(directory))]
            return [path for path in paths if path.parent == directory]
        files = list_directory(directory, nested)
        return _sort_paths(file for file in files if not self._is_previous_output(file, directory))

    def _is_previous_output(self, file: Path, directory: Path) -> bool:
        parents = (parent for parent in file.parents if directory in parent.parents)
        return any(map(self._output.is_previous_output, (file, *parents)))

    def _list_visible_files(self, directory: Path, nested: NestedFiles | None) -> list[Path]:
        files = self.list_files(directory, nested)
        return [file for file in files if not file.name.startswith((".", "~$"))]

    def get_references(self) -> list[DataReference]:
        return [
            DataReference(node_type, name, stored.release, self._digests.get(stored.path, ""))
            for (node_type, name), stored in sorted(self._releases.items())
        ]

    def get_user_file_digests(self) -> dict[Path, str]:
        """Return the digests of the input files that are not reference data."""
        references, digests = {r.path for r in self._releases.values()}, self._digests
        return {p: digests[p] for p in sorted(digests) if references.isdisjoint({p, p.parent})}


def _sort_paths(paths: Iterable[Path]) -> list[Path]:
    """Sort alike on every system: Windows paths compare without case."""
    return sorted(paths, key=lambda path: path.parts)


def _iter_paths(node: Node) -> Iterator[Path]:
    return (value for value in vars(node).values() if isinstance(value, Path))
