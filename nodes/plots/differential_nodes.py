"""Figures of linear models and gene set tests."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Ports
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.plots.figure_node import FigureNode
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    import pandas as pd


class _ContrastFigureNode(FigureNode):
    dataset: str | None = Field(default=None, description="Required if the table has several.")
    contrast: str | None = Field(default=None, description="Required if the table has several.")

    def options(self, setting: str, inputs: Any) -> Sequence[str]:
        from cogloom.nodes.plots.study_tables import get_unique_labels

        [port] = self.Inputs.get_ports()
        return get_unique_labels(getattr(inputs, port).frame, setting)

    def select_rows(self, table: Table) -> pd.DataFrame:
        from cogloom.nodes.plots.study_tables import select_study

        return select_study(table.frame, dataset=self.dataset, contrast=self.contrast)


class MaPlot(_ContrastFigureNode):
    """Draw each gene's log2 fold change against its mean expression, from FitLinearModel."""

    label_count: int = Field(default=10, ge=0, le=100, description="Maximum genes to label.")

    class Inputs(Ports):
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.gene_charts import plot_ma

        return self.Outputs(figure=plot_ma(self.select_rows(inputs.genes), self.label_count))


class TopPathwaysPlot(_ContrastFigureNode):
    """Draw the top gene sets of GeneSetTest or RunPrerankedGsea, coloured by direction."""

    max_pathways: int = Field(default=15, ge=1, le=300, description="Maximum number of bars.")

    class Inputs(Ports):
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.pathway_charts import plot_top_pathways

        pathways = self.select_rows(inputs.pathways)
        return self.Outputs(figure=plot_top_pathways(pathways, self.max_pathways))


class RunningScorePlot(FigureNode):
    """Draw one gene set's running enrichment score, from RunPrerankedGsea."""

    pathway: str | None = Field(default=None, description="Id or name. By default the top set.")

    class Inputs(Ports):
        pathways: Table
        ranking: Table
        gene_sets: GeneSets

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        from cogloom.nodes.plots.study_tables import get_texts

        return get_texts(inputs.pathways.frame, "pathway_name")

    def run(self, inputs: Inputs, ctx: Context) -> FigureNode.Outputs:
        from cogloom.nodes.plots.pathway_charts import find_pathway_row, plot_running_score

        pathways = inputs.pathways.frame
        row = find_pathway_row(pathways, self.pathway) if self.pathway else 0
        figure = plot_running_score(inputs.ranking.frame, pathways, inputs.gene_sets, row)
        return self.Outputs(figure=figure)
