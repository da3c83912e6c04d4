"""Nodes that convert between tables and data sets, and that log-transform them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Node, Ports, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Expression
from cogloom.nodes.table_ops.table_node import TablePort
from cogloom.nodes.tables.values import Table

_ScaleSetting = Annotated[
    Literal["auto", "counts", "linear", "log"],
    Field(description="The scale of the input values. FPKM and TPM are linear."),
]


class ChooseClasses(Node):
    """Convert a table with one row per sample to a data set with class labels.

    Numeric columns are genes, unless their name (`age`, `batch`, ...) or their values show
    otherwise. Samples of other classes are excluded, and duplicate columns of a gene are averaged.
    Near-identical samples form one subject.
    """

    version = 2
    role = Role.PASSES
    selects_samples = True

    class_column: str = Field(default="class", description="The column of class labels.")
    positive: str | None = Field(
        default=None,
        description="The label of the class to detect, or a comma-separated list; `*` is a "
        "wildcard. Required unless the labels are pos/neg, positive/negative or case/control.",
    )
    negative: str | None = Field(
        default=None, description="The control labels. Required if more than one label remains."
    )
    classes: str | None = Field(
        default=None,
        description="Instead of positive and negative: `all`, or a comma-separated list of more "
        "than two classes. An item `name=label|label` merges or renames labels.",
    )
    group_column: str | None = Field(
        default=None,
        description="The column of subject ids, which are the unit of splits and gene tests. By "
        "default it is detected by name or by values; `none` disables that.",
    )
    annotations: str = Field(
        default="",
        description="Additional non-gene columns, separated by commas. `none` disables their "
        "detection by values.",
    )
    sample_filter: str | None = Field(
        default=None,
        max_length=2000,
        description="Keep the samples for which this is true, in the syntax of Formula, such as "
        '`lineage == "B" and age >= 18`.',
    )
    positive_label: str | None = Field(default=None, description="Renames the positive class.")
    negative_label: str | None = Field(default=None, description="Renames the negative class.")

    Inputs = TablePort
    Outputs = DatasetPort

    def options(self, setting: str, inputs: TablePort) -> Sequence[str]:
        from cogloom.nodes.expression.class_labels import list_class_options

        table = inputs.table
        return list_class_options(table.frame, table.annotations, setting, self.class_column)

    def run(self, inputs: TablePort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.expression.conversion import choose_classes
        from cogloom.nodes.expression.scaling import assign_scale
        from cogloom.nodes.preprocessing.sample_filter import find_matching_rows

        frame, formula = inputs.table.frame, self.sample_filter
        data = choose_classes(
            frame,
            included_rows=find_matching_rows(frame, formula, reporter=ctx) if formula else None,
            positive_label=self.positive_label,
            negative_label=self.negative_label,
            class_column=self.class_column,
            positive=self.positive,
            negative=self.negative,
            classes=self.classes,
            group_column=self.group_column,
            annotations=split_names(self.annotations),
            known_annotations=inputs.table.annotations,
            reporter=ctx,
        )
        return DatasetPort(data=assign_scale(data, inputs.table.scale))


class LogScale(Node):
    """Transform values to log2, and normalise them between samples.

    Counts become log2(CPM + 1) with TMM library sizes. Linear values become log2(max(x, 0) + 1);
    they and log values lose the trend of their log ratio to the mean profile. A panel of under 500
    genes is only transformed. A split refits the profile on its training set, so this node may
    precede it.
    """

    version = 2
    role = Role.PASSES

    scale: _ScaleSetting = "auto"
    normalise: bool = Field(
        default=True,
        description="Normalise between samples. Disable it if most genes may really differ, as "
        "in a large targeted panel or in data that were normalised to spike-ins.",
    )

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.expression.scaling import log_transform_dataset

        scale = None if self.scale == "auto" else self.scale
        data = log_transform_dataset(inputs.data, scale, normalise=self.normalise, reporter=ctx)
        return DatasetPort(data=data)


class AllSamples(Node):
    """Convert every row of a table to a sample for prediction, on a log2 scale.

    No class column is required.
    """

    version = 2
    role = Role.PASSES

    scale: _ScaleSetting = "auto"

    Inputs = TablePort

    class Outputs(Ports):
        expression: Expression

    def run(self, inputs: TablePort, ctx: Context) -> Outputs:
        from cogloom.nodes.expression.conversion import make_expression
        from cogloom.nodes.expression.scaling import log_transform_expression

        expression = make_expression(inputs.table.frame, inputs.table.annotations, ctx)
        expression = replace(expression, scale=inputs.table.scale)
        scale = None if self.scale == "auto" else self.scale
        return self.Outputs(expression=log_transform_expression(expression, scale, reporter=ctx))


class DatasetTable(Node):
    """Convert a data set to a table: `sample`, `class`, the annotations, then the genes."""

    role = Role.PASSES

    Inputs = DatasetPort
    Outputs = TablePort

    def run(self, inputs: DatasetPort, ctx: Context) -> TablePort:
        import pandas as pd

        from cogloom.nodes.expression.matrices import tabulate_values
        from cogloom.nodes.preprocessing.decomposition import make_sample_table

        genes = tabulate_values(inputs.data)
        return TablePort(table=Table(pd.concat([make_sample_table(inputs.data), genes], axis=1)))
