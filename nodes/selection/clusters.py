"""Gene groups from co-expression."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from cogloom.nodes.expression.matrices import get_gene_rows
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.selection.gene_sets import name_by_top_gene
from cogloom.nodes.statistics.transforms import impute_means, standardise_rows

# Genes equal to this precision are one point; k-means needs as many distinct points as clusters.
_DECIMALS = 5

_get_thread_pools = cache(ThreadpoolController)


def cluster_genes(
    train: Dataset, genes: Sequence[str], max_clusters: int, *, rng: np.random.Generator
) -> GeneSets:
    """Run k-means on standardised genes, whose squared distance is linear in their correlation."""
    columns = {gene: column for gene in genes if (column := train.column_of(gene)) is not None}
    if not columns:
        return GeneSets([], [], [])
    values = get_gene_rows(train, list(columns.values()))
    values = impute_means(values, values)
    # Adding 0.0 converts -0.0 to 0.0, so that equal points have equal bytes.
    points = standardise_rows(values, values).round(_DECIMALS) + 0.0
    cluster_count = min(max_clusters, len({point.tobytes() for point in points}))
    estimator = KMeans(cluster_count, n_init=1, random_state=rng.integers(2**32))
    # The OpenMP limit is per thread. With several threads, the summation order is not reproducible.
    with _get_thread_pools().select(user_api="openmp").limit(limits=1):
        labels = estimator.fit_predict(points)

    members: dict[int, list[str]] = {}
    for gene, label in zip(columns, labels.tolist(), strict=True):
        members.setdefault(label, []).append(gene)
    return name_by_top_gene("Cluster", list(members.values()))
