"""Converts a data frame from user code to the form that `Table` holds."""

from typing import Any

import numpy as np
import pandas as pd


def normalise_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Return numeric and text columns only. An index other than row numbers becomes a column."""
    has_row_numbers = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    result: Any = frame.reset_index(drop=True).infer_objects()
    if not has_row_numbers:
        labels = frame.index.set_names([name or "id" for name in frame.index.names]).to_frame(False)
        result = pd.concat([labels, result], axis=1)
    for index in np.flatnonzero([dtype.kind not in "biuf" for dtype in result.dtypes]).tolist():
        result.isetitem(index, result.iloc[:, index].astype("str"))
    return pd.DataFrame(result.rename(columns=str))
