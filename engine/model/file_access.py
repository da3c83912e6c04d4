"""Restricts a workflow's reads to its own directory and the paths that the user has allowed."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cogloom.engine.errors import AccessDeniedError
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.utils.user_directories import get_config_directory, open_config_subdirectory


def _resolve_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _hash_path(path: Path) -> str:
    return compute_sha256(os.fsencode(path))


@dataclass(frozen=True)
class FileAccess:
    workflow_directory: Path
    """Untrusted: a symbolic link in it is checked by its target."""
    allowed_paths: frozenset[Path] = frozenset()
    recorded_digests: Mapping[Path, str] = field(default_factory=dict)
    """The inputs of a `run.json`. A matching digest proves that its author had the file."""

    def allow_paths(self, paths: Iterable[Path]) -> Self:
        absolute_paths = (Path(os.path.abspath(path)) for path in paths)  # noqa: PTH100
        return replace(self, allowed_paths=self.allowed_paths.union(absolute_paths))

    def is_allowed(self, path: Path) -> bool:
        target, directory = _resolve_links(path), _resolve_links(self.workflow_directory)
        if any(target.is_relative_to(_resolve_links(p)) for p in (directory, *self.allowed_paths)):
            return True
        # Symbolic links are followed in an allowed directory outside the workflow's directory.
        parent = path.parent
        return parent in self.allowed_paths and not _resolve_links(parent).is_relative_to(directory)

    def is_recorded(self, path: Path) -> bool:
        return path in self.recorded_digests or any(
            path in f.parents for f in self.recorded_digests
        )

    def check_path(self, path: Path, digest: str | None = None) -> None:
        """Raise unless `path` is readable. A recorded input passes while `digest` is None."""
        if self.is_allowed(path):
            return
        target = _resolve_links(path)
        remedy = f"If it may be read, add --allow {target}, or choose it in the editor."
        if not self.is_recorded(path):
            verb = "is" if target == _resolve_links(path.parent) / path.name else "links to a path"
            raise AccessDeniedError(f"{path} {verb} outside the workflow's directory.", remedy)
        if digest is not None and digest != self.recorded_digests.get(path):
            raise AccessDeniedError(f"{path} has changed since the recorded run.", remedy)


def read_grants(workflow: Path) -> list[Path]:
    """Return the paths that the user has permanently allowed the file `workflow` to read."""
    with suppress(OSError):
        directory = get_config_directory() / "grants" / _hash_path(_resolve_links(workflow))
        grants = ((file.name, Path(os.fsdecode(file.read_bytes()))) for file in directory.iterdir())
        # Without this check, a truncated grant file would grant a parent directory.
        return [path for name, path in grants if name == _hash_path(path)]
    return []


def grant_paths(workflow: Path, paths: Iterable[Path]) -> None:
    """Permanently allow the file `workflow` to read the absolute `paths`, for this user."""
    with open_config_subdirectory(f"grants/{_hash_path(_resolve_links(workflow))}") as directory:
        for path in paths:
            (directory / _hash_path(path)).write_bytes(os.fsencode(path))
