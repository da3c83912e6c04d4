"""Upgrades of stored enrichment nodes."""

from cogloom.engine.migrations import NodeMigration

_COLUMN_ROLES = (
    "Every spelling of the adjusted p-value is preferred, ratios are converted to log fold "
    "changes, and a gene without a fold change is not listed as up-regulated."
)

MIGRATIONS = [
    *(
        NodeMigration(
            name,
            from_version=1,
            settings={"most_subnetworks": "max_subnetworks"},
            result_change=_COLUMN_ROLES,
        )
        for name in ("PathfindR", "ActiveSubnetworks")
    ),
    NodeMigration("OverRepresentation", from_version=1, result_change=_COLUMN_ROLES),
]
