"""Row, column, join and reshaping operations on tables."""

from cogloom.engine.node import Family

FAMILY = Family("Tables", "table", 30)
