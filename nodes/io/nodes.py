"""Nodes that list, read and write files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from cogloom.engine.context import Context
from cogloom.engine.execution.filesystem_context import FileSystemContext
from cogloom.engine.node import Marker, Node, Ports, Role
from cogloom.engine.planning.output_names import OutputFileName
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.io.annotation_nodes import GeneNamesFile, read_optional_file
from cogloom.nodes.io.quantifier_files import QUANTIFIER_FILES
from cogloom.nodes.io.values import attach_notes
from cogloom.nodes.reference_data.catalogues import GENE_NAMES, GENE_SETS, GEO_DATA, NETWORKS
from cogloom.nodes.reference_data.sources import SourceCatalogue
from cogloom.nodes.tables.values import Table


class ListFiles(Node):
    """List the data sets in a directory, sorted by name, or else one file or GEO accession.

    A directory with one count file per sample is one data set, also if a quantifier wrote them to
    subdirectories. Other subdirectories and hidden files are skipped. Connect `paths` to a
    ForEach loop.
    """

    role = Role.PASSES
    accesses_filesystem = True

    path: Annotated[Path, GEO_DATA, QUANTIFIER_FILES] = Field(
        description="A directory, a file or a GEO accession."
    )
    pattern: str = Field(
        default="*.csv, *.tsv, *.tab, *.txt, *.xlsx, *.xls, *.ods, *.parquet, *.h5ad, *.table, "
        "*.gct, *.soft",
        description="File name patterns, separated by commas. Case and `.gz` are ignored.",
    )

    class Outputs(Ports):
        paths: list[Path]

    def run(self, inputs: Ports, ctx: FileSystemContext) -> Outputs:
        from cogloom.nodes.io.file_listing import filter_files, has_one_file_per_sample

        if not self.path.is_dir() or has_one_file_per_sample(
            self.path, ctx.list_files(self.path, QUANTIFIER_FILES)
        ):
            return self.Outputs(paths=[self.path])
        files = ctx.list_files(self.path)
        return self.Outputs(paths=filter_files(files, self.pattern, reporter=ctx))


class TableReader(Node):
    """Read a table: text, a workbook, Parquet, KNIME, GEO, GCT, AnnData or a count directory.

    In text and workbooks, the delimiter, decimal mark and header are detected, and titles, comments
    and empty rows are skipped. A column of numbers and missing values is numeric; any other stays
    text, so gene names never become dates. Formats specific to expression data yield a row for
    each sample, with annotation columns first. So does the directory that Salmon, kallisto, RSEM,
    STAR or GDC wrote.
    """

    version = 2
    role = Role.PASSES
    selects_samples = True

    path: Annotated[Path, GEO_DATA, Marker.DIRECTORY, QUANTIFIER_FILES] = Field(
        description="A file, a directory with one file per sample, or a GEO accession."
    )
    separator: Literal["auto", "comma", "tab", "semicolon", "bar", "space"] = Field(
        default="auto", description="Column delimiter."
    )
    decimal: Literal["auto", "point", "comma"] = Field(default="auto", description="Decimal mark.")
    sheet: str | None = Field(default=None, description="Workbook sheet. Default: the largest.")
    layer: str | None = Field(
        default=None,
        description="AnnData: `X`, `raw` or a layer. Default: `X`, unless it is scaled.",
    )
    strand: Literal["auto", "unstranded", "forward", "reverse"] = Field(
        default="auto", description="STAR and GDC: the column of counts. Default: from the data."
    )
    transcript_genes: Annotated[Path | None, Marker.NO_SAMPLES] = Field(
        default=None, description="Sums transcripts to genes: a GTF file, or a table of both."
    )

    class Outputs(Ports):
        table: Table

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.formats.delimited import DELIMITERS
        from cogloom.nodes.formats.readers import read_any_table
        from cogloom.nodes.formats.transcripts import map_transcripts
        from cogloom.nodes.io.count_files import read_count_directory
        from cogloom.nodes.io.count_matrix import sum_transcript_rows

        decimal, mapper = None if self.decimal == "auto" else self.decimal, None
        if path := self.transcript_genes:
            mapper = partial(map_transcripts, content=ctx.read(path), name=path.name)

        if self.path.is_dir():
            files = ctx.get_files(self.path)
            table = read_count_directory(
                files,
                lambda name: ctx.read(files[name]),
                self.path.name,
                decimal=decimal,
                strand=None if self.strand == "auto" else self.strand,
                map_transcripts=mapper,
                reporter=ctx,
            )
        else:
            table = read_any_table(
                ctx.read(self.path),
                self.path.name,
                delimiter=DELIMITERS.get(self.separator),
                decimal=decimal,
                sheet=self.sheet,
                layer=self.layer,
                reporter=ctx,
            )
            table = sum_transcript_rows(table, mapper, ctx) if mapper else table
        return self.Outputs(table=attach_notes(table, ctx))


class NetworkReader(Node):
    """Read an interaction network: SIF, an edge list, or a BioGRID or STRING export.

    The network is undirected. Self-loops, duplicate edges and isolated genes are dropped.
    """

    version = 2
    role = Role.PASSES

    path: Annotated[Path, NETWORKS] = Field(description="A file, or a name such as `biogrid`.")
    gene_names: GeneNamesFile = None
    min_score: int = Field(
        default=800, ge=0, le=1000, description="Minimum combined score in a STRING export."
    )

    class Outputs(Ports):
        network: Network

    def options(self, setting: str, inputs: Ports) -> Sequence[str]:
        return _list_source_names(setting, NETWORKS)

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.formats.network_files import read_network
        from cogloom.nodes.formats.readers import read_gene_names

        network = read_network(
            ctx.read(self.path),
            self.path.name,
            gene_names=read_optional_file(read_gene_names, self.gene_names, ctx),
            min_score=self.min_score,
            reporter=ctx,
        )
        return self.Outputs(network=network)


class GmtReader(Node):
    """Read gene sets: GMT (id, name and genes on each line), GMX, or a table of sets and genes."""

    version = 2
    role = Role.PASSES

    path: Annotated[Path, GENE_SETS] = Field(description="A file, or a name such as `reactome`.")
    gene_names: GeneNamesFile = None

    class Outputs(Ports):
        gene_sets: GeneSets

    def options(self, setting: str, inputs: Ports) -> Sequence[str]:
        return _list_source_names(setting, GENE_SETS)

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.formats.gene_set_files import read_gmt
        from cogloom.nodes.formats.readers import read_gene_names

        names = read_optional_file(read_gene_names, self.gene_names, ctx)
        sets = read_gmt(ctx.read(self.path), self.path.name, gene_names=names, reporter=ctx)
        return self.Outputs(gene_sets=sets)


def _list_source_names(setting: str, path_catalogue: SourceCatalogue) -> list[str]:
    catalogue = {"path": path_catalogue, "gene_names": GENE_NAMES}.get(setting)
    return [source.name for source in catalogue.sources] if catalogue else []


class TableWriter(Node):
    """Write a table to the output directory, as CSV or, for `.tsv`, separated by tabs.

    Inside loops, the iteration labels are added to the name. Text that a spreadsheet would evaluate
    as a formula is escaped with an apostrophe, which TableReader removes.
    """

    role = Role.PASSES
    accesses_filesystem = True

    file: OutputFileName = Field(description="File name, without a directory.")

    class Inputs(Ports):
        table: Table

    @field_validator("file")
    @classmethod
    def _validate_suffix(cls, file: str) -> str:
        if not file.lower().endswith((".csv", ".tsv", ".txt")):
            raise ValueError("The name must end in .csv, .tsv or .txt")
        return file

    def run(self, inputs: Inputs, ctx: FileSystemContext) -> Ports:
        from cogloom.nodes.formats.delimited import serialize_table

        delimiter = "\t" if self.file.lower().endswith(".tsv") else ","
        ctx.write(self.file, serialize_table(inputs.table.frame, delimiter))
        return Ports()
