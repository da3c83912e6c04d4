"""Locates a workflow file, and loads the meta-nodes that it uses."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.migrations import check_version, parse_tag
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.file_access import FileAccess, read_grants
from cogloom.engine.model.json_parsing import read_json, validate_document
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow import WORKFLOW_FORMAT, Workflow
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, find_bundled_workflows
from cogloom.engine.utils.formatting import suggest_name

BUNDLE_SUFFIX = ".cogloom"


def validate_workflow(document: Any, name: str) -> Workflow:
    """Validate a current document. A stored one must first pass through `migrate_workflow`."""
    return validate_document(Workflow, document, WORKFLOW_FORMAT, name)


def to_absolute_path(path: str | Path, base_directory: Path) -> Path:
    """Expand `~` and normalise. Symbolic links are not resolved, so files keep their names."""
    return Path(os.path.normpath(base_directory / os.path.expanduser(path)))  # noqa: PTH111


def format_relative_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory`, with slashes. On another drive it stays absolute."""
    with suppress(ValueError):
        path = Path(os.path.relpath(path, directory))
    return path.as_posix()


def is_file_reference(use: str) -> bool:
    """Return whether a node's `use` names a file rather than a bundled meta-node."""
    return use.lower().endswith(".json")


def resolve_meta_node_key(use: str, directory: Path, workflow_directory: Path) -> str:
    """Return `use` for a bundled meta-node, else its path relative to `workflow_directory`."""
    if not is_file_reference(use):
        return use
    return format_relative_path(to_absolute_path(use, directory), workflow_directory)


@dataclass
class WorkflowSource:
    """A workflow with its meta-nodes, which are loaded on first use."""

    name: str
    directory: Path
    workflow: Workflow
    meta_nodes: dict[str, Workflow] = field(default_factory=dict)
    """Keyed by `resolve_meta_node_key`."""
    problems: list[Problem] = field(default_factory=list)
    file: Path | None = None
    allowed_paths: list[Path] = field(default_factory=list)
    """Paths readable in this run, in addition to the grants stored for `file`."""
    pinned_references: Sequence[DataReference] = ()
    accept_changed_references: bool = False
    """Whether a pinned release that its provider no longer has is replaced by the current one."""
    recorded_versions: Mapping[str, str] = field(default_factory=dict)
    recorded_parameters: Mapping[str, Any] | None = None
    recorded_inputs: Mapping[Path, str] = field(default_factory=dict)
    notices: list[Problem] = field(default_factory=list)
    """How migrations can change the results. Loading a meta-node may add to it."""
    keep_original: bool = False
    """Whether a migration discarded content, so that saving must not destroy `file`."""

    def get_file_access(self) -> FileAccess:
        # A run record's `directory` is untrusted, so only the record's own directory is readable.
        is_record = self.recorded_parameters is not None
        directory = self.file.parent if self.file and is_record else self.directory
        grants = read_grants(self.file) if self.file else []
        access = FileAccess(directory, recorded_digests=self.recorded_inputs)
        return access.allow_paths([*grants, *self.allowed_paths])

    def load_meta_node(self, use: str, directory: Path) -> tuple[str, Workflow, Path]:
        """Return the key, content and base directory of `use`, as named from `directory`."""
        key = resolve_meta_node_key(use, directory, self.directory)
        path = to_absolute_path(use, directory) if is_file_reference(use) else None
        if key not in self.meta_nodes:
            self.meta_nodes[key] = self._load_file(path) if path else self._load_bundled(use)
        return key, self.meta_nodes[key], path.parent if path else self.directory

    def _load_file(self, path: Path) -> Workflow:
        if not path.exists() and path.stem in find_bundled_meta_nodes():
            raise InputError(f"no file {path}.", f'For the bundled meta-node, use "{path.stem}".')
        replace(self.get_file_access(), recorded_digests={}).check_path(path)
        return self._read_workflow(path)

    def _load_bundled(self, tag: str) -> Workflow:
        (name, version), bundled = parse_tag(tag), find_bundled_meta_nodes()
        if name not in bundled:
            raise InputError(f'no bundled meta-node "{tag}".', suggest_name(name, bundled))
        meta_node = self._read_workflow(bundled[name])
        check_version(name, version, meta_node.version)
        return meta_node

    def _read_workflow(self, path: Path) -> Workflow:
        migrated = migrate_workflow(read_json(path, self.problems), path.name)
        self.notices += [notice for notice in migrated.notices if notice not in self.notices]
        return validate_workflow(migrated.document, path.name)


def find_workflow_file(name_or_path: str | Path, bundled: Mapping[str, Path] | None = None) -> Path:
    """Resolve a path or the name of a bundled workflow."""
    bundled = find_bundled_workflows() if bundled is None else bundled
    if isinstance(name_or_path, str) and name_or_path in bundled:
        return bundled[name_or_path]
    path = to_absolute_path(name_or_path, Path.cwd())
    if not path.is_file():
        cause = f'"{name_or_path}" is neither a file nor a bundled workflow.'
        raise InputError(cause, suggest_name(str(name_or_path), bundled))
    return path
