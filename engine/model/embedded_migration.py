"""Upgrades a workflow that is stored with copies of its meta-nodes: a run record or a bundle."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from cogloom.engine.errors import Problem
from cogloom.engine.migrations import JsonObject, find_migration_chain, format_tag, parse_tag
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.graph_digest import compute_graph_digest
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.model.migration import iter_graphs, migrate_workflow, rename_keys
from cogloom.engine.model.workflow import Graph
from cogloom.engine.model.workflow_file import (
    WorkflowSource,
    is_file_reference,
    resolve_meta_node_key,
    validate_workflow,
)
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, load_registry

_WORKFLOW_KEY = ""


def create_embedded_source(
    name: str,
    file: Path,
    directory: Path,
    workflow: Any,
    meta_nodes: Mapping[str, Any],
    parameters: Mapping[str, Any] | None = None,
) -> WorkflowSource:
    """Migrate the documents stored in `file`, and the recorded `parameters`, into a source."""
    documents = {**meta_nodes, _WORKFLOW_KEY: workflow}
    for key, document in documents.items():
        validate_workflow(document, key or file.name)
    stored = _Documents(directory, {k: d for k, d in documents.items() if not _is_current(k, d)})
    remaining = dict(parameters or {})
    migrated = stored.migrate(file.name, remaining)
    if migrated.by_key != stored.by_key and any("." in name for name in remaining):
        # Node paths change in migrations, so overrides become settings of the stored documents.
        stored = deepcopy(stored)
        remaining = {n: v for n, v in (parameters or {}).items() if not stored.apply_override(n, v)}
        migrated = stored.migrate(file.name, remaining)
    models = {key: validate_workflow(document, key) for key, document in migrated.by_key.items()}
    source = WorkflowSource(name, directory, models.pop(_WORKFLOW_KEY), models, file=file)
    source.notices = list(dict.fromkeys(migrated.notices))
    source.recorded_parameters = None if parameters is None else remaining
    return source


def migrate_references(references: Iterable[DataReference]) -> list[DataReference]:
    """Follow renames of the node types that read reference data."""
    registry, migrated = load_registry(), []
    for reference in references:
        chain = find_migration_chain(registry.migrations.nodes, reference.node, 1)
        is_renamed = chain and reference.node not in registry.nodes
        migrated.append(replace(reference, node=chain[-1].target[0]) if is_renamed else reference)
    return migrated


def _is_current(key: str, document: JsonObject) -> bool:
    path = find_bundled_meta_nodes().get(parse_tag(key)[0])
    return path is not None and read_json(path, []) == document


@dataclass
class _Documents:
    """A workflow and its meta-node copies, keyed as in `WorkflowSource.meta_nodes`."""

    directory: Path
    by_key: dict[str, JsonObject]
    notices: tuple[Problem, ...] = ()

    def migrate(self, name: str, parameters: JsonObject) -> _Documents:
        """Return upgraded documents, and rename `parameters` in place."""
        result = deepcopy(self)
        result._remove_released_copies()
        for key, document in result.by_key.items():
            migrated = migrate_workflow(document, key or name, result.by_key.keys())
            result.by_key[key] = migrated.document
            result.notices += tuple(migrated.notices)
            if key == _WORKFLOW_KEY:
                rename_keys(parameters, migrated.renamed_parameters)
        return result

    def apply_override(self, override: str, value: Any) -> bool:
        """Write `NODE_PATH.SETTING` into the documents. Return whether it names a node."""
        node_path, _, setting = override.rpartition(".")
        key = _WORKFLOW_KEY
        spec: JsonObject = {"body": self.by_key[key]}
        for node_id in node_path.split("/"):
            key, graph = self._copy_graph(key, spec)
            if not (spec := graph.get("nodes", {}).get(node_id, {})):
                return False
        if not spec.get("type"):
            return False
        spec.get("in", {}).pop(setting, None)
        spec.setdefault("settings", {})[setting] = value
        return True

    def _copy_graph(self, key: str, spec: JsonObject) -> tuple[str, JsonObject]:
        """Give a node of document `key` an unshared graph. Return it, with its document's key."""
        use = spec.get("use")
        if not use:
            return key, spec.get("body") or {}
        used_key = self._resolve_key(key, use)
        bundled = find_bundled_meta_nodes().get(parse_tag(use)[0])
        graph = deepcopy(self.by_key.get(used_key) or (read_json(bundled, []) if bundled else {}))
        if graph and "/" in use:
            # Its relative paths start in another directory, so it has to stay a separate document.
            spec["use"] = f"{use[: -len('.json')]}-override-{len(self.by_key)}.json"
            self.by_key[key := self._resolve_key(key, spec["use"])] = graph
        elif graph:
            del spec["use"]
            spec["body"] = graph = {k: v for k, v in graph.items() if k in Graph.model_fields}
        return key, graph

    def _remove_released_copies(self) -> None:
        """Refer to the bundled meta-node in place of each unedited copy, so that fixes apply."""
        # A copy matches only after the copies that it uses have been replaced.
        while tags := {key: tag for key in self.by_key if (tag := self._find_released_tag(key))}:
            self.by_key = {key: d for key, d in self.by_key.items() if key not in tags}
            for key, document in self.by_key.items():
                for graph in iter_graphs(document):
                    for spec in graph.get("nodes", {}).values():
                        if use := spec.get("use"):
                            spec["use"] = tags.get(self._resolve_key(key, use), use)

    def _find_released_tag(self, key: str) -> str | None:
        # A bundle stores the meta-node NAME as NAME.json or, if that is taken, as 2-NAME.json.
        name = re.sub(r"^\d+-|@\d+$", "", PurePosixPath(key).stem)
        version = self.by_key[key].get("version", 1)
        expected = load_registry().migrations.released_digests.get((name, version))
        is_unedited = expected and expected == compute_graph_digest(
            self.by_key[key], self.by_key.keys() - {_WORKFLOW_KEY}
        )
        return format_tag(name, version) if is_unedited else None

    def _resolve_key(self, key: str, use: str) -> str:
        """Return the key of the meta-node that document `key` names as `use`."""
        directory = (self.directory / key).parent if is_file_reference(key) else self.directory
        return resolve_meta_node_key(use, directory, self.directory)
