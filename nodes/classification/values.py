"""The value types for classifiers, gene selections and fitted models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from cogloom.engine.values import Value
from cogloom.engine.views import TableView, TextView, View
from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.values import Table

if TYPE_CHECKING:
    from cogloom.nodes.classification.fitted import FittedClassifier
    from cogloom.nodes.classification.model_file import AnyModel, SavedModel
    from cogloom.nodes.kernels.arrays import BoolArray, FloatArray


class Learner(Value):
    """An unfitted classifier: its type and hyperparameters, as set on the Classifier node.

    A plug-in node may output a subclass that overrides `fit`.
    """

    method: ClassifierMethod = "forest"
    trees: int = 100
    cost: float = 1.0
    l1_share: float = 0.5
    neighbours: int = 5

    def fit(self, values: FloatArray, is_positive: BoolArray, seed: int) -> FittedClassifier:
        """Fit on `values`, which has shape (gene_count, sample_count) and contains no NaN."""
        from cogloom.nodes.classification.classifiers import fit_classifier

        return fit_classifier(
            values,
            is_positive,
            seed,
            method=self.method,
            tree_count=self.trees,
            cost=self.cost,
            l1_ratio=self.l1_share,
            neighbour_count=self.neighbours,
        )


class Selection(Value):
    """The result of a feature selection method: gene groups for each of its models."""

    tops: Sequence[int]
    """The maximum number of groups of each model, in ascending order."""
    top: int
    """The entry of `tops` for the primary model. It is prespecified, not tuned on test data."""
    members: Table
    """The columns `top`, `gene`, `pathway_id` and `rank`."""
    ranking: Table
    """At least the columns `rank`, `pathway_id`, `pathway_name` and `tied`, sorted by rank."""
    learner: Learner
    sources: Sequence[GeneSets] = ()
    """The collections of gene sets from which the groups were formed."""
    by_class: Sequence[Selection] = ()
    """For more than two classes, each class's selection. The other fields are the first's."""

    def get_genes(self, top: int) -> Table:
        """Return the rows of `members` for one model, without the `top` column."""
        frame = self.members.frame
        return Table(frame[frame["top"].to_numpy() == top].iloc[:, 1:])

    def views(self) -> Iterator[View]:
        yield TableView("Ranking", self.ranking.frame)
        yield TableView(f"Genes of the top {self.top}", self.get_genes(self.top).frame)


class Model(Value):
    """A fitted classifier with its genes and its normalisation reference."""

    saved: AnyModel

    def get_members(self) -> list[SavedModel]:
        """Return the two-class model, or that of each class against the rest."""
        from cogloom.nodes.classification.model_file import OneVsRestModel

        return self.saved.classes if isinstance(self.saved, OneVsRestModel) else [self.saved]

    def pack(self) -> Mapping[str, Any]:
        return {"text": self.saved.model_dump_json()}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        from cogloom.nodes.classification.model_file import parse_model

        return cls(parse_model(packed["text"]))

    def views(self) -> Iterator[View]:
        yield TextView("Model", self.saved.describe())
        yield TableView("Genes", self.saved.make_gene_table())
