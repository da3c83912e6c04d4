"""Upgrades of stored evaluation nodes."""

from cogloom.engine.migrations import NodeMigration

_SUBJECTS = "Replicates are averaged by subject, and pairs are tested as pairs."
_STRATA = "Labels are permuted within the levels of confounders."
_INTERVALS = "Confidence intervals are wider."
_CHANGES = {
    "Baseline": _SUBJECTS,
    "ChanceScores": _SUBJECTS,
    "CheckSamples": "An annotation that only restates the class is not flagged.",
    "CompareMethods": _INTERVALS,
    "PlanStudy": _STRATA,
    "ScoreCohort": _STRATA,
    "SelectBaseline": _SUBJECTS,
    "WeighEvidence": _INTERVALS,
}
MIGRATIONS = [
    NodeMigration(
        "Study",
        from_version=1,
        result_change="Each training set is normalised between samples, and probabilities are "
        f"corrected for undersampling. {_SUBJECTS} {_STRATA} {_INTERVALS}",
    ),
    *(
        NodeMigration(name, from_version=1, result_change=change)
        for name, change in _CHANGES.items()
    ),
]
