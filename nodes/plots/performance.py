"""Classification performance: by model size, as a ROC curve, and against the null distribution."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from cogloom.engine.errors import InputError
from cogloom.engine.plots import Axis, Items, LegendEntry, Lines, Mark, Plot, Points
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.metrics import get_thresholds
from cogloom.nodes.figures.elements import add_legend, add_reference_line, make_integer_locator
from cogloom.nodes.figures.rendering import (
    Canvas,
    Caption,
    draw_placeholder,
    render_as_figure,
    render_placeholder,
    render_plot,
)
from cogloom.nodes.figures.style import BLUE, GREY, HALF_WIDTH, ORANGE, PALE, WIDTH, wrap_label
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.plots.study_tables import get_numbers, get_optional_numbers, get_texts

METHOD_COLOUR, BASELINE_COLOUR, NULL_COLOUR = BLUE, ORANGE, "#E9E9E9"
BASELINE_LABEL = "t-test baseline"
NULL_LABEL = "Null distribution (95%)"
_NO_SCORES_MESSAGE = "No split was scored."
_ROC_CURVES: dict[str, tuple[str, str, Literal["-", "--"]]] = {
    "probability": ("Model", METHOD_COLOUR, "-"),
    "baseline_probability": ("Baseline", BASELINE_COLOUR, "--"),
}


@render_as_figure
def plot_performance(canvas: Canvas, frame: pd.DataFrame) -> Caption:
    title = "AUC and gene count by model size"
    if frame.empty:
        return draw_placeholder(canvas, title, _NO_SCORES_MESSAGE)
    frame = frame.iloc[np.argsort(get_numbers(frame, "top"))]
    top, auc, genes = (get_numbers(frame, name) for name in ("top", "auc", "genes"))
    low, high, band_label = (
        get_optional_numbers(frame, "auc_low"),
        get_optional_numbers(frame, "auc_high"),
        "95% CI",
    )
    if np.isnan(low).all():
        sd, band_label = get_optional_numbers(frame, "auc_sd"), "SD over splits"
        low, high = np.maximum(auc - sd, 0), np.minimum(auc + sd, 1)

    canvas.set_size_inches(WIDTH, 3.1)
    left, right = canvas.subplots(1, 2, width_ratios=[3, 2])
    entries = {f"Mean with {band_label}": _plot_with_band(left, top, auc, low, high)}
    if not np.isnan(baseline := get_optional_numbers(frame, "baseline_auc")).all():
        # Open, larger markers stay visible where the two curves coincide.
        style = "s--" if len(top) <= 20 else "--"
        line = left.plot(
            top, baseline, style, color=BASELINE_COLOUR, markerfacecolor="none", ms=6.5
        )[0]
        entries[BASELINE_LABEL] = line
    null = (
        get_optional_numbers(frame, "chance_low")[0],
        get_optional_numbers(frame, "chance_high")[0],
    )
    if not np.isnan(null[0]):
        entries[NULL_LABEL] = left.axhspan(*null, color=NULL_COLOUR, linewidth=0, zorder=0)
    add_reference_line(left, y=0.5)
    left.set_ylim(np.nanmin([0.45, *low, *auc, *baseline, null[0]]) - 0.03, 1.02)
    sd = get_optional_numbers(frame, "genes_sd")
    _plot_with_band(right, top, genes, np.maximum(genes - sd, 0), genes + sd)
    right.set_ylim(0, max(1.03 * right.get_ylim()[1], 1))
    right.yaxis.set_major_locator(make_integer_locator(6))
    for axes, label in ((left, "Test-set AUC"), (right, "Genes (mean ± SD)")):
        axes.set(xlabel="Top groups in the model", ylabel=label)
        axes.set_xlim(top[0] - 0.5, top[-1] + 0.5)
        axes.xaxis.set_major_locator(
            make_integer_locator(10 if axes is left or len(top) <= 10 else 5)
        )
    add_legend(canvas, entries, len(entries))
    text = "Each model uses the genes of the top-ranked groups of its training set."
    if NULL_LABEL in entries:
        text += " The grey band is the central 95% of the AUCs with permuted labels."
    return Caption(title, f"{text} Selecting the maximum post hoc would bias the AUC.")


def _plot_with_band(
    axes: Axes, x: FloatArray, y: FloatArray, low: FloatArray, high: FloatArray
) -> Any:
    line = axes.plot(x, y, "o-" if len(x) <= 20 else "-", color=METHOD_COLOUR, zorder=3)[0]
    if len(x) == 1:
        axes.vlines(x, low, high, color=METHOD_COLOUR)
        return line
    return axes.fill_between(x, low, high, color=METHOD_COLOUR, alpha=0.16, linewidth=0), line


def compute_mean_roc(
    splits: list[tuple[BoolArray, FloatArray]],
) -> tuple[FloatArray, FloatArray, float]:
    """Return the vertices of the vertically averaged ROC curve, and its area: the mean AUC.

    Pooling the splits' probabilities instead would compare samples that different models scored.
    """
    edges = np.linspace(0, 1, 401)
    midpoints, heights, areas = (edges[:-1] + edges[1:]) / 2, [], []
    for is_positive, probability in splits:
        threshold_index = np.unique(-probability, return_inverse=True)[1]
        x, y = (
            np.concatenate(([0], np.bincount(threshold_index, mask).cumsum() / mask.sum()))
            for mask in (~is_positive, is_positive)
        )
        heights.append(np.interp(midpoints, x, y))
        areas.append(np.trapezoid(y, x))
    mean = np.mean(heights, axis=0)
    return np.r_[0, 0, midpoints, 1, 1], np.r_[0, mean[0], mean, mean[-1], 1], float(np.mean(areas))


def plot_roc(frame: pd.DataFrame) -> Figure:
    title = "ROC curve"
    if frame.empty:
        return render_placeholder(title, _NO_SCORES_MESSAGE)
    if "top" in frame:
        frame = frame[frame["top"] == frame["top"].max()]
    is_positive = get_numbers(frame, "positive") > 0
    split = pd.factorize(frame["split"])[0] if "split" in frame else np.zeros(len(frame), np.int64)
    split_rows = np.split(np.argsort(split, kind="stable"), np.bincount(split).cumsum()[:-1])
    split_rows = [
        rows for rows in split_rows if is_positive[rows].any() and not is_positive[rows].all()
    ]
    if not split_rows:
        raise InputError("`predictions` has only one class.", "Use a stratified test set.")

    marks: list[Mark] = [Lines(np.arange(2), np.arange(2), GREY, 0.7, ":")]
    legend = []
    for column, (label, colour, style) in _ROC_CURVES.items():
        if column == "probability" or column in frame:
            probability = get_numbers(frame, column)
            x, y, area = compute_mean_roc(
                [(is_positive[rows], probability[rows]) for rows in split_rows]
            )
            names = [f"{label} at specificity {1 - value:.3f}" for value in x.tolist()]
            items = Items("point", names, {"Sensitivity": y, "Specificity": 1 - x})
            marks += [Lines(x, y, colour, style=style), Points(x, y, colour, 0, items=items)]
            legend.append(LegendEntry(f"{label}, AUC {area:.2f}", colour, "", style))
    x_axis = Axis("1 \N{MINUS SIGN} specificity", (-0.02, 1.02))
    plot = Plot(marks, (HALF_WIDTH, 3.3), x_axis, Axis("Sensitivity", (-0.02, 1.02)), legend)
    mean = f"Mean over {len(split_rows)} splits. " if len(split_rows) > 1 else ""
    return render_plot(plot, title, f"{mean}The diagonal corresponds to a random classifier.")


@render_as_figure
def plot_null_distribution(canvas: Canvas, null: pd.DataFrame, headline: pd.DataFrame) -> Caption:
    title = "Permutation test of the AUC"
    if null.empty or headline.empty:
        return draw_placeholder(canvas, title, "No permutation test was run.")
    aucs, observed_auc = get_numbers(null, "auc"), get_numbers(headline, "auc")[0]
    is_exact = np.array(get_texts(null, "kind")) == "exact"
    aucs = aucs[is_exact] if is_exact.any() else aucs

    canvas.set_size_inches(HALF_WIDTH, 3.3)
    axes = canvas.subplots()
    heights, edges = np.histogram(aucs, np.linspace(0, 1, 41))
    axes.bar(edges[:-1], heights, 0.025, align="edge", color=PALE, edgecolor=GREY, linewidth=0.4)
    line = axes.axvline(observed_auc, color=METHOD_COLOUR, linewidth=2)
    axes.set(xlabel="Mean test-set AUC", ylabel="Permutations", xlim=(-0.02, 1.02))
    axes.yaxis.set_major_locator(make_integer_locator(6))
    null_patch = Patch(facecolor=PALE, edgecolor=GREY, linewidth=0.4)
    add_legend(canvas, {"Permuted labels": null_patch, f"Observed, {observed_auc:.2f}": line}, 2)
    procedure = (
        "Each permutation repeats the whole study."
        if is_exact.any()
        else "Each is scored by t-test selection and a random forest, which approximates the study."
    )
    exceedance_count = int((aucs >= observed_auc - 1e-12).sum())
    return Caption(
        title,
        f"{exceedance_count} of {format_count(len(aucs), 'permutation')} reached the observed AUC. "
        f"{procedure}",
    )


@render_as_figure
def plot_probabilities(canvas: Canvas, frame: pd.DataFrame, positive: str) -> Caption:
    canvas.set_size_inches(WIDTH, 2.2)
    axes = canvas.subplots()
    axes.hist(
        get_numbers(frame, "probability"), 20, range=(0, 1), color=METHOD_COLOUR, edgecolor="white"
    )
    axes.set(xlabel=wrap_label(f"Probability of {positive}", 90), ylabel="Samples", xlim=(0, 1))
    axes.yaxis.set_major_locator(make_integer_locator(5))
    for threshold in np.unique(get_thresholds(frame)):
        add_reference_line(axes, x=threshold)
    text = "The dotted line is the decision threshold. The probabilities are not calibrated."
    return Caption("Predicted probabilities", text)
