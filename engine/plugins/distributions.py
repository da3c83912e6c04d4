"""Maps installed modules to their distributions, faster than `packages_distributions`."""

import re
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError
from pathlib import Path

_REQUIREMENT_NAME = re.compile(r"[\w.-]+")


def find_distribution_name(path: Path) -> str | None:
    """Return the distribution that installed the top-level module or package at `path`."""
    entry = f"\n{path.name}{'/' if path.is_dir() else ','}"
    # Most distributions are named after their package, so those are read first.
    prefix = path.stem.casefold()[:2]
    candidates = _list_metadata_directories(path.parent)
    for name in sorted(candidates, key=lambda name: name.casefold()[:2] != prefix):
        if entry in _read_installed_files(path.parent / name):
            return name.partition("-")[0]
    return None


@cache
def _list_metadata_directories(directory: Path) -> list[str]:
    return sorted(path.name for path in directory.glob("*.dist-info"))


@cache
def _read_installed_files(metadata_directory: Path) -> str:
    return "\n" + (Distribution.at(metadata_directory).read_text("RECORD") or "")


@cache
def get_required_versions(name: str | None) -> dict[str, str]:
    """Return the versions of a distribution and, transitively, of its installed requirements."""
    versions: dict[str, str] = {}
    pending = [_normalise_name(name)] if name else []
    while pending:
        # A plug-in requires Cogloom, but depends only on the modules of it that it imports.
        if (current := pending.pop()) in (*versions, "cogloom"):
            continue
        if metadata := _read_metadata(current):
            versions[current] = metadata[0]
            pending += metadata[1]
    return versions


@cache
def _read_metadata(name: str) -> tuple[str, list[str]] | None:
    """Return the version, and the names of the requirements that are not extras."""
    with suppress(PackageNotFoundError):
        metadata = Distribution.from_name(name).metadata
        lines = (line for line in metadata.get_all("Requires-Dist", []) if "extra ==" not in line)
        matches = filter(None, map(_REQUIREMENT_NAME.match, lines))
        return metadata["Version"], [_normalise_name(match[0]) for match in matches]
    return None


def _normalise_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
