"""Packs a workflow into a bundle, in which no path reveals its original location."""

import filecmp
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath

from cogloom.engine.document.relocation import rewrite_paths
from cogloom.engine.errors import InputError, OutputConflictError
from cogloom.engine.migrations import parse_tag
from cogloom.engine.model.catalogue import DataReference, get_catalogue
from cogloom.engine.model.nested_files import get_nested_files, list_directory
from cogloom.engine.model.workflow import Workflow
from cogloom.engine.model.workflow_file import BUNDLE_SUFFIX, WorkflowSource, validate_workflow
from cogloom.engine.node import Node
from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.planning.plan import Constant, Plan
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.bundle import (
    BUNDLE_FORMAT,
    MANIFEST_ENTRY,
    WORKFLOW_ENTRY,
    BundleManifest,
    is_bundle,
    is_portable_path,
    write_bundle,
)
from cogloom.engine.utils.atomic_write import open_atomically
from cogloom.engine.utils.hashing import compute_file_digest
from cogloom.engine.utils.versions import get_library_versions


@dataclass(frozen=True)
class PackResult:
    manifest: BundleManifest
    omitted_paths: list[str]
    """The data files that the bundle expects in its own directory."""
    backup_path: Path | None
    """The copy of a different bundle that had the same name."""


def pack_bundle(plan: Plan, path: Path, *, with_data: bool) -> PackResult:
    """Write a bundle whose parameter defaults are the values that `plan` was given."""
    if path.suffix.lower() != BUNDLE_SUFFIX:
        raise InputError(f"{path} is not a valid bundle name.", f"End it in {BUNDLE_SUFFIX}.")
    if overrides := [name for name in plan.override_names if "." in name]:
        remedy = "Change the setting in the workflow, or make it a parameter."
        raise InputError(f"a bundle cannot store --set {overrides[0]}.", remedy)
    packer = _Packer(plan.source)
    packer.add_workflow(WORKFLOW_ENTRY, _apply_parameters(plan), plan.source.directory)
    input_paths = {input_path for _, _, input_path in _iter_constant_paths(plan)}
    entries = {file: entry for file, entry in packer.data_entries.items() if file in input_paths}
    try:
        data = dict(_iter_data_files(plan, entries)) if with_data else {}
        node_names = (step.node_class.__name__ for step in plan.root.iter_steps())
        manifest = BundleManifest(
            format=BUNDLE_FORMAT,
            name=plan.source.name,
            versions=get_library_versions(),
            plugins=load_registry().get_plugin_versions(node_names),
            references=sorted(set(_iter_references(plan))),
            meta_nodes=sorted(packer.meta_node_entries.values()),
            data={entry: compute_file_digest(file) for entry, file in data.items()},
        )
        with open_atomically(path) as bundle_file:
            write_bundle(bundle_file, manifest, packer.workflows, data)
            bundle_file.flush()
            backup_path = _back_up_bundle(path, Path(bundle_file.name))
    except OSError as error:
        remedy = "Check the path, your permissions and the free disk space."
        raise InputError(f"cannot write {path}: {error.strerror}.", remedy) from error
    return PackResult(manifest, [] if with_data else sorted(entries.values()), backup_path)


def _back_up_bundle(path: Path, replacement: Path) -> Path | None:
    """Copy the bundle at `path` to a numbered name, unless `replacement` has the same content."""
    if not path.exists() or filecmp.cmp(path, replacement, shallow=False):
        return None
    if not is_bundle(path):
        cause = f"{path} is not a bundle, so it is not overwritten."
        raise OutputConflictError(cause, "Move it, or choose another name with --output.")
    candidates = (path.with_suffix(f".previous-{n}{BUNDLE_SUFFIX}") for n in count(1))
    return path.copy(next(name for name in candidates if not name.exists(follow_symlinks=False)))


def _apply_parameters(plan: Plan) -> Workflow:
    workflow, declared = plan.source.workflow, get_workflow_parameters(plan.source)
    parameters = dict(workflow.params)
    for name in plan.override_names:
        value = plan.parameters[name]
        default = str(value) if isinstance(value, Path) else value
        parameters[name] = declared[name].model_copy(update={"default": default})
    return workflow.model_copy(update={"params": parameters}) if parameters else workflow


def _iter_constant_paths(plan: Plan) -> Iterator[tuple[type[Node], str, Path]]:
    for step in plan.root.iter_steps():
        for setting, source in step.settings.items():
            if isinstance(source, Constant) and isinstance(source.value, Path):
                yield step.node_class, setting, source.value


def _iter_references(plan: Plan) -> Iterator[DataReference]:
    """Catalogue data is listed but never included, whatever its licence."""
    pinned = {(reference.node, reference.name): reference for reference in plan.pinned_references}
    for node_class, setting, path in _iter_constant_paths(plan):
        if not path.is_absolute() and (catalogue := get_catalogue(node_class, setting)):
            node, name = node_class.__name__, str(path)
            stored = catalogue.find_release(name)
            digest = compute_file_digest(stored.path) if stored and stored.path.is_file() else ""
            reference = DataReference(node, name, stored.release if stored else "", digest)
            yield pinned.get((node, name), reference)


def _iter_data_files(plan: Plan, entries: Mapping[Path, str]) -> Iterator[tuple[str, Path]]:
    markers = {
        path: nested
        for node_class, setting, path in _iter_constant_paths(plan)
        if (nested := get_nested_files(node_class, setting))
    }
    for path, name in entries.items():
        children = list_directory(path, markers.get(path)) if path.is_dir() else []
        files = (file for file in children if file.is_file() and file.name[0] != ".")
        visible = {f"{name}/{file.relative_to(path).as_posix()}": file for file in files}
        for entry, file in (visible if path.is_dir() else {name: path}).items():
            plan.access.check_path(file, compute_file_digest(file))
            if not is_portable_path(entry):
                raise InputError(
                    f"{file} has a name that is invalid on some systems.", "Rename it."
                )
            yield entry, file


class _Packer:
    """Assigns archive entries to meta-nodes and data, and rewrites the references to them."""

    def __init__(self, source: WorkflowSource) -> None:
        self._source = source
        self.data_entries: dict[Path, str] = {}
        self.meta_node_entries: dict[str, str] = {}
        self.workflows: dict[str, Workflow] = {}

    def add_workflow(self, entry: str, workflow: Workflow, directory: Path) -> None:
        document = rewrite_paths(
            self._source,
            workflow.to_json(),
            directory,
            lambda _, path: self._add_data(path),
            lambda use: self._add_meta_node(use, directory),
        )
        self.workflows[entry] = validate_workflow(document, entry)

    def _add_meta_node(self, use: str, directory: Path) -> str:
        key, workflow, base_directory = self._source.load_meta_node(use, directory)
        if key not in self.meta_node_entries:
            stem = parse_tag(PurePosixPath(key).stem)[0]
            entry = self._find_free_entry(f"{stem if is_portable_path(stem) else 'part'}.json")
            self.meta_node_entries[key] = entry
            self.add_workflow(entry, workflow, base_directory)
        return self.meta_node_entries[key]

    def _add_data(self, path: Path) -> str:
        if path not in self.data_entries:
            root = self._source.directory
            entry = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
            if not is_portable_path(entry):
                # The name of an external directory may contain a user name.
                entry = "data" if path.is_dir() or not is_portable_path(path.name) else path.name
            self.data_entries[path] = self._find_free_entry(entry)
        return f"./{self.data_entries[path]}"

    def _find_free_entry(self, name: str) -> str:
        """A data file keeps its file name, from which its data set's name is derived."""
        assigned = (*self.meta_node_entries.values(), *self.data_entries.values())
        used = {entry.casefold() for entry in (MANIFEST_ENTRY, WORKFLOW_ENTRY, *assigned)}
        numbered = (
            f"{n}-{name}" if name.endswith(".json") else f"data-{n}/{name}" for n in count(2)
        )
        return next(entry for entry in chain([name], numbered) if _is_free(entry, used))


def _is_free(entry: str, used: Collection[str]) -> bool:
    """An entry inside another input's directory would be listed as one of that input's files."""
    path = PurePosixPath(entry.casefold())
    return not any(path.is_relative_to(u) or PurePosixPath(u).is_relative_to(path) for u in used)
