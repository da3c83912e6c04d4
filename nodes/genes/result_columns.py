"""Reads the columns of a gene test's result, in whichever form a tool wrote them."""

import re

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.column_content import is_gene_column
from cogloom.nodes.tables.columns import (
    describe_cell,
    find_column,
    get_column_names,
    get_numeric_column,
    get_text_column,
)
from cogloom.nodes.tables.roles import (
    GENE_ROLES,
    P_ROLES,
    RESULT_ROLES,
    ColumnRole,
    find_role_columns,
    has_role,
    parse_heading,
)

_ABSOLUTE = re.compile(r"(?i)(?<![a-z])abs|\|")
_SIGNS = {"up": 1.0, "do": -1.0, "+": 1.0, "-": -1.0}


def find_gene_column(frame: pd.DataFrame, name: str | None = None) -> int:
    """Return the index of `name`, or else of a symbol, identifier or leading gene column."""
    if name:
        return find_column(frame, name)
    if indices := find_role_columns(frame, *GENE_ROLES):
        return indices[0]
    names = get_column_names(frame)
    for index in range(min(2, len(names))):
        if not has_role(names[index], *RESULT_ROLES) and is_gene_column(frame, index):
            return index
    raise InputError(
        f"no column of genes was found among {format_list(names, 16)}.",
        "Set gene_column, or save the table again with its row names.",
    )


def read_p_values(frame: pd.DataFrame, index: int, reporter: Reporter = LOG_REPORTER) -> FloatArray:
    """Return a column as p-values. If its heading names a logarithm, that is inverted."""
    name, values = str(frame.columns[index]), get_numeric_column(frame, index)
    heading = parse_heading(name)
    if heading and heading.role in P_ROLES and heading.log_base:
        reporter.note(f'"{name}" holds logarithms, which were converted to p-values.')
        return np.asarray(heading.log_base ** -np.abs(values))
    if invalid := np.flatnonzero((values < 0) | (values > 1)).tolist():
        cause = f"{describe_cell(frame, invalid[0], index)} holds {values[invalid[0]]:g}."
        raise InputError(cause, "P-values must lie in [0, 1]: correct it, or set p_column.")
    return values


def read_log_fold_changes(
    frame: pd.DataFrame, index: int, reporter: Reporter = LOG_REPORTER
) -> FloatArray:
    """Return a column as log2 fold changes, with NaN where the direction is unknown."""
    name, values = str(frame.columns[index]), get_numeric_column(frame, index)
    if not (heading := parse_heading(name)):
        return values
    if heading.role is ColumnRole.RATIO:
        values = _convert_ratios(values, name, reporter)
    elif heading.log_base:
        values = values * np.log2(heading.log_base)
    if (values < 0).any():
        return values
    # GeneSpring and others write magnitudes, with the direction in a column of its own.
    columns = (_read_signs(frame, i) for i in find_role_columns(frame, ColumnRole.DIRECTION))
    if len(signs := [column for column in columns if (column < 0).any()]) == 1:
        return values * signs[0]
    return np.full(len(values), np.nan) if _ABSOLUTE.search(name) else values


def _convert_ratios(values: FloatArray, name: str, reporter: Reporter) -> FloatArray:
    is_signed = (values < 0).any()
    if is_signed and ((np.abs(values) < 1) & (values != 0)).any():
        reporter.note(f'"{name}" has negative values and values near 0, so it is a logarithm.')
        return values
    form = "signed fold changes" if is_signed else "ratios"
    reporter.note(f'"{name}" holds {form}, which were converted to log2.')
    if is_signed:
        return np.asarray(np.sign(values) * np.log2(np.maximum(np.abs(values), 1)))
    with np.errstate(divide="ignore"):
        return np.log2(values)


def _read_signs(frame: pd.DataFrame, index: int) -> FloatArray:
    cells = get_text_column(frame, index)
    return np.array([_SIGNS.get(cell[:2].casefold(), np.nan) for cell in cells])
