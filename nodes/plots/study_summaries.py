"""Selection frequencies of a study, and the comparison of methods or data sets."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from cogloom.nodes.evaluation.conclusions import SIGNIFICANCE_LEVEL
from cogloom.nodes.evaluation.pathway_evidence import is_enrichment_tested
from cogloom.nodes.figures.elements import (
    add_legend,
    add_reference_line,
    describe_truncation,
    label_rows,
    make_marker,
)
from cogloom.nodes.figures.rendering import Canvas, Caption, draw_placeholder, render_as_figure
from cogloom.nodes.figures.style import INK, PALE, ROW_HEIGHT, WIDTH
from cogloom.nodes.plots.performance import (
    BASELINE_COLOUR,
    BASELINE_LABEL,
    METHOD_COLOUR,
    NULL_COLOUR,
    NULL_LABEL,
)
from cogloom.nodes.plots.study_tables import (
    get_numbers,
    get_optional_numbers,
    get_texts,
    get_unique_labels,
)

_MAX_ROWS = 100


@render_as_figure
def plot_selection_frequency(
    canvas: Canvas, frame: pd.DataFrame, max_rows: int = 15, group: str = "pathway"
) -> Caption:
    is_pathways = "pathway_name" in frame
    noun = group if is_pathways else "gene"
    title = f"Selection frequency of each {noun}"
    if frame.empty:
        return draw_placeholder(canvas, title, f"No split selected a {noun}.")
    shown = frame.iloc[np.argsort(-get_numbers(frame, "frequency"), kind="stable")[:max_rows]]
    rows, null_frequency = np.arange(len(shown)), get_optional_numbers(shown, "chance_frequency")
    has_null = not np.isnan(null_frequency).all()
    fdr, is_tested = get_optional_numbers(shown, "enrichment_fdr"), is_enrichment_tested(frame)
    canvas.set_size_inches(WIDTH, 0.55 + 0.25 * (has_null or is_tested) + ROW_HEIGHT * len(shown))
    axes = canvas.subplots()
    colours = np.where(is_tested & ~(fdr <= SIGNIFICANCE_LEVEL), PALE, METHOD_COLOUR)
    bars = axes.barh(rows, get_numbers(shown, "frequency"), 0.68, color=colours)
    legend: dict[str, Any] = {"Observed labels": bars} if has_null else {}
    if is_tested:
        legend = {
            f"Enriched (FDR ≤ {SIGNIFICANCE_LEVEL:g})": Patch(color=METHOD_COLOUR),
            "Not enriched": Patch(color=PALE),
        }
    if has_null:
        (legend["Permuted labels"],) = axes.plot(
            null_frequency, rows, "D", color="white", mec=INK, ms=4, clip_on=False
        )
    if legend:
        add_legend(canvas, legend, len(legend))
    for row, gene in enumerate(get_texts(shown, "driver_gene") if "driver_gene" in shown else []):
        if gene:
            axes.text(0.01, row, f"driven by {gene}", va="center", size=6.5, in_layout=False)
    label_rows(axes, get_texts(shown, "pathway_name" if is_pathways else "gene"), 54)
    axes.set(xlim=(0, 1), xlabel="Selection frequency")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    text = f"The fraction of splits whose model used each {noun}."
    return Caption(title, text + describe_truncation(len(shown), len(frame), f"{noun}s"))


@render_as_figure
def plot_method_comparison(canvas: Canvas, frame: pd.DataFrame) -> Caption:
    """Plot the AUC and the gene count of each row of the summary table `frame`."""
    varying = [name for name in ("dataset", "method") if len(get_unique_labels(frame, name)) > 1]
    title = "AUC by method" if "method" in varying else "AUC by data set"
    if frame.empty:
        return draw_placeholder(canvas, title, "No study was run.")
    varying = varying or [name for name in ("method", "dataset") if name in frame][:1]
    shown = frame.head(_MAX_ROWS)
    label_parts = zip(*(get_texts(shown, name) for name in varying), strict=True)
    names = list(map(" · ".join, label_parts)) or [""] * len(shown)
    rows, gene_counts = np.arange(len(shown)), get_numbers(shown, "genes")

    canvas.set_size_inches(WIDTH, 0.95 + 1.25 * ROW_HEIGHT * len(shown))
    axes, size_axes = canvas.subplots(1, 2, width_ratios=[4, 1], sharey=True)
    low, high = get_optional_numbers(shown, "auc_low"), get_optional_numbers(shown, "auc_high")
    axes.hlines(rows, low, high, color=METHOD_COLOUR)
    axes.plot(get_numbers(shown, "auc"), rows, "o", color=METHOD_COLOUR, zorder=3)
    label = "AUC" if np.isnan(low).all() else "AUC with 95% CI"
    entries: dict[str, Any] = {label: make_marker(METHOD_COLOUR, linestyle="-")}
    if not np.isnan(baseline := get_optional_numbers(shown, "baseline_auc")).all():
        style: dict[str, Any] = {"markersize": 11, "markeredgewidth": 1.8}
        axes.plot(baseline, rows, "|", color=BASELINE_COLOUR, **style)
        entries[BASELINE_LABEL] = make_marker(BASELINE_COLOUR, "|", **style)
    if not np.isnan(null_low := get_optional_numbers(shown, "chance_low")).all():
        axes.barh(
            rows,
            get_optional_numbers(shown, "chance_high") - null_low,
            0.8,
            null_low,
            color=NULL_COLOUR,
            zorder=0,
        )
        entries[NULL_LABEL] = Patch(color=NULL_COLOUR)
    add_reference_line(axes, x=0.5)
    label_rows(axes, names, 40)
    min_auc = np.nanmin([0.45, *low, *null_low, *baseline, *get_numbers(shown, "auc")])
    axes.set(xlabel="Test-set AUC", xlim=(min_auc - 0.03, 1.02))
    bars = size_axes.barh(rows, gene_counts, 0.5, color=METHOD_COLOUR, alpha=0.45)
    size_axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=7)
    size_axes.set(xlabel="Genes used", xticks=[], xlim=(0, 1.7 * max(gene_counts.max(), 1)))
    size_axes.tick_params(axis="y", length=0)
    size_axes.spines["bottom"].set_visible(False)
    add_legend(canvas, entries, len(entries))
    text = "Points are the mean test-set AUC."
    if NULL_LABEL in entries:
        text += " Grey bands are the central 95% of the null distribution."
    return Caption(title, text + describe_truncation(len(shown), len(frame), "rows"))
