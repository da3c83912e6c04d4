"""Upgrades of stored sampling nodes."""

from cogloom.engine.migrations import NodeMigration

_REFITTING = "The normalisation between samples is refitted on the training set."
MIGRATIONS = [
    NodeMigration("DealFolds", from_version=1, to_type="AssignFolds"),
    NodeMigration("StratifiedSplit", from_version=1, result_change=_REFITTING),
    NodeMigration(
        "ShuffleLabels",
        from_version=1,
        result_change="A subject with both classes swaps its labels, keeping replicates together.",
    ),
    NodeMigration("TakeFold", from_version=1, result_change=_REFITTING),
    NodeMigration(
        "UnderSample",
        from_version=1,
        result_change="Predicted probabilities are corrected to the original class balance.",
    ),
]
