"""Figures of expression data, classification and enrichment."""

from cogloom.engine.node import Family

FAMILY = Family("Plots", "chart_line", 130)
