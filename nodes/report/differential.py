"""Report sections for a linear model and its gene set test."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.plots.expression_plots import plot_pca, plot_volcano
from cogloom.nodes.plots.gene_charts import plot_ma, plot_p_histogram
from cogloom.nodes.plots.heat_maps import plot_expression_heat_map
from cogloom.nodes.plots.pathway_charts import plot_top_pathways
from cogloom.nodes.plots.study_tables import filter_by_label, get_numbers, get_texts
from cogloom.nodes.report.pathway_evidence import describe_significant_pathways
from cogloom.nodes.report.phrases import (
    SIGNIFICANCE_LEVEL,
    format_class_sizes,
    format_series,
    quote_label,
)
from cogloom.nodes.report.values import Part, Section, Summary, TableBlock
from cogloom.nodes.tables.values import Table

PATHWAY_HEADINGS = {
    "pathway_name": "Gene set",
    "gene_count": "Genes",
    "score": "Score",
    "direction": "Direction",
    "p": "p",
    "fdr": "FDR",
    "leading_genes": "Leading genes",
}
_GENE_HEADINGS = {
    "gene": "Gene",
    "mean_expression": "Mean log2 expression",
    "log_fc": "log2 fold change",
    "standard_error": "Standard error",
    "t": "Moderated t",
    "p": "p",
    "fdr": "FDR",
}
_HEAT_MAP_GENES, _NAMED_GENES = 40, 5


def select_significant(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[get_numbers(frame, "fdr") <= SIGNIFICANCE_LEVEL]


def make_differential_report(
    model: LinearModel, genes: pd.DataFrame, pathways: pd.DataFrame
) -> tuple[list[Part], pd.DataFrame]:
    """Return the report, with a section for each contrast if there are several, and its counts."""
    sections, rows = [], []
    for contrast in model.contrast_names:
        own_genes, own_pathways = (
            filter_by_label(frame, "contrast", contrast) for frame in (genes, pathways)
        )
        parts = _make_contrast_parts(model, contrast, own_genes, own_pathways)
        sections.append(Section("contrast", contrast, parts))
        changes, findings = (
            select_significant(own_genes)["log_fc"],
            select_significant(own_pathways),
        )
        rows.append(
            {
                "contrast": contrast,
                "tested_genes": len(own_genes),
                "up": int((changes > 0).sum()),
                "down": int((changes < 0).sum()),
                "significant_pathways": len(findings),
                "leading_pathways": "; ".join(get_texts(findings.head(3), "pathway_name")),
            }
        )
    headline, pca = pd.DataFrame(rows), plot_pca(model.data)
    if len(sections) == 1:
        summary, *others = sections[0].parts
        return [summary, pca, *others], headline
    overview = TableBlock(
        "Contrasts", f"Counts are at FDR ≤ {SIGNIFICANCE_LEVEL}.", Table(headline)
    )
    return [overview, pca, *sections], headline


def _make_contrast_parts(
    model: LinearModel, contrast: str, genes: pd.DataFrame, pathways: pd.DataFrame
) -> list[Part]:
    data = model.data
    comparison, note = f"in the contrast {quote_label(contrast)}", f"The contrast is {contrast}."
    for first, second in combinations(data.count_classes(), 2):
        if contrast == f"{first} vs {second}":
            comparison = f"between {quote_label(first)} and {quote_label(second)}"
            note = f"Up is higher in {quote_label(first)}."
    return [
        _summarise_contrast(model, comparison, note, genes, pathways),
        *_plot_genes(model, note, genes),
        plot_top_pathways(pathways, note=note),
        TableBlock(
            "Gene sets", f"Sorted by rank. {note}", Table(pathways), PATHWAY_HEADINGS, 100, data
        ),
        TableBlock("Genes", f"Sorted by p-value. {note}", Table(genes), _GENE_HEADINGS),
    ]


def _plot_genes(model: LinearModel, note: str, genes: pd.DataFrame) -> list[Figure]:
    table = GeneTable(
        get_texts(genes, "gene"), get_numbers(genes, "log_fc"), get_numbers(genes, "p")
    )
    top_genes = get_texts(select_significant(genes).head(_HEAT_MAP_GENES), "gene")
    heat_map = plot_expression_heat_map(model.data, top_genes or None, _HEAT_MAP_GENES)
    if top_genes and not heat_map.is_blank:
        _, _, details = heat_map.caption.partition(". ")
        subject = f"The {format_count(len(top_genes), 'most significant gene')}."
        heat_map = replace(heat_map, caption=f"{subject} {details}")
    return [
        plot_volcano(table, SIGNIFICANCE_LEVEL, adjust=True, note=note),
        plot_ma(genes, note=note),
        plot_p_histogram(table.p),
        heat_map,
    ]


def _summarise_contrast(
    model: LinearModel, comparison: str, note: str, genes: pd.DataFrame, pathways: pd.DataFrame
) -> Summary:
    significant, findings = select_significant(genes), select_significant(pathways)
    changes = get_numbers(significant, "log_fc")
    by_direction = {"up": significant[changes > 0], "down": significant[changes < 0]}
    statistics = [(f"{len(rows):,}", f"genes {name}") for name, rows in by_direction.items()]
    statistics.append((f"{len(findings):,} of {len(pathways):,}", "gene sets significant"))
    pair_count = int((np.bincount(model.blocks) > 1).sum())
    sizes = format_class_sizes(model.data.count_classes())
    pairing = f", paired within {pair_count} subjects" if model.blocks.any() else ""
    paragraphs = [
        f"{format_count(len(genes), 'gene')} were tested in {sizes} samples"
        f"{pairing}. The false discovery rate (FDR) threshold is {SIGNIFICANCE_LEVEL:.0%}. "
        f"{note}"
    ]
    if len(significant):
        top_genes = (
            f"The most significant {name}-regulated genes are "
            f"{format_series(get_texts(rows.head(_NAMED_GENES), 'gene'))}."
            for name, rows in by_direction.items()
            if len(rows)
        )
        twofold = (
            f"Of the significant genes, {(np.abs(changes) >= 1).sum():,} changed at least twofold."
        )
        paragraphs.append(" ".join([twofold, *top_genes]))
    paragraphs.append(
        describe_significant_pathways(pathways)
        if len(findings)
        else "No gene set is significant, so the ranking of gene sets below is not a finding."
    )
    counts = [
        format_count(len(rows), noun)
        for rows, noun in ((significant, "gene"), (findings, "gene set"))
        if len(rows)
    ]
    if not counts:
        verdict = f"No gene or gene set differs significantly {comparison}."
        return Summary(verdict, "negative", paragraphs, statistics)
    verb = "differs" if len(significant) + len(findings) == 1 else "differ"
    return Summary(
        f"{' and '.join(counts)} {verb} {comparison}.", "positive", paragraphs, statistics
    )
