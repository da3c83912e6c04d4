"""Concatenates the tables of a loop's iterations."""

from collections.abc import Sequence

import pandas as pd

from cogloom.engine.errors import InputError


def stack_frames(
    frames: Sequence[pd.DataFrame], labels: Sequence[int | str], column: str
) -> pd.DataFrame:
    """Concatenate the rows of `frames`, and prepend `column` with each frame's label.

    A single frame with an empty label gets no column.
    """
    if list(labels) == [""]:
        return frames[0]
    # Empty frames would otherwise affect the dtypes of the result.
    non_empty = [frame for frame in frames if len(frame)] or frames[:1] or [pd.DataFrame()]
    stacked = pd.concat(non_empty, ignore_index=True)
    if column in stacked.columns:
        cause = f'the collected tables have a column "{column}" already.'
        raise InputError(cause, "Set the loop's `column` to another name.")
    row_labels = pd.Series(labels, name=column).repeat([len(frame) for frame in frames])
    return pd.concat([row_labels.reset_index(drop=True).to_frame(), stacked], axis=1)
