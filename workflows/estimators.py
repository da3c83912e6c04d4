"""CogNet and its joint variant as scikit-learn classifiers and feature selectors."""

import numpy as np

from cogloom.nodes.classification.options import ClassifierMethod
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.selection.joint import select_pathways_jointly
from cogloom.nodes.selection.nodes import RankPathways
from cogloom.nodes.selection.options import JointOptions, RankBy
from cogloom.nodes.selection.ranking import Ranking, rank_pathways
from cogloom.workflows._pathway_classifier import (
    PathwayClassifier,
    RandomState,
    ScaleParameter,
    Source,
)

__all__ = ["CogNet", "CogNetJoint"]


class CogNet(PathwayClassifier):
    """Classify samples by the genes of the best-discriminating enriched pathways.

    PathfindR finds enriched pathways from a t-test. Each pathway is ranked by the performance of a
    classifier on its significant genes, over 10 inner splits. `transform` keeps the selected genes.

    Parameters
    ----------
    network : str or path-like, default="biogrid"
        An interaction network: a file, or the name of reference data.
    gene_sets : str or path-like, default="kegg"
        Pathways: a file, or the name of reference data.
    top : int, default=10
        The number of top-ranked pathways whose genes are used.
    iterations : int, default=10
        The number of active subnetwork searches.
    threshold : float, default=0.2
        The p-value threshold for significant genes, and the adjusted one for enriched pathways.
    max_set_size : int, default=600
        Pathways with more genes are excluded.
    classifier : str, default="forest"
        The classifier for ranking and for prediction: "forest", "svm", "logistic", "elastic-net",
        "knn", "boosting" or "lda".
    rank_by : {"accuracy", "auc", "brier", "f_measure"}, default="accuracy"
        The metric by which pathways are ranked.
    scale : {"auto", "counts", "linear", "log"}, default="auto"
        The scale of `X`. By default it is detected in `fit`.
    normalise : bool, default=True
        Whether to normalise between samples. A panel of under 500 genes never is.
    random_state : int, RandomState instance or None, default=0
        The seed for undersampling, the searches, the inner splits and the classifier.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The negative and the positive class label.
    ranking_ : DataFrame
        The enriched pathways in rank order, with their inner-split metrics.
    genes_ : DataFrame
        The selected genes, with the columns `gene`, `pathway_id` and `rank`.
    scale_ : {"counts", "linear", "log"}
        The scale of `X` in `fit`, which prediction also assumes.
    n_features_in_ : int
        The number of genes seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The gene names seen during `fit`.

    See Also
    --------
    CogNetJoint : Selects fewer genes, from pathways that are scored as a whole.

    References
    ----------
    Yousef, Ulgen and Sezerman (2021). CogNet: classification of gene expression data based on
    ranked active-subnetwork-oriented KEGG pathway enrichment analysis. PeerJ Computer Science 7,
    e336.
    """

    def __init__(
        self,
        network: Source = "biogrid",
        gene_sets: Source = "kegg",
        *,
        top: int = 10,
        iterations: int = 10,
        threshold: float = 0.2,
        max_set_size: int = 600,
        classifier: ClassifierMethod = "forest",
        rank_by: RankBy = "accuracy",
        scale: ScaleParameter = "auto",
        normalise: bool = True,
        random_state: RandomState = 0,
    ) -> None:
        self.network = network
        self.gene_sets = gene_sets
        self.top = top
        self.iterations = iterations
        self.threshold = threshold
        self.max_set_size = max_set_size
        self.classifier = classifier
        self.rank_by = rank_by
        self.scale = scale
        self.normalise = normalise
        self.random_state = random_state

    def _rank_pathways(
        self, train: Dataset, network: Network, sets: GeneSets, rng: np.random.Generator
    ) -> Ranking:
        options = PathfindROptions(
            iterations=self.iterations,
            input_threshold=self.threshold,
            enrichment_threshold=self.threshold,
            max_set_size=self.max_set_size,
            calibrate=False,
        )
        genes = parse_gene_table(run_t_test(train), p_column="p")
        groups = run_pathfindr(genes, network, sets, options, rng=rng).groups
        settings = RankPathways(rank_by=self.rank_by).model_dump()
        return rank_pathways(train, groups, self._make_learner(), **settings, rng=rng)


class CogNetJoint(PathwayClassifier):
    """Classify samples by a short list of genes from the pathways with the strongest evidence.

    Pathways are ranked by the score of GeneSetTest, which uses all their genes. The genes are the
    best of the `top` pathways, by a regularised t-statistic that is smoothed over the network.
    `transform` keeps the selected genes.

    Parameters
    ----------
    network : str or path-like, default="biogrid"
        An interaction network: a file, or the name of reference data.
    gene_sets : str or path-like, default="kegg"
        Pathways: a file, or the name of reference data.
    top : int, default=10
        The number of pathways to select.
    genes_per_pathway : int, default=3
        At most `top` times this many genes are selected.
    max_set_size : int, default=600
        Pathways with more genes are excluded.
    classifier : str, default="lda"
        The classifier for prediction, with the same choices as in `CogNet`.
    scale : {"auto", "counts", "linear", "log"}, default="auto"
        The scale of `X`. By default it is detected in `fit`.
    normalise : bool, default=True
        Whether to normalise between samples. A panel of under 500 genes never is.
    random_state : int, RandomState instance or None, default=0
        The seed for undersampling and the classifier.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The negative and the positive class label.
    ranking_ : DataFrame
        The selected pathways by descending `score`. `gain` is their selected genes' total weight.
    genes_ : DataFrame
        The selected genes, with the columns `gene`, `pathway_id` and `rank`.
    scale_ : {"counts", "linear", "log"}
        The scale of `X` in `fit`, which prediction also assumes.
    n_features_in_ : int
        The number of genes seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The gene names seen during `fit`.

    See Also
    --------
    CogNet : The published method, which ranks each enriched pathway separately.
    """

    def __init__(
        self,
        network: Source = "biogrid",
        gene_sets: Source = "kegg",
        *,
        top: int = 10,
        genes_per_pathway: int = 3,
        max_set_size: int = 600,
        classifier: ClassifierMethod = "lda",
        scale: ScaleParameter = "auto",
        normalise: bool = True,
        random_state: RandomState = 0,
    ) -> None:
        self.network = network
        self.gene_sets = gene_sets
        self.top = top
        self.genes_per_pathway = genes_per_pathway
        self.max_set_size = max_set_size
        self.classifier = classifier
        self.scale = scale
        self.normalise = normalise
        self.random_state = random_state

    def _rank_pathways(
        self, train: Dataset, network: Network, sets: GeneSets, rng: np.random.Generator
    ) -> Ranking:
        options = JointOptions(
            top=self.top, genes_per_pathway=self.genes_per_pathway, max_set_size=self.max_set_size
        )
        return select_pathways_jointly(train, sets, network, options)
