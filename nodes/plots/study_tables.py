"""Column access for the tables of a study, which may contain several data sets and methods."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list, suggest_name
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.columns import find_column, get_numeric_column, get_text_column


def get_numbers(frame: pd.DataFrame, name: str) -> FloatArray:
    return get_numeric_column(frame, find_column(frame, name))


def get_optional_numbers(frame: pd.DataFrame, name: str) -> FloatArray:
    """Return column `name`, or NaN for each row if it is absent."""
    return get_numbers(frame, name) if name in frame else np.full(len(frame), np.nan)


def get_texts(frame: pd.DataFrame, name: str) -> list[str]:
    return get_text_column(frame, find_column(frame, name))


def get_unique_labels(frame: pd.DataFrame, name: str) -> list[str]:
    """Return the distinct values of column `name` in table order; empty if it is absent."""
    return list(dict.fromkeys(get_texts(frame, name))) if name in frame else []


def filter_by_label(frame: pd.DataFrame, name: str, label: str) -> pd.DataFrame:
    """Keep the rows whose column `name` equals `label`, and drop that column."""
    if name not in frame:
        return frame
    mask = np.array([cell == label for cell in get_texts(frame, name)], np.bool_)
    return frame[mask].drop(columns=name).reset_index(drop=True)


def select_study(frame: pd.DataFrame, **filters: str | None) -> pd.DataFrame:
    """Keep the rows of one study. A filter of None requires its column to have one value."""
    for name, label in filters.items():
        labels = get_unique_labels(frame, name)
        if label is None and len(labels) > 1:
            raise InputError(
                f"the table contains {format_list(labels)}.", f"Set `{name}` to one of them."
            )
        if label is not None and labels and label not in labels:
            raise InputError(f'the table has no {name} "{label}".', suggest_name(label, labels))
        frame = frame if label is None else filter_by_label(frame, name, label)
    return frame
