"""Classifiers, saved models, prediction and metrics."""

from cogloom.engine.node import Family

FAMILY = Family("Classification", "graduation_cap", 110)
