"""Nodes that summarise the results of the bundled studies."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.errors import InputError
from cogloom.engine.node import Marker, Node, Ports, Role
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.classification.values import Model
from cogloom.nodes.evaluation.values import StudyResults
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.io.quantifier_files import QUANTIFIER_FILES
from cogloom.nodes.reference_data.catalogues import GEO_DATA
from cogloom.nodes.report.report_node import ReportNode
from cogloom.nodes.report.values import Report, TableBlock, get_parts
from cogloom.nodes.tables.values import Table

_CohortFile = Annotated[
    Path | None,
    GEO_DATA,
    Marker.DIRECTORY,
    QUANTIFIER_FILES,
    Field(description="The cohort's data file, which the summary names."),
]


class _SignificancePorts(Ports):
    headline: Table
    chance: Table


class _StudyTablePorts(_SignificancePorts):
    performance: Table
    predictions: Table
    pathways: Table
    genes: Table


class _StudyPorts(_StudyTablePorts):
    data: Dataset


class ListDatasets(Node):
    """List the names in a table's `dataset` column, for a ForEach loop over PickDataset."""

    internal = True
    role = Role.PASSES

    class Inputs(Ports):
        table: Table

    class Outputs(Ports):
        names: list[str]

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.plots.study_tables import get_texts

        return self.Outputs(names=list(dict.fromkeys(get_texts(inputs.table.frame, "dataset"))))


class PickDataset(Node):
    """Extract one data set's samples and table rows from the results of a loop over data sets."""

    internal = True
    role = Role.PASSES

    dataset: str = Field(description="A value of the `dataset` column.")
    contrast: str = Field(
        default="", description="A value of the `contrast` column. Empty keeps all."
    )

    class Inputs(Ports):
        findings: StudyResults

    Outputs = _StudyPorts

    def run(self, inputs: Inputs, ctx: Context) -> _StudyPorts:
        from cogloom.nodes.expression.multiclass import select_contrast
        from cogloom.nodes.plots.study_tables import filter_by_label, get_unique_labels

        all_tables = inputs.findings.tables
        names = get_unique_labels(all_tables["headline"].frame, "dataset")
        if self.dataset not in names:
            raise InputError(
                f'unknown `dataset` "{self.dataset}".', suggest_name(self.dataset, names)
            )
        frames = {
            name: filter_by_label(all_tables[name].frame, "dataset", self.dataset)
            for name in _StudyTablePorts.get_ports()
        }
        data = inputs.findings.datasets[names.index(self.dataset)]
        if self.contrast:
            data = select_contrast(data, self.contrast)
            frames = {n: filter_by_label(f, "contrast", self.contrast) for n, f in frames.items()}
        return _StudyPorts(data=data, **{name: Table(frame) for name, frame in frames.items()})


class StudyReport(ReportNode):
    """Summarise one data set's classification, against the baseline and the null distribution.

    The report has that summary, then `figures`, then the tables of pathways, genes and performance.
    """

    group: str = Field(default="pathway", min_length=1, description="The noun for a gene group.")

    class Inputs(_StudyPorts):
        figures: Report | None = None

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.study import make_study_tables, summarise_study

        tables = {name: getattr(inputs, name) for name in _StudyTablePorts.get_ports()}
        frames = {name: table.frame for name, table in tables.items()}
        summary = summarise_study(frames, inputs.data, self.group)
        blocks = (
            replace(block, data=inputs.data) for block in make_study_tables(tables, self.group)
        )
        return self.make_outputs([summary, *get_parts(inputs.figures), *blocks])


class ClassOverviewReport(ReportNode):
    """Put the macro AUC and the confusion matrix before the `sections` of more than two classes."""

    internal = True

    class Inputs(Ports):
        data: Dataset
        headline: Table
        predictions: Table
        sections: Report

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.multiclass import make_class_overview

        frames = inputs.headline.frame, inputs.predictions.frame
        overview = make_class_overview(inputs.data, *frames) if inputs.data.class_names else []
        return self.make_outputs([*overview, *inputs.sections.parts])


class OverviewReport(ReportNode):
    """Put an overview of a study's data sets before their `sections`, if there are several."""

    class Inputs(_SignificancePorts):
        sections: Report

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.plots.study_tables import get_unique_labels
        from cogloom.nodes.report.overviews import make_dataset_overview

        headline, chance = inputs.headline.frame, inputs.chance.frame
        has_several = len(get_unique_labels(headline, "dataset")) > 1
        overview = make_dataset_overview(headline, chance) if has_several else []
        return self.make_outputs([*overview, *inputs.sections.parts])


class ComparisonReport(ReportNode):
    """Summarise the AUC differences between methods on each data set."""

    class Inputs(_SignificancePorts):
        differences: Table

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.overviews import make_comparison_parts

        frames = inputs.headline.frame, inputs.chance.frame, inputs.differences.frame
        return self.make_outputs(make_comparison_parts(*frames))


class ValidationReport(ReportNode):
    """Summarise a model's performance in a validation cohort. `figures` and the tables follow.

    With `model` and `test`, it names the classes and plots the confusion matrix and calibration.
    """

    training_file: _CohortFile = None
    validation_file: _CohortFile = None

    class Inputs(Ports):
        headline: Table
        metrics: Table
        predictions: Table
        pathways: Table
        genes: Table
        checks: Table | None = None
        figures: Report | None = None
        model: Model | None = None
        test: Dataset | None = None

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.validation import make_validation_parts, make_validation_tables

        frames = inputs.headline.frame, inputs.predictions.frame, inputs.pathways.frame
        tables = make_validation_tables(
            inputs.metrics, inputs.pathways, inputs.predictions, inputs.genes
        )
        if inputs.checks and len(inputs.checks.frame):
            tables.append(TableBlock("Quality checks", "", inputs.checks))
        names = (
            self.training_file.name if self.training_file else "one cohort",
            self.validation_file.name if self.validation_file else "another",
        )
        model, figures = inputs.model.saved if inputs.model else None, get_parts(inputs.figures)
        parts = make_validation_parts(*frames, figures, model, inputs.test, names)
        return self.make_outputs([*parts, *tables])


class PredictionReport(ReportNode):
    """Summarise a saved model's predictions, with a histogram of the probabilities."""

    class Inputs(Ports):
        model: Model
        predictions: Table
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.validation import make_prediction_parts

        return self.make_outputs(
            make_prediction_parts(inputs.model.saved, inputs.predictions, inputs.genes)
        )


class TermsReport(ReportNode):
    """Summarise the enriched terms and their genes. `figures` and the term table follow."""

    version = 2

    class Inputs(Ports):
        terms: Table
        figures: Report | None = None

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.enrichment.term_list import select_reported_terms
        from cogloom.nodes.report.enrichment import make_terms_table, summarise_terms

        frame = inputs.terms.frame
        figures = get_parts(inputs.figures) if len(select_reported_terms(frame)) else ()
        return self.make_outputs([summarise_terms(frame), *figures, make_terms_table(frame)])


class SubpathwayReport(ReportNode):
    """Summarise the differentially expressed signed pathways. `figures` and the tables follow."""

    version = 2

    class Inputs(Ports):
        pathways: Table
        subpathways: Table | None = None
        performance: Table | None = None
        figures: Report | None = None

    def run(self, inputs: Inputs, ctx: Context) -> ReportNode.Outputs:
        from cogloom.nodes.report.enrichment import make_subpathways_table, summarise_subpathways

        performance = inputs.performance.frame if inputs.performance else None
        extra_tables = {"Sub-pathways": inputs.subpathways, "Performance": inputs.performance}
        return self.make_outputs(
            [
                summarise_subpathways(inputs.pathways.frame, performance),
                *get_parts(inputs.figures),
                make_subpathways_table(inputs.pathways),
                *(TableBlock(title, "", table) for title, table in extra_tables.items() if table),
            ]
        )
