"""Copies a bundle's unpacked data out of the cache, for a saved file that refers to it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cogloom.engine.errors import InputError
from cogloom.engine.storage.disk_cache import BUNDLE_DIRECTORY_NAME
from cogloom.engine.utils.atomic_write import open_atomically
from cogloom.engine.utils.hashing import compute_file_digest, has_digest
from cogloom.engine.utils.user_directories import get_cache_directory

COPY_PREFIX = "bundle-data-"
_KEY_LENGTH = 8


def get_bundle_cache_directory() -> Path:
    """Return the directory that has one subdirectory of unpacked data per bundle."""
    return get_cache_directory().absolute() / BUNDLE_DIRECTORY_NAME


class BundleDataRelocator:
    """Redirects paths in the cache to copies in `directory`, which `copy_files` then creates."""

    def __init__(self, directory: Path, format_path: Callable[[Path], str] = str) -> None:
        self._directory, self._format_path = directory.absolute(), format_path
        self._cache_directory = get_bundle_cache_directory()
        self._targets: dict[Path, Path] = {}

    def rewrite_paths(self, item: Any) -> Any:
        """Return the JSON data `item` with every such path replaced, in keys too."""
        if isinstance(item, dict | list):
            rewritten = (
                {self.rewrite_paths(key): self.rewrite_paths(value) for key, value in item.items()}
                if isinstance(item, dict)
                else [self.rewrite_paths(element) for element in item]
            )
            # Undo steps share their unchanged parts, and are compared by identity first.
            return item if rewritten == item else rewritten
        if not isinstance(item, str | Path) or BUNDLE_DIRECTORY_NAME not in str(item):
            return item
        path = self._directory / item
        if self._cache_directory not in path.parents or ".." in path.parts:
            return item
        key, *parts = path.relative_to(self._cache_directory).parts
        target = self._directory / f"{COPY_PREFIX}{key[:_KEY_LENGTH]}"
        self._targets[self._cache_directory / key] = target
        return self._format_path(target.joinpath(*parts))

    def copy_files(self) -> None:
        """Copy the data of each bundle that `rewrite_paths` has seen. No file is overwritten."""
        for source, target in self._targets.items():
            for file in filter(Path.is_file, source.rglob("*")):
                _copy_file(file, target / file.relative_to(source))


def _copy_file(source: Path, target: Path) -> None:
    if not target.exists(follow_symlinks=False):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with source.open("rb") as source_file, open_atomically(target) as target_file:
                shutil.copyfileobj(source_file, target_file)
        except OSError as error:
            remedy = "Check your permissions and the free disk space."
            raise InputError(f"cannot write {target}: {error.strerror}.", remedy) from error
    elif not has_digest(target, compute_file_digest(source)):
        cause = f"{target} differs from the bundle's file, so it is not overwritten."
        raise InputError(cause, "Move it, or choose another directory.")
