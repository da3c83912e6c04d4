"""The node that summarises a cross-cohort study."""

from cogloom.engine.context import Context
from cogloom.engine.node import Ports
from cogloom.nodes.report.report_node import ReportNode
from cogloom.nodes.tables.values import Table


class CrossCohortReport(ReportNode):
    """Summarise leave-one-cohort-out performance and MetaAnalysis, with forest plots."""

    class Inputs(Ports):
        performance: Table
        genes: Table
        effects: Table
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.cross_cohort import make_cross_cohort_parts

        frames = {name: table.frame for name, table in vars(inputs).items()}
        return self.make_outputs(make_cross_cohort_parts(**frames))
