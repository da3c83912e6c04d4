"""The report of a cross-cohort study."""

import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.evaluation.conclusions import CONCLUSION_LABELS, SIGNIFICANCE_LEVEL
from cogloom.nodes.plots.forest_plot import plot_forest
from cogloom.nodes.plots.study_summaries import plot_method_comparison
from cogloom.nodes.report.phrases import AUC_EXPLANATION, format_interval, format_series
from cogloom.nodes.report.study import read_records
from cogloom.nodes.report.values import Part, Summary, TableBlock, Tone
from cogloom.nodes.tables.values import Table

_FOREST_GENE_COUNT = 9
_PERFORMANCE_HEADINGS = {
    "cohort": "Held-out cohort",
    "auc": "AUC",
    "auc_low": "95% CI lower",
    "auc_high": "95% CI upper",
    "baseline_auc": "Baseline",
    "p": "p",
    "genes": "Genes",
    "conclusion": "Conclusion",
}
_PATHWAY_HEADINGS = {
    "rank": "#",
    "pathway_name": "Pathway",
    "p": "Replication p",
    "fdr": "FDR",
    "significant_cohorts": "Cohorts with p ≤ 0.05",
    "direction": "Direction in those",
}
_GENE_HEADINGS = {
    "gene": "Gene",
    "cohorts": "Cohorts",
    "effect": "Hedges' g",
    "standard_error": "SE",
    "p": "p",
    "fdr": "FDR",
    "i_squared": "I²",
}


def make_cross_cohort_parts(
    performance: pd.DataFrame, genes: pd.DataFrame, effects: pd.DataFrame, pathways: pd.DataFrame
) -> list[Part]:
    summary, top_genes = _summarise(performance, genes, pathways), genes.head(_FOREST_GENE_COUNT)
    labelled = performance.assign(conclusion=performance["conclusion"].map(CONCLUSION_LABELS))
    pathway_note = "The replication p-value tests for enrichment in at least two cohorts."
    gene_note = "I² is the fraction of the variance that is due to differences between cohorts."
    return [
        summary,
        plot_method_comparison(performance.rename(columns={"cohort": "dataset"})),
        plot_forest(top_genes, effects[effects["gene"].isin(top_genes["gene"])]),
        TableBlock("Performance", "", Table(labelled), _PERFORMANCE_HEADINGS),
        TableBlock("Pathways", pathway_note, Table(pathways), _PATHWAY_HEADINGS, 50),
        TableBlock("Genes", gene_note, Table(genes), _GENE_HEADINGS, 100),
    ]


def _summarise(performance: pd.DataFrame, genes: pd.DataFrame, pathways: pd.DataFrame) -> Summary:
    rows = read_records(performance, "performance", *_PERFORMANCE_HEADINGS)
    separable_count = sum(row["conclusion"] == "separable" for row in rows)
    genes, pathways = (table[table["fdr"] <= SIGNIFICANCE_LEVEL] for table in (genes, pathways))
    aucs = (
        f"{row['auc']:.2f} in {row['cohort']} ({format_interval(row['auc_low'], row['auc_high'])})"
        for row in rows
    )
    paragraphs = [
        f"Each cohort was classified by a model trained on the others. {AUC_EXPLANATION} The AUC "
        f"(95% CI) was {format_series(aucs, 200)}.",
        f"Pathways enriched in at least two cohorts include "
        f"{format_series(pathways['pathway_name'][:3], 120)}."
        if len(pathways)
        else "No pathway replicates in two cohorts at an FDR of 5%.",
        f"The genes with the most significant pooled effect are {format_series(genes['gene'][:6])}."
        if len(genes)
        else "No gene has a pooled effect at an FDR of 5%.",
    ]
    proportion = f"{separable_count} of {len(rows)}"
    statistics = [
        (proportion, "held-out cohorts\ndiscriminated"),
        (f"{performance['auc'].mean():.2f}", "mean AUC\nin held-out cohorts"),
        (f"{len(pathways):,}", "pathways replicate\nFDR ≤ 5%"),
        (f"{len(genes):,}", "genes, pooled\nFDR ≤ 5%"),
    ]
    if not (separable_count or len(genes) or len(pathways)):
        verdict = f"Nothing replicates across the {len(rows)} cohorts."
        return Summary(verdict, "negative", paragraphs, statistics)
    verdict = (
        f"The classes can be discriminated in {proportion} held-out cohorts, and "
        f"{format_count(len(pathways), 'pathway')} "
        f"{'replicates' if len(pathways) == 1 else 'replicate'}."
    )
    tone: Tone = "positive" if separable_count == len(rows) else "inconclusive"
    return Summary(verdict, tone, paragraphs, statistics)
