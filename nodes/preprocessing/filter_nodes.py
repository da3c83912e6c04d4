"""Nodes that filter genes."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import LeakageRemedy, MethodsSentence, MethodsStage, Node
from cogloom.nodes.expression.ports import DatasetPort

_LEVEL_REMEDY = LeakageRemedy("Or use the Study setting min_expression.")
_VARIANCE_REMEDY = LeakageRemedy("Or use the Study setting variable_genes.")


class DropLowCounts(Node):
    """Remove genes with low read counts. Data that were not counts pass through unchanged.

    A gene is kept if it has `reads` reads in at least as many samples as the smaller class has.
    """

    reads: float = Field(default=10, ge=0, description="Minimum reads, at the median library size.")

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.preprocessing.filters import drop_low_counts

        if inputs.data.expression.library_sizes is not None:
            text = (
                f"Genes were required to have at least {self.reads:g} reads in as many samples as "
                "the smaller class."
            )
            ctx.describe_method(MethodsSentence(MethodsStage.TRAINING_PREPARATION, text))
        return DatasetPort(data=drop_low_counts(inputs.data, self.reads))


class DropLowExpression(Node):
    """Remove genes that reach an expression level in too few samples.

    In a study, filter the training set. The test set needs no filter, because a model uses only
    the genes that it was trained on.
    """

    level: Annotated[float | None, _LEVEL_REMEDY] = Field(
        default=None, description="Minimum log2 expression. If unset, all genes are kept."
    )
    share: float = Field(
        default=0.2, ge=0, le=1, description="The fraction of samples that must reach `level`."
    )

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.preprocessing.filters import drop_low_expression

        if self.level is None:
            return inputs
        data = drop_low_expression(inputs.data, self.level, self.share, reporter=ctx)
        return DatasetPort(data=data)

    def describe_method(self) -> Iterator[MethodsSentence]:
        if self.level is not None:
            yield MethodsSentence(
                MethodsStage.TRAINING_PREPARATION,
                f"Genes were required to have log2 expression ≥ {self.level:g} in at least "
                f"{self.share:.0%} of samples.",
            )


class KeepVariableGenes(Node):
    """Keep the genes with the highest variance. In a study, filter the training set."""

    genes: Annotated[int | None, _VARIANCE_REMEDY] = Field(
        default=None, ge=1, description="The number of genes. If unset, all genes are kept."
    )

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.preprocessing.filters import keep_most_variable

        if self.genes is None:
            return inputs
        return DatasetPort(data=keep_most_variable(inputs.data, self.genes, reporter=ctx))

    def describe_method(self) -> Iterator[MethodsSentence]:
        if self.genes is not None:
            text = f"The {self.genes:,} most variable genes were retained."
            yield MethodsSentence(MethodsStage.TRAINING_PREPARATION, text)
