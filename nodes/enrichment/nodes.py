"""Nodes for enrichment analysis and for processing tables of enriched terms."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.enrichment import methods_text
from cogloom.nodes.enrichment.options import (
    OverRepresentationOptions,
    PathfindROptions,
    SubnetworkOptions,
)
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    from cogloom.nodes.genes.gene_table import GeneTable


class GeneColumns(BaseModel):
    """Column settings of a node that reads a table of gene, log fold change and p-value."""

    gene_column: str | None = Field(
        default=None, description="Default: a column named like `symbol` or `gene`, else the first."
    )
    change_column: str | None = Field(
        default=None,
        description="Default: a log fold change, else a ratio, else the second of three.",
    )
    p_column: str | None = Field(
        default=None,
        description="Default: adjusted p-value, else unadjusted, else the last of two or three.",
    )
    contrast: str | None = Field(
        default=None, description="The contrast to use, if the table holds several."
    )

    def read_genes(self, genes: Table, reporter: Reporter = LOG_REPORTER) -> GeneTable:
        from cogloom.nodes.genes.gene_table import parse_gene_table

        columns = self.model_dump(include=set(GeneColumns.model_fields))
        return parse_gene_table(genes.frame, **columns, reporter=reporter)


class ListContrasts(Node, GeneColumns):
    """List the contrasts in a table of gene test results, for a ForEach loop.

    Contrasts are blocks of rows, as in Seurat's markers, or columns with a suffix, as in limma's.
    A table with only one gives an empty name, which the loop leaves out of its results.
    """

    role = Role.PASSES

    class Inputs(Ports):
        genes: Table

    class Outputs(Ports):
        contrasts: list[str]

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.genes.gene_table import list_contrasts

        contrasts = list_contrasts(inputs.genes.frame, **self.model_dump())
        names = [contrast.name for contrast in contrasts]
        if len(names) > 1:
            ctx.note(
                f"{len(names):,} contrasts, named by {contrasts[0].source}: {format_list(names)}."
            )
        return self.Outputs(contrasts=names)


class BackgroundReader(Node):
    """Read the measured genes for an enrichment test: one per line, or a table's gene column.

    Without `path`, the table is empty, which the tests treat as an unconnected `background`.
    """

    role = Role.PASSES

    path: Annotated[Path | None, Marker.NO_SAMPLES] = Field(
        default=None, description="A list of genes, or a table with a row for each gene."
    )

    class Outputs(Ports):
        genes: Table

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        import pandas as pd

        from cogloom.nodes.enrichment.background import read_background

        genes = read_background(ctx.read(self.path), self.path.name) if self.path else []
        return self.Outputs(genes=Table(pd.DataFrame({"gene": genes}, dtype="str")))


def _get_background(table: Table | None) -> list[str]:
    from cogloom.nodes.enrichment.background import get_background_genes

    return get_background_genes(table.frame) if table else []


class PathfindR(Node, PathfindROptions, GeneColumns):
    """Find enriched pathways through active subnetworks of an interaction network.

    Takes a table of gene, log fold change (optional) and p-value. In a study, compute that table
    from the training set only. Method: Ulgen, Ozisik and Sezerman 2019.

    `terms` has pathfindR's rows and columns, sorted by `lowest_p`, and the `p` and `fdr` of a test
    against the measured genes: those of the table and of `background`. `reported` keeps the terms
    with `fdr` <= 0.05, or all if they could not be tested. `groups` holds each term's significant
    genes. `unmatched` lists the significant genes that are not in the network. `subnetworks` holds
    the best subnetworks of all iterations.
    """

    version = 2
    stochastic = True

    class Inputs(Ports):
        genes: Table
        network: Network
        gene_sets: GeneSets
        background: Table | None = None

    class Outputs(Ports):
        terms: Table
        reported: Table
        groups: GeneSets
        unmatched: Table
        subnetworks: SubnetworkSets

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.pathfindr import run_pathfindr
        from cogloom.nodes.enrichment.term_list import select_reported_terms

        table, background = self.read_genes(inputs.genes, ctx), _get_background(inputs.background)
        result = run_pathfindr(
            table, inputs.network, inputs.gene_sets, self, background, rng=ctx.rng, reporter=ctx
        )
        return self.Outputs(
            terms=Table(result.terms),
            reported=Table(select_reported_terms(result.terms)),
            groups=replace(result.groups, sources=inputs.gene_sets.get_sources()),
            unmatched=Table(result.unmatched),
            subnetworks=result.subnetworks,
        )

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield methods_text.describe_search(self)
        yield methods_text.describe_test(self, "enrichment in each subnetwork")
        if self.calibrate:
            yield methods_text.describe_calibration()


class ActiveSubnetworks(Node, SubnetworkOptions, GeneColumns):
    """Find connected sets of differentially expressed genes: the search step of PathfindR.

    `subnetworks` holds the best subnetworks of all iterations within the `overlap` limit, by
    descending score. It can be connected to any gene set input.
    """

    version = 2
    stochastic = True

    class Inputs(Ports):
        genes: Table
        network: Network

    class Outputs(Ports):
        subnetworks: SubnetworkSets

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.subnetworks import find_active_subnetworks

        table = self.read_genes(inputs.genes, ctx)
        result = find_active_subnetworks(table, inputs.network, self, rng=ctx.rng, reporter=ctx)
        return self.Outputs(subnetworks=result)

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield methods_text.describe_search(self)


class OverRepresentation(Node, OverRepresentationOptions, GeneColumns):
    """Test gene sets for over-representation of significant genes (hypergeometric test).

    The background should contain every tested gene: by default those of the table, or the gene
    column of `background`. Genes outside it are ignored, also in the set sizes. Every row of
    `terms` reports the background size.
    """

    version = 2

    class Inputs(Ports):
        genes: Table
        gene_sets: GeneSets
        background: Table | None = None

    class Outputs(Ports):
        terms: Table
        groups: GeneSets

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.over_representation import run_over_representation

        table = self.read_genes(inputs.genes, ctx)
        background = _get_background(inputs.background) or None
        terms, groups = run_over_representation(
            table, inputs.gene_sets, self, background, reporter=ctx
        )
        groups = replace(groups, sources=inputs.gene_sets.get_sources())
        return self.Outputs(terms=Table(terms), groups=groups)

    def describe_method(self) -> Iterable[MethodsSentence]:
        subject = f"over-representation of genes with p ≤ {self.input_threshold:g}"
        yield methods_text.describe_test(self, subject)


class ClusterTerms(Node):
    """Cluster enriched terms by shared genes, and select a representative for each cluster.

    Similarity is Cohen's kappa. `terms` gains the columns `Cluster` and `Status`; with `fuzzy`, a
    term has one row per cluster that contains it. `representatives` holds the term with the lowest
    p-value of each cluster, and `kappa` the similarity matrix.
    """

    role = Role.PASSES

    method: Literal["hierarchical", "fuzzy"] = Field(
        default="hierarchical", description="Average linkage, or overlapping clusters."
    )
    clusters: int | None = Field(
        default=None, ge=1, description="Hierarchical: cluster count. Default: best silhouette."
    )
    kappa_threshold: float = Field(
        default=0.35, ge=-1, le=1, description="Fuzzy: minimum kappa of neighbouring terms."
    )

    class Inputs(Ports):
        terms: Table

    class Outputs(Ports):
        terms: Table
        representatives: Table
        kappa: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.clustering import build_kappa_table, cluster_terms

        terms = cluster_terms(inputs.terms.frame, **self.model_dump(), reporter=ctx)
        return self.Outputs(
            terms=Table(terms),
            representatives=Table(terms[terms["Status"] == "Representative"]),
            kappa=Table(build_kappa_table(inputs.terms.frame)),
        )

    def describe_method(self) -> Iterable[MethodsSentence]:
        yield methods_text.describe_clustering(self.method, self.clusters, self.kappa_threshold)


class CompareTerms(Node):
    """Join two tables of enriched terms.

    Columns of `first` get the suffix `_A`, and those of `second` get `_B`. `status` is `both`,
    `first only` or `second only`. For a term in both tables, `combined_p` is Fisher's combined
    p-value, which assumes independent samples; otherwise it is the single p-value.
    """

    role = Role.PASSES

    class Inputs(Ports):
        first: Table
        second: Table

    class Outputs(Ports):
        comparison: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.enrichment.comparison import compare_terms

        frame = compare_terms(inputs.first.frame, inputs.second.frame)
        return self.Outputs(comparison=Table(frame))

    def describe_method(self) -> Iterable[MethodsSentence]:
        text = "The p-values of the two analyses were combined by Fisher's method."
        yield MethodsSentence(MethodsStage.ANALYSIS, text)
