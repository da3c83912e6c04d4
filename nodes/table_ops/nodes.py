"""Nodes that create a table, or filter and edit its rows and columns."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.table_ops.options import Condition
from cogloom.nodes.table_ops.table_node import TableNode, TablePort, make_list_field
from cogloom.nodes.tables.values import Table

_MAX_OPTIONS = 200


class TableCreator(Node):
    """Type or paste a small table, such as a sample sheet or the settings of a sweep.

    It is read as TableReader reads a file.
    """

    role = Role.PASSES

    text: str = Field(
        min_length=1,
        max_length=1_000_000,
        description="A line of column names, then a line for each row.",
        json_schema_extra={"multiline": True},
    )

    Outputs = TablePort

    def run(self, inputs: Ports, ctx: Context) -> TablePort:
        from cogloom.nodes.formats.delimited import read_table

        content = self.text.encode(errors="replace")
        return TablePort(table=Table(read_table(content, "the table text", reporter=ctx)))


class FilterRows(TableNode):
    """Keep the rows that meet a condition.

    Text matches in any letter case. A missing cell meets only `is missing` and `is not`. For more
    than one column, make a Boolean column with Formula, and keep the rows where it `is` true.
    """

    selects_samples = True
    column_settings = ("column",)

    column: str = Field(description="The column to test.")
    condition: Condition = Field(default="is", description="The comparison.")
    value: str = make_list_field("The operand. `is` and `is not` take a list.", default="")

    def options(self, setting: str, inputs: Any) -> Sequence[str]:
        from cogloom.nodes.table_ops.columns import convert_to_text, resolve_column

        if setting != "value" or "column" not in self.model_fields_set:
            return super().options(setting, inputs)
        cells = inputs.table.frame[resolve_column(inputs.table.frame, self.column)]
        return convert_to_text(cells.dropna().drop_duplicates().head(_MAX_OPTIONS)).tolist()

    def describe_method(self) -> Iterator[MethodsSentence]:
        criterion = f"{self.column} {self.condition} {self.value}".strip()
        yield MethodsSentence(MethodsStage.INPUT, f"Rows were kept where {criterion}.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.rows import filter_rows

        return self.make_outputs(
            inputs, filter_rows(inputs.table.frame, **vars(self), reporter=ctx)
        )


class ChooseColumns(TableNode):
    """Keep some columns, in the order given, or drop them."""

    selects_samples = True
    column_settings = ("columns",)

    columns: str = make_list_field("The columns, separated by commas.", min_length=1)
    action: Literal["keep", "drop"] = Field(
        default="keep", description="Whether to keep or drop them."
    )

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_columns

        frame = inputs.table.frame
        names = resolve_columns(frame, self.columns)
        return self.make_outputs(
            inputs, frame[names] if self.action == "keep" else frame.drop(columns=names)
        )


class RenameColumns(TableNode):
    """Rename columns."""

    column_settings = ("columns",)

    columns: str = make_list_field("The current names, separated by commas.", min_length=1)
    to: str = Field(min_length=1, description="The new names, in the same order.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import require_unique_columns, resolve_columns

        old_names, new_names = (
            resolve_columns(inputs.table.frame, self.columns),
            split_names(self.to),
        )
        if len(old_names) != len(new_names):
            cause = (
                f"`columns` has {format_count(len(old_names), 'name')}, but `to` has "
                f"{len(new_names)}."
            )
            raise InputError(cause, "Give one new name for each column.")
        names = dict(zip(old_names, new_names, strict=True))
        renamed = require_unique_columns(inputs.table.frame.rename(columns=names))
        return self.make_outputs(inputs, renamed, names)


class SortRows(TableNode):
    """Sort the rows. Ties keep their order, and missing cells come last."""

    selects_samples = True
    column_settings = ("by",)

    by: str = make_list_field("The sort keys, in order of priority.", min_length=1)
    descending: bool = Field(default=False, description="Sort in descending order.")
    first: int | None = Field(default=None, ge=1, description="Keep only this many rows.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_columns
        from cogloom.nodes.table_ops.rows import sort_rows

        frame = inputs.table.frame
        ordered = sort_rows(frame, resolve_columns(frame, self.by), descending=self.descending)
        return self.make_outputs(inputs, ordered.iloc[: self.first])


class Duplicates(TableNode):
    """Drop or list duplicate rows."""

    selects_samples = True
    column_settings = ("columns",)

    columns: str = make_list_field("The columns to compare. By default all.", default="")
    keep: Literal["first", "last", "none", "only repeats"] = Field(
        default="first", description="Which rows of each duplicate set to keep."
    )

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import resolve_columns

        frame = inputs.table.frame
        keep: Any = self.keep if self.keep in ("first", "last") else False
        is_duplicate = frame.duplicated(resolve_columns(frame, self.columns) or None, keep)
        kept = frame[is_duplicate if self.keep == "only repeats" else ~is_duplicate]
        ctx.note(f"kept {len(kept):,} of {format_count(len(frame), 'row')}.")
        return self.make_outputs(inputs, kept)


class MissingValues(TableNode):
    """Drop the rows or columns that have a missing cell, or fill those cells with one value.

    Expression values need no filling: each classifier imputes them from its training samples.
    """

    column_settings = ("columns",)

    action: Literal["drop rows", "drop columns", "fill"] = Field(
        default="drop rows", description="How to handle missing cells."
    )
    columns: str = make_list_field("The columns to check. By default all.", default="")
    value: str = Field(default="0", description="The replacement value for `fill`.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        from cogloom.nodes.table_ops.columns import require_unique_columns, resolve_columns
        from cogloom.nodes.table_ops.rows import fill_missing

        frame = require_unique_columns(inputs.table.frame)
        names = resolve_columns(frame, self.columns) or list(frame.columns)
        if self.action == "fill":
            return self.make_outputs(inputs, fill_missing(frame, names, self.value))
        if self.action == "drop rows":
            kept = frame.dropna(subset=names)
        else:
            kept = frame.loc[:, ~(frame.isna().any().to_numpy() & frame.columns.isin(names))]
        ctx.note(
            f"kept {format_count(len(kept), 'row')} of {format_count(len(kept.columns), 'column')}."
        )
        return self.make_outputs(inputs, kept)


class Formula(TableNode):
    """Compute a column from the other cells of each row, such as `-log10(p)`.

    A formula has column names (`column("log FC")` for one with spaces), numbers, text in quotes,
    `+ - * / % **`, `== != < <= > >=`, `and`, `or`, `not`, and `A if TEST else B`. Its functions are
    `abs`, `sqrt`, `exp`, `log`, `log2`, `log10`, `round`, `min`, `max`, `missing`, `text`, `lower`,
    `upper` and `contains`. It cannot run code or access files.
    """

    formula: str = Field(min_length=1, max_length=2000, description="The expression.")
    name: str = Field(default="result", min_length=1, description="The column to add or replace.")

    def run(self, inputs: TablePort, ctx: Context) -> TablePort:
        import pandas as pd

        from cogloom.nodes.table_ops.formula import evaluate_formula

        frame = inputs.table.frame
        added = evaluate_formula(frame, self.formula).rename(self.name)
        if self.name in frame.columns:
            return self.make_outputs(inputs, frame.assign(**{self.name: added}))
        return self.make_outputs(inputs, pd.concat([frame, added], axis=1))
