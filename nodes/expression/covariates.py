"""Encoding of sample annotations as the columns of a design matrix."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.values import CovariateCoding, Dataset, Expression
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.tables.number_syntax import UNICODE_MINUS, is_missing, is_number
from cogloom.nodes.tables.roles import ColumnRole, has_role

_GROUPING_ROLES = (ColumnRole.BATCH, ColumnRole.SUBJECT, ColumnRole.CONTRAST)


def fit_coding(name: str, cells: Sequence[str], *, is_batch: bool = False) -> CovariateCoding:
    """Choose the coding of an annotation that has no missing cell.

    Numbers are continuous, unless they are integer codes: every value repeats, or `name` denotes a
    grouping, such as a batch.

    >>> [fit_coding(name, "1 2 2 3".split()).levels for name in ("batch", "age")]
    [['1', '2', '3'], ()]
    """
    counts = Counter(cell.casefold() for cell in cells)
    is_code = all(map(str.isdecimal, counts)) and (
        min(counts.values()) > 1 or has_role(name, *_GROUPING_ROLES)
    )
    values = parse_numbers(cells)
    if is_batch or is_code or not np.isfinite(values).all():
        return CovariateCoding(name, sorted(counts), is_batch=is_batch)
    return CovariateCoding(name, mean=float(values.mean()), sd=float(values.std()) or 1.0)


def encode_cells(coding: CovariateCoding, cells: Sequence[str]) -> tuple[FloatArray, BoolArray]:
    """Return an indicator of each level, or a z-score, and a mask of the cells that are valid.

    The first array has shape (len(cells), term_count). Its row is 0 for any other cell.
    """
    if coding.levels:
        keys = np.array([cell.casefold() for cell in cells])
        indicators = keys[:, None] == np.array(coding.levels)
        return indicators.astype(float), np.asarray(indicators.any(axis=1))
    scores = (parse_numbers(cells) - coding.mean) / coding.sd
    return np.where(np.isfinite(scores), scores, 0)[:, None], np.isfinite(scores)


def encode_samples(codings: Sequence[CovariateCoding], expression: Expression) -> FloatArray:
    """Return the terms of all `codings`, with a row for each row of `expression`."""
    terms = (encode_cells(coding, get_covariate_cells(coding, expression))[0] for coding in codings)
    return np.hstack([np.empty((len(expression.samples), 0)), *terms])


def get_covariate_cells(coding: CovariateCoding, expression: Expression) -> Sequence[str]:
    """Return the annotation that `coding` names. Without it, samples are of an unknown batch."""
    if column := expression.find_annotation(coding.name):
        return expression.annotations[column]
    if coding.is_batch:
        return [""] * len(expression.samples)
    raise InputError(
        f'the model is adjusted for "{coding.name}", but the new samples have no such annotation.',
        "Add that column. If it is numeric, list it in annotations too.",
    )


def drop_incomplete_samples(data: Dataset, names: Sequence[str], reporter: Reporter) -> Dataset:
    for name in names:
        is_absent = np.array([is_missing(cell) for cell in data.annotation(name)], np.bool_)
        if absent_count := int(is_absent.sum()):
            reporter.warn(f'excluded {format_count(absent_count, "sample")} without "{name}".')
            data = data.take(~is_absent)
    return data


def parse_numbers(cells: Sequence[str]) -> FloatArray:
    """Parse numbers with either decimal mark. Any other cell is NaN.

    >>> parse_numbers(["1,5", "2.5", "NA", "007"]).tolist()
    [1.5, 2.5, nan, nan]
    """
    texts = [x.replace(",", ".").replace(UNICODE_MINUS, "-") if is_number(x) else "" for x in cells]
    return pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(float)
