"""Chart nodes for any table."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Ports
from cogloom.nodes.plots.figure_node import FigureNode
from cogloom.nodes.tables.values import Table


class _TablePort(Ports):
    table: Table


class _ChartNode(FigureNode):
    numeric_settings: ClassVar[tuple[str, ...]] = ("x", "y", "value")

    Inputs = _TablePort

    def options(self, setting: str, inputs: _TablePort) -> Sequence[str]:
        frame = inputs.table.frame
        if setting in self.numeric_settings:
            return list(frame.select_dtypes(["number", "bool"]).columns)
        return list(frame.columns) if setting in ("category", "colour", "label") else []


class ScatterPlot(_ChartNode):
    """Draw a point for each row of a table."""

    x: str = Field(description="Numeric column for the x axis.")
    y: str = Field(description="Numeric column for the y axis.")
    colour: str | None = Field(default=None, description="Categorical or numeric column.")
    label: str | None = Field(default=None, description="Column that labels the first 50 points.")

    def run(self, inputs: _TablePort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.table_charts import plot_scatter

        return self.Outputs(figure=plot_scatter(inputs.table.frame, **self.model_dump()))


class BarChart(_ChartNode):
    """Draw a bar for each category of a table, in the table's order.

    A bar is the mean `value` of its category's rows, or their number if `value` is not set.
    """

    version = 2

    category: str = Field(description="Categorical column: one bar per value.")
    value: str | None = Field(default=None, description="Numeric column to plot.")
    max_categories: int = Field(default=30, ge=1, le=300, description="Maximum number of bars.")

    def run(self, inputs: _TablePort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.table_charts import plot_bars

        return self.Outputs(figure=plot_bars(inputs.table.frame, **self.model_dump()))


class BoxPlot(_ChartNode):
    """Draw a column's distribution, with a box for each category and a point for each row."""

    version = 2

    value: str = Field(description="Numeric column to plot.")
    category: str | None = Field(default=None, description="Categorical column: one box per value.")
    max_categories: int = Field(default=30, ge=1, le=300, description="Maximum number of boxes.")

    def run(self, inputs: _TablePort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.table_charts import plot_boxes

        return self.Outputs(figure=plot_boxes(inputs.table.frame, **self.model_dump()))


class Histogram(_ChartNode):
    """Draw the histogram of a numeric column."""

    value: str = Field(description="Numeric column to plot.")
    colour: str | None = Field(default=None, description="Categorical column to overlay by.")
    bins: int = Field(default=30, ge=1, le=1000, description="Maximum number of bins.")

    def run(self, inputs: _TablePort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.table_charts import plot_histogram

        return self.Outputs(figure=plot_histogram(inputs.table.frame, **self.model_dump()))
