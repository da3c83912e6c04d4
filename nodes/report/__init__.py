"""Report sections, and the HTML, workbook and GraphML writers."""

from cogloom.engine.node import Family

FAMILY = Family("Reports", "file_lines", 140)
