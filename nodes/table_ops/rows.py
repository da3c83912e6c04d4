"""Row filtering, sorting and filling of missing cells."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.planning.parameters import split_names
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, suggest_name
from cogloom.nodes.table_ops.columns import convert_to_text, is_numeric
from cogloom.nodes.table_ops.options import Condition
from cogloom.nodes.tables.columns import find_column, get_numeric_column
from cogloom.nodes.tables.number_syntax import is_number

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f'`value` ("{text}") is not a number.', "Use a decimal point.") from None


def filter_rows(
    frame: pd.DataFrame,
    column: str,
    condition: Condition,
    value: str = "",
    *,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    index = find_column(frame, column)
    cells = frame.iloc[:, index]
    matches: Any
    if condition in _ORDERINGS:
        matches = _ORDERINGS[condition](get_numeric_column(frame, index), _parse_number(value))
    elif condition in ("is", "is not"):
        matches = _match_values(cells, split_names(value), reporter)
    elif condition == "contains":
        matches = convert_to_text(cells).str.contains(value, case=False, regex=False)
    else:
        matches = cells.isna()
    kept: pd.DataFrame = frame[~matches if condition in ("is not", "is not missing") else matches]
    reporter.note(f"kept {len(kept):,} of {format_count(len(frame), 'row')}.")
    return kept


def _match_values(
    cells: pd.Series[Any], values: Sequence[str], reporter: Reporter
) -> pd.Series[bool]:
    if not values:
        raise InputError("`value` is empty.", "Set it to the values to compare with.")
    present = pd.Series(cells.dropna().unique())
    keys = present if is_numeric(cells) else convert_to_text(present).str.casefold()
    target_keys = [
        _parse_number(value) if is_numeric(cells) else value.casefold() for value in values
    ]
    for value, is_present in zip(values, pd.Series(target_keys).isin(keys), strict=True):
        if not is_present:
            # With `is not`, a misspelt value would otherwise keep its rows silently.
            remedy = suggest_name(value, convert_to_text(present.head(1000)))
            reporter.warn(f'no row has "{value}" in column "{cells.name}". {remedy}')
    return cells.isin(present[keys.isin(target_keys)])


def sort_rows(frame: pd.DataFrame, by: Sequence[str], *, descending: bool = False) -> pd.DataFrame:
    return frame.sort_values(list(by), ascending=not descending, kind="stable", ignore_index=True)


def fill_missing(frame: pd.DataFrame, names: Sequence[str], value: str) -> pd.DataFrame:
    """Fill the missing cells of columns `names`. Numeric columns require a numeric `value`."""
    incomplete = frame.loc[:, frame.isna().any().to_numpy() & frame.columns.isin(names)]
    numeric = incomplete.select_dtypes(np.number)
    if len(numeric.columns) and not is_number(value):
        cause = f'column "{numeric.columns[0]}" is numeric, but `value` is "{value}".'
        raise InputError(cause, "Give a number, or exclude that column with `columns`.")
    parts = [
        frame.drop(columns=incomplete.columns),
        numeric.fillna(_parse_number(value)) if len(numeric.columns) else numeric,
        incomplete.drop(columns=numeric.columns).astype("str").fillna(value),
    ]
    return pd.concat(parts, axis=1)[frame.columns]
