"""Internal nodes that plan, evaluate and record a study's splits."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.evaluation.values import SplitContext, SplitResults, StudyDesign
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table


class _SplitSelectionPorts(Ports):
    selection: Selection
    round: SplitContext


class PlanStudy(Node):
    """Plan `splits` splits for the observed labels, and as many for each label permutation.

    Wire `rounds` to the loop count, and pass `design` into the loop. `checks` is the table from
    CheckSamples, which is included in the study's results.
    """

    version = 2
    role = Role.PASSES
    stochastic = True
    internal = True

    splits: int = Field(default=100, ge=1, le=10_000, description="The number of splits.")
    permutations: int = Field(
        default=0, ge=0, le=9_999, description="Permutations of the whole study, for an exact p."
    )
    chance_shuffles: int = Field(
        default=99,
        ge=0,
        le=9_999,
        description="Permutations of the baseline, for an approximate p.",
    )

    class Inputs(Ports):
        data: Dataset
        checks: Table

    class Outputs(Ports):
        design: StudyDesign
        rounds: int

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.splits import plan_study

        counts = self.splits, self.permutations, self.chance_shuffles
        design = plan_study(inputs.data, inputs.checks, *counts, ctx.rng)
        if design.confounders:
            text = f"Labels were permuted within the levels of {' and '.join(design.confounders)}."
            ctx.describe_method(MethodsSentence(MethodsStage.EVALUATION, text))
        if self.permutations:
            ctx.note(f"the splits after the first {self.splits} have permuted labels.")
        return self.Outputs(design=design, rounds=self.splits * (1 + len(design.permutations)))

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.SAMPLING,
            f"Performance was estimated over {format_count(self.splits, 'random split')}, with "
            "feature selection repeated on each training set.",
        )
        if self.chance_shuffles:
            yield MethodsSentence(
                MethodsStage.EVALUATION,
                "The null distribution of the AUC was approximated with t-test selection and a "
                "random forest on the same splits, under "
                f"{format_count(self.chance_shuffles, 'label permutation')}.",
            )
        if self.permutations:
            permutations = format_count(self.permutations, "label permutation")
            text = f"For an exact p-value, the whole analysis was repeated on {permutations}."
            yield MethodsSentence(MethodsStage.EVALUATION, text)


class StartRound(Node):
    """Output the samples for one split of a study, with observed or permuted labels."""

    role = Role.PASSES
    internal = True

    number: int = Field(ge=1, description="The loop counter.")

    class Inputs(Ports):
        design: StudyDesign

    class Outputs(Ports):
        data: Dataset
        round: SplitContext

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.splits import start_split

        data, context = start_split(inputs.design, self.number)
        return self.Outputs(data=data, round=context)


class CountModels(Node):
    """Count the models that a split evaluates: all, or only the primary if labels are permuted."""

    role = Role.PASSES
    internal = True

    Inputs = _SplitSelectionPorts

    class Outputs(Ports):
        count: int
        learner: Learner

    def run(self, inputs: _SplitSelectionPorts, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.splits import get_evaluated_tops

        tops = get_evaluated_tops(inputs.selection, inputs.round)
        return self.Outputs(count=len(tops), learner=inputs.selection.learner)


class ModelGenes(Node):
    """List the genes of one of the models that CountModels counted, as TopGenes does."""

    role = Role.PASSES
    internal = True

    number: int = Field(ge=1, description="The loop counter.")

    Inputs = _SplitSelectionPorts

    class Outputs(Ports):
        genes: Table

    def run(self, inputs: _SplitSelectionPorts, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.splits import get_evaluated_tops

        top = get_evaluated_tops(inputs.selection, inputs.round)[: self.number][-1]
        return self.Outputs(genes=inputs.selection.get_genes(top))


class Baseline(Node):
    """Predict the test set from genes selected by t-test alone, without pathways.

    Each model of the selection is matched in gene count and classifier. Both tables have a column
    `top`, and are empty for a split with permuted labels.
    """

    version = 2
    applies_to = "test"
    stochastic = True
    internal = True

    class Inputs(_SplitSelectionPorts):
        train: Dataset
        test: Dataset

    class Outputs(Ports):
        predictions: Table
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.baseline import EMPTY_PREDICTIONS, predict_baseline

        predictions = genes = EMPTY_PREDICTIONS
        if inputs.round.has_observed_labels:
            datasets = inputs.train, inputs.test
            predictions, genes = predict_baseline(*datasets, inputs.selection, rng=ctx.rng)
        return self.Outputs(predictions=predictions, genes=genes)

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "The baseline used the same splits and number of genes, selected by t-test alone."
        yield MethodsSentence(MethodsStage.EVALUATION, text)


class ChanceScores(Node):
    """Score t-test selection and a forest on one split, under each baseline permutation.

    The columns are `shuffle` (the permutation number) and `auc`, which is missing if the training
    or test set has only one class. It is independent of the method, so compared methods share it.
    """

    version = 2
    applies_to = "test"
    stochastic = True
    internal = True

    genes: int = Field(default=30, ge=1, description="The number of genes per forest.")

    class Inputs(Ports):
        train: Dataset
        test: Dataset
        round: SplitContext

    class Outputs(Ports):
        scores: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        import pandas as pd

        from cogloom.nodes.evaluation.baseline import compute_null_aucs

        arguments = inputs.train, inputs.test, inputs.round.baseline_permutations
        aucs = compute_null_aucs(*arguments, self.genes, rng=ctx.rng, reporter=ctx)
        scores = pd.DataFrame({"shuffle": range(1, len(aucs) + 1), "auc": aucs})
        return self.Outputs(scores=Table(scores))


class RecordRound(Node):
    """Combine the results of one split into a single value, for the loop to collect."""

    role = Role.PASSES
    internal = True

    class Inputs(_SplitSelectionPorts):
        scores: Table
        predictions: Table
        baseline_scores: Table
        baseline_predictions: Table
        baseline_genes: Table
        chance: Table

    class Outputs(Ports):
        trial: SplitResults

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.splits import record_observed_split, record_permuted_split

        if not inputs.round.has_observed_labels:
            return self.Outputs(trial=record_permuted_split(inputs.selection, inputs.scores.frame))
        results = record_observed_split(
            inputs.selection,
            inputs.scores.frame,
            inputs.predictions.frame,
            inputs.baseline_scores.frame,
            inputs.baseline_predictions.frame,
            {"baseline_genes": inputs.baseline_genes, "chance": inputs.chance},
        )
        return self.Outputs(trial=results)
