"""The node that sums single cells to pseudobulk samples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.nodes.tables.values import Table


class AggregatePseudobulk(Node):
    """Read single cells from an AnnData file, and sum their counts by subject and cell type.

    `table` has a row for each subject, class and cell type, with `subject`, `cell_type`,
    `cell_count` and each annotation on which the row's cells agree. No sample depends on another
    subject, so this may precede a split. The file is read in chunks, and is never made dense.
    """

    role = Role.PASSES

    path: Annotated[Path, Marker.STREAMED] = Field(description="An `.h5ad` file with raw counts.")
    subject_column: str | None = Field(
        default=None, description="The cells' subject. Default: a column such as `donor_id`."
    )
    cell_type_column: str | None = Field(
        default=None, description="Sum each cell type separately. Default: all cells together."
    )
    class_column: str = Field(
        default="class", description="The cells' class. A subject gets one sample per class."
    )
    layer: str | None = Field(
        default=None, description="`X`, `raw` or a layer. Default: the one with raw counts."
    )
    min_cells: int = Field(default=10, ge=1, description="Samples with fewer cells are dropped.")

    class Outputs(Ports):
        table: Table
        cell_types: list[str]

    def describe_method(self) -> Iterator[MethodsSentence]:
        unit = "subject and cell type" if self.cell_type_column else "subject"
        yield MethodsSentence(
            MethodsStage.INPUT,
            f"Single-cell counts were summed by {unit} to pseudobulk samples of at least "
            f"{self.min_cells} cells.",
        )

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        from cogloom.nodes.formats.single_cell import open_single_cell_file
        from cogloom.nodes.io.pseudobulk import aggregate_pseudobulk

        options = self.model_dump(exclude={"path", "layer"})
        with (
            ctx.open(self.path) as stream,
            open_single_cell_file(stream, self.path.name, self.layer) as cells,
        ):
            table = aggregate_pseudobulk(cells, **options, reporter=ctx)
        return self.Outputs(table=table, cell_types=sorted(set(table.frame["cell_type"])))
