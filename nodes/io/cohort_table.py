"""Parses the table that lists the cohorts of a cross-cohort study."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.planning.parameters import parse_path
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.formats.sample_tables import get_file_stem
from cogloom.nodes.tables.columns import (
    describe_cell,
    find_column,
    get_column_names,
    get_text_column,
    normalise_name,
)

_PATH_COLUMNS = ("file", "platform", "samples")
_DEFAULTS = {"class_column": "class", "scale": "auto"}
_COLUMNS = (*_PATH_COLUMNS, *_DEFAULTS, "name", "positive", "negative", "group_column")


def parse_cohorts(frame: pd.DataFrame, path: Path) -> list[dict[str, Any]]:
    """Return each row's settings. Its paths are relative to the directory of the table, `path`."""
    file_index, names = find_column(frame, "file"), get_column_names(frame)
    indices = {normalise_name(name): index for index, name in enumerate(names)}
    for name in names:
        if normalise_name(name) not in map(normalise_name, _COLUMNS):
            cause = f'{path.name} has the unknown column "{name}".'
            raise InputError(cause, suggest_name(name, _COLUMNS))
    cohorts: list[dict[str, Any]] = [{} for _ in range(len(frame))]
    for column in _COLUMNS:
        index = indices.get(normalise_name(column))
        cells = [""] * len(frame) if index is None else get_text_column(frame, index)
        for cohort, cell in zip(cohorts, cells, strict=True):
            cohort[column] = cell or _DEFAULTS.get(column)
            if cell and column in _PATH_COLUMNS:
                cohort[column] = parse_path(cell, path.parent)
    for row, cohort in enumerate(cohorts):
        file = cohort["file"]
        if file is None or (file.is_absolute() and not os.path.exists(file)):  # noqa: PTH110
            cause = f"{path.name}: {describe_cell(frame, row, file_index)} names no existing file."
            raise InputError(cause, f"Give a path relative to {path.parent}.")
        cohort["name"] = cohort["name"] or get_file_stem(file.name)
    if len(cohorts) < 2:
        raise InputError(f"{path.name} lists fewer than two cohorts.", "Add a row for each.")
    name, count = Counter(cohort["name"] for cohort in cohorts).most_common(1)[0]
    if count > 1:
        cause = f'{path.name} has {count} cohorts named "{name}".'
        raise InputError(cause, "Add a column `name` with distinct values.")
    return cohorts
