"""Nodes that join or reshape tables."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Node, Ports, Role
from cogloom.nodes.table_ops.options import JoinMode, Statistic
from cogloom.nodes.table_ops.table_node import TableNode, TablePort, make_list_field
from cogloom.nodes.tables.values import Table


class JoinTables(Node):
    """Join two tables on an id column, such as a sample sheet and a count table.

    Unmatched rows are reported. A shared column name gets the suffix "(right)". Columns joined to
    an expression table are annotations, not genes.
    """

    role = Role.PASSES
    selects_samples = True

    left_column: str | None = Field(default=None, description="Key column. By default the first.")
    right_column: str | None = Field(
        default=None, description="Key column. By default the same name, else the first."
    )
    keep: JoinMode = Field(default="matched", description="Which unmatched rows to keep.")

    class Inputs(Ports):
        left: Table
        right: Table

    Outputs = TablePort

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        table = {"left_column": inputs.left, "right_column": inputs.right}.get(setting)
        return list(table.frame.columns) if table else []

    def run(self, inputs: Inputs, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.annotations import make_joined_table
        from cogloom.nodes.table_ops.joins import join_frames

        frame = join_frames(inputs.left.frame, inputs.right.frame, **vars(self), reporter=ctx)
        return TablePort(table=make_joined_table(frame, inputs.left, inputs.right))


class Concatenate(Node):
    """Append the rows of one table to another, matching columns by name."""

    role = Role.PASSES

    class Inputs(Ports):
        first: Table
        second: Table

    Outputs = TablePort

    def run(self, inputs: Inputs, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.annotations import make_joined_table
        from cogloom.nodes.table_ops.joins import concatenate_frames

        frame = concatenate_frames(inputs.first.frame, inputs.second.frame, reporter=ctx)
        return TablePort(table=make_joined_table(frame, inputs.first, inputs.second))


class GroupRows(TableNode):
    """Aggregate rows by group: the group size in `rows`, and a statistic of each column."""

    role = Role.AGGREGATES
    column_settings = ("by", "values")

    by: str = make_list_field("The grouping columns.", min_length=1)
    values: str = make_list_field("Columns to aggregate. By default all numeric.", default="")
    statistic: Statistic = Field(default="mean", description="Missing cells are ignored.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_columns
        from cogloom.nodes.table_ops.reshaping import group_rows

        frame = inputs.table.frame
        by, values = resolve_columns(frame, self.by), resolve_columns(frame, self.values)
        return TablePort(table=Table(group_rows(frame, by, values, self.statistic)))


class Pivot(TableNode):
    """Make a long table wide: each distinct name becomes a column."""

    column_settings = ("rows", "names", "values")

    rows: str = make_list_field("The key columns of an output row.", min_length=1)
    names: str = Field(description="The column with the output column names.")
    values: str = Field(description="The column with the output values.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_column, resolve_columns
        from cogloom.nodes.table_ops.reshaping import pivot_frame

        frame = inputs.table.frame
        names, values = resolve_column(frame, self.names), resolve_column(frame, self.values)
        return TablePort(
            table=Table(pivot_frame(frame, resolve_columns(frame, self.rows), names, values))
        )


class Unpivot(TableNode):
    """Make a wide table long: each cell becomes a row."""

    column_settings = ("keep",)

    keep: str = make_list_field("The key columns, such as ids.", default="")
    names: str = Field(default="name", min_length=1, description="Output column for the names.")
    values: str = Field(default="value", min_length=1, description="Output column for the values.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_columns
        from cogloom.nodes.table_ops.reshaping import unpivot_frame

        frame = inputs.table.frame
        return TablePort(
            table=Table(
                unpivot_frame(frame, resolve_columns(frame, self.keep), self.names, self.values)
            )
        )


class Transpose(TableNode):
    """Swap rows and columns, such as to get a row for each sample.

    In a numeric table, text columns other than `header` are dropped, with a warning.
    """

    column_settings = ("header",)

    header: str | None = Field(
        default=None, description="The column that names the new columns. By default the first."
    )
    names: str = Field(default="sample", min_length=1, description="Output column for the header.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_column
        from cogloom.nodes.table_ops.reshaping import transpose_frame

        frame: Any = inputs.table.frame
        header = resolve_column(frame, self.header or frame.columns[0])
        return TablePort(table=Table(transpose_frame(frame, header, self.names, reporter=ctx)))
