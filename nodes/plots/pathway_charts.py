"""Charts of gene set tests, whose tables have `pathway_name`, `direction`, `score` and `fdr`."""

import textwrap

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import suggest_name
from cogloom.nodes.enrichment.running_score import compute_running_score
from cogloom.nodes.enrichment.term_list import MAX_FDR
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.rendering import Canvas, Caption, draw_placeholder, render_as_figure
from cogloom.nodes.figures.style import (
    DOWN,
    GREY,
    HALF_WIDTH,
    INK,
    PALE,
    PINK,
    ROW_HEIGHT,
    UP,
    WIDTH,
)
from cogloom.nodes.genes.set_members import find_set_members
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.plots.study_tables import get_numbers, get_texts

_DIRECTION_COLOURS = {"up": UP, "down": DOWN, "mixed": PINK}
_NO_SETS_MESSAGE = "No gene set was tested."
_MAX_CURVE_POINTS = 400


@render_as_figure
def plot_top_pathways(
    canvas: Canvas, pathways: pd.DataFrame, max_pathways: int = 15, note: str = ""
) -> Caption:
    """Draw a bar of -log10(FDR) for each of the first rows, or of NES for a table from GSEA."""
    title, shown = "Top-ranked gene sets", pathways.head(max_pathways)
    if shown.empty:
        return draw_placeholder(canvas, title, _NO_SETS_MESSAGE)
    fdr, is_gsea = get_numbers(shown, "fdr"), "enrichment_score" in shown
    if is_gsea:
        shown = shown.sort_values("score", ascending=False, kind="stable")
        fdr = get_numbers(shown, "fdr")
    lengths = get_numbers(shown, "score") if is_gsea else elements.compute_minus_log10(fdr)
    categories = [
        (direction.capitalize(), _DIRECTION_COLOURS.get(direction, GREY))
        if value <= MAX_FDR
        else (f"FDR > {MAX_FDR}", PALE)
        for direction, value in zip(get_texts(shown, "direction"), fdr, strict=True)
    ]
    canvas.set_size_inches(WIDTH, 0.95 + ROW_HEIGHT * len(shown))
    axes = canvas.subplots()
    axes.barh(range(len(shown)), lengths, 0.7, color=[colour for _, colour in categories])
    sizes = zip(get_texts(shown, "pathway_name"), get_texts(shown, "gene_count"), strict=True)
    elements.label_rows(axes, [f"{name} ({size})" for name, size in sizes], 60)
    axes.set_xlabel("Normalised enrichment score" if is_gsea else f"{elements.MINUS_LOG_LABEL} FDR")
    elements.add_reference_line(axes, x=0 if is_gsea else -np.log10(MAX_FDR))
    markers = {label: elements.make_marker(colour, "s") for label, colour in categories}
    elements.add_legend(canvas, markers)
    sentences = [
        f"The top {len(shown):,} of {len(pathways):,} tested sets, with their numbers of measured "
        "genes.",
        "" if is_gsea else f"The dotted line is FDR = {MAX_FDR}.",
        note,
        "A mixed set has changes in both directions." * ("Mixed" in markers),
    ]
    return Caption(title, " ".join(filter(None, sentences)))


def find_pathway_row(pathways: pd.DataFrame, pathway: str) -> int:
    """Return the index of the row whose id or name is `pathway`, ignoring case."""
    ids, names = get_texts(pathways, "pathway_id"), get_texts(pathways, "pathway_name")
    for index, keys in enumerate(zip(ids, names, strict=True)):
        if pathway.casefold() in map(str.casefold, keys):
            return index
    raise InputError(f'the gene set "{pathway}" was not tested.', suggest_name(pathway, names))


@render_as_figure
def plot_running_score(
    canvas: Canvas, ranking: pd.DataFrame, pathways: pd.DataFrame, gene_sets: GeneSets, row: int = 0
) -> Caption:
    """Draw the set in `row` of `pathways`. Both tables come from preranked GSEA."""
    if row >= len(pathways):
        return draw_placeholder(canvas, "Running enrichment score", "Too few sets were tested.")
    set_id, name = (get_texts(pathways, key)[row] for key in ("pathway_id", "pathway_name"))
    if set_id not in gene_sets.ids:
        cause = f'`gene_sets` has no set "{set_id}".'
        raise InputError(cause, "Wire the gene sets that RunPrerankedGsea tested.")
    nes, fdr = (get_numbers(pathways, key)[row] for key in ("score", "fdr"))
    scores, gene_set = get_numbers(ranking, "score"), gene_sets.take([gene_sets.ids.index(set_id)])
    [hits] = find_set_members(gene_set, get_texts(ranking, "gene"))
    running_score, colour = compute_running_score(scores, hits), UP if nes > 0 else DOWN

    canvas.set_size_inches(HALF_WIDTH, 3.1)
    curve, rug, metric = canvas.subplots(3, sharex=True, height_ratios=[6, 0.8, 2.4])
    # The curve is straight between a set's genes.
    corners = np.unique([0, *np.maximum(hits - 1, 0), *hits, len(scores) - 1])
    curve.plot(corners + 1, running_score[corners], color=colour, linewidth=1.3)
    peak = np.abs(running_score).argmax()
    elements.add_reference_line(curve, x=float(peak + 1), y=0)
    statistics = f"NES = {nes:.2f}\nFDR = {fdr:.2g}".replace("= -", "= \N{MINUS SIGN}")
    anchor = {"x": 0.98, "y": 0.95, "ha": "right", "va": "top"}
    if nes < 0:
        anchor = {"x": 0.03, "y": 0.05, "ha": "left", "va": "bottom"}
    curve.text(s=statistics, transform=curve.transAxes, size=7.5, **anchor)
    curve.set_ylabel("Enrichment score")
    curve.set_title(textwrap.fill(name, 40), size=8)
    rug.vlines(hits + 1, 0, 1, color=INK, linewidth=0.4)
    rug.set_axis_off()
    ranks = np.unique(np.linspace(0, len(scores) - 1, _MAX_CURVE_POINTS).astype(int))
    metric.fill_between(ranks + 1, scores[ranks], color=GREY, linewidth=0)
    margin = 0.01 * len(scores)
    metric.set(xlabel="Gene rank", ylabel="Metric", xlim=(-margin, len(scores) + margin))
    metric.locator_params(nbins=4)
    text = (
        f"Running enrichment score, the ranks of the set's {len(hits):,} genes, and the ranking "
        "metric. The vertical line bounds the leading edge."
    )
    return Caption(name, text)
