"""The value types for a study's design and results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from cogloom.engine.values import Stackable, Value
from cogloom.engine.views import TableView, View
from cogloom.nodes.classification.values import Model
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    from cogloom.nodes.kernels.arrays import BoolArray


class SplitContext(Value):
    """The role of one split within a study."""

    has_observed_labels: bool
    """False for the splits of the exact permutation test."""
    baseline_permutations: BoolArray
    """Labels for the approximate null distribution: (permutation_count, matrix_row_count)."""


class StudyDesign(Value):
    """A plan of `split_count` splits for the observed labels, and as many for each permutation."""

    holds_samples = True

    data: Dataset
    split_count: int
    observed_context: SplitContext
    permutations: BoolArray
    """Labels for the exact test, of shape (permutation_count, sample_count)."""
    checks: Table
    confounders: Sequence[str]
    """The annotations within whose levels the labels are permuted."""


def _stack_by_name(
    parts: Sequence[Mapping[str, Table]], labels: Sequence[int | str], column: str
) -> dict[str, Table]:
    stacked = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        indices = [index for index, part in enumerate(parts) if name in part]
        tables = [parts[index][name] for index in indices]
        stacked[name] = Table.stack(tables, [labels[index] for index in indices], column)
    return stacked


def _make_views(tables: Mapping[str, Table]) -> Iterator[View]:
    for name, table in tables.items():
        yield TableView(name.replace("_", " ").capitalize(), table.frame)


class SplitResults(Stackable):
    """The named result tables of one or more splits. A loop concatenates them by name."""

    tables: Mapping[str, Table]

    @classmethod
    def stack(cls, parts: Sequence[Self], labels: Sequence[int | str], column: str) -> Self:
        return cls(_stack_by_name([part.tables for part in parts], labels, column))

    def views(self) -> Iterator[View]:
        return _make_views(self.tables)


class StudyResults(Stackable):
    """The results of one or more studies. `datasets`, `models` and `labels` have one entry each."""

    tables: Mapping[str, Table]
    datasets: Sequence[Dataset]
    models: Sequence[Model]
    labels: Sequence[Sequence[str]]
    """The labels of the loop iterations that produced each study, outermost first."""

    @classmethod
    def stack(cls, parts: Sequence[Self], labels: Sequence[int | str], column: str) -> Self:
        if list(labels) == [""]:
            return parts[0]
        labelled_parts = zip(labels, parts, strict=True)
        return cls(
            _stack_by_name([part.tables for part in parts], labels, column),
            [dataset for part in parts for dataset in part.datasets],
            [model for part in parts for model in part.models],
            [[str(label), *inner] for label, part in labelled_parts for inner in part.labels],
        )

    def views(self) -> Iterator[View]:
        return _make_views(self.tables)
