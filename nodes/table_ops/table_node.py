"""Base class, ports and setting types of the table nodes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from cogloom.engine.node import Node, Ports, Role
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    import pandas as pd


class TablePort(Ports):
    table: Table


class TableNode(Node):
    """Base class of nodes with one table input and output. Rows are independent by default."""

    role = Role.PASSES
    column_settings: ClassVar[tuple[str, ...]] = ()

    Inputs: ClassVar[type[Ports]] = TablePort
    Outputs: ClassVar[type[Ports]] = TablePort

    def options(self, setting: str, inputs: Any) -> Sequence[str]:
        return list(inputs.table.frame.columns) if setting in self.column_settings else []

    @staticmethod
    def make_outputs(
        inputs: TablePort, frame: pd.DataFrame, renamed: Mapping[str, str] | None = None
    ) -> TablePort:
        """Wrap `frame`, whose rows come from the input table, and keep its annotations."""
        from cogloom.nodes.table_ops.annotations import derive_table

        return TablePort(table=derive_table(inputs.table, frame, renamed))


def make_list_field(description: str, **constraints: Any) -> Any:
    """Create a field of comma-separated names."""
    return Field(description=description, json_schema_extra={"several": True}, **constraints)
