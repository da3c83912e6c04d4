"""Nodes that configure, fit and score classifiers."""

from collections.abc import Iterator

from pydantic import Field

from cogloom.engine.context import Context
from cogloom.engine.node import MethodsSentence, MethodsStage, Node, Ports, Role
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table


class Classifier(Node):
    """Configure the classifier that other nodes fit.

    The types are a random forest, a linear SVM, logistic regression with a ridge or elastic-net
    penalty, k-nearest neighbours, gradient boosting and shrinkage linear discriminant analysis
    (lda). Non-tree methods standardise genes on the training set. SVM and LDA probabilities rank
    samples but are not calibrated. Only the forest and the SVM rank hundreds of pathways within a
    second.
    """

    role = Role.PASSES

    method: ClassifierMethod = Field(default="forest", description="The classifier type.")
    trees: int = Field(
        default=100, ge=1, le=100_000, description="The number of trees, for forest and boosting."
    )
    cost: float = Field(
        default=1.0, gt=0, description="Inverse regularisation strength C of the linear methods."
    )
    l1_share: float = Field(default=0.5, ge=0, le=1, description="The elastic net's L1 ratio.")
    neighbours: int = Field(
        default=5, ge=1, description="The k of knn. It is limited to half of the training set."
    )

    class Outputs(Ports):
        learner: Learner

    def run(self, inputs: Ports, ctx: Context) -> Outputs:
        return self.Outputs(learner=Learner(**self.model_dump()))

    def describe_method(self) -> Iterator[MethodsSentence]:
        trees, cost = format_count(self.trees, "tree"), f"C = {self.cost:g}"
        description = {
            "forest": f"a random forest of {trees} (Breiman 2001)",
            "svm": f"a linear support vector machine with {cost}",
            "logistic": f"ridge logistic regression with {cost}",
            "elastic-net": f"elastic-net logistic regression ({cost}, L1 ratio {self.l1_share:g})",
            "knn": f"k-nearest neighbours with k ≤ {self.neighbours}",
            "boosting": f"gradient boosting with {trees}",
            "lda": f"shrinkage linear discriminant analysis with {cost}",
        }[self.method]
        yield MethodsSentence(MethodsStage.MODEL, f"The classifier was {description}.")


class FitPredict(Node):
    """Fit a classifier on the training set, and predict the test set.

    It uses the `gene` column of `genes`, or all genes if that input is not wired; with an empty
    list, all probabilities are equal. The default learner is a forest of 100 trees. The columns are
    `sample`, `positive` (the true label), `probability` and `genes` (the number used).
    """

    applies_to = "test"
    stochastic = True

    class Inputs(Ports):
        train: Dataset
        test: Dataset
        genes: Table | None = None
        learner: Learner | None = None

    class Outputs(Ports):
        predictions: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.classification.prediction import fit_predict
        from cogloom.nodes.tables.columns import find_column, get_text_column

        train, test, table = inputs.train, inputs.test, inputs.genes
        genes = get_text_column(table.frame, find_column(table.frame, "gene")) if table else None
        predictions = fit_predict(train, test, genes, inputs.learner, rng=ctx.rng, reporter=ctx)
        return self.Outputs(predictions=Table(predictions))


class Score(Node):
    """Compute classification metrics from predictions, in one row.

    The columns are `genes`, `auc`, `accuracy`, `sensitivity`, `specificity`, `precision`,
    `f_measure`, `kappa` (Cohen's) and `brier`. A workflow is rejected if any node upstream of this
    one was fitted on the samples that it scores.
    """

    role = Role.TESTS

    by: str | None = Field(default=None, description="Output one row per value of this column.")

    class Inputs(Ports):
        predictions: Table

    class Outputs(Ports):
        scores: Table

    def run(self, inputs: Inputs, ctx: Context) -> Outputs:
        from cogloom.nodes.classification.metrics import score_predictions

        return self.Outputs(scores=Table(score_predictions(inputs.predictions.frame, self.by)))
