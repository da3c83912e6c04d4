"""Nodes that report differential expression and gene set enrichment."""

from cogloom.engine.context import Context
from cogloom.engine.node import Node, Ports, Role
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.report.report_node import ReportNode
from cogloom.nodes.report.values import Report
from cogloom.nodes.tables.values import Table


class DifferentialReport(Node):
    """Report each contrast of FitLinearModel and GeneSetTest: a summary, figures and tables.

    `headline` has a row for each contrast, with its numbers of significant genes and gene sets.
    """

    role = Role.PASSES

    class Inputs(Ports):
        model: LinearModel
        genes: Table
        pathways: Table

    class Outputs(Ports):
        report: Report
        headline: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.report.differential import make_differential_report

        frames = inputs.genes.frame, inputs.pathways.frame
        parts, headline = make_differential_report(inputs.model, *frames)
        return self.Outputs(report=Report(parts), headline=Table(headline))


class GseaReport(ReportNode):
    """Report RunPrerankedGsea: a summary, the top sets, their running scores and the table."""

    class Inputs(Ports):
        pathways: Table
        ranking: Table
        gene_sets: GeneSets

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.gsea import make_gsea_report

        frames = inputs.pathways.frame, inputs.ranking.frame
        return self.make_outputs(make_gsea_report(*frames, inputs.gene_sets))
