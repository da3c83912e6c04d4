"""Nodes that aggregate scores, pathways and genes over a study's splits."""

from typing import Annotated

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Node, Ports, Role
from cogloom.nodes.tables.values import Table

_SplitCount = Annotated[int, Field(ge=1, description="The number of splits, including empty ones.")]


class SummarisePerformance(Node):
    """Average a study's scores over its splits, for each value of `top`.

    `performance` has `top`, `splits`, `genes`, each metric with its SD, and `empty_splits`.
    With `rankings`, both tables gain `groups` and `tied_first`: the number of groups ranked, and
    the number tied for rank 1. `splits` has the rows of `scores`.
    """

    role = Role.PASSES

    class Inputs(Ports):
        scores: Table
        rankings: Table | None = None

    class Outputs(Ports):
        performance: Table
        splits: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.summaries import add_ranking_counts, summarise_performance

        scores = inputs.scores.frame
        splits = add_ranking_counts(scores, inputs.rankings.frame) if inputs.rankings else scores
        performance = summarise_performance(splits, reporter=ctx)
        return self.Outputs(performance=Table(performance), splits=Table(splits))


class SummarisePathways(Node):
    """Rank pathways by their selection frequency over a study's splits.

    `chosen` is the output of TopGenes in each split. `mean_rank` is over the `times_ranked` splits
    that ranked the pathway, and `genes` is sorted by frequency. `rra_score` is the Robust Rank
    Aggregation score; it is not a p-value, because the splits overlap.
    """

    splits: _SplitCount

    class Inputs(Ports):
        rankings: Table
        chosen: Table

    class Outputs(Ports):
        pathways: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.summaries import summarise_pathways

        frame = summarise_pathways(inputs.rankings.frame, inputs.chosen.frame, self.splits)
        return self.Outputs(pathways=Table(frame))


class SummariseGenes(Node):
    """Rank genes by their selection frequency over a study's splits.

    `mean_rank` is that of the gene's best pathway. `log_fc`, `p` and `fdr` come from `statistics`,
    a table from TTest; they are descriptive and play no part in selection.
    """

    splits: _SplitCount

    class Inputs(Ports):
        chosen: Table
        statistics: Table

    class Outputs(Ports):
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.evaluation.summaries import summarise_genes

        frame = summarise_genes(inputs.chosen.frame, inputs.statistics.frame, self.splits)
        return self.Outputs(genes=Table(frame))
