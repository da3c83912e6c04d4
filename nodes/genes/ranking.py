"""A signed ranking of genes, from a table of differential expression results."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.compound_ids import extract_gene
from cogloom.nodes.genes.contrasts import Contrast, get_qualifier
from cogloom.nodes.genes.gene_table import list_contrasts
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.result_columns import (
    find_gene_column,
    read_log_fold_changes,
    read_p_values,
)
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.columns import (
    find_column,
    get_column_names,
    get_numeric_column,
    get_text_column,
)
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.roles import ColumnRole, find_role_columns, has_role

_SIGNIFICANCE_LEVEL = 0.05


class GeneRanking(NamedTuple):
    table: pd.DataFrame
    """`gene` and `score`, by descending score."""
    metric: str
    """What the score is, for a methods paragraph."""


def rank_genes(
    frame: pd.DataFrame,
    *,
    gene_column: str | None = None,
    score_column: str | None = None,
    contrast: str | None = None,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> GeneRanking:
    """Rank by a test statistic, else by the signed -log10(p), else by the log fold change.

    The scores of a repeated gene are averaged. Ties are broken by `rng`, not by the row order.
    """
    gene_index = find_gene_column(frame, gene_column)
    selected, *others = list_contrasts(frame, gene_column=gene_column, contrast=contrast)
    if others and not (score_column and len(selected.rows) == len(frame)):
        raise InputError(
            f"the table holds {len(others) + 1} contrasts, named by {selected.source}.",
            f"Set contrast to one of: {format_list((x.name for x in (selected, *others)), 20)}.",
        )
    frame = frame.iloc[selected.rows]
    cells = get_text_column(frame, gene_index)
    genes = ["" if is_missing(cell) else extract_gene(cell) for cell in cells]
    scores, metric = _read_scores(frame, selected, score_column)
    for index in selected.p_columns[:1]:
        if not (read_p_values(frame, index) > _SIGNIFICANCE_LEVEL).any():
            reporter.warn(
                "the table lists only significant genes, but GSEA needs all tested genes. Save it "
                "again without a threshold, or use the workflow pathfindr."
            )
    rows = pd.DataFrame({"gene": genes, "score": scores})
    rows = rows[(rows["gene"] != "") & rows["score"].notna()]
    if not np.isfinite(rows["score"]).any() or rows["score"].nunique() < 2:
        raise InputError(f"{metric} does not rank the genes.", "Set score_column.")
    rows["score"] = rows["score"].clip(*rows["score"][np.isfinite(rows["score"])].quantile([0, 1]))
    table = rows.groupby(rows["gene"].map(get_gene_key)).agg({"gene": "min", "score": "mean"})
    table = table.iloc[np.lexsort((rng.random(len(table)), -table["score"]))]
    reporter.note(f'{len(table):,} genes from "{frame.columns[gene_index]}", ranked by {metric}.')
    if excluded_count := len(frame) - len(rows):
        reporter.note(f"{format_count(excluded_count, 'row')} without a gene or a score excluded.")
    if len(table) < len(rows):
        reporter.note(f"{format_count(len(rows) - len(table), 'duplicate row')} averaged by gene.")
    if table["score"].min() >= 0 or table["score"].max() <= 0:
        reporter.warn("all scores have one sign, so up and down only mean the ends of the ranking.")
    return GeneRanking(table.reset_index(drop=True), metric)


def _read_scores(
    frame: pd.DataFrame, contrast: Contrast, score_column: str | None
) -> tuple[FloatArray, str]:
    names = get_column_names(frame)
    if score_column:
        index = find_column(frame, score_column)
        return get_numeric_column(frame, index), f'"{names[index]}"'
    statistics = find_role_columns(frame, ColumnRole.STATISTIC)
    if changes := contrast.change_columns:
        suffixes = ("", get_qualifier(frame, changes[0]))
        statistics = [index for index in statistics if get_qualifier(frame, index) in suffixes]
    for index in statistics:
        scores = get_numeric_column(frame, index)
        # The statistic of an F test or a likelihood ratio test has no direction.
        if not changes or (scores < 0).any():
            return scores, f'the statistic "{names[index]}"'
    if not changes:
        raise InputError(
            f"no test statistic or fold change was found among {format_list(names, 16)}.",
            "Set score_column to a column whose sign is the direction of change.",
        )
    log_fc = read_log_fold_changes(frame, changes[0])
    if p_columns := [i for i in contrast.p_columns if has_role(names[i], ColumnRole.P)]:
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = -np.log10(read_p_values(frame, p_columns[0])) * np.sign(log_fc)
        metric = f'\N{MINUS SIGN}log10 of "{names[p_columns[0]]}", signed by "{names[changes[0]]}"'
        return scores, metric
    return log_fc, f'the log fold change from "{names[changes[0]]}"'
