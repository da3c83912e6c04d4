"""Loops, switches and parameter sweeps."""

from cogloom.engine.node import Family

FAMILY = Family("Control flow", "shuffle", 20)
