"""The report of a preranked GSEA."""

import numpy as np
import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.plots.pathway_charts import plot_running_score, plot_top_pathways
from cogloom.nodes.plots.study_tables import get_numbers
from cogloom.nodes.report.differential import PATHWAY_HEADINGS, select_significant
from cogloom.nodes.report.pathway_evidence import describe_significant_pathways
from cogloom.nodes.report.phrases import SIGNIFICANCE_LEVEL
from cogloom.nodes.report.values import Part, Summary, TableBlock
from cogloom.nodes.tables.values import Table

_DIRECTION_NOTE = "Up is the top of the ranking, where the metric is highest."
_RUNNING_SCORE_PLOTS = 4


def make_gsea_report(
    pathways: pd.DataFrame, ranking: pd.DataFrame, gene_sets: GeneSets
) -> list[Part]:
    headings = PATHWAY_HEADINGS | {"score": "NES", "leading_genes": "Leading edge"}
    text = "Sorted by p-value. NES is the normalised enrichment score."
    return [
        _summarise_gsea(pathways, len(ranking)),
        plot_top_pathways(pathways, note=_DIRECTION_NOTE),
        *(plot_running_score(ranking, pathways, gene_sets, row) for row in _select_rows(pathways)),
        TableBlock("Gene sets", text, Table(pathways), headings),
    ]


def _select_rows(pathways: pd.DataFrame) -> list[int]:
    """Return the rows of the top significant sets, alternating between the directions."""
    rows = np.flatnonzero(get_numbers(pathways, "fdr") <= SIGNIFICANCE_LEVEL)
    is_up = get_numbers(pathways, "score")[rows] > 0
    ranks = np.where(is_up, is_up.cumsum(), (~is_up).cumsum())
    return list(rows[np.lexsort((~is_up, ranks))[:_RUNNING_SCORE_PLOTS]].tolist())


def _summarise_gsea(pathways: pd.DataFrame, gene_count: int) -> Summary:
    findings, tested = select_significant(pathways), format_count(len(pathways), "gene set")
    up_count = int((get_numbers(findings, "score") > 0).sum())
    statistics = [
        (f"{up_count:,}", "gene sets up"),
        (f"{len(findings) - up_count:,}", "gene sets down"),
        (f"{gene_count:,}", "ranked genes"),
    ]
    threshold = f"at a false discovery rate of {SIGNIFICANCE_LEVEL:.0%}"
    if findings.empty:
        paragraphs = ["The ranking of gene sets below is not a finding."]
        return Summary(
            f"None of the {tested} is enriched {threshold}.", "negative", paragraphs, statistics
        )
    paragraphs = [
        f"{describe_significant_pathways(pathways)} {_DIRECTION_NOTE}",
        "Preranked GSEA treats genes as independent, so sets of co-expressed genes can be "
        "significant even if the groups do not differ. With the samples at hand, the workflow "
        "differential-expression gives p-values that allow for co-expression.",
    ]
    verb = "is" if len(findings) == 1 else "are"
    verdict = f"{len(findings):,} of {tested} {verb} enriched {threshold}."
    return Summary(verdict, "positive", paragraphs, statistics)
