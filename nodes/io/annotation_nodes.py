"""Nodes that arrange a table's samples and map its gene names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, Node, Ports, Role
from cogloom.engine.planning.parameters import split_names
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io.values import attach_notes
from cogloom.nodes.reference_data.catalogues import GENE_NAMES, GEO_DATA, PLATFORMS
from cogloom.nodes.tables.values import Table


class _TablePort(Ports):
    table: Table


def read_optional_file[T](
    parser: Callable[[bytes, str], T], path: Path | None, ctx: Context
) -> T | None:
    return parser(ctx.read(path), path.name) if path else None


GeneNamesFile = Annotated[
    Path | None,
    GENE_NAMES,
    Marker.NO_SAMPLES,
    Field(description="Maps ids and outdated symbols to genes: `hgnc`, `ncbi-mouse`, or a file."),
]
_PlatformFile = Annotated[
    Path | None,
    PLATFORMS,
    Marker.NO_SAMPLES,
    Field(description="Maps probes to genes: a GEO platform's name or file, or a CHIP file."),
]


class ArrangeSamples(Node):
    """Arrange a table of expression values with a row for each sample, and join a sample sheet.

    A table with a row for each gene is transposed. The sheet is joined by sample id, and a CLS file
    by sample order.
    """

    version = 2
    role = Role.PASSES
    selects_samples = True

    samples: Annotated[Path | None, GEO_DATA, Marker.NO_SAMPLES] = Field(
        default=None, description="A sample sheet, a CLS file or a GEO series."
    )
    layout: Literal["auto", "rows", "columns"] = Field(
        default="auto", description="Whether the samples are the table's rows or its columns."
    )
    class_column: str = Field(default="class", description="The row or column of class labels.")
    group_column: str | None = Field(default=None, description="The row or column of patients.")
    annotations: str = Field(
        default="", description="Other rows or columns that are not genes, separated by commas."
    )

    Inputs = _TablePort
    Outputs = _TablePort

    def run(self, inputs: _TablePort, ctx: Context) -> _TablePort:
        from cogloom.nodes.formats.readers import read_annotation_table
        from cogloom.nodes.io.sample_layout import arrange_samples

        table = arrange_samples(
            inputs.table,
            sheet=read_optional_file(read_annotation_table, self.samples, ctx),
            layout=None if self.layout == "auto" else self.layout,
            class_column=self.class_column,
            annotations=[*split_names(self.annotations), *filter(None, [self.group_column])],
            reporter=ctx,
        )
        return _TablePort(table=attach_notes(table, ctx))


class MapGenes(Node):
    """In a table of samples, map probes, ids and outdated symbols to gene symbols.

    A name with no gene or with several is dropped, and a gene's columns are averaged within each
    sample, so this may precede the split. Without `platform`, the file's symbol column is used.
    """

    version = 2
    role = Role.PASSES

    platform: _PlatformFile = None
    gene_names: GeneNamesFile = None

    Inputs = _TablePort
    Outputs = _TablePort

    def run(self, inputs: _TablePort, ctx: Context) -> _TablePort:
        from cogloom.nodes.formats.readers import read_gene_names, read_platform
        from cogloom.nodes.io.gene_mapping import map_genes

        probes = read_optional_file(read_platform, self.platform, ctx)
        names = read_optional_file(read_gene_names, self.gene_names, ctx)
        return _TablePort(table=attach_notes(map_genes(inputs.table, probes, names, ctx), ctx))


class MapGeneColumn(Node):
    """In a table with a row for each gene, map probes, ids and outdated symbols to gene symbols.

    A name with no gene or with several is left unchanged.
    """

    version = 2
    role = Role.PASSES

    platform: _PlatformFile = None
    gene_names: GeneNamesFile = None
    gene_column: str | None = Field(
        default=None, description="Default: a column such as `symbol` or `gene`, else the first."
    )

    Inputs = _TablePort
    Outputs = _TablePort

    def options(self, setting: str, inputs: _TablePort) -> Sequence[str]:
        is_column = setting == "gene_column"
        return [str(name) for name in inputs.table.frame.columns] if is_column else []

    def run(self, inputs: _TablePort, ctx: Context) -> _TablePort:
        from cogloom.nodes.formats.readers import read_gene_names, read_platform
        from cogloom.nodes.io.gene_mapping import map_gene_column

        probes = read_optional_file(read_platform, self.platform, ctx)
        names = read_optional_file(read_gene_names, self.gene_names, ctx)
        frame = map_gene_column(inputs.table.frame, self.gene_column, probes, names, ctx)
        table = replace(inputs.table, frame=frame)
        return _TablePort(table=attach_notes(table, ctx) if isinstance(table, FileTable) else table)
