"""Compares the samples that a step was fitted to with those that test it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from cogloom.engine.errors import InputError, LeakageError, Problem
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.conversion import make_expression
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.similarity import (
    MIN_IDENTITY_GENES,
    compute_rank_profiles,
    find_duplicate_pairs,
)
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.formats.readers import NULL_REPORTER
from cogloom.nodes.io.sample_layout import arrange_samples
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.values import Table

_ROW_NUMBER = re.compile(r"row \d+")
_ACCESSION = re.compile(r"GSM\d{4,}|[SED]R[RSX]\d{6,}|TCGA-\w\w-\w{4}.*")
_REMOVAL_REMEDY = "Remove them from the training set or from the test set."


@dataclass(frozen=True)
class _Samples:
    expression: Expression
    rows: IntArray
    names: Sequence[str]
    subjects: Mapping[str, str] = field(default_factory=dict)
    """Subject ids by their case-folded form."""

    def get_values(self, genes: Sequence[str]) -> FloatArray:
        columns = [self.expression.positions[gene] for gene in genes]
        return np.asarray(self.expression.values[np.ix_(self.rows, columns)])


def check_independence(
    fitted: object, tested: object, *, fit_location: str, has_same_origin: bool = False
) -> None:
    """Raise LeakageError if `fitted` and `tested` share a sample or a subject.

    Each is a Dataset, an Expression, a Table or a nested list of them. Values of different origins
    that hold no expression data, such as a gene list, are independent.
    """
    for left, right in product(_iter_samples(fitted), _iter_samples(tested)):
        if overlap := _describe_overlap(left, right, has_same_origin):
            description, remedy = overlap
            cause = f"leakage: {fit_location} learns from, and is tested on, {description}."
            raise LeakageError([Problem(cause, remedy, error_type=LeakageError.__name__)])


def _iter_samples(value: object) -> Iterator[_Samples | None]:
    """Yield the samples of each value, or None for a value that does not identify any."""
    match value:
        case list():
            for item in value:
                yield from _iter_samples(item)
        case Dataset():
            ids = value.annotation(value.subject_column) if value.subject_column else []
            subjects = {id_.casefold(): id_ for id_ in ids if not is_missing(id_)}
            yield _Samples(value.expression, value.rows, get_sample_names(value), subjects)
        case Expression():
            yield _Samples(value, np.arange(len(value.samples)), value.samples)
        case Table():
            yield from _iter_samples(_convert_table(value))
        case _:
            yield None


def _convert_table(table: Table) -> Expression | None:
    try:
        table = arrange_samples(table, reporter=NULL_REPORTER)
        return make_expression(table.frame, table.annotations, reporter=NULL_REPORTER)
    except InputError:
        return None


def _describe_overlap(
    left: _Samples | None, right: _Samples | None, has_same_origin: bool
) -> tuple[str, str] | None:
    """Return what the two sets share and a remedy, or None if they are independent."""
    unknown = "parts of one table whose samples cannot be identified", "Add a column `sample`."
    if left is None or right is None:
        return unknown if has_same_origin else None
    # Unrelated cohorts often number their samples alike, so a name alone proves little.
    names = [
        name
        for name in sorted({*left.names} & {*right.names})
        if _ACCESSION.fullmatch(name) or (has_same_origin and not _ROW_NUMBER.fullmatch(name))
    ]
    genes = sorted(left.expression.positions.keys() & right.expression.positions.keys())
    if names := names or _find_duplicates(left, right, genes):
        samples = format_count(len(names), "sample")
        return f"the same {samples} ({format_list(names, 4)})", _REMOVAL_REMEDY
    if subjects := [id_ for key, id_ in right.subjects.items() if key in left.subjects]:
        remedy = "If they are different subjects with equal ids, give one cohort other ids."
        description = f"the same {format_count(len(subjects), 'subject')}"
        return f"{description} ({format_list(subjects, 4)})", f"{_REMOVAL_REMEDY} {remedy}"
    is_unnamed = any(map(_ROW_NUMBER.fullmatch, [*left.names, *right.names]))
    return unknown if has_same_origin and is_unnamed and len(genes) < MIN_IDENTITY_GENES else None


def _find_duplicates(left: _Samples, right: _Samples, genes: Sequence[str]) -> list[str]:
    """Return the name of each sample of `right` whose values match those of a sample of `left`."""
    if len(genes) < MIN_IDENTITY_GENES:
        return []
    left_count = len(left.rows)
    profiles = compute_rank_profiles(np.vstack([left.get_values(genes), right.get_values(genes)]))
    pairs = find_duplicate_pairs(profiles, np.arange(len(profiles)) < left_count)
    matches = {
        right.names[second - left_count]: left.names[first]
        for first, second in pairs.tolist()
        if first < left_count <= second
    }
    return [name if name == twin else f"{name} (as {twin})" for name, twin in matches.items()]
