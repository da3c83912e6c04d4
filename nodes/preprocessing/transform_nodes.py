"""Nodes that fit a transformation or a clustering on samples."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table


class _TransformInputs(Ports):
    train: Dataset
    test: Dataset | None = None

    @property
    def datasets(self) -> tuple[Dataset, Dataset]:
        """The training and test sets. An unconnected `test` becomes an empty data set."""
        return self.train, self.test or self.train.take(self.train.rows[:0])


class _TransformOutputs(Ports):
    train: Dataset
    test: Dataset


class QuantileNormalise(Node):
    """Quantile-normalise every sample to the mean distribution of the training samples."""

    applies_to = "test"

    Inputs = _TransformInputs
    Outputs = _TransformOutputs

    def run(self, inputs: _TransformInputs, ctx: Context) -> _TransformOutputs:
        from cogloom.nodes.preprocessing.corrections import normalise_quantiles

        train, test = normalise_quantiles(*inputs.datasets)
        return _TransformOutputs(train=train, test=test)

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.TRAINING_PREPARATION, "Samples were quantile-normalised."
        )


class CorrectBatches(Node):
    """Subtract each batch's offset from every gene.

    The offsets come from a linear model of class and batch on the training set, as in limma's
    removeBatchEffect. Test labels are never used. To test genes, prefer AdjustedGeneTest:
    p-values computed from corrected data are anti-conservative.
    """

    applies_to = "test"

    batch_column: str = Field(default="batch", description="The annotation that names the batch.")

    Inputs = _TransformInputs
    Outputs = _TransformOutputs

    def options(self, setting: str, inputs: _TransformInputs) -> Sequence[str]:
        return list(inputs.train.expression.annotations)

    def run(self, inputs: _TransformInputs, ctx: Context) -> _TransformOutputs:
        from cogloom.nodes.preprocessing.corrections import remove_batch_effects

        train, test = remove_batch_effects(*inputs.datasets, self.batch_column, reporter=ctx)
        return _TransformOutputs(train=train, test=test)

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f'Batch effects of "{self.batch_column}" were removed with a linear model per gene.'
        yield MethodsSentence(MethodsStage.TRAINING_PREPARATION, text)


class PrincipalComponents(Node):
    """Replace the genes by the principal components of the training set, `PC1`, `PC2`, ...

    Genes are centred but not scaled. `variance` has each component's explained variance ratio.
    """

    applies_to = "test"

    components: int = Field(default=10, ge=1, description="The maximum number of components.")

    Inputs = _TransformInputs

    class Outputs(_TransformOutputs):
        variance: Table

    def run(self, inputs: _TransformInputs, ctx: Context) -> Outputs:
        import pandas as pd

        from cogloom.nodes.preprocessing.decomposition import project_on_components

        train, test, ratios = project_on_components(*inputs.datasets, self.components)
        variance = pd.DataFrame({"component": train.expression.genes, "share": ratios})
        return self.Outputs(train=train, test=test, variance=Table(variance))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f"Expression was projected on up to {self.components} principal components."
        yield MethodsSentence(MethodsStage.TRAINING_PREPARATION, text)


class ClusterSamples(Node):
    """Cluster the samples by k-means, ignoring their labels, and list each with its `cluster`."""

    stochastic = True

    clusters: int = Field(default=2, ge=1, le=10_000, description="The number of clusters.")

    Inputs = DatasetPort

    class Outputs(Ports):
        samples: Table

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.preprocessing.decomposition import cluster_samples

        return self.Outputs(samples=Table(cluster_samples(inputs.data, self.clusters, rng=ctx.rng)))
