"""Upgrades of stored workflows that use this family's nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration("TypedTable", from_version=1, to_type="TableCreator"),
]
