"""The table that reader nodes output."""

from collections.abc import Sequence
from dataclasses import replace

from cogloom.engine.context import Context
from cogloom.engine.views import TextView, View
from cogloom.nodes.formats.values import FileTable


class InspectedTable(FileTable):
    """A `FileTable` with a view of what `cogloom inspect` prints for it."""

    def views(self) -> Sequence[View]:
        from cogloom.nodes.io.study_steps import inspect_table

        return [*super().views(), TextView("Inspection", inspect_table(self).format_text())]


def attach_notes(table: FileTable, ctx: Context) -> InspectedTable:
    """Return `table` with the running node's notes appended."""
    return replace(InspectedTable(**vars(table)), notes=[*table.notes, *ctx.notes])
