"""Class assignment, scaling, normalisation, filters and batch correction."""

from cogloom.engine.node import Family

FAMILY = Family("Preprocessing", "filter", 50)
