"""Nodes that fit, apply, read and write a saved model."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.planning.output_names import OutputFileName
from cogloom.nodes.classification.values import Model, Selection
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.tables.values import Table


class _ModelPort(Ports):
    model: Model


class _PredictionOutputs(Ports):
    predictions: Table
    genes: Table


class FitModel(Node):
    """Fit a model that can be saved and applied to samples from another cohort.

    It contains the selection's genes and classifier, the normalisation of `train`, and the
    correction for undersampling. A forest has at least 1,000 trees.
    """

    version = 2
    stochastic = True

    class Inputs(Ports):
        train: Dataset
        selection: Selection

    class Outputs(Ports):
        model: Model
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.classification.one_vs_rest import fit_any_model

        saved = fit_any_model(inputs.train, inputs.selection, rng=ctx.rng)
        return self.Outputs(model=Model(saved), pathways=Table(saved.make_pathway_table()))


class Predict(Node):
    """Apply a model to unlabelled samples, each independently.

    `predictions` has `sample`, `probability` (of the positive class), `predicted`, `genes` (the
    number of model genes measured) and `similarity` (the correlation with the training reference).
    `genes` has each gene's `shift` from its training mean, in SDs, after normalisation.

    `distance` is to the nearest training class, in SDs, and `atypical` marks values above 3. A
    model of more than two classes gives a column `probability_NAME` for each.
    """

    role = Role.PASSES

    class Inputs(Ports):
        model: Model
        samples: Expression

    Outputs = _PredictionOutputs

    def run(self, inputs: Inputs, ctx: Context) -> _PredictionOutputs:
        from cogloom.nodes.classification.novelty import warn_about_atypical_samples
        from cogloom.nodes.classification.one_vs_rest import predict_samples

        ctx.note(f"the model: {inputs.model.saved.describe()}")
        predictions, genes = predict_samples(inputs.model.saved, inputs.samples, reporter=ctx)
        warn_about_atypical_samples(predictions, ctx)
        return _PredictionOutputs(predictions=Table(predictions), genes=Table(genes))


class PredictCohort(Node):
    """Apply a model to labelled samples, as Predict does, and add the true label as `positive`.

    For more than two classes, the true label is in `class`.
    """

    applies_to = "test"

    class Inputs(Ports):
        model: Model
        test: Dataset

    Outputs = _PredictionOutputs

    def run(self, inputs: Inputs, ctx: Context) -> _PredictionOutputs:
        from cogloom.nodes.classification.one_vs_rest import predict_cohort

        predictions, genes = predict_cohort(inputs.model.saved, inputs.test, reporter=ctx)
        return _PredictionOutputs(predictions=Table(predictions), genes=Table(genes))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "A random forest in the final model had at least 1,000 trees."
        yield MethodsSentence(MethodsStage.EVALUATION, text)


class ModelReader(Node):
    """Read a model that a study saved. The file is JSON, and reading it executes no code."""

    role = Role.PASSES

    path: Path = Field(description="The model file.")

    Outputs = _ModelPort

    def run(self, inputs: Ports, ctx: Context) -> _ModelPort:
        from cogloom.nodes.classification.model_file import read_model

        return _ModelPort(model=Model(read_model(ctx.read(self.path), self.path.name)))


class ModelWriter(Node):
    """Write a model to the output directory, as JSON."""

    role = Role.PASSES
    accesses_filesystem = True

    file: OutputFileName = Field(
        default="model.json", description="The file name, without a directory."
    )

    Inputs = _ModelPort

    def run(self, inputs: _ModelPort, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.classification.model_file import serialise_model

        ctx.write(self.file, serialise_model(inputs.model.saved))
        return Ports()
