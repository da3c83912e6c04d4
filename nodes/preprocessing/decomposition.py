"""Unsupervised analysis of samples: principal components and k-means clustering."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.matrices import (
    get_aligned_values,
    get_sample_names,
    get_values,
    replace_values,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.statistics.transforms import impute_means


def _get_imputed_values(train: Dataset, data: Dataset) -> FloatArray:
    return impute_means(get_aligned_values(train, data).T, get_values(train).T).T


def make_sample_table(data: Dataset) -> pd.DataFrame:
    """Return `sample`, `class` and the annotations, with one row per sample."""
    labels = data.get_class_labels()
    columns = {"sample": get_sample_names(data), "class": labels}
    names = (name for name in data.expression.annotations if name.casefold() not in columns)
    return pd.DataFrame(columns | {name: data.annotation(name) for name in names}, dtype="str")


def project_on_components(
    train: Dataset, test: Dataset, max_components: int
) -> tuple[Dataset, Dataset, FloatArray]:
    """Fit a PCA on `train`. Return both projections and the explained variance ratios."""
    values = _get_imputed_values(train, train)
    if not np.ptp(values, axis=0).any():
        raise InputError('every gene is constant in "train".', "Check the expression values.")
    pca = PCA(min(max_components, len(values) - 1, values.shape[1]), svd_solver="full").fit(values)
    names = [f"PC{index + 1}" for index in range(pca.n_components_)]

    def transform(data: Dataset) -> Dataset:
        centred = _get_imputed_values(train, data) - pca.mean_
        return replace_values(data, centred @ pca.components_.T, names)

    return transform(train), transform(test), pca.explained_variance_ratio_


def cluster_samples(data: Dataset, cluster_count: int, *, rng: np.random.Generator) -> pd.DataFrame:
    """Return the sample table with a `cluster` column, numbered in order of first appearance."""
    values = _get_imputed_values(data, data)
    if (distinct_count := len({sample.tobytes() for sample in values})) < cluster_count:
        cause = f"clusters ({cluster_count}) exceeds the number of distinct samples."
        raise InputError(cause, f"Set clusters to at most {distinct_count}.")
    labels = KMeans(cluster_count, n_init=10, random_state=rng.integers(2**32)).fit_predict(values)
    return make_sample_table(data).assign(cluster=pd.factorize(labels)[0] + 1)
