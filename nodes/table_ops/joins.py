"""Joins and concatenation of two tables."""

from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.table_ops.columns import (
    convert_to_text,
    is_numeric,
    require_unique_columns,
    resolve_column,
)
from cogloom.nodes.table_ops.options import JoinMode
from cogloom.nodes.table_ops.reshaping import check_size

_MERGE_MODES: dict[JoinMode, Any] = {
    "matched": "inner",
    "left": "left",
    "right": "right",
    "all": "outer",
}


def join_frames(
    left: pd.DataFrame,
    right: pd.DataFrame,
    left_column: str | None = None,
    right_column: str | None = None,
    keep: JoinMode = "matched",
    *,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Join rows with equal keys, in the order of `left`. A missing key matches no row."""
    key = resolve_column(left, left_column) if left_column else str(left.columns[0])
    default_right_key = key if key in right.columns else str(right.columns[0])
    right_key = resolve_column(right, right_column) if right_column else default_right_key
    left_keys, right_keys = left[key], right[right_key]
    if not (is_numeric(left_keys) and is_numeric(right_keys)):
        left_keys, right_keys = convert_to_text(left_keys), convert_to_text(right_keys)
    rows = _match_rows(left_keys, right_keys, len(left.columns) + len(right.columns), keep)
    matched = rows[(rows >= 0).all(axis=1)]
    for side, keys in [("left", left_keys), ("right", right_keys)]:
        is_unmatched = np.bincount(matched[side], minlength=len(keys)) == 0
        if is_unmatched.all() and len(left_keys) and len(right_keys):
            raise InputError(
                f'no "{key}" ({format_list(left_keys, 3)}) equals any "{right_key}" '
                f"({format_list(right_keys, 3)}).",
                "Set `left_column` and `right_column` to columns with the same ids.",
            )
        if is_unmatched.any():
            examples = format_list(keys[is_unmatched], 3)
            reporter.warn(
                f"no match for {format_count(int(is_unmatched.sum()), 'row')} on the {side}: "
                f"{examples}."
            )

    right = right.drop(columns=right_key).rename(
        columns=lambda label: f"{label} (right)" if label in left else label
    )
    parts = [
        table.reset_index(drop=True).reindex(rows[side]).reset_index(drop=True)
        for table, side in [(left, "left"), (right, "right")]
    ]
    if (rows["left"] < 0).any():
        key_indices = np.where(rows["left"] >= 0, rows["left"], len(left_keys) + rows["right"])
        parts[0][key] = pd.concat([left_keys, right_keys]).take(key_indices).array
    return require_unique_columns(pd.concat(parts, axis=1))


def _match_rows(
    left_keys: pd.Series[Any], right_keys: pd.Series[Any], column_count: int, keep: JoinMode
) -> pd.DataFrame:
    """Return each output row's index in the columns `left` and `right`, or -1 for no match."""
    codes = pd.factorize(pd.concat([left_keys, right_keys], ignore_index=True))[0]
    sides = [
        pd.DataFrame({"code": part, side: range(len(part))}).replace({"code": {-1: missing}})
        for side, part, missing in [
            ("left", codes[: len(left_keys)], -1),
            ("right", codes[len(left_keys) :], -2),
        ]
    ]
    key_counts = [side["code"].value_counts() for side in sides]
    check_size(int((key_counts[0] * key_counts[1]).sum()), column_count, "Join on a column of ids.")
    rows = sides[0].merge(sides[1], _MERGE_MODES[keep], "code")[["left", "right"]]
    if keep == "all":
        rows = rows.sort_values("left", kind="stable", ignore_index=True)
    return rows.fillna(-1).astype("int64")


def concatenate_frames(
    first: pd.DataFrame, second: pd.DataFrame, *, reporter: Reporter = LOG_REPORTER
) -> pd.DataFrame:
    """Stack rows, matching columns case-insensitively. Mixed-type columns become text."""
    spelling = {str(name).casefold(): name for name in first.columns}
    second = second.rename(
        columns=lambda label: label if label in first else spelling.get(label.casefold(), label)
    )
    stacked = pd.concat(
        [require_unique_columns(first), require_unique_columns(second)], ignore_index=True
    )
    if len(unshared_columns := first.columns.symmetric_difference(second.columns, sort=False)):
        reporter.warn(
            f"only one table has {format_count(len(unshared_columns), 'column')}: "
            f"{format_list(unshared_columns, 5)}."
        )
    for name in stacked.columns[stacked.dtypes == "object"]:
        parts = [
            convert_to_text(table[name]) if name in table else pd.Series(None, table.index, "str")
            for table in (first, second)
        ]
        stacked[name] = pd.concat(parts, ignore_index=True)
    return stacked
