"""Base class of the report nodes."""

from collections.abc import Sequence

from cogloom.engine.node import Node, Ports, Role
from cogloom.nodes.report.values import Part, Report


class ReportNode(Node):
    """Base class of nodes whose only output is a report."""

    role = Role.PASSES

    class Outputs(Ports):
        report: Report

    def make_outputs(self, parts: Sequence[Part]) -> Outputs:
        return self.Outputs(report=Report(parts))
