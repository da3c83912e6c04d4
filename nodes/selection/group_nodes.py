"""Nodes that form gene groups."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.tables.values import Table


class _GroupsPort(Ports):
    groups: GeneSets


class IntersectGeneSets(Node):
    """Intersect each gene set with the genes of lowest p-value, and drop empty intersections.

    With miRNA targets this is the grouping of maTE, and with pathways that of PriPath. `genes` is
    a table from TTest.
    """

    role = Role.PASSES

    best_genes: int = Field(default=1000, ge=1, description="The number of top genes.")

    class Inputs(Ports):
        genes: Table
        gene_sets: GeneSets

    Outputs = _GroupsPort

    def run(self, inputs: Inputs, ctx: Context) -> _GroupsPort:
        from cogloom.nodes.selection.gene_sets import intersect_gene_sets

        groups = intersect_gene_sets(inputs.gene_sets, inputs.genes.frame, self.best_genes)
        return _GroupsPort(groups=groups)

    def describe_method(self) -> Iterator[MethodsSentence]:
        yield MethodsSentence(
            MethodsStage.ANALYSIS,
            f"Gene groups were the intersections of each gene set with the {self.best_genes:,} "
            "genes of lowest p-value, as in maTE and PriPath (Yousef et al. 2019; Yousef et al. "
            "2023).",
        )


class JoinGroups(Node):
    """Concatenate two collections of gene groups, so that they are ranked together."""

    role = Role.PASSES

    class Inputs(Ports):
        first: GeneSets
        second: GeneSets

    Outputs = _GroupsPort

    def run(self, inputs: Inputs, ctx: Context) -> _GroupsPort:
        from cogloom.nodes.selection.gene_sets import concatenate_gene_sets

        return _GroupsPort(groups=concatenate_gene_sets(inputs.first, inputs.second))


class ClusterGenes(Node):
    """Cluster the genes of a table by k-means on their standardised values.

    Each cluster is named after the member that comes first in the table.
    """

    stochastic = True

    groups: int = Field(default=100, ge=1, description="The number of clusters.")

    class Inputs(Ports):
        train: Dataset
        genes: Table

    Outputs = _GroupsPort

    def run(self, inputs: Inputs, ctx: Context) -> _GroupsPort:
        from cogloom.nodes.selection.clusters import cluster_genes
        from cogloom.nodes.tables.columns import find_column, get_text_column

        genes = get_text_column(inputs.genes.frame, find_column(inputs.genes.frame, "gene"))
        return _GroupsPort(groups=cluster_genes(inputs.train, genes, self.groups, rng=ctx.rng))

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "Gene groups were k-means clusters, as in SVM-RCE (Yousef et al. 2007)."
        yield MethodsSentence(MethodsStage.ANALYSIS, text)


class SubnetworkGroups(Node):
    """Find active subnetworks in the subgraph induced by the genes of a table from TTest.

    It uses PathfindR's greedy search. Each subnetwork is named after its gene of lowest p-value.
    """

    stochastic = True

    groups: int = Field(default=100, ge=1, le=100_000, description="The maximum subnetwork count.")

    class Inputs(Ports):
        genes: Table
        network: Network

    Outputs = _GroupsPort

    def run(self, inputs: Inputs, ctx: Context) -> _GroupsPort:
        from cogloom.nodes.genes.gene_table import parse_gene_table
        from cogloom.nodes.selection.subnetworks import find_subnetwork_groups

        if inputs.genes.frame.empty:
            return _GroupsPort(groups=GeneSets([], [], []))
        table, network = parse_gene_table(inputs.genes.frame, p_column="p"), inputs.network
        groups = find_subnetwork_groups(table, network, self.groups, rng=ctx.rng, reporter=ctx)
        return _GroupsPort(groups=groups)

    def describe_method(self) -> Iterator[MethodsSentence]:
        text = "Gene groups were active subnetworks, as in SVM-RNE (Yousef et al. 2009)."
        yield MethodsSentence(MethodsStage.ANALYSIS, text)
