"""Aggregation, pivoting and transposition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.table_ops.columns import convert_to_text, require_unique_columns
from cogloom.nodes.table_ops.options import MAX_CELLS, Statistic
from cogloom.nodes.tables.columns import get_numeric_column

MAX_COLUMNS = 2_000_000


def check_size(row_count: int, column_count: int, remedy: str) -> None:
    if row_count * column_count > MAX_CELLS or column_count > MAX_COLUMNS:
        cause = f"the result would have {row_count:,} rows and {column_count:,} columns."
        raise InputError(cause, remedy)


def group_rows(
    frame: pd.DataFrame, by: Sequence[str], values: Sequence[str], statistic: Statistic
) -> pd.DataFrame:
    """Return one row per group, in order of appearance, with its size and `statistic`."""
    remaining = frame.drop(columns=list(by))
    value_frame = (
        remaining[[name for name in values if name not in by]]
        if values
        else remaining.select_dtypes(np.number)
    )
    if statistic not in ("count", "first"):
        for name in value_frame.select_dtypes(exclude=[np.number, "bool"]).columns:
            value_frame[name] = get_numeric_column(frame, list(frame.columns).index(name))
    groups = value_frame.groupby([frame[name] for name in by], sort=False, dropna=False)
    # Without `min_count`, the sum of an all-missing group would be 0.
    statistics = (
        groups.sum(min_count=1)
        if statistic == "sum"
        else groups.agg({"sd": "std"}.get(statistic, statistic))
    )
    sizes = groups.size().rename("rows").to_frame()
    table = pd.concat([sizes, statistics], axis=1).reset_index(allow_duplicates=True)
    return require_unique_columns(table)


def pivot_frame(frame: pd.DataFrame, rows: Sequence[str], names: str, values: str) -> pd.DataFrame:
    if len({*rows, names, values}) < len(rows) + 2:
        cause = (
            f"`rows`, `names` and `values` repeat a column: {format_list([*rows, names, values])}."
        )
        raise InputError(cause, "Give distinct columns.")
    row_indices = frame.groupby(list(rows), sort=False, dropna=False).ngroup().to_numpy()
    column_indices, headers = pd.factorize(frame[names], use_na_sentinel=False)
    key_rows = frame[list(rows)].iloc[pd.Series(row_indices).drop_duplicates().sort_values().index]
    check_size(
        len(key_rows), len(headers), f'Check that "{names}" contains names, not measurements.'
    )
    sources = np.full((len(headers), len(key_rows)), -1)
    sources[column_indices, row_indices] = np.arange(len(frame))
    if np.count_nonzero(sources >= 0) < len(frame):
        cells = frame.loc[frame.duplicated([*rows, names]), [*rows, names]].iloc[0]
        cause = f"several rows have the key {format_list(cells)}."
        raise InputError(cause, "Aggregate them with GroupRows first.")
    flat_values = frame[values].reset_index(drop=True).reindex(sources.ravel())
    wide = pd.DataFrame(
        flat_values.to_numpy().reshape(sources.shape).T, dtype=flat_values.dtype, copy=False
    )
    wide.columns = pd.Index(convert_to_text(pd.Series(headers)).fillna("missing"))
    return require_unique_columns(pd.concat([key_rows.reset_index(drop=True), wide], axis=1))


def unpivot_frame(
    frame: pd.DataFrame, keep: Sequence[str], names: str, values: str
) -> pd.DataFrame:
    remaining = frame.drop(columns=list(keep))
    check_size(remaining.size, len(keep) + 2, "Choose fewer columns first.")
    rows = np.tile(np.arange(len(frame)), len(remaining.columns))
    parts = [
        frame[list(keep)].take(rows).reset_index(drop=True),
        pd.Series(remaining.columns.repeat(len(frame)), name=names),
        pd.Series(_unify_dtypes(remaining).to_numpy().ravel("F"), name=values, copy=False),
    ]
    return require_unique_columns(pd.concat(parts, axis=1))


def transpose_frame(
    frame: pd.DataFrame, header: str, names: str, *, reporter: Reporter = LOG_REPORTER
) -> pd.DataFrame:
    """Transpose: column `header` becomes the header, and the header becomes column `names`."""
    remaining = frame.drop(columns=header)
    numeric = remaining.select_dtypes(np.number)
    if 0 < len(numeric.columns) < len(remaining.columns):
        # One text column would make every output column text.
        text_columns = remaining.columns.difference(numeric.columns, sort=False)
        reporter.warn(
            f"dropped {format_count(len(text_columns), 'column')} of text: "
            f"{format_list(text_columns, 5)}."
        )
        remaining = numeric
    check_size(len(remaining.columns), len(remaining), "Choose fewer rows first.")
    transposed = pd.DataFrame(
        _unify_dtypes(remaining).to_numpy().T, columns=convert_to_text(frame[header]).fillna("")
    )
    if names in transposed.columns:
        raise InputError(f'two columns would be named "{names}".', "Change `names`.")
    return pd.concat([pd.Series(remaining.columns, name=names), transposed], axis=1)


def _unify_dtypes(frame: pd.DataFrame) -> pd.DataFrame:
    is_numeric = len(frame.select_dtypes(np.number).columns) == len(frame.columns)
    return frame if is_numeric else frame.apply(convert_to_text)
