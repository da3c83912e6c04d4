"""Nodes that check a data set, and that assemble, unpack and compare study results."""

from collections.abc import Iterator

from cogloom.engine.context import Context
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.classification.values import Model
from cogloom.nodes.evaluation.values import SplitResults, StudyDesign, StudyResults
from cogloom.nodes.expression.ports import DatasetPort
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table


class _SplitResultsPorts(Ports):
    design: StudyDesign
    trials: SplitResults


class _StudyResultsPort(Ports):
    findings: StudyResults


class CheckSamples(Node):
    """Warn of duplicate samples, outliers, and annotations that predict the class.

    The columns are `check`, `subject`, `value` (a correlation, or the annotation's AUC) and
    `message`. No sample is removed. A study permutes labels within those annotations' levels.
    """

    version = 2
    role = Role.PASSES

    Inputs = DatasetPort

    class Outputs(Ports):
        checks: Table

    def run(self, inputs: DatasetPort, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.quality_checks import check_samples

        return self.Outputs(checks=Table(check_samples(inputs.data, reporter=ctx)))


class OpenTrials(Node):
    """Unpack the results of a study's splits with observed labels, for the Summarise nodes."""

    role = Role.PASSES
    internal = True

    Inputs = _SplitResultsPorts

    class Outputs(Ports):
        data: Dataset
        splits: int
        scores: Table
        rankings: Table
        chosen: Table

    def run(self, inputs: _SplitResultsPorts, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.significance import get_selected_genes, get_split_tables

        genes = get_selected_genes(get_split_tables(inputs.trials))
        return self.Outputs(
            data=inputs.design.data,
            splits=inputs.design.split_count,
            scores=inputs.trials.tables["scores"],
            rankings=inputs.trials.tables["rankings"],
            chosen=Table(genes),
        )


class WeighEvidence(Node):
    """Compare a study's summaries with the baseline and the null distribution.

    It adds confidence intervals, stability, permutation p-values and the conclusion. `headline`
    reports the prespecified model, because choosing the best one would be selection on test data.
    """

    version = 2
    internal = True

    class Inputs(_SplitResultsPorts):
        performance: Table
        splits: Table
        pathways: Table
        genes: Table
        model: Model

    Outputs = _StudyResultsPort

    def run(self, inputs: Inputs, ctx: Context) -> _StudyResultsPort:
        from cogloom.nodes.evaluation.significance import assess_significance, get_split_tables

        design = inputs.design
        summaries = inputs.performance.frame, inputs.splits.frame, inputs.pathways.frame
        frames = assess_significance(
            design, get_split_tables(inputs.trials), *summaries, reporter=ctx
        )
        tables = {name: Table(frame) for name, frame in frames.items()}
        tables |= {"genes": inputs.genes, "checks": design.checks}
        return _StudyResultsPort(findings=StudyResults(tables, [design.data], [inputs.model], [[]]))

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.EVALUATION,
            "The AUC's confidence interval was a score interval (Newcombe 2006), widened for "
            "cross-validation. Differences in AUC used the corrected resampled t-test (Nadeau and "
            "Bengio 2003).",
        )


class OpenFindings(Node):
    """Unpack a study's results into tables. docs/evidence.md describes their columns."""

    role = Role.PASSES

    Inputs = _StudyResultsPort

    class Outputs(Ports):
        data: list[Dataset]
        headline: Table
        performance: Table
        splits: Table
        pathways: Table
        genes: Table
        predictions: Table
        chance: Table
        checks: Table

    def run(self, inputs: _StudyResultsPort, ctx: Context) -> Outputs:
        return self.Outputs(data=list(inputs.findings.datasets), **inputs.findings.tables)


class Brief(Node):
    """Summarise each study for the terminal: its metrics, and the pathways and genes that pass.

    `chance` is the central 95% of the approximate null distribution. `p` is the p-value of the
    exact permutation test, if there was one.
    """

    role = Role.PASSES
    internal = True

    Inputs = _StudyResultsPort

    class Outputs(Ports):
        answer: Table
        leading: Table

    def run(self, inputs: _StudyResultsPort, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.summaries import make_console_summary

        tables = inputs.findings.tables
        metrics, pathways = make_console_summary(tables["headline"].frame, tables["genes"].frame)
        return self.Outputs(answer=Table(metrics), leading=Table(pathways))


class SaveModels(Node):
    """Write the final model of each study to the output directory.

    A single model is `model.json`. Several are named after their data sets: `model_ALL.json`.
    """

    role = Role.PASSES
    accesses_filesystem = True

    Inputs = _StudyResultsPort

    def run(self, inputs: _StudyResultsPort, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.classification.model_file import serialise_model
        from cogloom.nodes.evaluation.model_names import make_model_file_names

        results = inputs.findings
        for name, model in zip(make_model_file_names(results.labels), results.models, strict=True):
            ctx.write(name, serialise_model(model.saved))
        return Ports()


class CompareMethods(Node):
    """Compare the results of several methods on the same splits.

    `differences` has each method's AUC minus that of every later method and of its baseline, with
    a 95% CI and a p-value from the corrected resampled t-test (Nadeau and Bengio 2003).
    """

    version = 2
    role = Role.PASSES

    Inputs = _StudyResultsPort

    class Outputs(Ports):
        comparison: Table
        differences: Table

    def run(self, inputs: _StudyResultsPort, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.method_comparison import (
            compute_auc_differences,
            tabulate_methods,
        )

        tables = {name: table.frame for name, table in inputs.findings.tables.items()}
        return self.Outputs(
            comparison=Table(tabulate_methods(tables["performance"])),
            differences=Table(compute_auc_differences(tables)),
        )
