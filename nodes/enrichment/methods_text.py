"""Methods sentences of the enrichment nodes."""

from functools import partial

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.options import (
    OverRepresentationOptions,
    PathfindROptions,
    SubnetworkOptions,
)

_ADJUSTMENTS = {"bonferroni": "Bonferroni-adjusted", "fdr": "FDR-adjusted", "none": "unadjusted"}
_make_sentence = partial(MethodsSentence, MethodsStage.ANALYSIS)


def describe_search(options: PathfindROptions | SubnetworkOptions) -> MethodsSentence:
    if options.search == "genetic":
        search = f"a genetic algorithm with a population of {options.population:,}"
    else:
        search = f"a greedy search to depth {options.max_depth}"
        if options.search == "annealing":
            search = f"{options.steps:,} steps of simulated annealing (Ideker et al. 2002)"
        search += f", in {format_count(options.iterations, 'iteration')}"
    return _make_sentence(
        f"Active subnetworks of genes with p ≤ {options.input_threshold:g} were identified by "
        f"pathfindR's method (Ulgen et al. 2019), with {search}."
    )


def describe_test(
    options: PathfindROptions | OverRepresentationOptions, subject: str
) -> MethodsSentence:
    return _make_sentence(
        f"Gene sets of {options.min_set_size:,} to {options.max_set_size:,} genes were tested for "
        f"{subject} by the hypergeometric test, and retained at "
        f"{_ADJUSTMENTS[options.adjustment]} p ≤ {options.enrichment_threshold:g}."
    )


def describe_clustering(
    method: str, cluster_count: int | None, min_kappa: float
) -> MethodsSentence:
    algorithm = f"fuzzy clustering at kappa ≥ {min_kappa:g} (Huang et al. 2007)"
    if method == "hierarchical":
        cut = f"into {cluster_count} clusters" if cluster_count else "at the best mean silhouette"
        algorithm = f"average-linkage hierarchical clustering, cut {cut}"
    return _make_sentence(
        f"Terms were compared by Cohen's kappa of their genes, and grouped by {algorithm}."
    )


def describe_calibration() -> MethodsSentence:
    return _make_sentence(
        "Each gene set was also compared with the measured genes by a rank test (the sum of Savage "
        "scores of the gene p-values). A retained set was called enriched at a Benjamini-Hochberg "
        "FDR ≤ 0.05 over all tested sets."
    )
