"""Lets a node read files in the subdirectories of an input directory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cogloom.engine.node import Node


@dataclass(frozen=True)
class NestedFiles:
    """An `Annotated` marker of a directory setting. The patterns match whole file names."""

    included: re.Pattern[str]
    """The files to read in subdirectories."""
    ignored: re.Pattern[str]
    """The files not to read in the directory itself."""
    max_depth: int = 3

    def accepts(self, relative_path: Path) -> bool:
        if len(relative_path.parts) == 1:
            return not self.ignored.fullmatch(relative_path.name)
        return bool(self.included.fullmatch(relative_path.name))


def get_nested_files(node_class: type[Node], setting: str) -> NestedFiles | None:
    metadata = node_class.model_fields[setting].metadata
    return next((marker for marker in metadata if isinstance(marker, NestedFiles)), None)


def list_directory(directory: Path, nested: NestedFiles | None = None) -> list[Path]:
    """Return the sorted files in `directory` or, with `nested`, those that it accepts."""
    files = _iter_files(directory, nested.max_depth if nested else 0)
    return sorted(f for f in files if not nested or nested.accepts(f.relative_to(directory)))


def _iter_files(directory: Path, depth: int) -> Iterator[Path]:
    for path in directory.iterdir():
        if not path.is_dir():
            yield path
        elif depth and not path.name.startswith("."):
            with suppress(PermissionError):
                yield from _iter_files(path, depth - 1)
