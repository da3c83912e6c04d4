"""The value types for expression data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import suggest_name
from cogloom.engine.values import Value
from cogloom.engine.views import TableView
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.tables.values import Scale

if TYPE_CHECKING:
    from cogloom.nodes.expression.reference_profile import ReferenceProfile
    from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray


class Expression(Value):
    """An expression matrix with its sample names, gene names and sample annotations.

    Attributes
    ----------
    values : ndarray of shape (sample_count, gene_count)
        Expression values, before normalisation between samples. NaN denotes a missing value.
    samples, genes : sequence of str
        The row and column names.
    library_sizes : ndarray of shape (sample_count,) or None
        Each sample's total read count, if `values` is log2(CPM + 1).
    annotations : mapping of str to sequence of str
        Non-gene columns by name, with one string per sample. "" denotes a missing value.
    scale : {"counts", "linear", "log"} or None
        The scale of `values`. Analyses refuse counts and linear values. None means undetermined.
    """

    holds_samples = True

    values: FloatArray
    samples: Sequence[str]
    genes: Sequence[str]
    library_sizes: FloatArray | None = None
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    scale: Scale | None = None

    @property
    def needs_logarithm(self) -> bool:
        return self.scale in ("counts", "linear")

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Column indices by upper-case gene name."""
        return {get_gene_key(gene): column for column, gene in enumerate(self.genes)}

    def find_columns(self, genes: Iterable[str]) -> IntArray:
        """Return the column of each of `genes` (case-insensitive), or -1 if it is absent."""
        import numpy as np

        return np.array([self.positions.get(get_gene_key(gene), -1) for gene in genes], np.int64)

    def find_annotation(self, name: str) -> str | None:
        """Return the key of the annotation `name` (case-insensitive), or None if it is absent."""
        keys = sorted(self.annotations, key=lambda key: key != name)
        return next((key for key in keys if key.casefold() == name.strip().casefold()), None)


class Normalisation(Value):
    """The fields of a `ReferenceProfile`, and each matrix row's corrections towards it."""

    levels: FloatArray
    floor: float | None
    library_size: float | None
    corrections: FloatArray | None
    """None if the matrix holds values that are already normalised."""

    @cached_property
    def profile(self) -> ReferenceProfile:
        from cogloom.nodes.expression.reference_profile import ReferenceProfile

        return ReferenceProfile(self.levels, self.floor, self.library_size)

    def apply(self, values: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        """Normalise `values`, a copy of the matrix at `rows` and `columns`. It is overwritten."""
        if self.corrections is None:
            return values
        return self.profile.apply_corrections(values, self.corrections[rows], self.levels[columns])


class CovariateCoding(Value):
    """How an annotation enters a design matrix: as indicators of `levels`, or else as a z-score."""

    name: str
    levels: Sequence[str] = ()
    mean: float = 0.0
    sd: float = 1.0
    is_batch: bool = False


class Adjustment(Value):
    """Each gene's linear dependence on covariates, estimated without the class."""

    codings: Sequence[CovariateCoding]
    design: FloatArray
    """Shape (matrix_row_count, term_count)."""
    term_means: FloatArray
    """The training means of the columns of `design`."""
    coefficients: FloatArray
    """Shape (term_count, gene_count)."""
    is_applied: bool = False
    """Whether the matrix holds values that are already adjusted."""

    def apply(self, values: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        """Adjust `values`, the normalised matrix at `rows` and `columns`. It is overwritten."""
        if not self.is_applied:
            values -= (self.design[rows] - self.term_means) @ self.coefficients[:, columns]
        return values


class Dataset(Value):
    """Samples with class labels. Subsets of a data set share its matrix without copying it.

    Attributes
    ----------
    expression : Expression
        The full matrix, which may include samples outside this data set.
    rows : ndarray of shape (sample_count,)
        The row of each sample in `expression`.
    is_positive : ndarray of shape (sample_count,)
        The class labels.
    patients : ndarray of shape (sample_count,)
        Group codes. Samples with the same code are never separated by a split.
    positive, negative : str
        The class names.
    kept_genes : ndarray of shape (gene_count,) or None
        A mask of the columns that passed the gene filters, or None if no filter was applied.
    normalisation : Normalisation or None
        The normalisation between samples, which `get_values` applies. A split refits it.
    log_odds_correction : float
        Added to predicted log odds, it restores the class balance before undersampling.
    subject_column : str or None
        The annotation from which `patients` was derived, if any.
    class_names : sequence of str
        The classes, if there are more than two. `is_positive` then marks the first.
    class_indices : ndarray of shape (sample_count,) or None
        Each sample's index into `class_names`. A one-vs-rest contrast keeps it, to stratify by.
    adjustment : Adjustment or None
        The adjustment for covariates, which `get_values` applies next. A split refits it.
    """

    holds_samples = True

    expression: Expression
    rows: IntArray
    is_positive: BoolArray
    patients: IntArray
    positive: str
    negative: str
    kept_genes: BoolArray | None = None
    normalisation: Normalisation | None = None
    log_odds_correction: float = 0.0
    subject_column: str | None = None
    class_names: Sequence[str] = ()
    class_indices: IntArray | None = None
    adjustment: Adjustment | None = None

    @property
    def covariate_names(self) -> list[str]:
        """The annotations for which the values are adjusted."""
        return [coding.name for coding in self.adjustment.codings] if self.adjustment else []

    def get_coding(self, name: str) -> CovariateCoding | None:
        """Return the coding of the covariate `name`, or None if `adjustment` lacks it."""
        codings = self.adjustment.codings if self.adjustment else ()
        return next((item for item in codings if item.name.casefold() == name.casefold()), None)

    def correct_values(self, values: FloatArray, columns: IntArray) -> FloatArray:
        """Normalise and adjust `values`, a copy of the matrix at `rows` and `columns`."""
        for correction in (self.normalisation, self.adjustment):
            if correction is not None:
                values = correction.apply(values, self.rows, columns)
        return values

    def take(self, positions: IntArray | BoolArray) -> Dataset:
        """Return the subset selected by `positions`: indices into `rows`, or a mask over it."""
        return replace(
            self,
            rows=self.rows[positions],
            is_positive=self.is_positive[positions],
            patients=self.patients[positions],
            class_indices=None if self.class_indices is None else self.class_indices[positions],
        )

    def column_of(self, gene: str) -> int | None:
        """Return the column of `gene` (case-insensitive), or None if absent or filtered out."""
        column = self.expression.positions.get(get_gene_key(gene))
        is_filtered = not (column is None or self.kept_genes is None or self.kept_genes[column])
        return None if is_filtered else column

    def annotation(self, name: str) -> list[str]:
        """Return each sample's value of the annotation `name` (case-insensitive).

        Raises
        ------
        InputError
            If there is no such annotation.
        """
        columns = self.expression.annotations
        if (column := self.expression.find_annotation(name)) is not None:
            return [columns[column][row] for row in self.rows]
        raise InputError(f'the samples have no annotation "{name}".', suggest_name(name, columns))

    def class_counts(self) -> str:
        """Return the class sizes as text, such as `3 "tumour" and 4 "normal"`."""
        *others, last = (f'{count} "{name}"' for name, count in self.count_classes().items())
        return " and ".join(filter(None, (", ".join(others), last)))

    def count_classes(self) -> dict[str, int]:
        """Return the number of samples by class name. Of two classes, the positive is first."""
        labels = self.get_class_labels()
        return {n: labels.count(n) for n in self.class_names or (self.positive, self.negative)}

    def get_class_labels(self) -> list[str]:
        """Return each sample's class name."""
        if self.class_names:
            return [self.class_names[index] for index in self.get_strata().tolist()]
        return [self.positive if label else self.negative for label in self.is_positive.tolist()]

    def get_strata(self) -> IntArray:
        """Return `class_indices`, or 0 (negative) and 1 if `is_positive` does not follow them."""
        indices, labels = self.class_indices, self.is_positive
        if indices is None or set(indices[labels].tolist()) & set(indices[~labels].tolist()):
            return labels.astype("int64")
        return indices

    def require_two_classes(self) -> None:
        """Raise InputError if there are more than two classes."""
        if self.class_names:
            raise InputError(
                f"two classes are required, but the samples are {self.class_counts()}.",
                "Set positive and negative instead of classes, or use SelectClassContrast.",
            )

    def views(self) -> list[TableView]:
        import numpy as np
        import pandas as pd

        matrix = self.expression
        columns = {
            "sample": [matrix.samples[row] for row in self.rows],
            "class": self.get_class_labels(),
        }
        columns |= {key: self.annotation(key) for key in matrix.annotations if key not in columns}
        indices = np.arange(len(matrix.genes))
        indices = indices if self.kept_genes is None else indices[self.kept_genes]
        numbers = self.correct_values(matrix.values[np.ix_(self.rows, indices)], indices)
        values = pd.DataFrame(numbers, columns=pd.Index(matrix.genes)[indices])
        return [TableView(self.class_counts(), pd.concat([pd.DataFrame(columns), values], axis=1))]
