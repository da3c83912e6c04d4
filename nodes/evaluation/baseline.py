"""The baseline, which selects genes by t-test alone, and its AUC under permuted labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.classification.fitted import get_decision_threshold, shift_log_odds
from cogloom.nodes.classification.forest import predict_with_forests, rank_genes
from cogloom.nodes.classification.metrics import compute_auc
from cogloom.nodes.classification.one_vs_rest import pair_class_selections
from cogloom.nodes.classification.prediction import predict_gene_sets
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.expression.matrices import get_gene_rows, get_kept_columns, get_sample_names
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, RaggedArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.selection.gene_sets import select_best_genes
from cogloom.nodes.selection.ranking import select_top
from cogloom.nodes.statistics.transforms import impute_means
from cogloom.nodes.statistics.two_sample import SubjectMeans, average_replicates, score_permutations
from cogloom.nodes.tables.values import Table

_BASELINE_GROUP = "t-test"
EMPTY_PREDICTIONS = Table(pd.DataFrame(columns=["top", "positive", "probability"], dtype=float))


def count_genes_per_model(selection: Selection) -> list[int]:
    counts = selection.members.frame.groupby("top")["gene"].nunique()
    return counts.reindex(list(selection.tops), fill_value=0).tolist()


def select_baseline(train: Dataset, template: Selection) -> Selection:
    """Return one model with the gene count and the classifier of `template`'s primary model."""
    if pairs := pair_class_selections(train, template):
        by_class = [select_baseline(*pair) for pair in pairs]
        return replace(by_class[0], by_class=by_class)
    gene_count = count_genes_per_model(template)[list(template.tops).index(template.top)]
    genes = select_best_genes(run_t_test(train), gene_count)
    name = [_BASELINE_GROUP]
    ranking = pd.DataFrame({"rank": 1, "pathway_id": name, "pathway_name": name, "tied": 1})
    return select_top(ranking, GeneSets(name, name, [genes]), 1, template.learner)


def predict_baseline(
    train: Dataset, test: Dataset, template: Selection, *, rng: np.random.Generator
) -> tuple[Table, Table]:
    """Return predictions and genes of a size-matched t-test model for each model of `template`."""
    _require_same_matrix(train, test)
    counts = count_genes_per_model(template)
    genes = select_best_genes(run_t_test(train), max(counts))
    gene_sets = RaggedArray.from_lists([range(min(count, len(genes))) for count in counts])
    columns = [train.expression.positions[get_gene_key(gene)] for gene in genes]
    train_values, test_values = get_gene_rows(train, columns), get_gene_rows(test, columns)
    probabilities = predict_gene_sets(
        train_values, train.is_positive, test_values, gene_sets, template.learner, draw_seed(rng)
    )
    predictions = {
        "top": np.repeat(template.tops, len(test.rows)),
        "sample": get_sample_names(test) * len(counts),
        "positive": np.tile(test.is_positive, len(counts)),
        "probability": shift_log_odds(probabilities.ravel(), train.log_odds_correction),
        "threshold": get_decision_threshold(train.log_odds_correction),
    }
    names = pd.array(genes, dtype="str")[gene_sets.items.astype(np.int64)]
    members = {"top": np.repeat(template.tops, gene_sets.sizes), "gene": names}
    return Table(pd.DataFrame(predictions)), Table(pd.DataFrame(members))


def _require_same_matrix(train: Dataset, test: Dataset) -> None:
    first, second = train.expression, test.expression
    if (first.samples, first.genes) != (second.samples, second.genes):
        cause = '"train" and "test" are not subsets of one data set.'
        raise InputError(cause, "For an independent cohort, use the meta-node test-cohort.")


def select_genes_per_permutation(
    means: SubjectMeans, labels: BoolArray, gene_count: int
) -> RaggedArray:
    """For each row of `labels`, return the `gene_count` genes with the largest |t|."""
    scores = score_permutations(means, labels)
    gene_count = min(gene_count, scores.shape[1])
    best = np.sort(np.argpartition(scores, -gene_count, axis=1)[:, -gene_count:], axis=1)
    return RaggedArray.from_sizes(np.full(len(labels), gene_count), best.ravel().astype(np.uint32))


def compute_null_aucs(
    train: Dataset,
    test: Dataset,
    permutations: BoolArray,
    gene_count: int,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> FloatArray:
    """Return the baseline's test AUC for each permutation; NaN if either set has only one class.

    `permutations` has shape (permutation_count, matrix_row_count).
    """
    _require_same_matrix(train, test)
    aucs, columns = np.full(len(permutations), np.nan), get_kept_columns(train)
    if not len(permutations) or not len(columns):
        return aucs
    labels, train_size = permutations[:, np.concatenate((train.rows, test.rows))], len(train.rows)
    train_values = get_gene_rows(train, columns)
    train_values = impute_means(train_values, train_values)
    means = average_replicates(train_values.T, train.is_positive, train.patients)
    selected = select_genes_per_permutation(means, labels[:, :train_size], gene_count)

    used_genes, gene_indices = np.unique(selected.items, return_inverse=True)
    test_values = impute_means(get_gene_rows(test, columns[used_genes]), train_values[used_genes])
    genes, seed = rank_genes(np.hstack((train_values[used_genes], test_values))), draw_seed(rng)
    train_rows, test_rows = np.split(np.arange(labels.shape[1], dtype=np.uint32), [train_size])
    gene_sets = gene_indices.astype(np.uint32).reshape(len(labels), -1)
    for index, row in enumerate(np.ascontiguousarray(labels)):
        reporter.progress(index / len(labels))
        if all(
            subset.any() and not subset.all() for subset in (row[:train_size], row[train_size:])
        ):
            gene_set = RaggedArray(selected.starts[:2], gene_sets[index])
            (probabilities,) = predict_with_forests(
                genes, row, train_rows, test_rows, gene_set, Learner.trees, seed
            )
            aucs[index] = compute_auc(row[train_size:], probabilities)
    return aucs
