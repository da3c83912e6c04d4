"""Upgrades of stored signalling nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration("SideBySide", from_version=1, to_type="ComparePathwayMethods"),
    NodeMigration("SubpathwaySearch", from_version=1, settings={"most_nodes": "max_nodes"}),
    NodeMigration(
        "PathwayPicture",
        from_version=1,
        settings={"most_nodes": "max_nodes"},
        result_change="Large pathways are drawn with fewer nodes and edges.",
    ),
    NodeMigration("SubSPIA", from_version=1, settings={"fewest_nodes": "min_nodes"}),
    NodeMigration(
        "SummariseSearch",
        from_version=1,
        result_change="It counts and names only pathways whose competitive FDR passes too.",
    ),
]
