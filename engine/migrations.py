"""Declares how stored workflows are upgraded after a node, meta-node or value type has changed.

A module that an entry point names defines a list called `MIGRATIONS`. A package defines it in
its submodule `migrations`, which must import no numerical library::

    MIGRATIONS = [
        # A renamed type restarts at version 1.
        NodeMigration("PickGenes", from_version=1, to_type="BestGenes"),
        # Otherwise a migration leads to the next version: here the class has `version = 3`.
        NodeMigration("BestGenes", from_version=1, settings={"n": "count"}),
        NodeMigration("BestGenes", from_version=2, result_change="Ties are broken by gene name."),
        MetaNodeMigration("read-counts", from_version=1, outputs={"out": "table"}),
        ValueTypeRename("Hits", "GeneHits"),
    ]

Wires, and the overrides in `run.json`, follow the renames. A node above version 1 fails to
register unless every earlier version has a migration.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from cogloom.engine.errors import InputError, NewerReleaseError, Problem

type JsonObject = dict[str, Any]


@dataclass(frozen=True)
class VersionMigration:
    """The fields that `NodeMigration` and `MetaNodeMigration` share."""

    name: str
    _: KW_ONLY
    from_version: int
    to_type: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    inputs: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    result_change: str = ""
    convert: Callable[[JsonObject, dict[str, str]], None] | None = None

    @property
    def target(self) -> tuple[str, int]:
        """The name and version after this migration."""
        return (self.to_type, 1) if self.to_type else (self.name, self.from_version + 1)


class NodeMigration(VersionMigration):
    """Upgrades stored uses of a node type by one version.

    Parameters
    ----------
    name : str
        The type's name at `from_version`.
    from_version : int
        The version that this migration reads. It produces the next one.
    to_type : str, optional
        The type's new name, which restarts at version 1.
    settings, inputs, outputs : mapping of str to str, optional
        New names by old name. A setting is renamed whether it is set or wired.
    result_change : str, optional
        How results can differ from those of `from_version`, as a full sentence. The user sees
        it on opening the workflow, and `cogloom verify` gives it as the cause of a difference.
    convert : callable, optional
        `convert(settings, wires)` edits the node's "settings" and "in" objects in place, after
        the renames: to translate a value, for example, or to drop a removed setting.
    """


class MetaNodeMigration(VersionMigration):
    """Upgrades stored uses of a bundled meta-node by one version.

    The arguments are those of `NodeMigration`; `settings` and `inputs` rename its parameters.
    """


@dataclass(frozen=True)
class ValueTypeRename:
    """Renames a value type wherever workflows name it: in `params`, and in a script's ports."""

    old_name: str
    new_name: str


@dataclass(frozen=True)
class FormatMigration:
    """Restructures a workflow of `from_format` or older, before its nodes are migrated.

    `convert(document)` edits in place, and returns a notice for any content that it discards.
    """

    from_format: int
    convert: Callable[[JsonObject], Iterable[Problem]]


@dataclass(frozen=True)
class ReleasedMetaNode:
    """The `compute_graph_digest` of a bundled meta-node, which identifies its unedited copies."""

    name: str
    version: int
    digest: str


type Migration = VersionMigration | ValueTypeRename | FormatMigration | ReleasedMetaNode


@dataclass
class MigrationTable:
    """Migrations indexed by the name and version that they read."""

    nodes: dict[tuple[str, int], VersionMigration] = field(default_factory=dict)
    meta_nodes: dict[tuple[str, int], VersionMigration] = field(default_factory=dict)
    value_types: dict[str, str] = field(default_factory=dict)
    formats: list[FormatMigration] = field(default_factory=list)
    released_digests: dict[tuple[str, int], str] = field(default_factory=dict)

    def add_migrations(self, migrations: Iterable[Migration]) -> None:
        """An earlier entry takes precedence, so that a plug-in cannot replace a built-in one."""
        for migration in migrations:
            match migration:
                case NodeMigration(name, from_version=version):
                    self.nodes.setdefault((name, version), migration)
                case MetaNodeMigration(name, from_version=version):
                    self.meta_nodes.setdefault((name, version), migration)
                case ValueTypeRename(old_name, new_name):
                    self.value_types.setdefault(old_name, new_name)
                case FormatMigration():
                    self.formats.append(migration)
                case ReleasedMetaNode(name, version, digest):
                    self.released_digests.setdefault((name, version), digest)


def find_migration_chain(
    migrations: Mapping[tuple[str, int], VersionMigration], name: str, version: int
) -> list[VersionMigration]:
    """Return the migrations that lead from `name` at `version` to its current form, in order."""
    chain: list[VersionMigration] = []
    while (migration := migrations.get((name, version))) and migration not in chain:
        chain.append(migration)
        name, version = migration.target
    return chain


def parse_tag(tag: str) -> tuple[str, int]:
    """Split the tag of a node type or a bundled meta-node. The version defaults to 1.

    >>> parse_tag("TTest@2"), parse_tag("read-data")
    (('TTest', 2), ('read-data', 1))
    """
    match = re.fullmatch(r"(.*)@([0-9]{1,9})", tag)
    return (match[1], int(match[2])) if match else (tag, 1)


def format_tag(name: str, version: int) -> str:
    return name if version == 1 else f"{name}@{version}"


def check_version(name: str, stored_version: int, installed_version: int) -> None:
    """Raise unless a migrated workflow's version of `name` is the installed one."""
    cause = f"the file uses {name}@{stored_version}, but {name}@{installed_version} is installed"
    if stored_version > installed_version:
        remedy = f"Upgrade Cogloom, or the plug-in that provides {name}."
        raise NewerReleaseError(f"{cause}: it was written by a newer release.", remedy)
    if stored_version < installed_version:
        raise InputError(f"{cause} and has no migration for it.", "Replace the node.")
