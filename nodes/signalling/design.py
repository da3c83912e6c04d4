"""Input of all pathway methods: one expression profile per patient and class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.matrices import get_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.preprocessing.filters import drop_low_counts
from cogloom.nodes.statistics.transforms import impute_means


@dataclass(frozen=True)
class PatientDesign:
    genes: Sequence[str]
    values: FloatArray
    """Shape (gene_count, profile_count). Cases first; within a class, paired patients first."""
    case_count: int
    pair_count: int

    @property
    def cases(self) -> FloatArray:
        return self.values[:, : self.case_count]

    @property
    def controls(self) -> FloatArray:
        return self.values[:, self.case_count :]

    @property
    def is_positive(self) -> BoolArray:
        return np.arange(self.values.shape[1]) < self.case_count

    @property
    def is_paired(self) -> bool:
        return 2 * self.pair_count == len(self.is_positive)

    @cached_property
    def _rows(self) -> Mapping[str, int]:
        return {get_gene_key(gene): row for row, gene in enumerate(self.genes)}

    def get_row(self, gene: str) -> int | None:
        return self._rows.get(get_gene_key(gene))

    def get_rows(self, genes: Iterable[str]) -> list[int]:
        """Return the sorted, unique row indices of the measured `genes`."""
        return sorted({row for gene in genes if (row := self.get_row(gene)) is not None})

    def describe(self) -> str:
        if self.is_paired:
            return format_count(self.pair_count, "pair")
        sizes = f"{self.case_count} vs {self.controls.shape[1]} patients"
        return sizes + (f", {self.pair_count} of them in both classes" if self.pair_count else "")


def build_design(
    dataset: Dataset, *, normalise: bool = True, reporter: Reporter = LOG_REPORTER
) -> PatientDesign:
    """Filter and impute without the labels, then average each patient's replicates."""
    if not normalise:
        dataset = replace(dataset, normalisation=None)
    is_expressed = drop_low_counts(dataset).kept_genes
    values = get_values(replace(dataset, kept_genes=None)).T
    min_class_size = min(dataset.is_positive.sum(), (~dataset.is_positive).sum())
    # A gene at its minimum value in nearly all samples is constant or not expressed.
    is_variable = (values > np.fmin.reduce(values, axis=1)[:, None]).sum(axis=1) >= min_class_size
    rows = np.flatnonzero(is_variable if is_expressed is None else is_variable & is_expressed)
    values = impute_means(values[rows], values[rows])

    classes = [dataset.is_positive, ~dataset.is_positive]
    patients = [np.unique(dataset.patients[mask]) for mask in classes]
    if min(map(len, patients)) < 2:
        raise InputError(
            f"{dataset.class_counts()} samples: a class has fewer than two patients.",
            "Add samples or, if these are independent, set group_column=none.",
        )
    paired = np.intersect1d(patients[0], patients[1])
    means = [
        _average_by_patient(values[:, mask], dataset.patients[mask], paired) for mask in classes
    ]
    genes = [dataset.expression.genes[row] for row in rows.tolist()]
    design = PatientDesign(genes, np.hstack(means), len(patients[0]), len(paired))
    excluded_count = len(dataset.expression.genes) - len(rows)
    suffix = f" ({excluded_count:,} constant or unexpressed removed)" if excluded_count else ""
    reporter.note(f"{design.describe()}; {format_count(len(rows), 'gene')}{suffix}.")
    return design


def _average_by_patient(values: FloatArray, patients: IntArray, paired: IntArray) -> FloatArray:
    order = np.concatenate((paired, np.setdiff1d(patients, paired)))
    membership = patients[:, None] == order
    means: FloatArray = values @ (membership / membership.sum(axis=0))
    return means
