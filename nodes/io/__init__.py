"""Readers, writers, sample sheets, gene mapping and file inspection."""

from cogloom.engine.node import Family

FAMILY = Family("Input and output", "file_import", 10)
