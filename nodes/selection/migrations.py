"""Upgrades of stored selection nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration("SetsAmongBest", from_version=1, to_type="IntersectGeneSets"),
    NodeMigration(
        "JointPathways",
        from_version=1,
        result_change="Pathways are selected on whole-pathway evidence, and their genes are "
        "pooled. `floor` and `redundancy` default to 0. Replicates are averaged by subject, and "
        "pairs are tested as pairs.",
    ),
]
