"""Figures of enriched terms and of subnetworks."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import Network
from cogloom.nodes.plots.figure_node import FigureNode
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    import pandas as pd


class _TermsPort(Ports):
    terms: Table

    def select_terms(self) -> pd.DataFrame:
        from cogloom.nodes.enrichment.term_list import select_reported_terms

        return select_reported_terms(self.terms.frame)


class BubbleChart(FigureNode):
    """Draw the most enriched terms by fold enrichment, p and number of genes."""

    version = 2

    max_terms: int = Field(default=15, ge=1, le=300, description="Maximum number of terms.")

    Inputs = _TermsPort

    def run(self, inputs: _TermsPort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.term_charts import plot_term_bubbles

        return self.Outputs(figure=plot_term_bubbles(inputs.select_terms(), self.max_terms))


class TermGeneGraph(FigureNode):
    """Draw the top terms, connected to their significant genes."""

    version = 2

    max_terms: int = Field(default=5, ge=1, le=30, description="Maximum number of terms.")

    Inputs = _TermsPort

    def run(self, inputs: _TermsPort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.gene_graphs import plot_term_gene_graph

        return self.Outputs(figure=plot_term_gene_graph(inputs.select_terms(), self.max_terms))


class TermGeneHeatMap(FigureNode):
    """Draw the membership of up- and down-regulated genes in the top terms."""

    version = 2

    max_terms: int = Field(default=10, ge=1, le=300, description="Maximum number of terms.")

    Inputs = _TermsPort

    def run(self, inputs: _TermsPort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.term_charts import plot_term_gene_heat_map

        return self.Outputs(figure=plot_term_gene_heat_map(inputs.select_terms(), self.max_terms))


class UpSetPlot(FigureNode):
    """Draw the intersections of the top terms' significant genes."""

    version = 2

    max_terms: int = Field(default=10, ge=1, le=50, description="Maximum number of terms.")

    Inputs = _TermsPort

    def run(self, inputs: _TermsPort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.term_charts import plot_upset

        return self.Outputs(figure=plot_upset(inputs.select_terms(), self.max_terms))


class ClusterPlot(FigureNode):
    """Draw ClusterTerms' clusters, as boxes on a heat map of the terms' similarity."""

    version = 2

    max_clusters: int = Field(default=10, ge=1, le=40, description="Maximum number of clusters.")

    Inputs = _TermsPort

    def run(self, inputs: _TermsPort, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.term_charts import plot_term_clusters

        return self.Outputs(figure=plot_term_clusters(inputs.select_terms(), self.max_clusters))


class ComparisonPlot(FigureNode):
    """Draw each term's p-value in the two results of CompareTerms."""

    version = 2

    max_terms: int = Field(default=20, ge=1, le=300, description="Maximum number of terms.")

    class Inputs(Ports):
        comparison: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.term_charts import plot_term_comparison

        return self.Outputs(figure=plot_term_comparison(inputs.comparison.frame, self.max_terms))


class SubnetworkPlot(FigureNode):
    """Draw one active subnetwork. At most 56 genes are shown; GraphMLWriter saves all."""

    number: int = Field(default=1, ge=1, description="The subnetwork's rank by score.")

    class Inputs(Ports):
        subnetworks: SubnetworkSets
        network: Network

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.network_plots import plot_subnetwork

        return self.Outputs(figure=plot_subnetwork(inputs.subnetworks, inputs.network, self.number))


class TermInteractionPlot(FigureNode):
    """Draw the interactions among one term's significant genes."""

    term: str | None = Field(default=None, description="Id or name. By default the top term.")

    class Inputs(_TermsPort):
        network: Network

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        from cogloom.nodes.enrichment.term_list import parse_term_list

        return parse_term_list(inputs.terms.frame).names

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.network_plots import plot_term_interactions

        return self.Outputs(
            figure=plot_term_interactions(inputs.terms.frame, inputs.network, self.term)
        )


class ScoreTerms(Node):
    """Score each enriched term in each sample, as the mean z-score of its significant genes.

    `scores` has `ID`, `Term_Description` and a column for each sample. `dropped` lists the terms
    that have no score, with the reason.
    """

    class Inputs(_TermsPort):
        data: Dataset

    class Outputs(Ports):
        scores: Table
        dropped: Table

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "Each term was scored per sample as the mean z-score of its significant genes."
        yield MethodsSentence(MethodsStage.ANALYSIS, text)

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.term_scores import score_terms

        scores, dropped = score_terms(inputs.terms.frame, inputs.data, reporter=ctx)
        return self.Outputs(scores=Table(scores), dropped=Table(dropped))


class ScoreHeatMap(FigureNode):
    """Draw ScoreTerms' scores. With its `data`, the samples are sorted and marked by class."""

    version = 2

    max_terms: int = Field(default=20, ge=1, le=300, description="Maximum number of terms.")

    class Inputs(Ports):
        scores: Table
        data: Dataset | None = None

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.heat_maps import plot_score_heat_map

        return self.Outputs(
            figure=plot_score_heat_map(inputs.scores.frame, inputs.data, self.max_terms)
        )
