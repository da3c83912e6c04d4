"""Nodes that assemble a report, and nodes that write it."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import ClassVar

from pydantic import Field, field_validator

from cogloom.engine.context import Context
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import Node, Ports, Role
from cogloom.engine.planning.output_names import OutputFileName
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.values import Network
from cogloom.nodes.report.report_node import ReportNode
from cogloom.nodes.report.values import Report, TableBlock, TextBlock, get_parts
from cogloom.nodes.tables.values import Table


class _OptionalReportPort(Ports):
    report: Report | None = None


class ReportText(ReportNode):
    """Add a heading, some text or both to a report, or begin one with them.

    The text is shown as it is. An empty line starts a new paragraph.
    """

    heading: str = Field(default="", description="The heading.")
    text: str = Field(default="", description="Plain text.")

    Inputs = _OptionalReportPort

    def run(self, inputs: _OptionalReportPort, ctx: Context) -> ReportNode.Outputs:
        return self.make_outputs([*get_parts(inputs.report), TextBlock(self.heading, self.text)])


class ReportFigures(ReportNode):
    """Add up to four figures to a report, or begin one with them. Narrow figures are paired."""

    class Inputs(_OptionalReportPort):
        figure: Figure
        figure_2: Figure | None = None
        figure_3: Figure | None = None
        figure_4: Figure | None = None

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        figures = inputs.figure, inputs.figure_2, inputs.figure_3, inputs.figure_4
        return self.make_outputs([*get_parts(inputs.report), *filter(None, figures)])


class ReportTable(ReportNode):
    """Add a sortable table to a report, or begin one with it. In a workbook it is a whole sheet.

    An unsorted table of genes and p-values is sorted by significance.
    """

    title: str = Field(default="Table", min_length=1, description="Title, and sheet name.")
    text: str = Field(default="", description="A note above the table.")
    columns: str = Field(
        default="", description="Columns to show in HTML, separated by commas. By default all."
    )
    rows: int = Field(default=200, ge=1, le=10_000, description="Maximum rows in HTML.")

    class Inputs(_OptionalReportPort):
        table: Table

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        return list(inputs.table.frame.columns) if setting == "columns" else []

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.genes.significance_order import sort_by_significance
        from cogloom.nodes.tables.columns import find_column

        frame = sort_by_significance(inputs.table.frame)
        requested = filter(str.strip, self.columns.split(","))
        names = [str(frame.columns[find_column(frame, name)]) for name in requested]
        block = TableBlock(
            self.title, self.text, Table(frame), {name: name for name in names}, self.rows
        )
        return self.make_outputs([*get_parts(inputs.report), block])


class JoinReports(ReportNode):
    """Put one report after another, such as an overview before the sections that a loop made."""

    class Inputs(Ports):
        first: Report
        second: Report

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        return self.make_outputs([*inputs.first.parts, *inputs.second.parts])


class _Writer(Node):
    role = Role.PASSES
    accesses_filesystem = True
    extension: ClassVar[str]

    @field_validator("file", check_fields=False)
    @classmethod
    def _validate_extension(cls, file: str) -> str:
        if PurePath(file).suffix.lower() != cls.extension:
            raise ValueError(f"Use the extension {cls.extension}")
        return file


class ReportWriter(_Writer):
    """Write a report as one web page, which needs no network and prints well.

    It adds the notes and warnings of upstream nodes, a methods paragraph from their settings, the
    references, and the command that reproduces the run.
    """

    extension = ".html"

    file: OutputFileName = Field(default="report.html", description="File name.")
    title: str = Field(default="", description="By default the workflow's.")

    class Inputs(Ports):
        report: Report

    def run(self, inputs: Inputs, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.report.page import write_page

        ctx.write(self.file, write_page(inputs.report, ctx.provenance, self.title))
        return Ports()


class WorkbookWriter(_Writer):
    """Write a report's tables as one Excel workbook, with a sheet for each title.

    Chain ReportTable nodes to choose them. Tables of the same title in a loop's sections share a
    sheet. Text stays text: no gene name becomes a date, and nothing a formula.
    """

    extension = ".xlsx"

    file: OutputFileName = Field(default="tables.xlsx", description="File name.")

    class Inputs(Ports):
        report: Report

    def run(self, inputs: Inputs, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.report.workbook import collect_sheets, write_workbook

        ctx.write(self.file, write_workbook(collect_sheets(inputs.report)))
        return Ports()


class GraphMLWriter(_Writer):
    """Write active subnetworks as one graph, for Cytoscape.

    A gene has `name`, `significant`, `subnetworks` (their numbers), `best_subnetwork` and, if it is
    significant, `change` and `p`. Genes are joined where they interact within a subnetwork.
    """

    version = 2
    extension = ".graphml"

    file: OutputFileName = Field(default="subnetworks.graphml", description="File name.")
    max_subnetworks: int = Field(default=10, ge=1, description="Number of top subnetworks.")

    class Inputs(Ports):
        subnetworks: SubnetworkSets
        network: Network

    def run(self, inputs: Inputs, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.report.graphml import write_graphml

        ctx.write(
            self.file, write_graphml(inputs.subnetworks, inputs.network, self.max_subnetworks)
        )
        return Ports()
