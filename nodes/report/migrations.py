"""Upgrades of stored workflows that use this family's nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration("GraphMLWriter", from_version=1, settings={"most": "max_subnetworks"}),
    NodeMigration(
        "TermsReport",
        from_version=1,
        result_change="A term from PathfindR is enriched only if its new `fdr` is at most 0.05.",
    ),
    NodeMigration(
        "SubpathwayReport",
        from_version=1,
        result_change="A pathway is significant only if its competitive FDR passes too.",
    ),
]
