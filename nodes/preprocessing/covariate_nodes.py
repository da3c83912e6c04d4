"""The node that adjusts a data set for covariates."""

from collections.abc import Sequence

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.table_ops.table_node import make_list_field


class AdjustCovariates(Node):
    """Remove each gene's linear dependence on sample annotations, such as batch, age or sex.

    The regression never uses the class. A split refits it on its training set, so this node may
    precede it, and FitModel saves it. TTest and FitLinearModel instead add the annotations to
    their model, and labels are permuted within their levels. Samples that lack one are excluded.
    """

    role = Role.PASSES

    covariates: str = make_list_field("Annotations to adjust for, such as age or sex.", default="")
    batch_column: str | None = Field(
        default=None,
        description="A covariate that is always categorical, and that new samples may lack.",
    )

    Inputs = DatasetPort
    Outputs = DatasetPort

    def options(self, setting: str, inputs: DatasetPort) -> Sequence[str]:
        return list(inputs.data.expression.annotations)

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.expression.adjustment import adjust_dataset
        from cogloom.nodes.expression.matrices import require_log_scale

        names = split_names(self.covariates)
        if not names and not self.batch_column:
            return inputs
        require_log_scale(inputs.data.expression)
        data = adjust_dataset(inputs.data, names, self.batch_column, reporter=ctx)
        text = (
            f"The analysis was adjusted for {' and '.join(data.covariate_names)}: as terms in "
            "linear models, and in any other step by taking the residuals of a regression that "
            "used neither the class nor any test sample."
        )
        ctx.describe_method(MethodsSentence(MethodsStage.PREPROCESSING, text))
        return DatasetPort(data=data)
