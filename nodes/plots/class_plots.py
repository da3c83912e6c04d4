"""The confusion matrix, the calibration plot, and the ROC curves of several classes."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from cogloom.nodes.figures.elements import add_legend
from cogloom.nodes.figures.rendering import Canvas, Caption, render_as_figure
from cogloom.nodes.figures.style import (
    CLASS_COLOURS,
    GREY,
    HALF_WIDTH,
    INK,
    WIDTH,
    shorten_label,
    wrap_label,
)
from cogloom.nodes.plots.performance import compute_mean_roc
from cogloom.nodes.plots.study_tables import get_numbers
from cogloom.nodes.statistics.inference import compute_wilson_interval

_BIN_COUNT = 5
_MAX_NARROW_CLASSES, _MAX_UPRIGHT_LABELS = 4, 3
_LIMITS = (-0.03, 1.03)


@render_as_figure
def plot_confusion_matrix(canvas: Canvas, counts: pd.DataFrame, note: str = "") -> Caption:
    """Draw `counts`, which has a row per true class and a column per predicted class."""
    is_narrow = len(counts.columns) <= _MAX_NARROW_CLASSES
    canvas.set_size_inches(*((HALF_WIDTH, 3.3) if is_narrow else (WIDTH, 2 + 0.3 * len(counts))))
    axes, values = canvas.subplots(), counts.to_numpy()
    fractions = values / np.maximum(values.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(values):
        fraction = fractions[row, column]
        text = f"{count:,}\n{fraction:.0%}" if is_narrow else f"{count:,}"
        colour = "white" if fraction > 0.55 else INK
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    width, is_upright = 15 if is_narrow else 30, len(counts.columns) <= _MAX_UPRIGHT_LABELS
    rows, columns = ([wrap_label(name, width) for name in names] for names in counts.axes)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=7)
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, size=7, rotation=90 * (not is_upright))
    axes.set(xlabel="Predicted class", ylabel="True class", ylim=(len(rows), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return Caption("Confusion matrix", f"Shading is the fraction of the true class. {note}".strip())


def compute_calibration(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the mean `probability`, the `observed` fraction and its CI for each non-empty bin."""
    probabilities = get_numbers(predictions, "probability")
    frame = pd.DataFrame(
        {"probability": probabilities, "observed": get_numbers(predictions, "positive") > 0}
    )
    bins = frame.groupby(np.minimum((probabilities * _BIN_COUNT).astype(int), _BIN_COUNT - 1))
    table = bins.mean()
    low, high = np.transpose(
        list(map(compute_wilson_interval, table["observed"], bins.size(), strict=True))
    )
    return table.assign(low=low, high=high)


@render_as_figure
def plot_calibration(canvas: Canvas, predictions: Mapping[str, pd.DataFrame]) -> Caption:
    """Draw a curve per class, from tables with the columns `positive` and `probability`."""
    canvas.set_size_inches(HALF_WIDTH, 3.3)
    axes, legend = canvas.subplots(), {}
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.7)
    for (name, frame), colour, marker in zip(
        predictions.items(), cycle(CLASS_COLOURS), cycle("^osDv")
    ):
        bins = compute_calibration(frame)
        axes.vlines(bins["probability"], bins["low"], bins["high"], color=colour, alpha=0.35)
        (legend[shorten_label(name, 24)],) = axes.plot(
            bins["probability"], bins["observed"], marker=marker, color=colour
        )
    axes.set(xlabel="Predicted probability", ylabel="Observed fraction", xlim=_LIMITS, ylim=_LIMITS)
    add_legend(canvas, legend, 2)
    return Caption(
        "Calibration",
        f"Samples are in {_BIN_COUNT} equal-width bins of probability; bars are 95% Wilson "
        "intervals. Calibrated probabilities lie on the diagonal.",
    )


@render_as_figure
def plot_class_rocs(canvas: Canvas, predictions: Mapping[str, pd.DataFrame]) -> Caption:
    """Draw a curve per class, from tables with the columns `positive` and `probability`."""
    canvas.set_size_inches(HALF_WIDTH, 3.3)
    axes, legend = canvas.subplots(), {}
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=0.7)
    styles = cycle(("-", "--", "-."))
    for (name, frame), colour, style in zip(predictions.items(), cycle(CLASS_COLOURS), styles):
        sample = get_numbers(frame, "positive") > 0, get_numbers(frame, "probability")
        x, y, area = compute_mean_roc([sample])
        (legend[f"{shorten_label(name, 24)}, AUC {area:.2f}"],) = axes.plot(
            x, y, style, color=colour
        )
    axes.set(
        xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity", xlim=_LIMITS, ylim=_LIMITS
    )
    add_legend(canvas, legend, 1)
    return Caption(
        "ROC curves", "Each class against the rest. The diagonal is a random classifier."
    )
