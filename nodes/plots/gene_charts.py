"""The MA plot and the p-value histogram of a linear model's results."""

import numpy as np
import pandas as pd

from cogloom.engine.plots import Axis, Items, LegendEntry, Plot, Points
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.term_list import MAX_FDR
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.rendering import (
    Canvas,
    Caption,
    render_as_figure,
    render_placeholder,
    render_plot,
)
from cogloom.nodes.figures.style import DOWN, GREY, HALF_WIDTH, PALE, UP
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.plots.study_tables import get_numbers, get_texts

_MEAN_LABEL = "Mean log\N{SUBSCRIPT TWO} expression"


def plot_ma(genes: pd.DataFrame, label_count: int = 10, note: str = "") -> Figure:
    """`genes` has `gene`, `mean_expression`, `log_fc` and `fdr`. Large changes are labelled."""
    title, genes = "MA plot", genes[np.isfinite(get_numbers(genes, "log_fc"))]
    if genes.empty:
        return render_placeholder(title, "The table has no fold changes.")
    x, y, fdr = (get_numbers(genes, name) for name in ("mean_expression", "log_fc", "fdr"))
    names, is_significant = np.array(get_texts(genes, "gene"), object), fdr <= MAX_FDR
    masks = {PALE: ~is_significant, DOWN: is_significant & (y < 0), UP: is_significant & (y >= 0)}
    details = {_MEAN_LABEL: x, elements.CHANGE_LABEL: y, "FDR": fdr}
    size = 2 if len(x) > elements.MAX_VECTOR_POINTS else 3
    marks = []
    for colour, mask in masks.items():
        items = Items("gene", names[mask].tolist(), {k: v[mask] for k, v in details.items()})
        marks.append(Points(x[mask], y[mask], colour, size, opacity=0.7, items=items))
    by_change, limit = np.argsort(-np.abs(y), kind="stable"), 1.1 * float(np.abs(y).max()) or 1
    plot = Plot(
        marks,
        (HALF_WIDTH, 3.3),
        Axis(_MEAN_LABEL),
        Axis(elements.CHANGE_LABEL, (-limit, limit), reference=0),
        [
            LegendEntry(f"{name} ({masks[colour].sum():,})", colour)
            for name, colour in (("Down", DOWN), ("Up", UP))
        ],
        optional_labels=names[by_change[is_significant[by_change]][:label_count]].tolist(),
    )
    text = (
        f"Coloured are the {is_significant.sum():,} of {format_count(len(x), 'gene')} with "
        f"FDR ≤ {MAX_FDR}. {note}"
    )
    return render_plot(plot, title, text.strip())


@render_as_figure
def plot_p_histogram(canvas: Canvas, p_values: FloatArray) -> Caption:
    canvas.set_size_inches(HALF_WIDTH, 3.3)
    axes = canvas.subplots()
    axes.hist(
        p_values[~np.isnan(p_values)], 20, range=(0, 1), color=GREY, edgecolor="white", lw=0.4
    )
    axes.set(xlabel="Unadjusted p-value", ylabel="Genes", xlim=(0, 1))
    return Caption("Distribution of p-values", "Unchanged genes give a flat histogram.")
