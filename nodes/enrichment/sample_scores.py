"""Per-sample scores of gene sets, as data sets whose features are the sets."""

from dataclasses import replace
from typing import Literal

import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.enrichment.ssgsea import SingleSampleGsea
from cogloom.nodes.expression.matrices import (
    get_aligned_values,
    get_gene_names,
    get_values,
    replace_values,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.set_members import select_testable_sets
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.transforms import impute_means


def score_gene_sets(
    train: Dataset,
    test: Dataset,
    gene_sets: GeneSets,
    method: Literal["ssgsea", "gsva"] = "ssgsea",
    *,
    min_set_size: int = 10,
    max_set_size: int = 500,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[Dataset, Dataset]:
    """Score both data sets. A test sample affects no score but its own."""
    reference = get_values(train)
    is_variable = np.fmax.reduce(reference) > np.fmin.reduce(reference)
    genes = np.array(get_gene_names(train), object)[is_variable].tolist()
    members = select_testable_sets(gene_sets, genes, min_set_size, max_set_size, reporter)
    train_values, test_values = (
        impute_means(values.T, reference.T).T[:, is_variable]
        for values in (reference, get_aligned_values(train, test))
    )
    if method == "ssgsea":
        train_scores, test_scores = (
            _compute_ssgsea(values, members.indices) for values in (train_values, test_values)
        )
    else:
        train_scores, test_scores = _compute_gsva(
            train_values, test_values, members.indices, reporter
        )

    def make_dataset(data: Dataset, scores: FloatArray) -> Dataset:
        scored = replace_values(data, scores, members.gene_sets.ids)
        expression = replace(scored.expression, library_sizes=None)
        return replace(scored, expression=expression, normalisation=None)

    return make_dataset(train, train_scores), make_dataset(test, test_scores)


def _compute_ssgsea(values: FloatArray, members: list[IntArray]) -> FloatArray:
    """Divide by the gene count. The usual division by the scores' range would couple samples."""
    gsea = SingleSampleGsea(values.T)
    return np.column_stack([gsea.score_genes(genes) / values.shape[1] for genes in members])


def _compute_gsva(
    train: FloatArray, test: FloatArray, members: list[IntArray], reporter: Reporter
) -> tuple[FloatArray, FloatArray]:
    """GSVA compares samples, so each test sample is scored beside the training samples only."""
    # gseapy takes a second to import, and ssGSEA does not need it.
    from cogloom.nodes.enrichment.gsea import compute_gsva

    test_scores = np.empty((len(test), len(members)))
    for index, sample in enumerate(test):
        reporter.progress(index / (len(test) + 1))
        test_scores[index] = compute_gsva(np.vstack([train, sample]), members)[-1]
    return compute_gsva(train, members), test_scores
