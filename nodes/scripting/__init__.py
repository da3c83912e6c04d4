"""User-defined Python steps."""

from cogloom.engine.node import Family

FAMILY = Family("Scripting", "code", 150)
