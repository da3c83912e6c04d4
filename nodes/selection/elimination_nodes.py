"""Nodes for the recursive elimination of gene groups."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table


class StartElimination(Node):
    """Start a recursive elimination: keep the genes of lowest p-value, and plan the iterations.

    `levels` has the group count of each iteration, down to 1. Wire `rounds` to a FeedbackLoop.
    """

    role = Role.PASSES

    best_genes: int = Field(default=1000, ge=1, description="The initial number of genes.")
    groups: int = Field(default=100, ge=1, le=1000, description="The initial number of groups.")
    drop: float = Field(
        default=0.1,
        gt=0,
        le=0.9,
        description="The fraction of groups eliminated per iteration. At least one is eliminated.",
    )

    class Inputs(Ports):
        genes: Table

    class Outputs(Ports):
        genes: Table
        levels: list[int]
        rounds: int

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.selection.elimination import plan_levels, select_best_rows

        levels = plan_levels(self.groups, self.drop)
        genes = select_best_rows(inputs.genes.frame, self.best_genes)
        return self.Outputs(genes=Table(genes), levels=levels, rounds=len(levels))

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.ANALYSIS,
            f"The {self.best_genes:,} genes of lowest p-value were assigned to up to "
            f"{self.groups:,} groups, and the lowest-ranked {self.drop:.0%} of groups were "
            "eliminated in each iteration.",
        )


class EliminationLevel(Node):
    """Output how many groups one iteration of an elimination forms, and how many it retains."""

    role = Role.PASSES

    number: int = Field(ge=1, description="The loop counter.")

    class Inputs(Ports):
        levels: list[int]

    class Outputs(Ports):
        groups: int
        survivors: int

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        group_count, retained_count, *_ = [*inputs.levels[self.number - 1 :], 1, 1]
        return self.Outputs(groups=group_count, survivors=retained_count)


class KeepSurvivors(Node):
    """Filter a table from TTest to the genes of the `top` highest-ranked groups."""

    role = Role.PASSES

    top: int = Field(ge=1, description="The number of groups to retain.")

    class Inputs(Ports):
        genes: Table
        ranked: GeneSets

    class Outputs(Ports):
        genes: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.selection.elimination import filter_gene_rows

        genes = [gene for members in inputs.ranked.members[: self.top] for gene in members]
        return self.Outputs(genes=Table(filter_gene_rows(inputs.genes.frame, genes)))


class SelectLevels(Node):
    """Define the models that a study evaluates: one per iteration of an elimination.

    A model's `top` is its iteration's group count. Wire the outputs that the loop collected from
    RankPathways.
    """

    role = Role.PASSES

    top: int = Field(
        default=10, ge=1, description="The primary model is the highest level that is at most this."
    )

    class Inputs(Ports):
        levels: list[int]
        ranked: list[GeneSets]
        rankings: Table
        learner: Learner | None = None

    class Outputs(Ports):
        selection: Selection

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.selection.elimination import select_elimination_levels

        selection = select_elimination_levels(
            inputs.levels,
            inputs.ranked,
            inputs.rankings.frame,
            self.top,
            inputs.learner or Learner(),
        )
        return self.Outputs(selection=selection)

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = f"The prespecified model was the first iteration with at most {self.top} groups."
        yield MethodsSentence(MethodsStage.MODEL, text)
