"""Propagates a sample table's annotation (non-gene) columns through the table nodes."""

from collections.abc import Mapping

import pandas as pd

from cogloom.nodes.expression.annotations import find_gene_columns
from cogloom.nodes.tables.columns import get_column_names
from cogloom.nodes.tables.values import Table

_MIN_GENE_COUNT = 100


def derive_table(
    table: Table, frame: pd.DataFrame, renamed: Mapping[str, str] | None = None
) -> Table:
    """Wrap `frame`, derived from `table`. Added columns are annotations."""
    if table.annotations is None:
        return Table(frame)
    return _make_table(frame, {(renamed or {}).get(name, name) for name in _get_gene_names(table)})


def make_joined_table(frame: pd.DataFrame, *tables: Table) -> Table:
    """Wrap the joined `frame`. Numeric sample sheet columns, such as RIN, stay annotations."""
    expression_tables = [table for table in tables if _is_expression_table(table)]
    if not expression_tables:
        return Table(frame)
    return _make_table(frame, set().union(*map(_get_gene_names, expression_tables)))


def _is_expression_table(table: Table) -> bool:
    row_count, column_count = table.frame.shape
    return table.annotations is not None or column_count > max(row_count, _MIN_GENE_COUNT)


def _get_gene_names(table: Table) -> set[str]:
    names = get_column_names(table.frame)
    return {names[index] for index in find_gene_columns(table.frame, table.annotations)}


def _make_table(frame: pd.DataFrame, genes: set[str]) -> Table:
    return Table(frame, [name for name in get_column_names(frame) if name not in genes])
