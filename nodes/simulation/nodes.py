"""Nodes that generate simulated data."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.tables.values import Table


class Simulator(Node):
    """Simulate expression data, a network and pathways, some of which differ between the classes.

    Those pathways have "planted" in their names; 60% of their genes are differentially expressed.
    """

    role = Role.PASSES
    stochastic = True

    samples: int = Field(default=40, ge=3, le=2000, description="The number of samples per class.")
    genes: int = Field(default=3000, ge=100, le=100_000, description="The number of genes.")
    pathways: int = Field(
        default=80, ge=1, le=10_000, description="The number of pathways, of 20 to 50 genes each."
    )
    planted: int = Field(default=3, ge=0, description="The number of pathways with an effect.")
    effect: float = Field(
        default=0.8, ge=0, le=10, description="The effect size per gene, in SDs of its noise."
    )

    class Outputs(Ports):
        table: Table
        network: Network
        gene_sets: GeneSets

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.simulation.planted_pathways import simulate_study

        table, network, gene_sets = simulate_study(**self.model_dump(), rng=ctx.rng)
        planted_count = min(self.planted, self.pathways)
        ctx.note(f"the data are simulated, with {planted_count} planted pathways.")
        return self.Outputs(table=Table(table), network=network, gene_sets=gene_sets)

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "The data, the network and the pathways were simulated."
        yield MethodsSentence(MethodsStage.INPUT, text)


class SimulateCounts(Node):
    """Convert Simulator's table to simulated read counts and a sample sheet, in three batches."""

    role = Role.PASSES
    stochastic = True

    class Inputs(Ports):
        table: Table

    class Outputs(Ports):
        counts: Table
        sheet: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.simulation.counts import simulate_counts

        counts, sheet = simulate_counts(inputs.table.frame, rng=ctx.rng)
        return self.Outputs(counts=Table(counts), sheet=Table(sheet))
