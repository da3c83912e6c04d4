"""Fitting of a data set's adjustment for covariates. `matrices.get_values` applies it.

The regression omits the class. With it, the estimation errors of the class effect and of a
confounded covariate are correlated, and a classifier recovers the covariate from the adjusted
values (Nygaard, Rødland and Hovig 2016). Without it, one fit also holds for every permutation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list, suggest_name
from cogloom.nodes.expression.covariates import (
    drop_incomplete_samples,
    encode_samples,
    fit_coding,
)
from cogloom.nodes.expression.values import Adjustment, CovariateCoding, Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray, IntArray

_RANK_TOLERANCE = 1e-8
_MIN_DEGREES_OF_FREEDOM = 2


def adjust_dataset(
    data: Dataset,
    covariates: Sequence[str] = (),
    batch_column: str | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> Dataset:
    """Return `data`, adjusted for the named annotations. Samples that lack one are excluded.

    Raises
    ------
    InputError
        If an annotation is absent, or if the class effect cannot be estimated.
    """
    batch = _resolve_name(data, batch_column) if batch_column else None
    requested = [_resolve_name(data, name) for name in covariates] + ([batch] if batch else [])
    names = list(dict.fromkeys([*data.covariate_names, *requested]))
    data = drop_incomplete_samples(data, names, reporter)
    if len(np.unique(data.is_positive)) < 2:
        cause = f"only {data.class_counts()} samples have {_quote(names)}."
        raise InputError(cause, "Fill in the values, or remove that covariate.")
    codings = [
        data.get_coding(name) or fit_coding(name, data.annotation(name), is_batch=name == batch)
        for name in names
    ]
    _check_estimability(data, codings)
    reporter.note(f"adjusted for {format_list(map(_describe_coding, codings), len(codings))}.")
    return replace(data, adjustment=_fit_adjustment(data, codings))


def refit_adjustment(train: Dataset) -> Adjustment | None:
    fitted = train.adjustment
    return fitted if fitted is None or fitted.is_applied else _fit_adjustment(train, fitted.codings)


def adjust_like(train: Dataset, data: Dataset) -> Dataset:
    """Return `data`, which may be another cohort, with the adjustment of `train`."""
    fitted, expression = train.adjustment, data.expression
    if data.adjustment is not None and data.adjustment.is_applied:
        return data
    if fitted is not None and expression is not train.expression:
        fitted = replace(
            fitted,
            design=encode_samples(fitted.codings, expression),
            coefficients=select_coefficients(fitted, train.expression, expression.genes),
            is_applied=False,
        )
    return replace(data, adjustment=fitted)


def select_coefficients(fitted: Adjustment, source: Expression, genes: Iterable[str]) -> FloatArray:
    """Reorder the coefficients from the columns of `source` to `genes`; 0 for unknown genes."""
    columns: IntArray = source.find_columns(genes)
    return np.where(columns >= 0, fitted.coefficients[:, columns], 0)


def _resolve_name(data: Dataset, name: str) -> str:
    """Return the annotation `name` as the data spell it."""
    if column := data.expression.find_annotation(name):
        return column
    if data.expression.find_columns([name])[0] >= 0:
        cause = f'the covariate "{name}" was read as a gene.'
        raise InputError(cause, "List it in annotations too.")
    remedy = suggest_name(name, data.expression.annotations)
    raise InputError(f'the samples have no annotation "{name}" to adjust for.', remedy)


def _quote(names: Iterable[str]) -> str:
    return format_list(f'"{name}"' for name in names)


def _describe_coding(coding: CovariateCoding) -> str:
    kind = format_count(len(coding.levels), "level") if coding.levels else "continuous"
    return f'"{coding.name}" ({kind})'


def _check_estimability(data: Dataset, codings: Sequence[CovariateCoding]) -> None:
    def compute_rank(terms: Sequence[CovariateCoding], *extra: FloatArray) -> int:
        design = encode_samples(terms, data.expression)[data.rows]
        matrix = np.column_stack([np.ones(len(design)), design, *extra])
        return int(np.linalg.matrix_rank(matrix, _RANK_TOLERANCE))

    def determines_class(terms: Sequence[CovariateCoding]) -> bool:
        return compute_rank(terms, data.is_positive.astype(float)) == compute_rank(terms)

    remedy = "Remove it from covariates or batch_column"
    if len(data.rows) - compute_rank(codings) - 1 < _MIN_DEGREES_OF_FREEDOM:
        terms = format_list(map(_describe_coding, codings))
        cause = f"{format_count(len(data.rows), 'sample')} are too few to adjust for {terms}."
        raise InputError(cause, "Remove a column from covariates or batch_column, or merge levels.")
    if determines_class(codings):
        required = list(codings)
        for coding in codings:
            if determines_class(others := [other for other in required if other is not coding]):
                required = others
        names = _quote(coding.name for coding in required)
        raise InputError(
            f"the class is fully confounded with {names}, so its effect cannot be estimated.",
            f"Add samples of both classes at the same level. {remedy} only if it has no effect on "
            "expression.",
        )


def _fit_adjustment(train: Dataset, codings: Sequence[CovariateCoding]) -> Adjustment:
    design = encode_samples(codings, train.expression)
    term_means = design[train.rows].mean(axis=0)
    values = train.expression.values[train.rows]
    if train.normalisation is not None:
        values = train.normalisation.apply(values, train.rows, np.arange(values.shape[1]))
    coefficients = _regress(design[train.rows] - term_means, values)
    return Adjustment(codings, design, term_means, coefficients)


def _regress(centred_design: FloatArray, values: FloatArray) -> FloatArray:
    """Return minimum-norm least squares slopes, omitting missing values. `values` is overwritten.

    A level without samples thus gets the mean effect of the other levels.
    """
    # A constant gene becomes exactly 0, so that rounding errors cannot encode the covariates.
    values -= np.fmax.reduce(values)
    is_observed = ~np.isnan(values)
    values[~is_observed] = 0
    values -= values.sum(axis=0) / np.maximum(is_observed.sum(axis=0), 1)
    values[~is_observed] = 0
    products = centred_design.T @ values

    def invert_gram(weights: FloatArray) -> FloatArray:
        """`weights` has shape (count, sample_count), and marks the samples of each regression."""
        sums, sizes = weights @ centred_design, np.maximum(weights.sum(axis=1), 1)
        gram = np.tensordot(weights, np.einsum("ij,ik->ijk", centred_design, centred_design), 1)
        gram -= np.einsum("gj,gk->gjk", sums, sums / sizes[:, None])
        return np.linalg.pinv(gram, rtol=_RANK_TOLERANCE, hermitian=True)

    coefficients: FloatArray = invert_gram(np.ones((1, len(values))))[0] @ products
    if len(incomplete := np.flatnonzero(~is_observed.all(axis=0))):
        inverses = invert_gram(is_observed[:, incomplete].T.astype(float))
        coefficients[:, incomplete] = np.einsum("gjk,kg->jg", inverses, products[:, incomplete])
    return coefficients
