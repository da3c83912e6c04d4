"""Nodes for k-fold cross-validation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.values import Value
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    from cogloom.nodes.kernels.arrays import IntArray


class Folds(Value):
    """A data set with the 1-based fold number of each sample."""

    holds_samples = True

    data: Dataset
    fold_numbers: IntArray


class AssignFolds(Node):
    """Assign samples to cross-validation folds, stratified by class and grouped by patient.

    Every fold contains both classes, so the number of folds is at most the number of patients in
    the smaller class. Wire `count` to a CountingLoop that contains TakeFold.
    """

    role = Role.PASSES
    stochastic = True

    folds: int = Field(default=10, ge=2, description="The requested number of folds.")

    Inputs = DatasetPort

    class Outputs(Ports):
        folds: Folds
        count: int

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.sampling.folds import assign_folds

        fold_numbers = assign_folds(inputs.data, self.folds, rng=ctx.rng, reporter=ctx)
        return self.Outputs(folds=Folds(inputs.data, fold_numbers), count=int(fold_numbers.max()))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f"Stratified cross-validation used up to {self.folds} folds, grouped by patient."
        yield MethodsSentence(MethodsStage.SAMPLING, text)


class TakeFold(Node):
    """Use one fold as the test set, and the other folds as the training set."""

    version = 2
    role = Role.PARTITIONS

    fold: int = Field(default=1, ge=1, description="The test fold. Wire the loop counter to it.")

    class Inputs(Ports):
        folds: Folds

    class Outputs(Ports):
        train: Dataset
        test: Dataset

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.sampling.folds import take_fold

        train, test = take_fold(inputs.folds.data, inputs.folds.fold_numbers, self.fold)
        return self.Outputs(train=train, test=test)


class SummariseFolds(Node):
    """Summarise a repeated cross-validation in one row.

    The columns are `folds`, `repeats`, and each metric's mean and SD between repeats. The SD
    measures sensitivity to the fold assignment; it is not a confidence interval.
    """

    role = Role.PASSES

    class Inputs(Ports):
        scores: Table

    class Outputs(Ports):
        performance: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.sampling.folds import summarise_folds

        return self.Outputs(performance=Table(summarise_folds(inputs.scores.frame)))
