"""The value type that the table parsers return."""

from collections.abc import Mapping, Sequence
from dataclasses import field

from cogloom.nodes.tables.values import Table


class FileTable(Table):
    """A table with the metadata of the file that it was read from."""

    file_name: str = "the table"
    file_format: str = "table"
    file_shape: Sequence[int] = (0, 0)
    """Row and column counts in the file, before any transposition."""
    notes: Sequence[Sequence[str]] = ()
    """The level and the text of each note from reading and arranging the table."""
    block_labels: Mapping[str, str] = field(default_factory=dict)
    """By column name, the label above the column's block in a second header row."""
    symbols: Mapping[str, str] = field(default_factory=dict)
    """The gene symbol that the file gives for each probe or id."""
    platform: str = ""
    """The accession of the GEO platform that the probes belong to."""
