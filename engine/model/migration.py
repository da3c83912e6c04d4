"""Upgrades a stored workflow document to the current format, node versions and names.

Every loader calls `migrate_workflow`, so no other code has to know an old name.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from cogloom.engine.errors import Problem
from cogloom.engine.migrations import (
    JsonObject,
    VersionMigration,
    find_migration_chain,
    format_tag,
    parse_tag,
)
from cogloom.engine.model.json_parsing import validate_document
from cogloom.engine.model.workflow import WORKFLOW_FORMAT, Workflow
from cogloom.engine.node import Marker
from cogloom.engine.plugins.registry import Registry, load_registry

type _Renames = Mapping[str, str]


@dataclass
class MigratedWorkflow:
    document: JsonObject
    notices: list[Problem] = field(default_factory=list)
    """How results can differ from those of the stored document."""
    keep_original: bool = False
    """Whether content was discarded, so that saving must not destroy the stored file."""
    renamed_parameters: _Renames = field(default_factory=dict)
    """New names by old name, for parameters that a migrated meta-node forwards."""


def migrate_workflow(document: Any, name: str, embedded: Collection[str] = ()) -> MigratedWorkflow:
    """Return an upgraded copy of `document`. `name` identifies it in errors.

    `embedded` lists `use` values that refer to copies stored with the document. They keep their
    versions, because the copies keep their parameters and outputs.
    """
    stored_format = validate_document(Workflow, document, WORKFLOW_FORMAT, name).format
    registry = load_registry()
    result = MigratedWorkflow(deepcopy(document) | {"format": WORKFLOW_FORMAT})
    for migration in registry.migrations.formats:
        if migration.from_format >= stored_format:
            result.notices += migration.convert(result.document)
    result.keep_original = bool(result.notices)
    migrator = _GraphMigrator(registry, embedded, result.notices)
    result.renamed_parameters = migrator.migrate_graph(result.document)[0]
    return result


def iter_graphs(graph: JsonObject) -> Iterator[JsonObject]:
    """Yield `graph` and every body nested in it, innermost first."""
    for spec in list(graph.get("nodes", {}).values()):
        if spec.get("body"):
            yield from iter_graphs(spec["body"])
    yield graph


def rename_keys(mapping: JsonObject, renames: _Renames) -> None:
    """Rename keys in place, keeping their order."""
    renamed = {renames.get(key, key): value for key, value in mapping.items()}
    mapping.clear()
    mapping.update(renamed)


def replace_wires(graph: JsonObject, replacements: _Renames) -> None:
    """Redirect the wires of `graph` in place, but not those in nested bodies."""
    inputs = [spec.get("in", {}) for spec in graph.get("nodes", {}).values()]
    for wires in (*inputs, graph.get("out", {})):
        wires.update({name: replacements.get(wire, wire) for name, wire in wires.items()})


@dataclass(frozen=True)
class _GraphMigrator:
    registry: Registry
    embedded: Collection[str]
    notices: list[Problem]

    def migrate_graph(self, graph: JsonObject) -> tuple[_Renames, list[_Renames]]:
        """Migrate in place. Return the renamed forwarded parameters, and each node's outputs."""
        parameters = graph.get("params", {})
        for parameter in parameters.values():
            parameter["type"] = self._rename_value_type(parameter["type"])
        forwarded: dict[str, str] = {}
        outputs: dict[str, _Renames] = {}
        for node_id, spec in graph.get("nodes", {}).items():
            node_forwarded, outputs[node_id] = self._migrate_node(spec)
            forwarded |= node_forwarded
        for node_id, renames in outputs.items():
            if renames:
                replace_wires(
                    graph, {f"{node_id}.{a}": f"{node_id}.{b}" for a, b in renames.items()}
                )
        if forwarded:
            rename_keys(parameters, forwarded)
            _rename_parameter_wires(graph, forwarded)
        return forwarded, list(outputs.values())

    def _migrate_node(self, spec: JsonObject) -> tuple[_Renames, _Renames]:
        """Migrate in place. Return the node's renamed forwarded parameters and renamed outputs."""
        assigned = {*spec.get("settings", {}), *spec.get("in", {})}
        parameters: _Renames = {}
        outputs: _Renames = {}
        if spec.get("use") and spec["use"] not in self.embedded:
            parameters, outputs = self._apply_migrations(spec, "use")
        elif body := spec.get("body"):
            parameters, branches = self.migrate_graph(body)
            rename_keys(spec.get("settings", {}), parameters)
            rename_keys(spec.get("in", {}), parameters)
            if spec.get("type") and branches and not body.get("out"):
                # A switch has the outputs that all its branches share.
                outputs = dict(set.intersection(*(set(branch.items()) for branch in branches)))
        if spec.get("type"):
            outputs = {**outputs, **self._apply_migrations(spec, "type")[1]}
            self._rename_port_types(spec)
        # A loop or a switch shares the parameters of the graph around it.
        is_forwarding = spec.get("forward") or (spec.get("type") and spec.get("body"))
        return {a: b for a, b in parameters.items() if is_forwarding and a not in assigned}, outputs

    def _apply_migrations(self, spec: JsonObject, key: str) -> tuple[_Renames, _Renames]:
        """Upgrade the tag `spec[key]`. Return the renamed settings and inputs, and outputs."""
        all_parameters: _Renames = {}
        all_outputs: _Renames = {}
        for migration in self._find_chain(spec[key], key):
            name, version = migration.target
            spec[key] = f"{name}@{version}" if key == "type" else format_tag(name, version)
            parameters = {**migration.settings, **migration.inputs}
            settings, wires = spec.get("settings", {}), spec.get("in", {})
            rename_keys(settings, parameters)
            rename_keys(wires, parameters)
            if migration.convert:
                migration.convert(settings, wires)
                spec |= {k: value for k, value in (("settings", settings), ("in", wires)) if value}
            all_parameters = _compose_renames(all_parameters, parameters)
            all_outputs = _compose_renames(all_outputs, migration.outputs)
            cause = f"{name} has changed since the workflow was saved."
            notice = Problem(f"{cause} {migration.result_change}")
            if migration.result_change and notice not in self.notices:
                self.notices.append(notice)
        return all_parameters, all_outputs

    def _find_chain(self, tag: str, key: str) -> list[VersionMigration]:
        table, (name, version) = self.registry.migrations, parse_tag(tag)
        if key == "use":
            return find_migration_chain(table.meta_nodes, name, version)
        # A plug-in may have taken over the former name of a renamed type.
        installed = self.registry.nodes.get(name)
        is_current = installed is not None and installed.version == version
        return [] if is_current else find_migration_chain(table.nodes, name, version)

    def _rename_value_type(self, name: str) -> str:
        renames = self.registry.migrations.value_types
        return name if name in self.registry.types else renames.get(name, name)

    def _rename_port_types(self, spec: JsonObject) -> None:
        """Rename value types in settings that declare ports as `name: Type`."""
        node_class = self.registry.nodes.get(parse_tag(spec["type"])[0])
        structural = node_class.get_marked_settings(Marker.STRUCTURAL) if node_class else ()
        for name, value in spec.get("settings", {}).items():
            if isinstance(value, str) and name in structural:
                spec["settings"][name] = re.sub(
                    r"([:\[]\s*)(\w+)", lambda m: m[1] + self._rename_value_type(m[2]), value
                )


def _rename_parameter_wires(graph: JsonObject, renames: _Renames) -> None:
    replace_wires(graph, {f"${old}": f"${new}" for old, new in renames.items()})
    for spec in graph.get("nodes", {}).values():
        if body := spec.get("body"):
            shadowed = {*body.get("params", {}), *spec.get("in", {})}
            _rename_parameter_wires(body, {a: b for a, b in renames.items() if a not in shadowed})


def _compose_renames(first: _Renames, second: _Renames) -> _Renames:
    later = {old: new for old, new in second.items() if old not in first.values()}
    return later | {old: second.get(new, new) for old, new in first.items()}
