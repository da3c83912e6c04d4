"""Classifies a column by a sample of its values."""

import numpy as np
import pandas as pd

from cogloom.nodes.tables.number_syntax import is_missing, is_number

_SAMPLE_ROWS = 200


def is_mostly_numeric(frame: pd.DataFrame, column_index: int) -> bool:
    """Return whether at least half of an evenly spaced sample of non-missing cells are numbers."""
    column = frame.iloc[:, column_index]
    if column.dtype.kind in "fiu":
        return True
    column = column.dropna()
    sampled = column.iloc[:: len(column) // _SAMPLE_ROWS + 1].tolist()
    cells = [str(cell) for cell in sampled if not is_missing(str(cell))]
    return 2 * sum(map(is_number, cells)) >= len(cells) > 0


def is_gene_column(frame: pd.DataFrame, index: int) -> bool:
    """Return whether a column holds names or integer ids, not prose, floats or row numbers."""
    column = frame.iloc[:, index].dropna()
    if column.empty:
        return frame.empty
    if column.dtype.kind not in "fiu":
        if (column := column[column != "-"]).empty:
            return False
        names = column.head(_SAMPLE_ROWS).astype("str").str.replace(" /// |[;,] ", "|", regex=True)
        return bool(2 * (names.str.contains(" ") | names.map(_is_fraction)).sum() <= len(names))
    values = np.sort(column.to_numpy())
    is_integer = values[0] > 0 and (values == np.rint(values)).all()
    return bool(is_integer and not (len(values) > 1 and values[-1] == len(values)))


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.isdecimal()
