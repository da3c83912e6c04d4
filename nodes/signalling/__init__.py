"""Tests of signed pathways and their sub-pathways."""

from cogloom.engine.node import Family

FAMILY = Family("Signalling pathways", "diagram_project", 90)
