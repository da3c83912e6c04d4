"""Studies, baselines, permutation tests, quality checks and validation."""

from cogloom.engine.node import Family

FAMILY = Family("Evaluation", "scale_balanced", 120)
