"""Gene-level tests and p-value adjustment."""

from cogloom.engine.node import Family

FAMILY = Family("Differential expression", "dna", 70)
