"""The node that fits moderated linear models."""

from collections.abc import Sequence

from cogloom.engine.context import Context
from cogloom.engine.node import Node, Ports
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.table_ops.table_node import make_list_field
from cogloom.nodes.tables.values import Table


class FitLinearModel(Node):
    """Test each gene with limma's moderated t-statistic, from two replicates a group.

    Counts are filtered, normalised by TMM and weighted by voom. Samples of one subject are paired
    if they are in different groups, and merged if they are in the same one.

    `genes` has `contrast`, `gene`, `mean_expression`, `log_fc`, `standard_error`, `t`, `p` and
    `fdr`, sorted by `p` within each contrast. `model` is the input of GeneSetTest.
    """

    covariates: str = make_list_field(
        "Annotations to adjust for, such as batch or age.", default=""
    )
    factors: str = make_list_field(
        "Annotations whose values, joined by a full stop, are the groups.", default="class"
    )
    contrasts: str = make_list_field(
        "Formulas such as `(a + b) / 2 - c`. By default each pair of groups.", default=""
    )

    Inputs = DatasetPort

    class Outputs(Ports):
        genes: Table
        model: LinearModel

    def options(self, setting: str, inputs: DatasetPort) -> Sequence[str]:
        return [] if setting == "contrasts" else ["class", *inputs.data.expression.annotations]

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.differential.linear_model import build_linear_model, tabulate_contrasts

        model = build_linear_model(
            inputs.data,
            split_names(self.covariates),
            factors=split_names(self.factors),
            contrasts=split_names(self.contrasts),
            reporter=ctx,
        )
        return self.Outputs(genes=Table(tabulate_contrasts(model)), model=model)
