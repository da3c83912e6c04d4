"""Nodes that validate a model on an independent cohort."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role, SampleCheck
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.tables.values import Table


class SelectBaseline(Node):
    """Select genes by t-test alone, as many as the primary model of the selection `like` has."""

    version = 2

    class Inputs(Ports):
        train: Dataset
        like: Selection

    class Outputs(Ports):
        selection: Selection

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.baseline import select_baseline

        return self.Outputs(selection=select_baseline(inputs.train, inputs.like))


class CheckCohorts(Node):
    """Run CheckSamples on a training cohort and on a validation cohort."""

    class Inputs(Ports):
        train: Dataset
        test: Dataset

    class Outputs(Ports):
        checks: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.quality_checks import check_cohorts

        return self.Outputs(checks=Table(check_cohorts(inputs.train, inputs.test, reporter=ctx)))


class CheckIndependence(SampleCheck):
    """Stop the run if fitted and tested samples are the same, by content, id or subject.

    The leakage check adds it wherever the graph alone does not show that they differ.
    """

    identified_types = (Dataset, Expression)

    def run(self, inputs: SampleCheck.Inputs, ctx: Context) -> SampleCheck.Outputs:
        from cogloom.nodes.evaluation.independence import check_independence

        check_independence(inputs.fitted, inputs.tested, **vars(self))
        return self.Outputs(is_independent=True)


class ScoreCohort(Node):
    """Score a model's predictions on one cohort, with 95% CIs and the baseline's metrics.

    `metrics` has one row per metric, with `value`, `low`, `high` and `baseline`. In `headline`,
    `p` is the permutation p-value of the AUC, and `conclusion` is as in a study.
    """

    version = 2
    role = Role.TESTS
    stochastic = True

    draws: int = Field(
        default=1999, ge=99, le=100_000, description="The number of resamples and of permutations."
    )

    class Inputs(Ports):
        test: Dataset
        predictions: Table
        baseline: Table

    class Outputs(Ports):
        headline: Table
        metrics: Table
        predictions: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.classification.novelty import warn_about_atypical_samples
        from cogloom.nodes.evaluation.external_validation import score_classes, score_cohort

        warn_about_atypical_samples(inputs.predictions.frame, ctx)
        score = score_classes if inputs.test.class_names else score_cohort
        arguments = inputs.test, inputs.predictions.frame, inputs.baseline.frame, self.draws
        headline, metrics, predictions = map(Table, score(*arguments, rng=ctx.rng, reporter=ctx))
        return self.Outputs(headline=headline, metrics=metrics, predictions=predictions)

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.EVALUATION,
            "The model was validated on an independent cohort, with 95% confidence intervals from "
            f"{self.draws:,} bootstrap resamples of its patients.",
        )
