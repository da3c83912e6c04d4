"""Selection of samples by a formula over their annotations."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.covariates import parse_numbers
from cogloom.nodes.table_ops.formula import evaluate_formula
from cogloom.nodes.tables.columns import get_text_column
from cogloom.nodes.tables.number_syntax import is_missing

_EXAMPLE = """An example is lineage == "B" and age >= 18."""


def find_matching_rows(
    frame: pd.DataFrame, formula: str, *, reporter: Reporter = LOG_REPORTER
) -> list[int]:
    """Return the indices of the rows of `frame` for which `formula` is true."""
    try:
        is_kept = evaluate_formula(_parse_numeric_columns(frame), formula)
    except InputError as error:
        problem = error.problems[0]
        cause = problem.cause.replace("`formula`", "the formula")
        raise InputError(f"in sample_filter, {cause}", f"{problem.remedy} {_EXAMPLE}") from error
    if is_kept.dtype != bool:
        raise InputError(f"sample_filter ({formula:.60}) is not true or false.", _EXAMPLE)
    if not is_kept.any():
        cause = f"sample_filter ({formula:.60}) matches none of the {len(frame):,} samples."
        raise InputError(cause, "Check the values. Text is case-sensitive.")
    counts = f"{is_kept.sum():,} of {len(frame):,} samples"
    reporter.note(f"sample_filter kept {counts}.")
    text = f"The analysis was restricted to the {counts} with {formula.strip()}."
    reporter.describe_method(MethodsSentence(MethodsStage.PREPROCESSING, text))
    return np.flatnonzero(is_kept).tolist()


def _parse_numeric_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert text columns of numbers, since a sample sheet's columns are joined as text."""
    frame = frame.copy(deep=False)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "fiub":
            cells = get_text_column(frame, index)
            values, is_present = parse_numbers(cells), [not is_missing(cell) for cell in cells]
            if any(is_present) and not np.isnan(values[is_present]).any():
                frame.isetitem(index, values)
    return frame
