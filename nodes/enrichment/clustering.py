"""Clustering of enriched terms by the overlap of their genes."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.term_list import TermList, parse_term_list
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray

MAX_TERMS = 5_000


def compute_kappa(terms: TermList) -> FloatArray:
    """Return Cohen's kappa of each pair of terms, over the union of all terms' genes."""
    if len(terms) > MAX_TERMS:
        cause = f"there are {len(terms):,} terms; the limit is {MAX_TERMS:,}."
        raise InputError(cause, "Lower `enrichment_threshold`, or keep fewer rows.")
    membership = terms.membership[1].astype(np.float32)
    overlaps, gene_count = (membership @ membership.T).astype(np.float64), membership.shape[1]
    sizes = overlaps.diagonal()
    size_products = np.outer(sizes, sizes)
    denominator = gene_count * np.add.outer(sizes, sizes) - 2 * size_products
    numerator, kappa = 2 * (gene_count * overlaps - size_products), np.zeros(overlaps.shape)
    np.divide(numerator, denominator, kappa, where=denominator > 0)
    np.fill_diagonal(kappa, 1)
    return kappa


def build_kappa_table(frame: pd.DataFrame) -> pd.DataFrame:
    terms = parse_term_list(frame, use_fdr=False)
    table = pd.DataFrame(compute_kappa(terms), columns=terms.ids)
    table.insert(0, "ID", pd.Series(terms.ids, dtype="str"), allow_duplicates=True)
    return table


def cluster_terms(
    frame: pd.DataFrame,
    *,
    method: Literal["hierarchical", "fuzzy"] = "hierarchical",
    clusters: int | None = None,
    kappa_threshold: float = 0.35,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Add the columns `Cluster` and `Status`. Clusters are numbered by ascending lowest p-value."""
    terms = parse_term_list(frame, use_fdr=False)
    similarity = compute_kappa(terms)
    if method == "fuzzy":
        membership = find_fuzzy_clusters(similarity, kappa_threshold, reporter)
    else:
        distance = 1 - similarity
        # Keep a term without genes isolated: its kappa of 0 exceeds that of disjoint terms.
        is_empty = ~terms.membership[1].any(axis=1)
        distance[is_empty], distance[:, is_empty] = 2, 2
        np.fill_diagonal(distance, 0)
        labels = find_hierarchical_clusters(distance, clusters, reporter)
        membership = np.unique(labels)[:, None] == labels
    if len(terms):
        membership = membership[np.argsort(membership.argmax(axis=1), kind="stable")]
    cluster, term = np.nonzero(membership)
    status = np.where(np.diff(cluster, prepend=-1), "Representative", "Member")
    summary = format_count(len(membership), f"{method} cluster")
    reporter.note(f"{format_count(len(terms), 'term')} in {summary}.")
    clustered = frame.iloc[terms.rows[term]].reset_index(drop=True)
    return clustered.assign(Cluster=cluster + 1, Status=pd.array(status, dtype="str"))


def find_hierarchical_clusters(
    distance: FloatArray, clusters: int | None, reporter: Reporter = LOG_REPORTER
) -> IntArray:
    """Cut an average-linkage tree into `clusters` clusters, or at the best mean silhouette."""
    term_count = len(distance)
    if term_count < 2:
        return np.arange(term_count)
    merges = linkage(squareform(distance, checks=False), "average")[:, :2].astype(np.int64)
    if clusters is None:
        silhouettes = _compute_silhouettes(distance, merges, reporter)
        clusters = 2 + int(np.argmax(silhouettes[2 : max(term_count // 2, 2) + 1].round(12)))
    labels = np.arange(term_count)
    for step, pair in enumerate(merges[: max(term_count - clusters, 0)]):
        labels[np.isin(labels, pair)] = term_count + step
    return labels


def _compute_silhouettes(distance: FloatArray, merges: IntArray, reporter: Reporter) -> FloatArray:
    """Return the mean silhouette, indexed by cluster count.

    A term's mean distance to a merged cluster is at least that to the nearer of its two parts, so
    only terms whose nearest cluster was merged need an update.
    """
    term_count = len(distance)
    all_terms, silhouettes = np.arange(term_count), np.zeros(term_count + 1)
    sums, sizes, labels = distance.copy(), np.ones(term_count), all_terms.copy()
    nearest, columns = np.empty(term_count, np.int64), list(range(term_count))

    def update_nearest(terms: IntArray) -> None:
        means = sums[terms] / sizes
        means[np.arange(len(terms)), labels[terms]] = np.inf
        nearest[terms] = means.argmin(axis=1)

    update_nearest(all_terms)
    for step, (first, second) in enumerate(merges[:-1]):
        reporter.progress(step / term_count)
        target, merged = columns[first], columns[second]
        columns.append(target)
        sums[:, target] += sums[:, merged]
        sizes[target] += sizes[merged]
        sums[:, merged], labels[labels == merged] = np.inf, target
        update_nearest(np.flatnonzero((nearest == target) | (nearest == merged)))
        within = sums[all_terms, labels] / np.maximum(sizes[labels] - 1, 1)
        between = sums[all_terms, nearest] / sizes[nearest]
        term_silhouettes = (between - within) / np.maximum(np.maximum(between, within), 1e-300)
        silhouettes[term_count - step - 1] = term_silhouettes[sizes[labels] > 1].sum() / term_count
    return silhouettes


def find_fuzzy_clusters(
    similarity: FloatArray, threshold: float, reporter: Reporter = LOG_REPORTER
) -> BoolArray:
    """Return a membership mask of shape (cluster_count, term_count) (Huang et al. 2007)."""
    is_neighbour = similarity >= threshold
    links, sizes = is_neighbour.astype(np.float32), is_neighbour.sum(axis=1)
    internal_links = ((links @ links) * links).sum(axis=1, dtype=np.float64) - sizes
    seeds = is_neighbour[(sizes > 3) & (2 * internal_links >= sizes**2)]
    seeds = seeds[np.sort(np.unique(seeds, axis=0, return_index=True)[1])]

    def find_overlapping(seed: int) -> BoolArray:
        overlap = seeds[:, seeds[seed]].sum(axis=1)
        is_overlapping: BoolArray = 2 * overlap > counts + counts[seed] - overlap
        is_overlapping[seed] = False
        return is_overlapping

    counts = seeds.sum(axis=1)
    should_merge = np.array([find_overlapping(seed) for seed in range(len(seeds))], np.bool_)
    while should_merge.any():
        reporter.progress(float((counts == 0).mean()))
        target, merged = divmod(int(should_merge.argmax()), len(seeds))
        seeds[target] |= seeds[merged]
        seeds[merged], should_merge[merged], should_merge[:, merged] = False, False, False
        counts[target], counts[merged] = seeds[target].sum(), 0
        should_merge[target] = should_merge[:, target] = find_overlapping(target)
    singletons = np.eye(len(is_neighbour), dtype=np.bool_)[~seeds.any(axis=0)]
    return np.vstack((seeds[counts > 0], singletons))
