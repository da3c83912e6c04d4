"""Detection of annotations that are confounded with the class."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from cogloom.nodes.classification.metrics import compute_auc
from cogloom.nodes.expression.strata import parse_measurements
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.roles import ColumnRole, has_role

_MIN_AUC, _MAX_P, _MAX_P_OF_COVARIATE = 0.65, 0.01, 0.05
# A measurement that is this accurate, such as a diagnostic score, restates the class.
_MIN_RESTATING_AUC = 0.95
_COVARIATE_WORD = re.compile(
    r"(?<![a-z])(batch|age|sex|gender|race|ethnicity|ancestry|rin|pmi|scanner|sequencer|machine"
    r"|operator|technician|kit|lot|protocol|hospital|clinic|institution|year)(?![a-z])",
    re.IGNORECASE,
)
_CLASS_WORD = re.compile(
    r"\b(cases?|controls?|healthy|normal|tumou?rs?|cancer|disease|(un)?treated|(un)?affected)\b",
    re.IGNORECASE,
)


class Confounder(NamedTuple):
    name: str
    auc: float


def find_confounders(data: Dataset) -> Iterator[Confounder]:
    """Yield the annotations that predict the class, unless they restate it or are adjusted for.

    An annotation that determines the class is a second label, such as `diagnosis`, unless its
    name or its values denote a batch or a demographic variable. A `cohort` of cases and one of
    controls is again a label.
    """
    for name in data.expression.annotations:
        if data.get_coding(name):
            continue
        # Identifiers are often numbered in class order, which is not confounding.
        if name == data.subject_column or has_role(name, ColumnRole.SAMPLE_ID, ColumnRole.SUBJECT):
            continue
        cells = np.array(data.annotation(name), dtype=object)
        is_present = np.array([not is_missing(cell) for cell in cells])
        labels, present = data.is_positive[is_present], cells[is_present].tolist()
        if labels.all() or not labels.any():
            continue
        auc, p_value = measure_association(present, labels)
        if auc < _MIN_AUC:
            continue
        levels = set(present)
        is_label = auc == 1 and any(_is_class_label(level, data) for level in levels)
        if (_is_covariate_name(name) or all(map(_is_batch_label, levels))) and not is_label:
            is_confounder = p_value <= _MAX_P_OF_COVARIATE
        else:
            restating_auc = 1 if parse_measurements(present) is None else _MIN_RESTATING_AUC
            is_confounder = p_value <= _MAX_P and auc < restating_auc
        if is_confounder:
            yield Confounder(name, auc)


def _is_covariate_name(name: str) -> bool:
    return has_role(name, ColumnRole.BATCH) or bool(_COVARIATE_WORD.search(name))


def _is_class_label(cell: str, data: Dataset) -> bool:
    """Short class names, such as `A` or `1`, are as likely to name batches."""
    names = (name.casefold() for name in (data.positive, data.negative) if len(name) > 2)
    return cell.casefold() in names or bool(_CLASS_WORD.search(cell))


def _is_batch_label(cell: str) -> bool:
    """Match values such as `run2` and `Plate A`."""
    return has_role(re.sub(r"[\W_]+\w$|[\W_]*\d+$", "", cell), ColumnRole.BATCH)


def measure_association(cells: Sequence[str], labels: BoolArray) -> tuple[float, float]:
    """Return the AUC of `cells` as a predictor of `labels`, and its p-value.

    Numbers with many distinct values get a rank-sum test, and categories a chi-square test.
    """
    positive_count, total = int(labels.sum()), len(labels)
    if (values := parse_measurements(cells)) is not None:
        auc = float(compute_auc(labels, values))
        standard_error = np.sqrt((total + 1) / (12 * positive_count * (total - positive_count)))
        return max(auc, 1 - auc), 2 * float(ndtr(-abs(auc - 0.5) / standard_error))
    _, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    # Nearly unique categories would overfit any labels.
    if not 1 < len(counts) <= total / 3:
        return 0.5, 1.0
    rates, prevalence = np.bincount(codes, labels) / counts, positive_count / total
    chi_square = (counts * np.square(rates - prevalence)).sum() / (prevalence * (1 - prevalence))
    return float(compute_auc(labels, rates[codes])), float(chdtrc(len(counts) - 1, chi_square))
