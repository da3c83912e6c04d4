"""Upgrades of stored classification nodes."""

from cogloom.engine.migrations import NodeMigration

MIGRATIONS = [
    NodeMigration(
        "FitModel",
        from_version=1,
        result_change="The model has the normalisation of its training set instead of quantile "
        "normalisation, and corrects its probabilities for undersampling.",
    )
]
