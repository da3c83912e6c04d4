"""Detection of duplicate samples, outliers and confounding annotations. No sample is removed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.evaluation.confounders import find_confounders
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.similarity import (
    MIN_CORRELATION_GENES,
    compute_distances,
    compute_rank_profiles,
    find_duplicate_pairs,
    get_top_genes,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray

_MIN_CLASS_SIZE = 5
_SD_PER_MAD = 1.4826
# Ratios are relative to the median distance between samples, where distance = 1 - correlation.
_OUTLIER_RATIO, _OUTLIER_MADS = 2.0, 5.0


class QualityIssue(NamedTuple):
    check: str
    subject: str
    value: float
    message: str


def check_samples(data: Dataset, *, reporter: Reporter = LOG_REPORTER) -> pd.DataFrame:
    """Return one row per quality issue, and warn once per type of check."""
    return _report_issues(list(_find_issues(data)), reporter)


def check_cohorts(
    train: Dataset, test: Dataset, *, reporter: Reporter = LOG_REPORTER
) -> pd.DataFrame:
    """Return one row per quality issue in either cohort."""
    issues: list[QualityIssue] = []
    for cohort, data in (("training", train), ("validation", test)):
        for check, subject, value, message in _find_issues(data):
            issues += [
                QualityIssue(check, f"{subject} ({cohort})", value, f"in {cohort}, {message}")
            ]
    return _report_issues(issues, reporter)


def _find_issues(data: Dataset) -> Iterator[QualityIssue]:
    values, names = data.expression.values[data.rows], get_sample_names(data)
    remedy = 'Remove one, or give both the same "patient".'
    yield from _find_duplicates(values, data.is_positive, names, data.patients, remedy)
    if values.shape[1] >= MIN_CORRELATION_GENES:
        yield from _find_outliers(compute_distances(get_top_genes(values)), data)
    for name, auc in find_confounders(data):
        message = (
            f'"{name}" alone predicts the class with an AUC of {auc:.2f}, so labels are permuted '
            "within its levels. To adjust for it, set covariates or batch_column; to study one "
            "level, set sample_filter."
        )
        yield QualityIssue("annotation", name, auc, message)


def _report_issues(issues: list[QualityIssue], reporter: Reporter) -> pd.DataFrame:
    for check in dict.fromkeys(issue.check for issue in issues):
        first, *others = (issue for issue in issues if issue.check == check)
        subjects = [issue.subject for issue in others]
        reporter.warn(first.message + f" Also affected: {format_list(subjects, 6)}." * bool(others))
    table = pd.DataFrame(issues, columns=list(QualityIssue._fields))
    return table.astype({"check": "str", "subject": "str", "value": float, "message": "str"})


def _find_duplicates(
    values: FloatArray, labels: BoolArray, names: Sequence[str], groups: IntArray, remedy: str
) -> Iterator[QualityIssue]:
    """Yield near-identical pairs of samples that belong to different `groups`."""
    profiles = compute_rank_profiles(values)
    for first, second in find_duplicate_pairs(profiles, labels).tolist():
        if groups[first] != groups[second]:
            pair = f"{names[first]} and {names[second]}"
            correlation = 1 - compute_distances(profiles[[first, second]])[0, 1]
            message = f"{pair} are probably duplicates (correlation {correlation:.4f}). {remedy}"
            yield QualityIssue("duplicate", pair, correlation, message)


def _find_outliers(distances: FloatArray, data: Dataset) -> Iterator[QualityIssue]:
    """Compare each sample within its class, because variance can differ between the classes."""
    names = get_sample_names(data)
    for members in map(np.flatnonzero, (data.is_positive, ~data.is_positive)):
        if len(members) < _MIN_CLASS_SIZE:
            continue
        sample_distances = np.nanmedian(distances[np.ix_(members, members)], axis=1)
        median = np.median(sample_distances)
        robust_sd = _SD_PER_MAD * np.median(np.abs(sample_distances - median))
        threshold = max(_OUTLIER_RATIO * median, median + _OUTLIER_MADS * robust_sd)
        for index in np.flatnonzero(sample_distances > threshold):
            name, correlation = names[members[index]], 1 - sample_distances[index]
            message = (
                f"{name} is an outlier in its class (correlation {correlation:.2f}, typically "
                f"{1 - median:.2f}). Check its quality and its label."
            )
            yield QualityIssue("outlier", name, correlation, message)
