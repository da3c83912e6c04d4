"""The list of measured genes that an enrichment test compares against."""

import pandas as pd

from cogloom.nodes.formats.readers import NULL_REPORTER, open_text, read_annotation_table
from cogloom.nodes.genes.result_columns import find_gene_column
from cogloom.nodes.tables.columns import get_text_column
from cogloom.nodes.tables.roles import ColumnRole, has_role


def get_background_genes(frame: pd.DataFrame) -> list[str]:
    return get_text_column(frame, find_gene_column(frame) if frame.shape[1] > 1 else 0)


def read_background(content: bytes, name: str) -> list[str]:
    """Read one gene per line, with or without a header, or the gene column of a table."""
    rows = open_text(content, name, reporter=NULL_REPORTER).split_ragged_rows()
    if (rows.widths > 1).any():
        return get_background_genes(read_annotation_table(content, name).frame)
    genes: list[str] = rows.get_column(0).to_pylist()
    has_header = genes and has_role(genes[0], ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID)
    return genes[1:] if has_header else genes
