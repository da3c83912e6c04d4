"""The fitting and prediction that the scikit-learn estimators share."""

import os
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from cogloom.engine.plugins.registry import find_bundled_meta_nodes
from cogloom.nodes.classification.fitted import FittedClassifier, LinearModel, shift_log_odds
from cogloom.nodes.classification.model_normalisation import make_reference, normalise_new_samples
from cogloom.nodes.classification.nodes import Classifier
from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.expression.matrices import get_gene_rows
from cogloom.nodes.expression.normalisation import normalise_dataset
from cogloom.nodes.expression.scaling import detect_scale, log_transform_expression
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.top_genes import tabulate_top_genes
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.sampling.resampling import undersample
from cogloom.nodes.selection.ranking import Ranking
from cogloom.nodes.statistics.transforms import impute_means
from cogloom.nodes.tables.values import Scale
from cogloom.workflows._flow import load

Source = str | os.PathLike[str]
RandomState = int | np.random.RandomState | None
ScaleParameter = Literal["auto"] | Scale
_MAX_CLASS_RATIO = 2


class PathwayClassifier(ClassifierMixin, SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier on the genes of the `top` pathways. Subclasses define the ranking."""

    network: Source
    gene_sets: Source
    top: int
    classifier: ClassifierMethod
    scale: ScaleParameter
    normalise: bool
    random_state: RandomState

    def _rank_pathways(
        self, train: Dataset, network: Network, sets: GeneSets, rng: np.random.Generator
    ) -> Ranking:
        raise NotImplementedError

    def _make_learner(self) -> Learner:
        # The node class validates the parameter.
        return Learner(Classifier(method=self.classifier).method)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rank the pathways, and fit the classifier on the genes of the top ones.

        The values are first put on a log2 scale and normalised, as in a study. The majority class
        is undersampled to at most twice the size of the minority class.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_features)
            Expression values, with gene names as column names. NaN is imputed with the training
            mean. The columns of an array are named "x0", "x1", ..., as elsewhere in scikit-learn.
        y : array-like of shape (n_samples,)
            Labels of two classes. The second in sort order is the positive class.
        groups : array-like of shape (n_samples,), optional
            Group labels, such as patient ids. Inner splits never separate a group.

        Returns
        -------
        self : object
            The fitted estimator.

        Raises
        ------
        ValueError
            If `y` is not binary, `X` has no gene names, or a parameter is invalid.
        CogloomError
            If `network` or `gene_sets` cannot be read, or has no gene in common with `X`.
        """
        values, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_consistent_length(values, groups)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported. y has {count} class(es).")
        if self.scale not in ("auto", *get_args(Scale)):
            raise ValueError(f"scale must be auto, counts, linear or log, not {self.scale!r}.")
        learner, sources = (
            self._make_learner(),
            {"network": self.network, "gene_sets": self.gene_sets},
        )
        references = load(find_bundled_meta_nodes()["read-references"]).run(sources, progress=False)
        network, gene_sets = references["network"], references["gene_sets"]

        rows = np.arange(len(values))
        patients = rows if groups is None else np.unique(groups, return_inverse=True)[1]
        self._gene_names = self._get_gene_names(gene_sets)
        self.scale_ = detect_scale(values) if self.scale == "auto" else self.scale
        expression = self._make_expression(values)
        negative, positive = map(str, self.classes_)
        data = Dataset(expression, rows, codes == 1, patients, positive, negative)
        data = normalise_dataset(data) if self.normalise else data
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        train = undersample(data, _MAX_CLASS_RATIO, rng)
        self.ranking_, ranked = self._rank_pathways(train, network, gene_sets, rng)
        self.genes_ = tabulate_top_genes(ranked, self.top)

        columns = {train.column_of(gene) for gene in self.genes_["gene"]}
        self._columns = sorted(column for column in columns if column is not None)
        values = get_gene_rows(train, self._columns)
        self._reference, self._correction = make_reference(train), train.log_odds_correction
        self._means = impute_means(np.full((len(values), 1), np.nan), values)
        self._model: FittedClassifier = LinearModel(weights=[], intercept=0)
        if self._columns:
            self._model = learner.fit(
                impute_means(values, values), train.is_positive, draw_seed(rng)
            )
        return self

    def _make_expression(self, values: FloatArray) -> Expression:
        samples = [f"row {row}" for row in range(len(values))]
        return log_transform_expression(Expression(values, samples, self._gene_names), self.scale_)

    def _get_gene_names(self, gene_sets: GeneSets) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        names = [f"x{index}" for index in range(self.n_features_in_)]
        if set().union(*gene_sets.members).isdisjoint(names):
            raise ValueError(
                "X must be a data frame with genes as its column names. In a Pipeline, call "
                'set_output(transform="pandas") on it.'
            )
        return names

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Predict class probabilities.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_features)
            Expression values, with the same scale and columns as in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, 2)
            The columns follow `classes_`. They are corrected for undersampling.
        """
        check_is_fitted(self)
        values = validate_data(
            self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        expression = self._make_expression(values)
        values = expression.values[:, self._columns].T
        if self._reference is not None:
            genes = [self._gene_names[column] for column in self._columns]
            rows = np.arange(len(expression.samples))
            values, _ = normalise_new_samples(self._reference, genes, expression, rows)
        positive = self._model.predict_probabilities(impute_means(values, self._means))
        positive = shift_log_odds(positive, self._correction)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict class labels.

        Parameters
        ----------
        X : DataFrame of shape (n_samples, n_features)
            Expression values, with the same scale and columns as in `fit`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The class with the higher probability. A tie gives the negative class.
        """
        probabilities = self.predict_proba(X)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.classifier_tags.multi_class = True, False
        return tags
