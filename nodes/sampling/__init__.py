"""Splits, folds, under-sampling and label permutation."""

from cogloom.engine.node import Family

FAMILY = Family("Sampling", "scissors", 60)
