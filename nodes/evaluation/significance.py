"""A study's confidence intervals, selection stability and permutation p-values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.evaluation.conclusions import (
    CONCLUSION_COLUMNS,
    MIN_PERMUTATIONS,
    draw_conclusion,
    has_evidence,
    report_conclusion,
)
from cogloom.nodes.evaluation.covariate_model import compare_with_covariates
from cogloom.nodes.evaluation.pathway_evidence import format_leading_pathways
from cogloom.nodes.evaluation.values import SplitResults, StudyDesign
from cogloom.nodes.expression.strata import make_strata
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.sampling.permutations import make_permutation_scheme
from cogloom.nodes.statistics.inference import (
    CI_QUANTILES,
    Estimate,
    compute_cross_validated_auc_interval,
    compute_permutation_p,
    estimate_resampled_mean,
)

_SUMMARY_COLUMNS = [
    *("top", "splits", "genes", "auc", "auc_low", "auc_high", "baseline_auc"),
    *("chance_low", "chance_high", "chance_p", "p", "stability", *CONCLUSION_COLUMNS),
]
Tables = Mapping[str, pd.DataFrame]
# The number of pairs is quadratic in the split count, and the mean converges well before this.
_MAX_SPLITS = 1000


def get_split_tables(results: SplitResults) -> Tables:
    tables = {name: table.frame for name, table in results.tables.items()}
    if "scores" not in tables or "split" not in tables["scores"]:
        remedy = 'Collect the output of test-selection with a loop whose "column" is split.'
        raise InputError('"trials" has no scores with a column "split".', remedy)
    return tables


def get_primary_top(tables: Tables) -> int:
    return int(tables["predictions"]["top"].iloc[0])


def get_selected_genes(tables: Tables) -> pd.DataFrame:
    """Return the genes of the primary model in each split."""
    members = tables["members"]
    return members[members["top"] == get_primary_top(tables)].drop(columns="top")


def estimate_auc_difference(splits: pd.DataFrame, other_aucs: pd.Series[float]) -> Estimate:
    """Estimate the mean of `auc` minus `other_aucs`, given one row of `splits` per split."""
    test_size, train_size = splits["test_samples"].mean(), splits["train_samples"].mean()
    differences = (splits["auc"] - other_aucs).to_numpy()
    return estimate_resampled_mean(
        differences, test_size / train_size, round(test_size + train_size)
    )


def assess_significance(
    design: StudyDesign,
    tables: Tables,
    performance: pd.DataFrame,
    splits: pd.DataFrame,
    pathways: pd.DataFrame,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> dict[str, pd.DataFrame]:
    """Return `headline`, `performance`, `splits`, `pathways`, `predictions` and `chance`."""
    approximate = tables["chance"].groupby("shuffle")["auc"].mean().dropna()
    exact = approximate[:0]
    if len(design.permutations):
        scores = tables["shuffled_scores"]
        exact = scores["auc"].groupby((scores["split"] - 1) // design.split_count).mean()
        pathways = _add_null_frequency(pathways, tables["shuffled_pathways"], design)

    test_sizes = splits["split"].map(tables["predictions"].groupby("split").size())
    splits = splits.assign(
        train_samples=len(design.data.rows) - test_sizes, test_samples=test_sizes
    )
    performance = _add_uncertainty(performance, splits, design, tables, approximate.to_numpy())
    is_primary = performance["top"] == get_primary_top(tables)
    p_value = compute_permutation_p(performance["auc"][is_primary].iloc[0], exact.to_numpy())
    performance = performance.assign(
        p=np.where(is_primary, p_value, np.nan), permutations=len(exact)
    )
    primary = performance[is_primary]
    conclusion = _conclude(primary.iloc[0], design, len(approximate))
    performance = performance.join(pd.DataFrame([conclusion], primary.index))
    if design.data.adjustment is not None:
        comparison = compare_with_covariates(design.data, tables["predictions"], reporter=reporter)
        performance = performance.join(pd.DataFrame([comparison], primary.index))
    top_pathways = format_leading_pathways(pathways) if has_evidence(conclusion) else ""
    headline = performance.loc[is_primary, _SUMMARY_COLUMNS].assign(leading_pathways=top_pathways)
    report_conclusion(conclusion | {"auc": primary["auc"].iloc[0]}, reporter)

    null_distribution = {
        "kind": pd.array(["approximate"] * len(approximate) + ["exact"] * len(exact), "str"),
        "shuffle": np.concatenate((approximate.index, exact.index)).astype(np.int64),
        "auc": np.concatenate((approximate, exact)),
    }
    return {
        "headline": headline,
        "performance": performance,
        "splits": splits,
        "pathways": pathways,
        "predictions": tables["predictions"],
        "chance": pd.DataFrame(null_distribution),
    }


def _add_uncertainty(
    performance: pd.DataFrame,
    splits: pd.DataFrame,
    design: StudyDesign,
    tables: Tables,
    null_aucs: FloatArray,
) -> pd.DataFrame:
    labels, patients = design.data.is_positive, design.data.patients
    patient_counts = len(np.unique(patients[labels])), len(np.unique(patients[~labels]))
    null_low, null_high = np.quantile(null_aucs, CI_QUANTILES) if len(null_aucs) else [np.nan] * 2
    rows = {}
    for top, scores in splits.groupby("top"):
        aucs = scores["auc"].to_numpy()
        gain = estimate_auc_difference(scores, scores["baseline_auc"])
        low, high = compute_cross_validated_auc_interval(aucs, *patient_counts)
        rows[top] = {
            "auc_low": low,
            "auc_high": high,
            "gain": gain.mean,
            "gain_low": gain.low,
            "gain_high": gain.high,
            "chance_low": null_low,
            "chance_high": null_high,
            "chance_p": compute_permutation_p(aucs.mean(), null_aucs),
        }
    columns = pd.DataFrame.from_dict(rows, orient="index").assign(
        stability=compute_stability(tables["members"], "gene", design.split_count),
        pathway_stability=compute_stability(tables["members"], "pathway_id", design.split_count),
        baseline_stability=compute_stability(tables["baseline_genes"], "gene", design.split_count),
    )
    return performance.join(columns.astype(float), on="top")


def _add_null_frequency(
    pathways: pd.DataFrame, permuted: pd.DataFrame, design: StudyDesign
) -> pd.DataFrame:
    """Add `chance_frequency`: each pathway's selection frequency under permuted labels.

    No p-value is derived from it: selection bias would make the top pathway's small in any data.
    """
    counts = permuted["pathway_id"].value_counts().reindex(pathways["pathway_id"], fill_value=0)
    split_count = design.split_count * len(design.permutations)
    table = pathways.assign(chance_frequency=counts.to_numpy() / split_count)
    return table[[*table.columns.drop("genes"), "genes"]]


def _conclude(row: pd.Series[float], design: StudyDesign, approximate_count: int) -> dict[str, Any]:
    """Return `CONCLUSION_COLUMNS` for the primary model's `row`. The exact test has precedence."""
    is_exact = row["permutations"] >= MIN_PERMUTATIONS
    approximate_p = row["chance_p"] if approximate_count >= MIN_PERMUTATIONS else np.nan
    strata = make_strata(design.data, design.confounders)
    return draw_conclusion(
        p=row["p"] if is_exact else approximate_p,
        min_p=1 / make_permutation_scheme(design.data, strata).count_partitions(),
        unstratified_min_p=1 / make_permutation_scheme(design.data).count_partitions(),
        confounders=design.confounders,
        auc_low=row["auc_low"],
        is_marginal=not is_exact and row["auc"] <= row["chance_high"],
    )


def compute_stability(members: pd.DataFrame, column: str, split_count: int) -> pd.Series[float]:
    """Return, by `top`, the mean Jaccard index of `column` over pairs of splits (0 if empty)."""
    split_count = min(split_count, _MAX_SPLITS)
    codes, names = pd.factorize(members[column])
    splits, tops = members["split"].to_numpy(np.int64) - 1, members["top"].to_numpy(np.int64)
    stability = {}
    for top in np.unique(tops).tolist() if split_count > 1 else []:
        mask, shape = (tops == top) & (splits < split_count), (split_count, len(names))
        incidence = csr_array((np.ones(mask.sum()), (splits[mask], codes[mask])), shape).sign()
        intersections = (incidence @ incidence.T).toarray()
        unions = intersections.diagonal()[:, None] + intersections.diagonal() - intersections
        jaccard = intersections / np.maximum(unions, 1)
        stability[top] = jaccard[np.triu_indices(split_count, 1)].mean()
    return pd.Series(stability, dtype=float)
