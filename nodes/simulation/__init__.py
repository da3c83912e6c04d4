"""Simulated studies."""

from cogloom.engine.node import Family

FAMILY = Family("Simulation", "dice", 40)
