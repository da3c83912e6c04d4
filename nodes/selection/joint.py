"""Selection of pathways by whole-pathway evidence, and of a short gene list from them."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.enrichment.set_scores import WeightedSets, weigh_set_members
from cogloom.nodes.expression.matrices import get_gene_rows, get_kept_columns
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.names import get_gene_key, make_mismatch_error
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.selection.options import JointOptions
from cogloom.nodes.selection.ranking import Ranking, make_ranking, match_set_columns
from cogloom.nodes.statistics.moderated import moderate_variances
from cogloom.nodes.statistics.transforms import impute_means
from cogloom.nodes.statistics.two_sample import average_replicates, compare_means

# Added to the node degree; it shrinks the smoothing term of low-degree genes.
_DEGREE_PSEUDOCOUNT = 10
_EPSILON = 1e-12


class GeneStatistics(NamedTuple):
    effect_sizes: FloatArray
    """The moderated t, up to a factor that all genes share."""
    weights: FloatArray
    residuals: FloatArray
    """Within-class residuals times the fold change's sign, with one row per gene."""


def select_pathways_jointly(
    train: Dataset,
    pathways: GeneSets,
    network: Network | None = None,
    options: JointOptions | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> Ranking:
    """Return the selected pathways by descending score, each with only its selected genes."""
    options = options or JointOptions()
    sizes = range(options.min_set_size, options.max_set_size + 1)
    eligible = [index for index, genes in enumerate(pathways.members) if len(genes) in sizes]
    if not eligible:
        reporter.warn(
            f"no gene set has between min_set_size ({options.min_set_size}) and max_set_size "
            f"({options.max_set_size}) genes. Widen these limits."
        )
    # Sorting by id makes ties and rounding independent of the order in the file.
    eligible.sort(key=pathways.ids.__getitem__)
    set_columns = match_set_columns(train, pathways, eligible, reporter)
    if not set_columns:
        return _tabulate_selection(pathways, [], [], np.zeros(0), np.zeros(0))
    kept_columns = get_kept_columns(train)
    members = [np.searchsorted(kept_columns, columns) for columns in set_columns.values()]
    sets = weigh_set_members(members, len(kept_columns))
    columns = kept_columns[sets.background]
    names = [train.expression.genes[column] for column in columns.tolist()]

    values = get_gene_rows(train, columns)
    effect_sizes, weights, residuals = compute_gene_statistics(
        impute_means(values, values), train.is_positive, train.patients, options.damping
    )
    if network and options.smoothing:
        weights = smooth_weights(weights, names, network, options.smoothing)
    # A set that holds every gene has no competitor, and its score is undefined.
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.nan_to_num(sets.compute_scores(effect_sizes), posinf=0, neginf=0)

    selected = _select_pathways(sets, scores, weights, options.top)
    membership = sets.weights[selected].toarray() > 0
    genes = _select_genes(membership, weights, residuals, options)
    set_genes = [genes[row[genes]] for row in membership]
    return _tabulate_selection(
        pathways,
        np.array(list(set_columns))[selected].tolist(),
        [[names[gene] for gene in row] for row in set_genes],
        scores[selected],
        np.array([weights[row].sum() for row in set_genes]),
    )


def compute_gene_statistics(
    values: FloatArray, is_positive: BoolArray, subjects: IntArray, quantile: float
) -> GeneStatistics:
    """Compare the classes in `values`, which has shape (gene_count, sample_count).

    The weight is |log fold change| / (SD + s0), as in SAM (Tusher, Tibshirani and Chu 2001), where
    s0 is the `quantile` of all SDs; s0 penalises genes whose SD is underestimated. Replicates are
    averaged, and the SD allows for pairs.
    """
    means = average_replicates(values.T, is_positive, subjects)
    log_fc, sds, _, degrees_of_freedom = compare_means(means, is_positive)
    sds, labels = np.nan_to_num(sds), is_positive[means.sample_indices]
    variances, _ = moderate_variances(sds**2, np.nan_to_num(degrees_of_freedom))
    residuals = means.values.T - means.values[~labels].mean(axis=0)[:, None]
    residuals -= np.outer(log_fc, labels)
    residuals *= np.sign(log_fc)[:, None]
    return GeneStatistics(
        log_fc / np.fmax(np.sqrt(variances), _EPSILON),
        np.abs(log_fc) / np.maximum(sds + np.quantile(sds, quantile), _EPSILON),
        residuals,
    )


def smooth_weights(
    weights: FloatArray, genes: list[str], network: Network, strength: float
) -> FloatArray:
    """Add `strength` * (sum of the neighbours' centred weights) / sqrt(degree + pseudocount)."""
    positions, size = network.positions, len(network.genes)
    indices = np.array([positions.get(get_gene_key(gene), -1) for gene in genes], np.int64)
    if not (is_in_network := indices >= 0).any():
        raise make_mismatch_error(genes, "genes", network.genes)
    # The second column counts measured neighbours in the same matrix product.
    signal = np.zeros((size, 2))
    signal[indices[is_in_network], 0] = (weights - weights.mean())[is_in_network]
    signal[indices[is_in_network], 1] = 1
    ones = np.ones(len(network.neighbours))
    adjacency = csr_array((ones, network.neighbours, network.starts), (size, size))
    sums, degrees = np.asarray(adjacency @ signal)[indices].T
    smoothing = np.where(is_in_network, sums / np.sqrt(degrees + _DEGREE_PSEUDOCOUNT), 0)
    return np.where(weights > 0, np.maximum(weights + strength * smoothing, 0), 0)


def _select_pathways(
    sets: WeightedSets, scores: FloatArray, weights: FloatArray, count: int
) -> IntArray:
    """Return the indices of the `count` best sets that have a gene of positive weight.

    One gene barely moves a set's score, but may discriminate the classes alone. If the gene of
    highest weight is in none of the sets, its best set therefore replaces the last of several.
    """
    order = np.argsort(-scores, kind="stable")
    max_weights = (sets.weights.sign() * weights).max(axis=1).toarray()[order]
    order, max_weights = order[max_weights > 0], max_weights[max_weights > 0]
    if 1 < count < len(order):
        order[count - 1] = order[max(count - 1, int(max_weights.argmax()))]
    return np.asarray(order[:count])


def _select_genes(
    membership: BoolArray, weights: FloatArray, residuals: FloatArray, options: JointOptions
) -> IntArray:
    """Return each set's best gene, followed by the best of the sets' other genes.

    `membership` has shape (set_count, gene_count).
    """
    candidates = np.flatnonzero(membership.any(axis=0) & (weights > 0))
    if not len(candidates):
        return candidates
    weights, residuals = weights[candidates], residuals[candidates]
    residuals /= np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), _EPSILON)
    best_genes = np.unique((membership[:, candidates] * weights).argmax(axis=1))
    selected = best_genes[np.argsort(-weights[best_genes], kind="stable")].tolist()
    max_correlations = (residuals @ residuals[selected].T).max(axis=1, initial=0)
    while len(selected) < min(len(membership) * options.genes_per_pathway, len(candidates)):
        penalised = weights * (1 - options.redundancy * max_correlations**2)
        penalised[selected] = -1
        if penalised[gene := int(penalised.argmax())] < options.floor * weights.max():
            break
        selected.append(gene)
        max_correlations = np.maximum(max_correlations, residuals @ residuals[gene])
    return np.asarray(candidates[selected])


def _tabulate_selection(
    pathways: GeneSets,
    indices: list[int],
    genes: list[list[str]],
    scores: FloatArray,
    gains: FloatArray,
) -> Ranking:
    selected = pathways.take(indices)
    return make_ranking(
        GeneSets(selected.ids, selected.names, genes, sources=pathways.get_sources()),
        tied=(scores[:, None] == scores).sum(axis=1),
        gain=gains,
        score=scores,
    )
