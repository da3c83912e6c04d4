"""Labels, legends and markers shared by the figures."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from cogloom.nodes.figures.style import DIRECTIONS, GREY, INK, wrap_label
from cogloom.nodes.kernels.arrays import FloatArray

NO_TERMS_MESSAGE = "No term is enriched."
MINUS_LOG_LABEL = "\N{MINUS SIGN}log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO}"
# Larger point sets are rasterized in SVG and PDF, to bound the file size.
MAX_VECTOR_POINTS = 1000
CHANGE_LABEL = "log\N{SUBSCRIPT TWO} fold change"
MAX_GENE_LINE_LENGTH = 60
# In inches: the least height that a figure reserves for a row, and the height of a line of text.
_MIN_ROW_HEIGHT, _LINE_HEIGHT = 0.15, 0.135
# Candidate label offsets in points, nearest first. Distant labels get a leader line.
_OFFSETS = (4, 0), (3, 6), (3, -6), (12, 8), (12, -8), (8, 16), (24, 8), (24, -8), (20, 20)
_OFFSETS_IF_REQUIRED = [(x, y) for y in (14, -14, 28, -28, 42, -42, 56) for x in (14, -14, 36, -36)]
_LABEL_OFFSETS = [(side * x, y) for x, y in _OFFSETS for side in (1, -1)]


def compute_minus_log10(p: FloatArray) -> FloatArray:
    """Return -log10(p), with p-values of 0 clipped to the smallest positive one."""
    return -np.log10(np.maximum(p, p[p > 0].min(initial=1) if (p > 0).any() else 1e-300))


def describe_truncation(shown_count: int, total_count: int, noun: str) -> str:
    """Return the caption sentence on omitted items, or "" if all are shown.

    >>> describe_truncation(10, 300, "terms"), describe_truncation(3, 3, "terms")
    (' Shown are the first 10 of 300 terms.', '')
    """
    sentence = f" Shown are the first {shown_count:,} of {total_count:,} {noun}."
    return sentence if shown_count < total_count else ""


def label_rows(axes: Axes, names: Sequence[object], width: int = 48, size: float = 8) -> None:
    """Label the y axis with `names`, row 0 at the top. Wrapped names make the figure taller."""
    labels = [wrap_label(name, width) for name in names]
    axes.set_yticks(range(len(names)), labels, fontsize=size, linespacing=1)
    if (pitch := estimate_row_inches(labels)) > _MIN_ROW_HEIGHT:
        canvas, row = axes.get_figure(root=True), axes.get_subplotspec()
        assert canvas
        assert row
        ratios = np.array(row.get_gridspec().get_height_ratios(), float)
        fraction = ratios[row.rowspan.start] / ratios.sum()
        growth = (pitch - _MIN_ROW_HEIGHT) * (len(names) + 1) / fraction
        canvas.set_figheight(canvas.get_figheight() + growth)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def estimate_row_inches(labels: Sequence[str]) -> float:
    """Return the least distance between rows at which adjacent `labels` do not overlap."""
    line_counts = np.array([0, *(label.count("\n") + 1 for label in labels), 0])
    return _LINE_HEIGHT * float((line_counts[:-1] + line_counts[1:]).max()) / 2


def estimate_label_inches(names: Sequence[str]) -> float:
    """Estimate the length, in inches, of the longest gene or sample label in `names`."""
    return 0.068 * min(max(map(len, names), default=0), MAX_GENE_LINE_LENGTH)


def label_columns(axes: Axes, names: Sequence[str]) -> None:
    labels = [wrap_label(name, MAX_GENE_LINE_LENGTH) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=6.5)
    axes.tick_params(axis="x", length=0)


def make_marker(colour: str, marker: str = "o", linestyle: Any = "", **style: Any) -> Artist:
    """Create a legend handle."""
    return Line2D([], [], color=colour, marker=marker, linestyle=linestyle, **style)


def add_legend(canvas: Canvas, entries: Mapping[str, Any], columns: int | None = None) -> None:
    """Add a legend below the axes, where it overlaps no data. Wrapped labels add height."""
    width = int(13 * canvas.get_figwidth()) // (columns or 1)
    labels = [wrap_label(label, width) for label in entries]
    max_length = max((len(line) for label in labels for line in label.split("\n")), default=0)
    max_columns = max(1, int(canvas.get_figwidth() / (0.5 + 0.062 * max_length)))
    wrapped_line_count = sum(label.count("\n") for label in labels) / (columns or max_columns)
    canvas.set_figheight(canvas.get_figheight() + _LINE_HEIGHT * wrapped_line_count)
    canvas.legend(
        list(entries.values()),
        labels,
        loc="outside lower center",
        ncols=columns or max_columns,
        columnspacing=1.4,
        handletextpad=0.5,
    )


def make_direction_markers(signs: Iterable[int], marker: str = "o") -> dict[str, Artist]:
    """Create a legend handle for each sign of change that occurs."""
    present = set(signs)
    return {
        label: make_marker(colour, marker)
        for sign, (label, colour) in DIRECTIONS.items()
        if sign in present
    }


def add_colour_bar(canvas: Canvas, mappable: ScalarMappable, label: str, axes: Axes) -> None:
    """Add a colour bar whose size does not depend on the figure height."""
    height = canvas.get_figheight()
    bar = canvas.colorbar(mappable, ax=axes, shrink=min(1, 1.8 / height), aspect=14, pad=0.02)
    bar.set_label(wrap_label(label, 30), fontsize=8)
    bar.ax.spines[:].set_visible(False)
    bar.ax.yaxis.set_major_locator(MaxNLocator(4))


def make_integer_locator(max_bins: int = 10) -> MaxNLocator:
    return MaxNLocator(max_bins, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])


def freeze_layout(canvas: Canvas) -> None:
    """Compute the layout once. Otherwise each export repeats it, which is slower than saving."""
    if canvas.axes and (layout := canvas.get_layout_engine()):
        layout.execute(canvas)
    matplotlib.rcParams["figure.constrained_layout.use"] = False
    canvas.set_layout_engine(None)


def label_points(
    axes: Axes, x: FloatArray, y: FloatArray, names: Mapping[int, str], required: Collection[int]
) -> None:
    """Label the points in `names` without overlaps. Call it after `freeze_layout`.

    The labels of the `required` points may cover other points, and are never omitted.
    """
    axes.autoscale_view()
    axes_box, points = axes.get_window_extent(), axes.transData.transform(np.column_stack((x, y)))
    pixels_per_point, occupied = axes.figure.dpi / 72, list[Bbox]()
    for index, name in names.items():
        if not axes_box.contains(*points[index]):
            continue
        text = wrap_label(name, MAX_GENE_LINE_LENGTH)
        label = axes.annotate(text, (x[index], y[index]), (0, 0), textcoords="offset points")
        label.set(size=6.5, in_layout=False, verticalalignment="center", zorder=100)
        size, candidates = label.get_window_extent().size, []
        for offset in _LABEL_OFFSETS + _OFFSETS_IF_REQUIRED * (index in required):
            ends = points[index] + np.array([(0, 0), offset]) * pixels_per_point
            corner = ends[1] - np.multiply(size, (offset[0] < 0, 0.5))
            box = Bbox([corner, corner + size]).padded(pixels_per_point)
            leader = Bbox([ends.min(axis=0), ends.max(axis=0)])
            conflicts = (
                4 - axes_box.count_contains(box.corners()),
                box.count_overlaps(occupied) + leader.count_overlaps(occupied),
                box.count_contains(points),
            )
            candidates.append((conflicts, offset, ends, [box, leader]))
            if not any(conflicts):
                break
        conflicts, offset, ends, boxes = min(candidates, key=lambda candidate: candidate[0])
        if any(conflicts) and index not in required:
            label.remove()
            continue
        occupied += boxes
        label.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
        if index in required:
            label.set_bbox({"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5})
            axes.add_artist(
                Line2D([x[index]], [y[index]], marker="o", mfc="none", mec=INK, mew=0.7, zorder=99)
            )
        if abs(offset[0]) > 4:
            line = axes.transData.inverted().transform(ends)
            axes.add_artist(Line2D(line[:, 0], line[:, 1], color=GREY, linewidth=0.4, zorder=99))


def add_reference_line(axes: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """Add a dotted vertical line at `x`, a horizontal one at `y`, or both."""
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": ":", "zorder": 1}
    if x is not None:
        axes.axvline(x, **style)
    if y is not None:
        axes.axhline(y, **style)
