"""The forest plot of a meta-analysis."""

import math

import numpy as np
import pandas as pd

from cogloom.nodes.figures.elements import add_reference_line, label_rows
from cogloom.nodes.figures.rendering import Canvas, Caption, draw_placeholder, render_as_figure
from cogloom.nodes.figures.style import BLUE, INK, ROW_HEIGHT, WIDTH

_COLUMN_COUNT, _CI_Z = 3, 1.959964


@render_as_figure
def plot_forest(canvas: Canvas, genes: pd.DataFrame, effects: pd.DataFrame) -> Caption:
    """Draw a panel for each row of `genes`: each cohort's row of `effects`, and the pooled one."""
    title = "Forest plots of the top genes"
    if genes.empty:
        return draw_placeholder(canvas, title, "No gene is measured in two cohorts.")
    cohorts, row_count = list(effects["cohort"].unique()), math.ceil(len(genes) / _COLUMN_COUNT)
    canvas.set_size_inches(WIDTH, 0.4 + row_count * (0.5 + ROW_HEIGHT * (len(cohorts) + 1)))
    grid = canvas.subplots(row_count, _COLUMN_COUNT, sharex=True, sharey=True, squeeze=False)
    for axes, (_, gene) in zip(grid.flat, genes.iterrows(), strict=False):
        rows = effects[effects["gene"] == gene["gene"]].set_index("cohort").reindex(cohorts)
        errors = _CI_Z * rows["standard_error"]
        axes.errorbar(rows["effect"], np.arange(len(rows)), xerr=errors, fmt="s", color=INK, ms=3.5)
        x = gene["effect"] + _CI_Z * gene["standard_error"] * np.array([-1, 0, 1, 0])
        axes.fill(x, len(rows) + np.array([0, 0.3, 0, -0.3]), color=BLUE)
        axes.set_title(f"{gene['gene']} (FDR {gene['fdr']:.2g})", fontsize=8)
        add_reference_line(axes, x=0)
        axes.tick_params(axis="y", length=0)
    for axes in grid.flat[len(genes) :]:
        axes.set_axis_off()
    label_rows(grid[0, 0], [*cohorts, "Pooled"], 30)
    canvas.supxlabel("Hedges' g (positive class minus negative class)", fontsize=9)
    text = (
        "The genes with the lowest pooled p-value. Squares and lines are each cohort's "
        "standardised mean difference and its 95% CI; diamonds span the 95% CI of the "
        "random-effects mean."
    )
    return Caption(title, text)
