"""Ranking of gene groups by classification performance, and selection of the top ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.classification.metrics import compute_metrics
from cogloom.nodes.classification.prediction import has_kernel, make_predictor
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.expression.matrices import get_gene_rows
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.top_genes import tabulate_top_genes
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import FloatArray, IntArray, RaggedArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.sampling.resampling import draw_test_mask
from cogloom.nodes.selection.gene_sets import require_gene_overlap
from cogloom.nodes.selection.options import RankBy
from cogloom.nodes.statistics.transforms import impute_means
from cogloom.nodes.tables.stacking import stack_frames
from cogloom.nodes.tables.values import Table

# Limits on the work between progress reports, so that a run can be cancelled within a second.
_SETS_TIMES_SAMPLES_PER_BATCH = 20_000
_SKLEARN_FITS_PER_BATCH = 8
# Means that differ only by summation order compare as equal.
_DECIMALS = 12


class Ranking(NamedTuple):
    table: pd.DataFrame
    ranked: GeneSets
    """The groups in rank order, restricted to measured genes."""


def make_ranking(ranked: GeneSets, **columns: FloatArray | IntArray) -> Ranking:
    """Tabulate `rank`, `pathway_id`, `pathway_name` and `genes`, followed by `columns`."""
    table = {
        "rank": np.arange(1, len(ranked.ids) + 1),
        "pathway_id": pd.array(ranked.ids, dtype="str"),
        "pathway_name": pd.array(ranked.names, dtype="str"),
        "genes": np.array([len(genes) for genes in ranked.members], np.int64),
    }
    return Ranking(pd.DataFrame(table | columns), ranked)


def rank_pathways(
    train: Dataset,
    pathways: GeneSets,
    learner: Learner | None = None,
    *,
    repeats: int = 10,
    test_share: float = 0.2,
    rank_by: RankBy = "accuracy",
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> Ranking:
    """Rank `pathways` by the mean of the metric `rank_by` over `repeats` inner splits."""
    groups, columns = match_gene_sets(train, pathways, reporter)
    learner, set_count = learner or Learner(), len(groups.ids)
    scores = _score_inner_splits(train, columns, learner, repeats, test_share, rng, reporter)
    losses = scores[rank_by] if rank_by == "brier" else -scores[rank_by]
    p_values = np.full(set_count, np.nan) if groups.p is None else np.array(groups.p, np.float64)
    # Random tie-breakers are assigned in a canonical order, independent of the order in the file.
    canonical = sorted(range(set_count), key=lambda i: (columns.get_row(i).tolist(), groups.ids[i]))
    tie_breakers = np.empty(set_count, np.int64)
    tie_breakers[canonical] = rng.permutation(set_count)
    order = np.lexsort((tie_breakers, columns.sizes, p_values, scores["brier"], losses))
    _, loss_indices, tie_counts = np.unique(losses, return_inverse=True, return_counts=True)
    return make_ranking(
        groups.take(order),
        tied=tie_counts[loss_indices][order],
        **{name: values[order] for name, values in scores.items()},
        enrichment_p=p_values[order],
    )


def match_set_columns(
    train: Dataset, gene_sets: GeneSets, indices: Sequence[int], reporter: Reporter
) -> dict[int, IntArray]:
    """Return the ascending columns in `train` of each of the sets `indices` that has any."""
    keys, members = gene_sets.indexed_members
    positions = train.expression.positions
    columns = np.array([positions.get(key, -1) for key in keys], np.int64)
    if train.kept_genes is not None:
        columns[~train.kept_genes[columns]] = -1
    rows = ((index, np.sort(columns[members[index]])) for index in indices)
    set_columns = {index: found for index, row in rows if len(found := row[row >= 0])}
    if empty_ids := [gene_sets.ids[index] for index in indices if index not in set_columns]:
        if not set_columns:
            require_gene_overlap(gene_sets.take(indices), train.expression.genes)
        sets = format_count(len(empty_ids), "gene set")
        reporter.warn(f"{sets} with no gene in the data: {format_list(empty_ids)}")
    return set_columns


def match_gene_sets(
    train: Dataset, gene_sets: GeneSets, reporter: Reporter
) -> tuple[GeneSets, RaggedArray]:
    """Restrict each set to the genes of `train`. Return the non-empty sets and their columns."""
    set_columns = match_set_columns(train, gene_sets, range(len(gene_sets.ids)), reporter)
    rows, names = [columns.tolist() for columns in set_columns.values()], train.expression.genes
    members = [[names[column] for column in columns] for columns in rows]
    return replace(gene_sets.take(set_columns), members=members), RaggedArray.from_lists(rows)


def _score_inner_splits(
    train: Dataset,
    columns: RaggedArray,
    learner: Learner,
    repeats: int,
    test_fraction: float,
    rng: np.random.Generator,
    reporter: Reporter,
) -> dict[str, FloatArray]:
    """Return mean metrics per set. Sets share splits and seeds, which reduces ranking variance."""
    used_columns, gene_rows = np.unique(columns.items, return_inverse=True)
    values = get_gene_rows(train, used_columns)
    predict = make_predictor(learner, impute_means(values, values), train.is_positive.copy())
    sets, set_count = RaggedArray(columns.starts, gene_rows.astype(np.uint32)), len(columns.sizes)
    batch_count = 1 + set_count * len(train.rows) // _SETS_TIMES_SAMPLES_PER_BATCH
    if not has_kernel(learner):
        batch_count = 1 + set_count // _SKLEARN_FITS_PER_BATCH
    batches = [sets.take(batch) for batch in np.array_split(np.arange(set_count), batch_count)]

    scores: defaultdict[str, list[FloatArray]] = defaultdict(list)
    for repeat in range(repeats):
        is_test, seed = draw_test_mask(train, test_fraction, rng), draw_seed(rng)
        train_rows, test_rows = (np.flatnonzero(m).astype(np.uint32) for m in (~is_test, is_test))
        probabilities = []
        for index, batch in enumerate(batches):
            reporter.progress((repeat + index / batch_count) / repeats)
            probabilities.append(predict(train_rows, test_rows, batch, seed))
        metrics = compute_metrics(train.is_positive[test_rows], np.vstack(probabilities))
        for name, metric in metrics.items():
            scores[name].append(metric)
    return {name: np.mean(rows, axis=0).round(_DECIMALS) for name, rows in scores.items()}


def select_top(ranking: pd.DataFrame, ranked: GeneSets, top: int, learner: Learner) -> Selection:
    """Define nested models: model i has the genes of the first i groups, for i from 1 to `top`."""
    if "pathway_name" not in ranking or list(ranking.get("pathway_id", [])) != list(ranked.ids):
        cause = '"ranking" and "ranked" do not list the same groups.'
        raise InputError(cause, "Wire both from the same node.")
    genes, tops = tabulate_top_genes(ranked, top), list(range(1, top + 1))
    row_counts = np.searchsorted(genes["rank"].to_numpy(), tops, side="right")
    members = genes.iloc[np.concatenate([np.arange(row_count) for row_count in row_counts])]
    members.insert(0, "top", np.repeat(tops, row_counts))
    return Selection(tops, top, Table(members), Table(ranking), learner, ranked.sources)


def select_levels(
    ranking: pd.DataFrame, levels: Mapping[int, GeneSets], top: int, learner: Learner
) -> Selection:
    """Define one model per entry of `levels`. `ranking` belongs to the primary level, `top`."""
    tops = sorted(levels)
    members = stack_frames(
        [tabulate_top_genes(levels[level], level) for level in tops], tops, "top"
    )
    return Selection(tops, top, Table(members), Table(ranking), learner)
