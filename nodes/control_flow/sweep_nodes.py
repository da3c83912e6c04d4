"""The loop over a table of settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.errors import InputError
from cogloom.engine.node import Loop, Marker, Node
from cogloom.engine.planning.parameters import split_names
from cogloom.engine.port_types import PortType
from cogloom.nodes.table_ops.table_node import TablePort, make_list_field


class TableLoop(Loop):
    """Run a body once for each row of a table of settings: a parameter sweep.

    The body sees the row's cell in each of `columns` as `$name`, to wire to any setting. An
    iteration is named after those cells. All rows use the same splits.
    """

    variable = "row"

    columns: Annotated[str, Marker.STRUCTURAL] = make_list_field(
        "The columns with settings, separated by commas.", min_length=1
    )
    column: str = Field(
        default="settings", min_length=1, description="The column that names each collected row."
    )
    reseed: bool = Field(default=False, description="Give each row its own random numbers.")

    Inputs = TablePort

    @classmethod
    def specialize_class(
        cls, settings: Mapping[str, Any], types: Mapping[str, PortType]
    ) -> type[Node]:
        return cls.create_variant(item_fields=tuple(split_names(str(settings.get("columns", "")))))

    def options(self, setting: str, inputs: TablePort) -> Sequence[str]:
        return list(inputs.table.frame.columns) if setting == "columns" else []

    def get_iterations(self, inputs: TablePort) -> tuple[Sequence[str], Sequence[dict[str, str]]]:
        from cogloom.nodes.tables.columns import describe_cell, find_column, get_text_column

        frame = inputs.table.frame
        cells = {}
        for name in self.item_fields:
            index = find_column(frame, name)
            cells[name] = get_text_column(frame, index)
            if "" in cells[name]:
                location = describe_cell(frame, cells[name].index(""), index)
                raise InputError(f"{location} is empty.", "Fill that cell.")
        # Cells stay text, as with --set; each setting converts to its own type.
        rows = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
        labels = [", ".join(row.values()) for row in rows]
        if repeated := [label for label, occurrences in Counter(labels).items() if occurrences > 1]:
            raise InputError(
                f'several rows have the settings "{repeated[0]}".', "Keep one of them."
            )
        return labels, rows
