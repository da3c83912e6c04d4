"""Groups of samples with equal or similar annotations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.tables.number_syntax import is_missing, is_number

_MAX_NUMERIC_CATEGORIES, _SAMPLES_PER_BIN, _MAX_BINS = 8, 8, 10


def parse_measurements(cells: Sequence[str]) -> FloatArray | None:
    """Return `cells` as numbers, or None if they are categories."""
    distinct = {cell for cell in cells if not is_missing(cell)}
    if len(distinct) <= _MAX_NUMERIC_CATEGORIES or not all(map(is_number, distinct)):
        return None
    values = pd.to_numeric(pd.Series(cells).str.replace(",", "."), errors="coerce")
    return values.fillna(values.median()).to_numpy(float)


def make_strata(data: Dataset, names: Sequence[str]) -> IntArray:
    """Return a code for each sample's combination of levels. Measurements are cut at quantiles."""
    levels = [np.zeros(len(data.rows), np.int64)]
    for name in names:
        cells, coding = data.annotation(name), data.get_coding(name)
        if coding and coding.levels:
            levels.append(np.unique([cell.casefold() for cell in cells], return_inverse=True)[1])
        elif (values := parse_measurements(cells)) is None:
            levels.append(np.unique(cells, return_inverse=True)[1])
        else:
            bin_count = np.clip(len(values) // _SAMPLES_PER_BIN, 2, _MAX_BINS)
            edges = np.quantile(values, np.arange(1, bin_count) / bin_count)
            levels.append(np.searchsorted(edges, values))
    return np.unique(levels, axis=1, return_inverse=True)[1].ravel()
