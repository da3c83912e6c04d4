"""The graph of terms and their genes, which lie on an arc so that no edge crosses a label."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from cogloom.nodes.enrichment.term_list import parse_term_list
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.rendering import Canvas, Caption, draw_placeholder, render_as_figure
from cogloom.nodes.figures.style import (
    DIRECTIONS,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    SKY,
    WIDTH,
    wrap_label,
)
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.plots.term_charts import (
    NO_GENES_MESSAGE,
    describe_omissions,
    select_shared_genes,
)

_TERM_COLOURS = [GREEN, ORANGE, PINK, SKY, GREY]
_MAX_GENES = 56
_GENE_SPACING = 0.135
"""Distance between adjacent genes, in inches."""


def _make_inch_axes(canvas: Canvas, left: float, half_height: float) -> Axes:
    """Create axes in inch units that span ±`half_height`, with a margin for the legend."""
    canvas.set_size_inches(WIDTH, 2 * half_height + 0.3)
    axes = canvas.subplots()
    axes.set(xlim=(left, left + WIDTH), ylim=(-half_height, half_height), aspect="equal")
    axes.set_axis_off()
    return axes


def _estimate_label_length(names: list[str]) -> float:
    return 0.2 + 1.1 * elements.estimate_label_inches(names)


def _draw_gene_ring(
    axes: Axes, radius: float, angles: FloatArray, names: list[str], colours: list[str]
) -> FloatArray:
    """Draw the genes with radial labels. Return their positions, of shape (gene_count, 2)."""
    positions: FloatArray = np.column_stack((np.cos(angles), np.sin(angles)))
    axes.scatter(
        radius * positions[:, 0],
        radius * positions[:, 1],
        s=38,
        c=colours,
        edgecolors="white",
        lw=0.5,
        zorder=3,
    )
    for (x, y), angle, name in zip(positions, np.degrees(angles), names, strict=True):
        label = axes.text(
            (radius + 0.09) * x,
            (radius + 0.09) * y,
            wrap_label(name, elements.MAX_GENE_LINE_LENGTH),
            size=7,
        )
        label.set(rotation=angle if x >= 0 else angle + 180, rotation_mode="anchor")
        label.set(ha="left" if x >= 0 else "right", va="center", in_layout=False)
    return radius * positions


def _draw_curves(
    axes: Axes, starts: FloatArray, control_points: FloatArray, ends: FloatArray, **style: Any
) -> None:
    codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3]
    paths = [Path(points, codes) for points in np.stack((starts, control_points, ends), axis=1)]
    axes.add_collection(PathCollection(paths, facecolors="none", **style), autolim=False)


@render_as_figure
def plot_term_gene_graph(canvas: Canvas, frame: pd.DataFrame, max_terms: int = 5) -> Caption:
    title, all_terms = "Top terms and their genes", parse_term_list(frame)
    terms = all_terms.head(max_terms)
    gene_names, is_member = terms.membership
    if not gene_names:
        return draw_placeholder(
            canvas, title, NO_GENES_MESSAGE if len(terms) else elements.NO_TERMS_MESSAGE
        )
    genes = select_shared_genes(terms, _MAX_GENES)
    mean_term_index = np.arange(len(terms)) @ is_member[:, genes] / is_member[:, genes].sum(axis=0)
    genes = genes[np.lexsort((-terms.signs[genes], mean_term_index))]
    names, radius = [gene_names[gene] for gene in genes], 2.7
    term_labels = [wrap_label(name, 28) for name in terms.names]
    margin = 0.2 + 0.07 * max(label.count("\n") for label in term_labels)
    angles = ((len(genes) - 1) / 2 - np.arange(len(genes))) * _GENE_SPACING / radius
    gene_extent, term_extent = (
        (radius + _estimate_label_length(names)) * np.sin(angles[0]),
        max(0.34, 1.1 * elements.estimate_row_inches(term_labels)) * (len(terms) - 1) / 2,
    )
    axes = _make_inch_axes(
        canvas,
        radius + _estimate_label_length(names) - WIDTH,
        max(gene_extent, term_extent) + margin,
    )

    colours = [DIRECTIONS[sign][1] for sign in terms.signs[genes].tolist()]
    positions = _draw_gene_ring(axes, radius, angles, names, colours)
    spread = max(term_extent, 0.55 * gene_extent) if len(terms) > 1 else 0
    anchors = np.column_stack(
        (np.full(len(terms), 2.6 + axes.get_xlim()[0]), np.linspace(spread, -spread, len(terms)))
    )
    term_colours = np.resize(_TERM_COLOURS, len(terms))
    term, gene = np.nonzero(is_member[:, genes])
    starts, ends = anchors[term], positions[gene]
    _draw_curves(
        axes, starts, (starts + ends) * (0.5, 0.3), ends, edgecolors=term_colours[term], lw=0.7
    )
    axes.scatter(anchors[:, 0], anchors[:, 1], s=80, c=term_colours.tolist(), marker="s", zorder=3)
    for (x, y), name in zip(anchors, term_labels, strict=True):
        axes.text(x - 0.14, y, name, ha="right", va="center", size=8)
    elements.add_legend(canvas, elements.make_direction_markers(terms.signs[genes]))
    text = "Edges connect a term to each of its significant genes."
    return Caption(title, text + describe_omissions(terms, all_terms, genes))
