"""The order in which figures and reports show the genes of a test result."""

import numpy as np
import pandas as pd

from cogloom.nodes.genes.result_columns import read_p_values
from cogloom.nodes.tables.roles import ColumnRole, find_role_column


def sort_by_significance(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort a table of genes by ascending p-value, unless a numeric column already orders it."""
    columns = (find_role_column(frame, role) for role in (ColumnRole.P, ColumnRole.ADJUSTED_P))
    p_column = next((column for column in columns if column is not None), None)
    gene_roles = ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID
    if p_column is None or all(find_role_column(frame, role) is None for role in gene_roles):
        return frame
    numbers = frame.select_dtypes("number")
    if any(_is_sorted(column.dropna()) for _, column in numbers.items()):
        return frame
    return frame.iloc[np.argsort(read_p_values(frame, p_column), kind="stable")]


def _is_sorted(column: pd.Series[float]) -> bool:
    # A constant column is monotonic in both directions.
    return column.is_monotonic_increasing != column.is_monotonic_decreasing
