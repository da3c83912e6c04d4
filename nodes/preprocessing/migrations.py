"""Upgrades of stored preprocessing nodes."""

from cogloom.engine.migrations import NodeMigration

_DETECTION = "Estimated counts are detected as counts, and sparse FPKM as linear."
MIGRATIONS = [
    NodeMigration(
        "ChooseClasses",
        from_version=1,
        result_change="Log values are normalised between samples, and other values must pass "
        "through LogScale before an analysis. Subjects and clinical columns are also detected by "
        "their values, and duplicates share a subject.",
    ),
    NodeMigration(
        "LogScale",
        from_version=1,
        result_change=f"Values are normalised between samples, counts by TMM. {_DETECTION}",
    ),
    NodeMigration("AllSamples", from_version=1, result_change=_DETECTION),
]
