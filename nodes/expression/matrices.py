"""Extraction of matrices from a data set, and replacement of its values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.adjustment import select_coefficients
from cogloom.nodes.expression.normalisation import normalise_like, select_levels
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray, IndexArray, IntArray


def get_kept_columns(data: Dataset) -> IntArray:
    """Return the matrix columns that passed the data set's gene filters."""
    mask = data.kept_genes
    return np.arange(len(data.expression.genes)) if mask is None else np.flatnonzero(mask)


def get_gene_names(data: Dataset) -> list[str]:
    return [data.expression.genes[column] for column in get_kept_columns(data).tolist()]


def get_sample_names(data: Dataset) -> list[str]:
    return [data.expression.samples[row] for row in data.rows]


def require_log_scale(expression: Expression) -> None:
    if expression.needs_logarithm:
        raise InputError(
            f'the expression values have the scale "{expression.scale}", but log2 is required.',
            "Insert a LogScale node. If they are logarithms already, set its scale to log.",
        )


def get_values(data: Dataset, columns: IntArray | None = None) -> FloatArray:
    """Return normalised, adjusted log2 values: a new array of shape (sample_count, len(columns)).

    Every analysis reads its values here. The default is the kept columns.
    """
    require_log_scale(data.expression)
    matrix = data.expression.values
    columns = get_kept_columns(data) if columns is None else columns
    values = np.empty((len(data.rows), len(columns)))
    # Gathering by row is several times as fast as indexing both axes at once.
    for sample, row in zip(values, data.rows.tolist(), strict=True):
        sample[:] = matrix[row].take(columns)
    return data.correct_values(values, columns)


def tabulate_values(data: Dataset) -> pd.DataFrame:
    """Return a column for each kept gene: normalised, or as stored if not on the log scale."""
    if not data.expression.needs_logarithm:
        values = get_values(data)
    else:
        values = data.expression.values[np.ix_(data.rows, get_kept_columns(data))]
    return pd.DataFrame(values, columns=get_gene_names(data))


def get_gene_rows(data: Dataset, columns: Sequence[int] | IndexArray | IntArray) -> FloatArray:
    """Return a C-contiguous copy of shape (len(columns), sample_count)."""
    return np.ascontiguousarray(get_values(data, np.asarray(columns, np.int64)).T)


def get_aligned_values(train: Dataset, data: Dataset) -> FloatArray:
    """Return the values of `data` for the kept genes of `train`, with NaN for absent genes."""
    data = normalise_like(train, data)
    if data.expression is train.expression:
        return get_values(data, get_kept_columns(train))
    columns = [data.column_of(gene) for gene in get_gene_names(train)]
    is_absent = np.array([column is None for column in columns], np.bool_)
    if is_absent.all():
        cause = '"train" and "test" have no gene in common.'
        raise InputError(cause, "Use the same type of gene identifier in both.")
    values = get_values(data, np.array([column or 0 for column in columns], np.int64))
    values[:, is_absent] = np.nan
    return values


def replace_values(data: Dataset, values: FloatArray, genes: Sequence[str]) -> Dataset:
    """Return `data` over a new matrix that contains only its samples, with no gene filter.

    `values` derive from `get_values`, so they are not normalised or adjusted again.
    """
    source, rows = data.expression, data.rows.tolist()
    library_sizes = None if source.library_sizes is None else source.library_sizes[rows]
    annotations = {name: data.annotation(name) for name in source.annotations}
    expression = Expression(
        values, get_sample_names(data), genes, library_sizes, annotations, "log"
    )
    fitted = data.normalisation
    if fitted is not None:
        levels = select_levels(fitted.levels, source, genes)
        fitted = (
            None if np.isnan(levels).all() else replace(fitted, levels=levels, corrections=None)
        )
    if (adjustment := data.adjustment) is not None:
        adjustment = replace(
            adjustment,
            design=adjustment.design[rows],
            coefficients=select_coefficients(adjustment, source, genes),
            is_applied=True,
        )
    return replace(
        data,
        adjustment=adjustment,
        expression=expression,
        rows=np.arange(len(rows)),
        kept_genes=None,
        normalisation=fitted,
    )
