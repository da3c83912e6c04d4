"""Scatter plots, bar charts, box plots and histograms of any table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from cogloom.engine.plots import Axis, Items, Plot, Points
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.colouring import assign_categories, colour_points
from cogloom.nodes.figures.rendering import (
    Canvas,
    Caption,
    draw_placeholder,
    render_as_figure,
    render_placeholder,
    render_plot,
)
from cogloom.nodes.figures.style import (
    BLUE,
    INK,
    PALETTE,
    ROW_HEIGHT,
    WIDTH,
    wrap_label,
)
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.plots.study_tables import get_numbers, get_texts
from cogloom.nodes.tables.columns import find_column

_NO_ROWS_MESSAGE = "No row has a finite value in the plotted columns."
_MAX_JITTERED_POINTS, _MAX_LABELS = 200, 50


def _group_rows(frame: pd.DataFrame, name: str | None, is_finite: BoolArray) -> dict[str, IntArray]:
    """Map each value of column `name` to the indices of its finite rows, in table order."""
    cells = get_texts(frame, name) if name else [""] * len(frame)
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(is_finite).tolist():
        rows.setdefault(cells[row] or "(empty)", []).append(row)
    return {label: np.array(members) for label, members in rows.items()}


def _group_rows_by_colour(
    frame: pd.DataFrame, name: str | None, is_finite: BoolArray
) -> dict[str, IntArray]:
    rows = np.flatnonzero(is_finite)
    labels, codes = assign_categories(
        get_texts(frame[is_finite], name) if name else [""] * len(rows)
    )
    return {label: rows[codes == code] for code, label in enumerate(labels)}


def _describe_skipped_rows(is_finite: BoolArray) -> str:
    return (
        f" Omitted for a missing or infinite value: {format_count(int((~is_finite).sum()), 'row')}."
        * (not is_finite.all())
    )


def _label_axes(axes: Axes, x: str, y: str = "") -> None:
    axes.set(xlabel=wrap_label(x, 60), ylabel=wrap_label(y, 40))


def plot_scatter(
    frame: pd.DataFrame, x: str, y: str, colour: str | None = None, label: str | None = None
) -> Figure:
    title, xs, ys = f"{y} against {x}", get_numbers(frame, x), get_numbers(frame, y)
    is_finite = np.isfinite(xs) & np.isfinite(ys)
    if not is_finite.any():
        return render_placeholder(title, _NO_ROWS_MESSAGE)
    rows, shown = np.flatnonzero(is_finite), frame[is_finite]
    details: dict[str, Any] = {x: xs[rows], y: ys[rows]}
    if colour:
        is_numeric = pd.api.types.is_any_real_numeric_dtype(
            frame.iloc[:, find_column(frame, colour)]
        )
        details[colour] = (get_numbers if is_numeric else get_texts)(shown, colour)
    key = label or next((name for name in ("gene", "sample") if name in frame), None)
    names = get_texts(shown, key) if key else [str(row + 1) for row in rows.tolist()]
    size = 2.5 if len(rows) > elements.MAX_VECTOR_POINTS else 4.7
    items = Items(key.casefold() if key else "row", names, details)
    points = Points(xs[rows], ys[rows], BLUE, size, items=items)
    labels = names[:_MAX_LABELS] if label else []
    plot = Plot([points], (WIDTH, 4.2), Axis(x), Axis(y), optional_labels=labels)
    text = f"{format_count(len(rows), 'row')}.{_describe_skipped_rows(is_finite)}"
    if label:
        text += f" The first {_MAX_LABELS} are labelled where the labels do not overlap."
    return render_plot(colour_points(plot, colour) if colour else plot, title, text)


def _make_category_axes(
    canvas: Canvas, groups: dict[str, IntArray], value: str, row_height: float
) -> Axes:
    canvas.set_size_inches(WIDTH, 0.6 + row_height * len(groups))
    axes = canvas.subplots()
    axes.grid(axis="x")
    _label_axes(axes, value)
    return axes


@render_as_figure
def plot_bars(
    canvas: Canvas,
    frame: pd.DataFrame,
    category: str,
    value: str | None = None,
    max_categories: int = 30,
) -> Caption:
    title = f"{value or 'Rows'} by {category}"
    values = get_numbers(frame, value) if value else np.zeros(len(frame))
    all_groups = _group_rows(frame, category, is_finite := np.isfinite(values))
    if not all_groups:
        return draw_placeholder(canvas, title, _NO_ROWS_MESSAGE)
    groups = dict(list(all_groups.items())[:max_categories])
    is_mean = value is not None and any(len(rows) > 1 for rows in groups.values())
    axes = _make_category_axes(
        canvas, groups, f"Mean {value}" if is_mean else value or "Rows", ROW_HEIGHT
    )
    lengths = [values[rows].mean() if value else len(rows) for rows in groups.values()]
    axes.barh(range(len(groups)), lengths, 0.68, color=BLUE)
    elements.label_rows(axes, list(groups))
    if not value:
        axes.xaxis.set_major_locator(elements.make_integer_locator())
    text = "A bar is the mean of its category's rows." * is_mean + _describe_skipped_rows(is_finite)
    return Caption(
        title,
        (
            text + elements.describe_truncation(max_categories, len(all_groups), "categories")
        ).strip(),
    )


@render_as_figure
def plot_boxes(
    canvas: Canvas,
    frame: pd.DataFrame,
    value: str,
    category: str | None = None,
    max_categories: int = 30,
) -> Caption:
    title, values = f"{value} by {category}" if category else value, get_numbers(frame, value)
    all_groups = _group_rows(frame, category, is_finite := np.isfinite(values))
    if not all_groups:
        return draw_placeholder(canvas, title, _NO_ROWS_MESSAGE)
    groups = dict(list(all_groups.items())[:max_categories])
    axes = _make_category_axes(canvas, groups, value, 0.45 if len(groups) < 8 else 0.28)
    group_values = [values[rows] for rows in groups.values()]
    has_points = max(map(len, group_values)) <= _MAX_JITTERED_POINTS
    boxes = axes.boxplot(
        group_values,
        positions=range(len(groups)),
        orientation="horizontal",
        widths=0.62,
        patch_artist=True,
        showcaps=False,
        showfliers=not has_points,
        boxprops={"facecolor": "#CCE3F0", "edgecolor": BLUE},
        whiskerprops={"color": BLUE},
        medianprops={"color": INK, "linewidth": 1.6},
    )
    for outliers in boxes["fliers"]:
        outliers.set(markersize=2.5, markeredgewidth=0, markerfacecolor=INK, rasterized=True)
    for row, members in enumerate(group_values if has_points else []):
        axes.plot(
            members,
            row + _compute_jitter(len(members)),
            "o",
            color=INK,
            ms=2.5,
            mew=0,
            alpha=0.55,
            zorder=3,
        )
    elements.label_rows(axes, list(groups) if category else [""])
    text = (
        "Boxes show the median and the interquartile range (IQR); whiskers extend up to 1.5 IQR. "
        f"Points are {'all rows' if has_points else 'outliers'}.{_describe_skipped_rows(is_finite)}"
    )
    return Caption(
        title, text + elements.describe_truncation(max_categories, len(all_groups), "categories")
    )


def _compute_jitter(size: int) -> FloatArray:
    """Return deterministic, evenly spread offsets: the golden-ratio sequence."""
    return np.asarray(0.44 * ((0.5 + 0.618034 * np.arange(size)) % 1 - 0.5))


@render_as_figure
def plot_histogram(
    canvas: Canvas, frame: pd.DataFrame, value: str, colour: str | None = None, bins: int = 30
) -> Caption:
    title, values = f"Distribution of {value}", get_numbers(frame, value)
    groups = _group_rows_by_colour(frame, colour, is_finite := np.isfinite(values))
    if not groups:
        return draw_placeholder(canvas, title, _NO_ROWS_MESSAGE)
    canvas.set_size_inches(WIDTH, 3.2)
    axes, edges = canvas.subplots(), _compute_bin_edges(values[is_finite], bins)
    for rows, group_colour in zip(groups.values(), PALETTE, strict=False):
        heights = np.histogram(values[rows], edges)[0]
        axes.stairs(
            heights, edges, fill=True, color=group_colour, alpha=0.5 / len(groups), linewidth=0
        )
        axes.stairs(heights, edges, color=group_colour, linewidth=1.2)
    if colour:
        elements.add_legend(
            canvas, {name: Patch(color=fill) for name, fill in zip(groups, PALETTE, strict=False)}
        )
    _label_axes(axes, value, "Rows")
    axes.yaxis.set_major_locator(elements.make_integer_locator(6))
    overlay_note = " The groups are overlaid, not stacked." * (len(groups) > 1)
    row_count = format_count(int(is_finite.sum()), "row")
    return Caption(title, f"{row_count}.{overlay_note}{_describe_skipped_rows(is_finite)}")


def _compute_bin_edges(values: FloatArray, bins: int) -> FloatArray:
    """Align bins to integers for integer `values`; unaligned bins would show spurious peaks."""
    if (values % 1).any() or np.abs(values).max() > 1e12:
        return np.histogram_bin_edges(values, bins)
    step = np.ceil((np.ptp(values) + 1) / bins)
    return np.arange(values.min() - 0.5, values.max() + step, step)
