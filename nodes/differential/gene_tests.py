"""Welch's, paired, rank-based and covariate-adjusted tests for every gene."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import stdtr

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.differential.methods_text import TEST_NAMES, describe_test
from cogloom.nodes.differential.options import GeneTestMethod
from cogloom.nodes.differential.t_test import tabulate_gene_statistics
from cogloom.nodes.expression.matrices import get_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.statistics.linear_models import fit_linear_models
from cogloom.nodes.statistics.two_sample import SubjectMeans, average_replicates
from cogloom.nodes.tables.columns import find_column, get_numeric_column
from cogloom.nodes.tables.number_syntax import is_missing

_MIN_ASYMPTOTIC_SIZE = 50
_PAIRED_METHODS: dict[GeneTestMethod, GeneTestMethod] = {"welch": "paired", "rank": "paired_rank"}


def run_gene_test(
    data: Dataset, method: GeneTestMethod, *, reporter: Reporter = LOG_REPORTER
) -> pd.DataFrame:
    """Return `gene`, `log_fc`, `p` and `fdr` for each kept gene. A constant gene's p is NaN.

    Replicates are averaged, and a paired design gets the paired form of `method`.
    """
    means = average_replicates(get_values(data), data.is_positive, data.patients)
    labels = data.is_positive[means.sample_indices]
    if _is_paired(means, labels):
        method = _PAIRED_METHODS.get(method, method)
    reporter.describe_method(describe_test(TEST_NAMES[method], data))
    with warnings.catch_warnings():
        # A gene with too few values gets a p-value of NaN, so the warning is redundant.
        warnings.simplefilter("ignore", RuntimeWarning)
        if method.startswith("paired"):
            groups = [_compute_paired_differences(means, reporter)]
            log_fc, is_variable = (
                np.nanmean(groups[0], axis=0),
                np.nansum(abs(groups[0]), axis=0) > 0,
            )
        else:
            values, labels = _select_independent_rows(means, labels, reporter)
            groups = [values[labels], values[~labels]]
            log_fc = np.nanmean(groups[0], axis=0) - np.nanmean(groups[1], axis=0)
            is_variable = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
        p_values = np.full(len(log_fc), np.nan)
        is_exact, has_nan = _allows_exact_test(groups), np.isnan(np.vstack(groups)).any(axis=0)
        # SciPy applies one algorithm per call, and a slow one if any column has a NaN.
        for use_exact, with_nan in product((True, False), repeat=2):
            if (mask := is_variable & (is_exact == use_exact) & (has_nan == with_nan)).any():
                p_values[mask] = _compute_p_values(method, [g[:, mask] for g in groups], use_exact)
    return tabulate_gene_statistics(data, log_fc, p_values)


def _allows_exact_test(groups: Sequence[FloatArray]) -> BoolArray:
    """As in R, an exact rank test needs fewer than 50 values, no ties and no zero differences."""
    pooled = groups if len(groups) > 1 else [abs(groups[0]), np.zeros(groups[0].shape[1])]
    is_untied: BoolArray = (np.diff(np.sort(np.vstack(pooled), axis=0), axis=0) != 0).all(axis=0)
    return is_untied & (max(map(len, groups)) < _MIN_ASYMPTOTIC_SIZE)


def _compute_p_values(method: GeneTestMethod, groups: Sequence[FloatArray], is_exact: bool) -> Any:
    algorithm = "exact" if is_exact else "asymptotic"
    tests: dict[GeneTestMethod, Callable[..., Any]] = {
        "welch": partial(stats.ttest_ind, equal_var=False),
        "paired": partial(stats.ttest_1samp, popmean=0),
        "rank": partial(stats.mannwhitneyu, method=algorithm),
        "paired_rank": partial(stats.wilcoxon, method=algorithm, correction=True),
    }
    return tests[method](*groups, nan_policy="omit").pvalue


def _is_paired(means: SubjectMeans, labels: BoolArray) -> bool:
    """Return whether the pairs make up at least half of the smaller class."""
    min_class_size = int(min(labels.sum(), (~labels).sum()))
    return means.pair_count > 1 and 2 * means.pair_count >= min_class_size


def _compute_paired_differences(means: SubjectMeans, reporter: Reporter) -> FloatArray:
    """Return positive minus negative means, with shape (pair_count, gene_count)."""
    if means.pair_count < 2:
        raise InputError(
            f"a paired test needs 2 patients with both classes, and there are {means.pair_count}.",
            "Set group_column to the column that pairs the samples.",
        )
    if unpaired_count := len(means.values) - 2 * means.pair_count:
        reporter.warn(f"excluded {format_count(unpaired_count, 'patient')} with only one class.")
    positives, negatives = means.get_pairs()
    return positives - negatives


def _select_independent_rows(
    means: SubjectMeans, labels: BoolArray, reporter: Reporter
) -> tuple[FloatArray, BoolArray]:
    """Return one row and label per subject. A pair keeps its row of the smaller class."""
    is_kept = (np.arange(len(labels)) >= 2 * means.pair_count) | (labels == (labels.mean() < 0.5))
    if means.pair_count:
        patients = format_count(means.pair_count, "patient")
        reporter.warn(f"of {patients} with both classes, only the smaller class was used.")
    return means.values[is_kept], labels[is_kept]


def run_adjusted_test(
    data: Dataset,
    categorical: Sequence[str],
    numeric: Sequence[str] = (),
    *,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Test the class coefficient in a linear model with the named annotations as covariates.

    Replicates are averaged. In a paired design, the model is fitted to within-pair differences.
    """
    cells = {name: data.annotation(name) for name in [*categorical, *numeric]}
    table = pd.DataFrame(cells, index=range(len(data.rows)))
    is_complete = ~table.map(is_missing).any(axis=1).to_numpy()
    if excluded_count := int((~is_complete).sum()):
        samples = format_count(excluded_count, "sample")
        reporter.warn(f"excluded {samples} with a missing covariate.")
    terms: list[Any] = [data.is_positive[is_complete]]
    terms += [pd.get_dummies(table[name][is_complete], drop_first=True) for name in categorical]
    for name in numeric:
        remedy = f'Move "{name}" to categorical_covariates.'
        values = get_numeric_column(table, find_column(table, name), remedy)[is_complete]
        terms.append((values - values.mean()) / (values.std() or 1))
    design, responses = _reduce_to_subjects(data.take(is_complete), terms, reporter)
    if len(design) <= design.shape[1] or np.linalg.matrix_rank(design) < design.shape[1]:
        raise InputError(
            f"the covariates ({format_list(cells)}) are collinear with each other or the class, or "
            "leave no residual degrees of freedom.",
            "Remove one from categorical_covariates or numeric_covariates.",
        )
    fits = fit_linear_models(design, responses)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = fits.coefficients[0] / fits.standard_errors[0]
    p_values = 2 * stdtr(fits.degrees_of_freedom, -np.abs(t))
    return tabulate_gene_statistics(data, fits.coefficients[0], p_values)


def _reduce_to_subjects(
    data: Dataset, terms: Sequence[Any], reporter: Reporter
) -> tuple[FloatArray, FloatArray]:
    """Return the design matrix and the responses, with one row per subject."""
    design = np.column_stack([*terms, np.ones(len(data.rows))]).astype(float)
    matrix = np.hstack((design, get_values(data)))
    means = average_replicates(matrix, data.is_positive, data.patients)
    labels = data.is_positive[means.sample_indices]
    is_paired = _is_paired(means, labels)
    model = f"a linear model of class{', subject' * is_paired} and covariates"
    reporter.describe_method(describe_test(model, data))
    if not is_paired:
        rows, _ = _select_independent_rows(means, labels, reporter)
        return rows[:, : design.shape[1]], rows[:, design.shape[1] :]
    design, responses = np.hsplit(_compute_paired_differences(means, reporter), [design.shape[1]])
    # The intercept, and covariates that are constant within each pair, cancel out.
    return design[:, design.any(axis=0)], responses
