"""Heat maps with a column for each sample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from scipy.cluster.hierarchy import dendrogram, linkage

from cogloom.engine.errors import InputError
from cogloom.engine.plots import (
    Axis,
    Boxes,
    Cells,
    ColourScale,
    Items,
    LegendEntry,
    Lines,
    Mark,
    Plot,
)
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.colouring import assign_categories, take_items
from cogloom.nodes.figures.diagrams import join_polylines
from cogloom.nodes.figures.rendering import render_placeholder, render_plot
from cogloom.nodes.figures.style import (
    DIVERGING,
    GREY,
    PALE,
    PALETTE,
    WIDTH,
    wrap_label,
)
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.plots.expression_plots import (
    describe_samples,
    get_class_codes,
    make_class_legend,
    read_annotation,
    select_varying_genes,
)
from cogloom.nodes.plots.study_tables import get_texts
from cogloom.nodes.tables.columns import get_column_names, get_numeric_column

_MAX_LABELLED_SAMPLES, _MAX_CLUSTERED_SAMPLES = 50, 1000
# In inches.
_STRIP_HEIGHT, _TREE_HEIGHT, _MIN_MATRIX_HEIGHT, _LEGEND_ROW_HEIGHT = 0.14, 0.5, 1.1, 0.1
_TREE_WIDTH_FRACTION = 0.1
_ANNOTATION_PALETTES = ("Set2", "Dark2", "Paired")

_Strip = tuple[list[str], list[LegendEntry]]
"""The colour of each sample, and the legend of these colours."""


def _cluster_rows(rows: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the leaf order of Ward's tree, and its lines as positions and heights up to 1."""
    if not 1 < len(rows) <= _MAX_CLUSTERED_SAMPLES:
        return np.arange(len(rows)), np.empty((2, 0))
    tree = dendrogram(linkage(rows, "ward"), no_plot=True)
    # SciPy puts the leaves at 5, 15, 25 and so on.
    positions, heights = (np.array(tree["icoord"]) - 5) / 10, np.array(tree["dcoord"])
    lines = np.stack((positions, heights / (heights.max() or 1)), axis=2)
    return np.array(tree["leaves"]), join_polylines(lines)


def _make_strips(data: Dataset, annotations: Sequence[str]) -> Iterator[_Strip]:
    classes = make_class_legend(data, "s")
    yield [classes[code].colour for code in get_class_codes(data).tolist()], classes
    for index, name in enumerate(annotations):
        values = read_annotation(data, name)
        numbers = values if isinstance(values, np.ndarray) else np.empty(0)
        finite = np.unique(numbers[np.isfinite(numbers)])
        if len(finite) > len(PALETTE):
            low, high = finite[0], finite[-1]
            palette = colormaps["viridis"].with_extremes(bad=PALE)
            colours = list(map(to_hex, palette((values - low) / (high - low))))
            legend = {f"{low:g}": to_hex(palette(0.0)), f"{high:g}": to_hex(palette(1.0))}
        else:
            labels, codes = assign_categories(data.annotation(name))
            palette = colormaps[_ANNOTATION_PALETTES[index % len(_ANNOTATION_PALETTES)]]
            colours = list(map(to_hex, palette(codes)))
            legend = {label: to_hex(palette(code)) for code, label in enumerate(labels)}
        yield colours, [LegendEntry(f"{name}: {key}", fill, "s") for key, fill in legend.items()]


def _describe_heat_map(
    cells: Cells,
    scale_label: str,
    strips: Sequence[_Strip],
    order: IntArray,
    trees: tuple[FloatArray, FloatArray] | None = None,
) -> Plot:
    """Arrange the columns of `cells` in `order`. `trees` are those of the rows and the columns."""
    samples, (row_count, sample_count) = take_items(cells.columns, order), cells.values.shape
    row_labels = [wrap_label(name, 36) for name in cells.rows.names]
    tallest_label = max(row_labels, key=lambda label: label.count("\n"))
    row_inches = max(
        elements.estimate_row_inches([tallest_label] * 2), _MIN_MATRIX_HEIGHT / row_count
    )
    marks: list[Mark] = [Cells(cells.values[:, order], cells.rows, samples)]
    left, top, strip_height = -0.5, -0.5, _STRIP_HEIGHT / row_inches
    for colours, _ in strips:
        top -= strip_height
        x, y = np.arange(sample_count), np.full(sample_count, top + 0.4 * strip_height)
        fills = [colours[index] for index in order.tolist()]
        marks.append(Boxes(x, y, 1, 0.8 * strip_height, fills, items=samples))
    if trees:
        (row_positions, row_heights), (column_positions, column_heights) = trees
        width, height = _TREE_WIDTH_FRACTION * sample_count, _TREE_HEIGHT / row_inches
        marks.append(Lines(left - row_heights * width, row_positions, GREY, 0.5))
        marks.append(Lines(column_positions, top - column_heights * height, GREY, 0.5))
        left, top = left - 1.02 * width, top - 1.02 * height
    finite = np.abs(cells.values[np.isfinite(cells.values)])
    limit = max(float(np.quantile(finite, 0.99)) if len(finite) else 0, 0.1)
    sample_labels = samples.names if sample_count <= _MAX_LABELLED_SAMPLES else []
    legend = [entry for _, entries in strips for entry in entries]
    margins = 0.3 + elements.estimate_label_inches(sample_labels)
    margins += _LEGEND_ROW_HEIGHT * len(legend)
    return Plot(
        marks,
        (WIDTH, (row_count - 0.5 - top) * row_inches + margins),
        Axis(limits=(left, sample_count - 0.5), categories=sample_labels),
        Axis(limits=(row_count - 0.5, top), categories=row_labels),
        legend,
        ColourScale(scale_label, (-limit, limit), DIVERGING),
    )


def plot_expression_heat_map(
    data: Dataset,
    genes: Sequence[str] | None = None,
    max_genes: int = 40,
    annotations: Sequence[str] = (),
) -> Figure:
    title, listed_columns = "Clustered expression heat map", None
    if genes is not None:
        matches = dict.fromkeys(data.column_of(gene) for gene in genes)
        listed_columns = np.array([index for index in matches if index is not None], np.int64)
    columns, values = select_varying_genes(data, listed_columns, max_genes)
    if not len(columns):
        reason = "No gene varies." if genes is None else "No listed gene is in the data and varies."
        return render_placeholder(title, reason)
    values /= values.std(axis=1, ddof=1, keepdims=True)
    (gene_order, gene_tree), (sample_order, sample_tree) = map(_cluster_rows, (values, values.T))
    names = [data.expression.genes[index] for index in columns[gene_order]]
    cells = Cells(values[gene_order], Items("gene", names), describe_samples(data))
    strips = list(_make_strips(data, annotations))
    plot = _describe_heat_map(cells, "z-score", strips, sample_order, (gene_tree, sample_tree))
    text = "Values are z-scores per gene; genes and samples are clustered by Ward's method."
    if genes is None:
        text = f"The {format_count(len(columns), 'most variable gene')}. {text}"
    else:
        text = (
            f"{len(columns):,} of the {format_count(len(set(genes)), 'listed gene')}. {text} Genes "
            "selected on these samples exaggerate the separation of the classes."
        )
    return render_plot(plot, title, text)


def plot_score_heat_map(
    scores: pd.DataFrame, data: Dataset | None = None, max_terms: int = 20
) -> Figure:
    title = "Term scores by sample"
    if scores.empty:
        return render_placeholder(title, "No term has a score.")
    shown, samples = scores.head(max_terms), get_column_names(scores)[2:]
    values = np.array([get_numeric_column(shown, index) for index in range(2, shown.shape[1])]).T
    terms = Items("term", get_texts(shown, "Term_Description"))
    cells = Cells(values, terms, Items("sample", samples))
    if data is None:
        plot = _describe_heat_map(cells, "Score", [], np.arange(len(samples)))
    elif get_sample_names(data) == samples:
        cells = replace(cells, columns=describe_samples(data))
        order = np.argsort(get_class_codes(data), kind="stable")
        plot = _describe_heat_map(cells, "Score", list(_make_strips(data, ())), order)
    else:
        raise InputError(
            "`scores` and `data` have different samples.", "Wire `data` as for ScoreTerms."
        )
    text = "A score is the mean z-score of the term's significant genes; opposite changes cancel."
    text += elements.describe_truncation(len(shown), len(scores), "terms")
    return render_plot(plot, title, text)
