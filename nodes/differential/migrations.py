"""Upgrades of stored differential expression nodes."""

from cogloom.engine.migrations import NodeMigration

_COVARIATES = {"groups": "categorical_covariates", "numbers": "numeric_covariates"}
_SUBJECTS = "Replicates are averaged by subject, and pairs are tested as pairs."
MIGRATIONS = [
    NodeMigration(
        "AdjustedGeneTest", from_version=1, settings=_COVARIATES, result_change=_SUBJECTS
    ),
    NodeMigration("TTest", from_version=1, result_change=_SUBJECTS),
    NodeMigration("GeneTest", from_version=1, result_change=_SUBJECTS),
]
