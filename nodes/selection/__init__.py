"""Gene groups, pathway ranking and recursive elimination."""

from cogloom.engine.node import Family

FAMILY = Family("Feature selection", "object_group", 100)
