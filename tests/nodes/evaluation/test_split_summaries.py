import pandas as pd
import pytest
from scipy import stats

from cogloom.nodes.evaluation.summaries import (
    add_ranking_counts,
    aggregate_ranks,
    summarise_genes,
    summarise_pathways,
    summarise_performance,
)

from helpers.data import RecordingReporter

RANKINGS = pd.DataFrame(
    {
        "split": [1, 1, 2, 2, 2],
        "rank": [1, 2, 1, 2, 3],
        "pathway_id": list("abbca"),
        "pathway_name": list("ABBCA"),
        "tied": [2, 2, 1, 1, 1],
    }
)
SELECTED = pd.DataFrame(
    [(1, "X", "a", 1), (1, "X", "b", 2), (1, "Y", "b", 2), (2, "Y", "b", 1), (2, "Z", "c", 2)],
    columns=["split", "gene", "pathway_id", "rank"],
)


def test_empty_split_is_scored_at_chance_with_a_warning():
    scores = pd.DataFrame({"split": [1, 2, 3], "top": 2, "genes": [4, 2, 0], "auc": [1, 0.75, 0.5]})
    reporter = RecordingReporter()
    row = summarise_performance(add_ranking_counts(scores, RANKINGS), reporter=reporter).iloc[0]
    assert row[:5].to_dict() == {"top": 2, "splits": 3, "genes": 2, "auc": 0.75, "auc_sd": 0.25}
    assert (row["empty_splits"], row["tied_first"]) == (1, 1)
    assert "1 of 3 splits found no group" in reporter.warnings


def test_pathways_and_genes_are_ranked_by_selection_frequency():
    pathways = summarise_pathways(RANKINGS, SELECTED, split_count=4).drop(columns="rra_score")
    assert pathways.iloc[0].tolist() == [1, "b", "B", 2, 0.5, 1.5, 2, "Y, X"]
    statistics = pd.DataFrame({"gene": list("ZYXW"), "log_fc": [1, 2, 3, 4], "p": 0.1, "fdr": 0.2})
    genes = summarise_genes(SELECTED, statistics, split_count=4)
    assert genes["gene"].tolist() == ["Y", "X", "Z"]
    assert genes.iloc[1].tolist() == [2, "X", 1, 0.25, 1, 3, 0.1, 0.2, "a, b"]


def test_rank_aggregation_matches_its_definition():
    orders = ["abcd", "acb", "badc"]
    rows = [(name, rank) for order in orders for rank, name in enumerate(order, 1)]
    scores = aggregate_ranks(pd.DataFrame(rows, columns=["pathway_id", "rank"]), 3)
    for name in "abcd":
        ranks = sorted((order.find(name) + 1) / 4 or 1 for order in orders)
        rho = min(stats.binom.sf(k, 3, rank) for k, rank in enumerate(ranks))
        assert scores[name] == pytest.approx(min(3 * rho, 1))
