"""Nodes that split, undersample or permute a data set."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Dataset


class StratifiedSplit(Node):
    """Split samples into a training and a test set, stratified by class and grouped by patient.

    The test set has at least two samples of each class, or one if the class has fewer than six.
    The normalisation is refitted on the training set.
    """

    version = 2
    role = Role.PARTITIONS
    stochastic = True

    test_share: float = Field(default=0.1, gt=0, lt=1, description="The test set's fraction.")

    Inputs = DatasetPort

    class Outputs(Ports):
        train: Dataset
        test: Dataset

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.sampling.resampling import split_dataset

        train, test = split_dataset(inputs.data, self.test_share, ctx.rng)
        return self.Outputs(train=train, test=test)

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.SAMPLING,
            f"Samples were split into a training set and a test set of about "
            f"{100 * self.test_share:g}% (more in small studies), stratified by class and grouped "
            "by patient.",
        )


class UnderSample(Node):
    """Randomly remove samples of the majority class. Apply it to the training set only.

    Models fitted on the output correct their probabilities to the class balance of the input.
    """

    version = 2
    role = Role.PASSES
    stochastic = True

    ratio: float = Field(
        default=2, ge=1, description="The maximum ratio of majority to minority class size."
    )

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.sampling.resampling import undersample

        data = undersample(inputs.data, self.ratio, ctx.rng)
        if len(data.rows) < len(inputs.data.rows):
            text = (
                f"For training, the majority class was undersampled to at most {self.ratio:g} "
                "times the size of the minority class, and probabilities were corrected to the "
                "original class balance."
            )
            ctx.describe_method(MethodsSentence(MethodsStage.TRAINING_PREPARATION, text))
        return DatasetPort(data=data)


class ShuffleLabels(Node):
    """Permute the class labels, to run an analysis under the null hypothesis.

    Labels are swapped within each patient who has both classes, and permuted among the others.
    """

    version = 2
    role = Role.PASSES
    stochastic = True

    Inputs = DatasetPort
    Outputs = DatasetPort

    def run(self, inputs: DatasetPort, ctx: Context) -> DatasetPort:
        from cogloom.nodes.sampling.permutations import permute_labels

        return DatasetPort(data=permute_labels(inputs.data, ctx.rng))

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.PREPROCESSING, "The class labels were randomly permuted."
        )
