"""Nodes that rank gene groups and select the top ones."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.selection.options import JointOptions, RankBy
from cogloom.nodes.tables.values import Table

_METRIC_NAMES = {"auc": "AUC", "brier": "Brier score", "f_measure": "F-measure"}


class _RankingPorts(Ports):
    ranking: Table
    ranked: GeneSets


class RankPathways(Node):
    """Rank pathways by how well their genes alone discriminate the classes.

    Connect the training set only. All pathways are scored on the same inner splits, grouped by
    patient. Ties are broken by Brier score, enrichment p-value, gene count, and then at random;
    `tied` is the number of pathways with a row's score. Without pathways, the table is empty.
    Method: Yousef, Ulgen and Sezerman 2021.
    """

    stochastic = True

    repeats: int = Field(default=10, ge=1, le=10_000, description="The number of inner splits.")
    test_share: float = Field(default=0.2, gt=0, lt=1, description="The inner test set's fraction.")
    rank_by: RankBy = Field(default="accuracy", description="The metric whose mean is ranked.")

    class Inputs(Ports):
        train: Dataset
        pathways: GeneSets
        learner: Learner | None = None

    Outputs = _RankingPorts

    def run(self, inputs: Inputs, ctx: Context) -> _RankingPorts:
        from cogloom.nodes.selection.ranking import rank_pathways

        arguments = inputs.train, inputs.pathways, inputs.learner
        ranking = rank_pathways(*arguments, **self.model_dump(), rng=ctx.rng, reporter=ctx)
        return _RankingPorts(ranking=Table(ranking.table), ranked=ranking.ranked)

    def describe_method(self) -> Iterator[MethodsSentence]:
        metric = _METRIC_NAMES.get(self.rank_by, self.rank_by)
        yield MethodsSentence(
            MethodsStage.SELECTION,
            f"Each gene group was ranked by the mean {metric} of a classifier on its genes alone, "
            f"over {format_count(self.repeats, 'inner split')} of the training set (Yousef et al. "
            "2021).",
        )


class JointPathways(Node, JointOptions):
    """Select the pathways with the strongest whole-pathway evidence, then their best genes.

    `score` in `ranking` is that of GeneSetTest. If the best gene is in no selected pathway, its
    best pathway replaces the last. A gene's weight is a regularised t-statistic, smoothed over
    its network neighbours. `ranked` has only each pathway's selected genes, and `gain` is their
    total weight. Connect the training set only.
    """

    version = 2

    class Inputs(Ports):
        train: Dataset
        pathways: GeneSets
        network: Network | None = None

    Outputs = _RankingPorts

    def run(self, inputs: Inputs, ctx: Context) -> _RankingPorts:
        from cogloom.nodes.selection.joint import select_pathways_jointly

        arguments = inputs.train, inputs.pathways, inputs.network
        ranking = select_pathways_jointly(*arguments, self, reporter=ctx)
        return _RankingPorts(ranking=Table(ranking.table), ranked=ranking.ranked)

    def describe_method(self) -> Iterator[MethodsSentence]:
        smoothing = f", smoothed over the network with coefficient {self.smoothing:g}"
        smoothing = smoothing if self.smoothing else ""
        penalty = ", and penalised for correlation with selected genes" if self.redundancy else ""
        yield MethodsSentence(
            MethodsStage.SELECTION,
            f"Pathways of {self.min_set_size:,} to {self.max_set_size:,} genes were ranked by a "
            "weighted sum of their genes' standardised √|moderated t|, and the top "
            f"{self.top} were selected; if none held the gene of highest weight, its best pathway "
            f"replaced the last. Up to {self.top * self.genes_per_pathway} of their genes were "
            "selected by weight, including each pathway's best. A gene's weight was its absolute "
            f"log2 fold change divided by the sum of its SD and the {self.damping:g} quantile of "
            f"all SDs{smoothing}{penalty}.",
        )


class TopGenes(Node):
    """List the genes of the `top` highest-ranked groups, or of all groups if there are fewer.

    The columns are `gene`, `pathway_id` and `rank`. A gene has one row per group that contains it.
    """

    role = Role.PASSES

    top: int = Field(default=10, ge=1, description="The number of groups.")

    class Inputs(Ports):
        ranked: GeneSets

    class Outputs(Ports):
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.genes.top_genes import tabulate_top_genes

        return self.Outputs(genes=Table(tabulate_top_genes(inputs.ranked, self.top)))


class SelectTop(Node):
    """Define the models that a study evaluates: the top 1, 2, ... groups of a ranking.

    The last one is the primary model, which the study reports and saves.
    """

    role = Role.PASSES

    top: int = Field(default=10, ge=1, le=1000, description="The maximum number of groups.")

    class Inputs(_RankingPorts):
        learner: Learner | None = None

    class Outputs(Ports):
        selection: Selection

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.selection.ranking import select_top

        ranking, learner = inputs.ranking.frame, inputs.learner or Learner()
        return self.Outputs(selection=select_top(ranking, inputs.ranked, self.top, learner))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f"The prespecified model used the genes of the top {self.top} groups."
        yield MethodsSentence(MethodsStage.SELECTION, text)
