"""Aggregation of the tables that a study collects from its splits."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import betainc

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.evaluation.conclusions import CONCLUSION_LABELS, has_evidence
from cogloom.nodes.evaluation.pathway_evidence import select_significant_genes
from cogloom.nodes.tables.columns import get_column_names


def _require_columns(frame: pd.DataFrame, port: str, columns: Iterable[str]) -> None:
    if missing := [name for name in columns if name not in frame]:
        present = format_list(get_column_names(frame))
        raise InputError(
            f'"{port}" lacks {format_list(missing)}; its columns are {present}.',
            'Wire the table that the loops collect, and set their "column" to split and top.',
        )


def _rank_by_frequency(frame: pd.DataFrame, *tie_breakers: str) -> pd.DataFrame:
    """Sort by descending `times_in_top`, then by `tie_breakers`, and prepend a `rank` column."""
    keys, ascending = ["times_in_top", *tie_breakers], [False] + [True] * len(tie_breakers)
    ranked = frame.reset_index().sort_values(keys, ascending=ascending, ignore_index=True)
    ranked.insert(0, "rank", np.arange(1, len(frame) + 1))
    return ranked


def _join_by_frequency(selected: pd.DataFrame, key: str, column: str) -> pd.Series[str]:
    """For each `key`, join the values of `column` with commas, most frequent first."""
    counts = selected.groupby([key, column]).size().sort_values(ascending=False, kind="stable")
    return counts.index.to_frame(index=False).groupby(key)[column].agg(", ".join)


def add_ranking_counts(scores: pd.DataFrame, rankings: pd.DataFrame) -> pd.DataFrame:
    """Add each split's number of ranked groups (`groups`) and of ties for rank 1 (`tied_first`)."""
    _require_columns(scores, "scores", ["split"])
    _require_columns(rankings, "rankings", ["split", "tied"])
    counts = rankings.groupby("split")["tied"].agg(groups="size", tied_first="first")
    row_counts = counts.reindex(scores["split"], fill_value=0).reset_index(drop=True)
    return pd.concat([scores, row_counts], axis=1)


def summarise_performance(
    scores: pd.DataFrame, *, reporter: Reporter = LOG_REPORTER
) -> pd.DataFrame:
    """Return the mean and SD of each metric over the splits, for each value of `top`."""
    _require_columns(scores, "scores", ["top", "genes", "auc"])
    counts = [name for name in ("groups", "tied_first") if name in scores]
    numeric_columns = scores.select_dtypes("number").columns
    metrics = numeric_columns.drop(["split", "top", "genes", "auc", *counts], errors="ignore")
    by_top = scores.assign(empty=scores["genes"] == 0).groupby("top")
    columns = {"splits": by_top.size(), "genes": by_top["genes"].mean()}
    for name in ["auc", *metrics]:
        columns |= {name: by_top[name].mean(), f"{name}_sd": by_top[name].std()}
    columns |= {"genes_sd": by_top["genes"].std(), "empty_splits": by_top["empty"].sum()}
    table = pd.DataFrame(columns | {name: by_top[name].mean() for name in counts}).reset_index()

    for last in table.tail(1).to_dict("records"):
        if last["empty_splits"]:
            splits = f"{last['empty_splits']} of {format_count(last['splits'], 'split')}"
            reporter.warn(f"{splits} found no group of genes. They are scored with an AUC of 0.5.")
        if last.get("tied_first", 0) > last["top"]:
            reporter.warn(
                f"on average {last['tied_first']:.0f} of {last['groups']:.0f} groups tie for rank "
                f"1, so tie-breakers determine the top {last['top']}."
            )
    return table


def aggregate_ranks(rankings: pd.DataFrame, split_count: int) -> pd.Series[float]:
    """Return the Robust Rank Aggregation score (Kolde et al. 2012) by pathway. Lower is better.

    It is not a p-value here: the splits overlap, so their rankings are not independent.
    """
    ordered = rankings.sort_values("rank", kind="stable")
    ids = ordered["pathway_id"]
    k = ids.groupby(ids).cumcount().to_numpy() + 1
    normalised_ranks = np.minimum(ordered["rank"].to_numpy(float) / max(ids.nunique(), 1), 1)
    # The k-th order statistic of n uniform ranks follows Beta(k, n - k + 1).
    beta_scores = pd.Series(betainc(k, split_count - k + 1, normalised_ranks), index=ids)
    return (beta_scores.groupby("pathway_id").min() * split_count).clip(upper=1)


def summarise_pathways(
    rankings: pd.DataFrame, selected: pd.DataFrame, split_count: int
) -> pd.DataFrame:
    """List every selected pathway, sorted by selection frequency and then by mean rank."""
    _require_columns(rankings, "rankings", ["split", "rank", "pathway_id", "pathway_name"])
    _require_columns(selected, "chosen", ["split", "gene", "pathway_id"])
    counts, ranked = (
        selected.groupby("pathway_id")["split"].nunique(),
        rankings.groupby("pathway_id"),
    )
    columns = {
        "pathway_name": ranked["pathway_name"].first(),
        "times_in_top": counts,
        "frequency": counts / split_count,
        "mean_rank": ranked["rank"].mean(),
        "times_ranked": ranked.size(),
        "rra_score": aggregate_ranks(rankings, split_count),
        "genes": _join_by_frequency(selected, "pathway_id", "gene"),
    }
    return _rank_by_frequency(pd.concat(columns, axis=1, join="inner"), "mean_rank", "pathway_id")


def summarise_genes(
    selected: pd.DataFrame, statistics: pd.DataFrame, split_count: int
) -> pd.DataFrame:
    """List every selected gene, sorted by selection frequency and then by its pathways' rank."""
    _require_columns(selected, "chosen", ["split", "gene", "pathway_id", "rank"])
    _require_columns(statistics, "statistics", ["gene", "log_fc", "p", "fdr"])
    best_ranks = selected.groupby(["gene", "split"])["rank"].min().groupby("gene")
    counts = best_ranks.size()
    columns = {
        "times_in_top": counts,
        "frequency": counts / split_count,
        "mean_rank": best_ranks.mean(),
    }
    table = pd.DataFrame(columns).join(statistics.set_index("gene")[["log_fc", "p", "fdr"]])
    table["pathways"] = _join_by_frequency(selected, "gene", "pathway_id")
    return _rank_by_frequency(table, "mean_rank", "p", "gene")


def make_console_summary(
    headline: pd.DataFrame, genes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of metrics and one of the findings. Both start with the loop columns."""
    labels = headline.loc[:, :"top"].drop(columns="top")
    metrics = labels.assign(
        genes=headline["genes"], auc=headline["auc"], baseline=headline["baseline_auc"]
    )
    if "macro_auc" in headline:
        metrics["macro_auc"] = headline["macro_auc"]
    if headline["chance_p"].notna().any():
        limits = zip(headline["chance_low"], headline["chance_high"], strict=True)
        metrics["chance"] = [f"{low:.2f}-{high:.2f}" for low, high in limits]
    if headline["p"].notna().any():
        metrics["p"] = headline["p"]
    metrics["stability"] = headline["stability"]
    metrics["conclusion"] = headline["conclusion"].map(CONCLUSION_LABELS).str.lower()
    gene_lists = []
    for index in range(len(headline)):
        rows = genes[(genes[labels.columns] == labels.iloc[index]).all(axis=1)]
        names = ", ".join(select_significant_genes(rows)["gene"])
        gene_lists.append(names if has_evidence(dict(headline.iloc[index])) else "")
    return metrics, labels.assign(
        leading=headline["leading_pathways"], significant_genes=gene_lists
    )
