"""Draws a `Plot` with matplotlib."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from cogloom.engine.plots import Axis, Boxes, Cells, Limits, Lines, Plot, Points, Texts
from cogloom.engine.views import FigureOptions
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.colouring import colour_points
from cogloom.nodes.figures.style import PALE, wrap_label

_ARROW_STYLES = {"arrow": "-|>,head_length=0.4,head_width=0.2", "bar": "|-|,widthA=0,widthB=0.35"}
_CATEGORY_FONT_SIZE = 7


def draw_plot(canvas: Canvas, plot: Plot, options: FigureOptions) -> None:
    """Draw `plot` on the empty `canvas`, and freeze the layout."""
    if options.colour_by:
        plot = colour_points(plot, options.colour_by)
    canvas.set_size_inches(options.width or plot.size[0], options.height or plot.size[1])
    axes, scale = canvas.subplots(), plot.colour_scale
    colours = None
    if scale:
        norm = Normalize(scale.limits[0], scale.limits[1])
        colours = ScalarMappable(norm, colormaps[scale.palette].with_extremes(bad=PALE))
    magnification = _get_magnification(canvas, plot, options) if plot.is_diagram else 1
    point_count = sum(len(mark.x) for mark in plot.marks if isinstance(mark, Points))
    for order, mark in enumerate(plot.marks, 2):
        match mark:
            case Points():
                _draw_points(axes, mark, colours, order, point_count)
            case Lines():
                _draw_lines(axes, mark, magnification, order)
            case Boxes():
                _draw_boxes(axes, mark, magnification, order)
            case Texts():
                _draw_texts(axes, mark, magnification, order)
            case Cells() if colours:
                style: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest"}
                axes.imshow(mark.values, colours.cmap, norm, **style)
    _configure_axes(axes, plot, options)
    if scale and colours:
        elements.add_colour_bar(canvas, colours, scale.label, axes)
    if plot.legend:
        handles = {
            entry.label: elements.make_marker(
                entry.colour, entry.marker, entry.line_style, linewidth=entry.line_width
            )
            for entry in plot.legend
        }
        elements.add_legend(canvas, handles)
        canvas.set_figheight(options.height or canvas.get_figheight())
    _label_categories(axes, plot)
    elements.freeze_layout(canvas)
    _label_categories(axes, plot)
    _label_points(axes, plot, [*plot.labels, *options.labels])


def _get_magnification(canvas: Canvas, plot: Plot, options: FigureOptions) -> float:
    ratios = canvas.get_size_inches() / plot.size
    pairs = (plot.x_axis.limits, options.x_limits), (plot.y_axis.limits, options.y_limits)
    for index, (default, zoomed) in enumerate(pairs):
        if default and zoomed:
            ratios[index] *= np.ptp(default) / np.ptp(zoomed)
    return float(np.clip(ratios.min(), 0.2, 4))


def _draw_points(
    axes: Axes, mark: Points, colours: ScalarMappable | None, order: int, point_count: int
) -> None:
    style: dict[str, Any] = {"marker": mark.marker, "alpha": mark.opacity, "zorder": order}
    style["rasterized"] = point_count > elements.MAX_VECTOR_POINTS
    if mark.values is not None and colours:
        fill = colours.to_rgba(np.ma.masked_invalid(mark.values))
        axes.scatter(mark.x, mark.y, mark.size**2, fill, linewidths=0, **style)
    elif mark.size:
        # A line's markers are several times faster to draw than a collection's.
        axes.plot(mark.x, mark.y, linestyle="", color=mark.colour, ms=mark.size, mew=0, **style)


def _draw_lines(axes: Axes, mark: Lines, magnification: float, order: int) -> None:
    style: dict[str, Any] = {"color": mark.colour, "linestyle": mark.style, "zorder": order}
    style["linewidth"] = mark.width * magnification
    if not mark.head:
        axes.plot(mark.x, mark.y, **style)
        return
    style |= {"arrowstyle": _ARROW_STYLES[mark.head], "mutation_scale": 10 * magnification}
    for part in np.split(np.column_stack((mark.x, mark.y)), np.flatnonzero(np.isnan(mark.x))):
        if len(vertices := part[~np.isnan(part[:, 0])]):
            axes.add_artist(FancyArrowPatch(path=Path(vertices), in_layout=False, **style))


def _draw_boxes(axes: Axes, mark: Boxes, magnification: float, order: int) -> None:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (mark.width / 2, mark.height / 2)
    boxes = PolyCollection(
        np.column_stack((mark.x, mark.y))[:, None] + corners,
        facecolors=mark.colour,
        edgecolors=mark.outline or "face",
        linewidths=mark.outline_width * magnification if mark.outline else 0.2,
        linestyles=mark.outline_style,
        zorder=order,
    )
    axes.add_collection(boxes)


def _draw_texts(axes: Axes, mark: Texts, magnification: float, order: int) -> None:
    style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": order}
    style |= {"size": mark.size * magnification, "clip_on": True, "in_layout": False}
    if mark.background:
        disc = {"boxstyle": "circle,pad=0.15", "facecolor": mark.background, "linewidth": 0}
        style |= {"bbox": disc, "weight": "bold"}
    colours = [mark.colour] * len(mark.texts) if isinstance(mark.colour, str) else mark.colour
    for x, y, text, colour in zip(mark.x, mark.y, mark.texts, colours, strict=True):
        axes.text(x, y, text, color=colour, **style)


def _configure_axes(axes: Axes, plot: Plot, options: FigureOptions) -> None:
    for name, axis, limits in (
        ("x", plot.x_axis, options.x_limits),
        ("y", plot.y_axis, options.y_limits),
    ):
        axes.set(**{f"{name}label": wrap_label(axis.label, 60 if name == "x" else 40)})
        if limits := limits or axis.limits:
            axes.set(**{f"{name}lim": limits})
    elements.add_reference_line(axes, x=plot.x_axis.reference, y=plot.y_axis.reference)
    axes.locator_params(nbins=5)
    if plot.is_diagram:
        axes.set_axis_off()
    if plot.y_axis.categories is not None:
        axes.spines[:].set_visible(False)
        axes.yaxis.tick_right()
        axes.tick_params(length=0, labelsize=_CATEGORY_FONT_SIZE)
        axes.tick_params(axis="x", rotation=90)


def _label_categories(axes: Axes, plot: Plot) -> None:
    """Label as many of the visible categories as fit the current size of `axes`."""
    width, height = np.array(axes.get_window_extent().size) * 72 / axes.figure.dpi
    if plot.x_axis.categories is not None:
        axes.set_xticks(*_select_ticks(plot.x_axis, axes.get_xlim(), width))
    if plot.y_axis.categories is not None:
        axes.set_yticks(*_select_ticks(plot.y_axis, axes.get_ylim(), height))


def _select_ticks(axis: Axis, limits: Limits, length: float) -> tuple[range, list[str]]:
    labels, (low, high) = axis.categories or [], sorted(limits)
    line_count = max((label.count("\n") + 1 for label in labels), default=1)
    step = math.ceil((high - low) * _CATEGORY_FONT_SIZE * line_count / length)
    positions = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(labels)), step)
    return positions, [labels[position] for position in positions]


def _label_points(axes: Axes, plot: Plot, required_names: Sequence[str]) -> None:
    marks = [mark for mark in plot.marks if isinstance(mark, Points) and mark.items]
    if not marks or not (required_names or plot.optional_labels):
        return
    names = [name for mark in marks if mark.items for name in mark.items.names]
    indices = {name.casefold(): index for index, name in reversed(list(enumerate(names)))}
    x, y = np.concatenate([(mark.x, mark.y) for mark in marks], axis=1)

    def find_points(requested: Sequence[str]) -> dict[int, str]:
        matches = (indices.get(name.casefold()) for name in requested)
        return {index: names[index] for index in matches if index is not None}

    required = find_points(required_names)
    elements.label_points(axes, x, y, required | find_points(plot.optional_labels), required)
