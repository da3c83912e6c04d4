"""Figures of a classification study and of its data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Ports, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.enrichment.nodes import GeneColumns
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.plots.figure_node import FigureNode
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    import pandas as pd


class PcaPlot(FigureNode):
    """Draw the samples on their first two principal components."""

    genes: int = Field(default=2000, ge=2, description="Number of most variable genes to use.")
    colour: str | None = Field(
        default=None, description="The sample annotation to colour by. Default: the class."
    )

    class Inputs(Ports):
        data: Dataset

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        return list(inputs.data.expression.annotations) if setting == "colour" else []

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.expression_plots import plot_pca

        return self.Outputs(figure=plot_pca(inputs.data, self.genes, self.colour))


class VolcanoPlot(FigureNode, GeneColumns):
    """Draw each gene's log2 fold change against its p-value, and label the most significant.

    If `labelled` is wired, the first genes of its `gene` column are labelled instead.
    """

    version = 2

    threshold: float = Field(
        default=0.05, gt=0, le=1, description="Genes with a p-value up to this are coloured."
    )
    adjust: bool = Field(
        default=False, description="The p-values are unadjusted: apply `threshold` to their FDR."
    )
    label_count: int = Field(default=10, ge=0, le=100, description="Maximum genes to label.")
    label_genes: str = Field(default="", description="Further genes to label, separated by commas.")
    note: str = Field(default="", description="Caption text, such as the contrast.")

    class Inputs(Ports):
        genes: Table
        labelled: Table | None = None

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.expression_plots import plot_volcano
        from cogloom.nodes.plots.study_tables import get_texts

        figure = plot_volcano(
            self.read_genes(inputs.genes),
            self.threshold,
            self.label_count,
            self.adjust,
            self.note,
            split_names(self.label_genes),
            get_texts(inputs.labelled.frame, "gene") if inputs.labelled else None,
        )
        return self.Outputs(figure=figure)


class HeatMap(FigureNode):
    """Draw genes by samples, both clustered, under a strip that shows the classes.

    The genes are the most significant of `genes`, or its first if it is already sorted or has no
    p-values. Without `genes`, they are the most variable. Over 1,000 samples are not clustered.
    """

    version = 2

    max_genes: int = Field(default=40, ge=1, le=300, description="Maximum number of genes.")
    annotations: str = Field(
        default="", description="Sample annotations to show as further strips, separated by commas."
    )

    class Inputs(Ports):
        data: Dataset
        genes: Table | None = None

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        return list(inputs.data.expression.annotations) if setting == "annotations" else []

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.genes.significance_order import sort_by_significance
        from cogloom.nodes.plots.heat_maps import plot_expression_heat_map
        from cogloom.nodes.plots.study_tables import get_texts

        genes = (
            get_texts(sort_by_significance(inputs.genes.frame), "gene") if inputs.genes else None
        )
        annotations = split_names(self.annotations)
        figure = plot_expression_heat_map(inputs.data, genes, self.max_genes, annotations)
        return self.Outputs(figure=figure)


class _StudyFigureNode(FigureNode):
    dataset: str | None = Field(default=None, description="Required if the table has several.")
    method: str | None = Field(default=None, description="Required if the table has several.")
    contrast: str | None = Field(default=None, description="Required if the table has several.")

    def options(self, setting: str, inputs: Any) -> Sequence[str]:
        from cogloom.nodes.plots.study_tables import get_unique_labels

        return get_unique_labels(
            getattr(inputs, next(iter(self.Inputs.get_ports()))).frame, setting
        )

    def select_rows(self, table: Table) -> pd.DataFrame:
        from cogloom.nodes.plots.study_tables import select_study

        return select_study(
            table.frame, dataset=self.dataset, method=self.method, contrast=self.contrast
        )


class PerformancePlot(_StudyFigureNode):
    """Draw the AUC and the number of genes by model size, with the baseline and the null range.

    The band is the AUC's 95% CI or, if the table has none, its SD over the splits.
    """

    class Inputs(Ports):
        performance: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.performance import plot_performance

        return self.Outputs(figure=plot_performance(self.select_rows(inputs.performance)))


class RocPlot(_StudyFigureNode):
    """Draw the ROC curve of a table with the columns `positive` and `probability`.

    With a column `split`, it is the mean of the splits' curves, so that its area is their mean AUC.
    With a column `top`, the largest model is used. `baseline_probability` adds a second curve.
    PredictCohort's table of more than two classes gives a curve for each.
    """

    role = Role.TESTS

    class Inputs(Ports):
        predictions: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.classification.confusion import get_class_names, select_class_predictions
        from cogloom.nodes.plots.class_plots import plot_class_rocs
        from cogloom.nodes.plots.performance import plot_roc

        frame = self.select_rows(inputs.predictions)
        by_class = {name: select_class_predictions(frame, name) for name in get_class_names(frame)}
        return self.Outputs(figure=plot_class_rocs(by_class) if by_class else plot_roc(frame))


class ChancePlot(_StudyFigureNode):
    """Draw a study's AUC against its null distribution: the exact one, if available."""

    class Inputs(Ports):
        headline: Table
        chance: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.performance import plot_null_distribution

        figure = plot_null_distribution(
            self.select_rows(inputs.chance), self.select_rows(inputs.headline)
        )
        return self.Outputs(figure=figure)


class FrequencyPlot(_StudyFigureNode):
    """Draw the selection frequency of each pathway or gene over a study's splits."""

    version = 2

    max_rows: int = Field(default=15, ge=1, le=300, description="Maximum number of rows.")
    group: str = Field(default="pathway", min_length=1, description="The noun for a gene group.")

    class Inputs(Ports):
        chosen: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.study_summaries import plot_selection_frequency

        figure = plot_selection_frequency(
            self.select_rows(inputs.chosen), self.max_rows, self.group
        )
        return self.Outputs(figure=figure)


class MethodsPlot(FigureNode):
    """Compare methods or data sets by AUC, baseline, null distribution and gene count."""

    class Inputs(Ports):
        headline: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.study_summaries import plot_method_comparison

        return self.Outputs(figure=plot_method_comparison(inputs.headline.frame))
