"""Nodes that read, test and draw signed pathways."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.pathways import SignedPathways
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.io.annotation_nodes import GeneNamesFile, read_optional_file
from cogloom.nodes.reference_data.pathway_catalogue import PATHWAYS
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.values import PathwayMaps, find_pathway_map
from cogloom.nodes.tables.values import Table


class PathwayMethodInputs(Ports):
    """The inputs shared by all seven pathway methods."""

    data: Dataset
    pathways: SignedPathways


class PathwayReader(Node):
    """Read signed pathways from an edge table, KGML, GPML or PANTHER's SBML.

    Takes a file, a directory, a zip archive, or a name: panther, wikipathways, signor or kegg. KGML
    and SBML use Entrez and UniProt ids, so they need `gene_names` unless the data use the same
    identifiers.
    """

    role = Role.PASSES

    path: Annotated[Path, PATHWAYS, Marker.DIRECTORY] = Field(
        description="File, directory or collection name."
    )
    gene_names: GeneNamesFile = None
    associations: Path | None = Field(
        default=None,
        description="PANTHER's SequenceAssociationPathway file, if it is not in `path`.",
    )
    organism: str = Field(default="HUMAN", description="Organism to select from that file.")

    class Outputs(Ports):
        pathways: SignedPathways

    def options(self, setting: str, inputs: Ports) -> Sequence[str]:
        return [source.name for source in PATHWAYS.sources] if setting == "path" else []

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.formats.pathways.collection import read_pathways
        from cogloom.nodes.formats.readers import read_gene_names

        files = ctx.read_files(self.path)
        if self.associations:
            files |= ctx.read_files(self.associations)
        names = read_optional_file(read_gene_names, self.gene_names, ctx)
        get_symbol = names.get_symbol if names else None
        pathways = read_pathways(files, get_symbol, organism=self.organism, reporter=ctx)
        return self.Outputs(pathways=pathways)


class SubpathwaySearch(Node, SearchOptions):
    """Find paths whose expression changes agree with their edge signs (DEAP or iDEAP).

    `p` is the self-contained p-value: it tests whether any gene of the pathway is differentially
    expressed. `p_specific` is the competitive p-value, against random genes on the same graph. A
    pathway is significant if both adjusted values, `fdr` and `fdr_specific`, pass. Every resample
    repeats the search. Samples of one patient are paired. Method: Haynes et al. 2013, with
    Cogloom's interpretation of iDEAP's search.

    `groups` holds the sub-pathways of the pathways with `p` <= `threshold`, or else of the top
    pathway, and `genes` lists their genes. In a study, connect the training set only. `maps` is the
    input of PathwayPicture, with the significant pathways first.
    """

    version = 2
    stochastic = True

    Inputs = PathwayMethodInputs

    class Outputs(Ports):
        pathways: Table
        subpathways: Table
        groups: GeneSets
        genes: Table
        maps: PathwayMaps

    def run(self, inputs: PathwayMethodInputs, ctx: Context) -> Outputs:
        from cogloom.nodes.genes.top_genes import tabulate_top_genes
        from cogloom.nodes.signalling.search.analysis import search_subpathways

        result = search_subpathways(inputs.data, inputs.pathways, self, rng=ctx.rng, reporter=ctx)
        graphs = inputs.pathways.pathways
        ids, names = [graph.id for graph in graphs], [graph.name for graph in graphs]
        gene_sets = GeneSets(ids, names, [sorted(graph.genes) for graph in graphs])
        return self.Outputs(
            pathways=Table(result.pathways),
            subpathways=Table(result.subpathways),
            groups=replace(result.groups, sources=[gene_sets]),
            genes=Table(tabulate_top_genes(result.groups, len(result.groups.ids))),
            maps=result.maps,
        )

    def describe_method(self) -> Iterable[MethodsSentence]:
        name = "DEAP (Haynes et al. 2013)"
        if self.method == "ideap":
            name = f"iDEAP, Cogloom's interpretation of an extension of {name}"
        text = f"Signed pathways were tested by {name}, with {self.draws:,} resamples."
        if self.specific:
            text += (
                " A pathway was called significant at a Benjamini-Hochberg FDR ≤ 0.05 both against "
                "those resamples and against random measured genes on the same graph."
            )
        yield MethodsSentence(MethodsStage.ANALYSIS, text)


class PathwayPicture(Node):
    """Draw a pathway coloured by log fold change, with its sub-pathways and best path."""

    version = 2
    role = Role.PASSES

    pathway: str | None = Field(default=None, description="Pathway id or name. Overrides `rank`.")
    rank: int = Field(default=1, ge=1, description="Rank of the pathway in the search results.")
    max_nodes: int | None = Field(
        default=None,
        ge=2,
        le=500,
        description="Maximum number of nodes drawn around the best path. By default those of the "
        "sub-pathways, or 20 if they are fewer.",
    )

    class Inputs(Ports):
        maps: PathwayMaps

    class Outputs(Ports):
        figure: Figure

    def options(self, setting: str, inputs: Inputs) -> Sequence[str]:
        return [item.pathway.name for item in inputs.maps.maps] if setting == "pathway" else []

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.signalling.picture import draw_pathway

        pathway_map = find_pathway_map(inputs.maps, self.pathway, self.rank)
        return self.Outputs(figure=draw_pathway(pathway_map, inputs.maps.positive, self.max_nodes))


class SummariseSearch(Node):
    """Summarise a search: the tested and significant counts, and three significant pathways.

    If `performance` is connected, the row begins with its mean `genes`, `auc` and `accuracy`.
    """

    version = 2
    role = Role.PASSES

    threshold: float = Field(default=0.05, gt=0, le=1, description="Maximum significant FDR.")

    class Inputs(Ports):
        pathways: Table
        performance: Table | None = None

    class Outputs(Ports):
        headline: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        import pandas as pd

        from cogloom.nodes.signalling.results import summarise_pathway_table

        row = summarise_pathway_table(inputs.pathways.frame, self.threshold)
        if inputs.performance:
            scores = inputs.performance.frame.filter(["genes", "auc", "accuracy"])
            row = dict(scores.mean()) | row
        return self.Outputs(headline=Table(pd.DataFrame([row])))
