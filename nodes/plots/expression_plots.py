"""PCA and volcano plots."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from scipy.linalg import eigh

from cogloom.engine.plots import Axis, Items, LegendEntry, Plot, Points
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.enrichment.significant_genes import find_significant_rows
from cogloom.nodes.expression.matrices import get_gene_rows, get_sample_names
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.figures import elements
from cogloom.nodes.figures.colouring import colour_points, take_points
from cogloom.nodes.figures.rendering import render_placeholder, render_plot
from cogloom.nodes.figures.style import (
    CLASS_COLOURS,
    DOWN,
    HALF_WIDTH,
    PALE,
    UP,
)
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.statistics.transforms import impute_means

_SIZE = (HALF_WIDTH, 3.3)


def make_class_legend(data: Dataset, markers: str) -> list[LegendEntry]:
    """Return an entry for each class. The `markers` repeat."""
    styles = zip(data.count_classes().items(), cycle(CLASS_COLOURS), cycle(markers))
    return [
        LegendEntry(f"{name} ({size:,})", colour, marker) for (name, size), colour, marker in styles
    ]


def get_class_codes(data: Dataset) -> IntArray:
    """Return each sample's index into `make_class_legend`."""
    return data.get_strata() if data.class_names else np.where(data.is_positive, 0, 1)


def describe_samples(data: Dataset) -> Items:
    classes = data.get_class_labels()
    annotations = {name: read_annotation(data, name) for name in data.expression.annotations}
    return Items("sample", get_sample_names(data), {"Class": classes} | annotations)


def read_annotation(data: Dataset, name: str) -> Any:
    """Return an annotation as an array of numbers if all its values are numeric, else as text."""
    texts = data.annotation(name)
    with suppress(ValueError):
        return np.array([float(text or "nan") for text in texts])
    return texts


def select_varying_genes(
    data: Dataset, columns: IntArray | None, max_genes: int
) -> tuple[IntArray, FloatArray]:
    """Select the first non-constant genes of `columns` or, if it is None, the most variable.

    Returns their columns and their centred values, of shape (gene_count, sample_count).
    """
    all_columns = np.arange(len(data.expression.genes))
    kept_columns = all_columns if data.kept_genes is None else all_columns[data.kept_genes]
    values = get_gene_rows(data, (kept_columns if columns is None else columns).tolist())
    values = impute_means(values, values)
    varying_rows = np.flatnonzero(np.ptp(values, axis=1) > 0)
    if columns is None:
        columns, varying_rows = (
            kept_columns,
            varying_rows[np.argsort(-values.var(axis=1)[varying_rows], kind="stable")],
        )
    values = values[varying_rows[:max_genes]]
    return columns[varying_rows[:max_genes]], values - values.mean(axis=1, keepdims=True)


def compute_principal_components(centred: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the first two components' scores, of shape (2, sample_count), and variance ratios."""
    uses_gram_matrix = centred.shape[1] <= len(centred)
    products = centred.T @ centred if uses_gram_matrix else centred @ centred.T
    variances, axes = eigh(products, subset_by_index=(len(products) - 2, len(products) - 1))
    variances = np.maximum(variances, 0)
    scores = (axes * np.sqrt(variances) if uses_gram_matrix else centred.T @ axes).T[::-1]
    # Fix each component's arbitrary sign, so that it does not depend on the LAPACK build.
    signs = np.sign(scores[[0, 1], np.abs(scores).argmax(axis=1)])
    return scores * signs[:, None], variances[::-1] / np.trace(products)


def plot_pca(data: Dataset, genes: int = 2000, colour: str | None = None) -> Figure:
    """Colour the samples by the annotation `colour`, or by class if it is None."""
    title = "Principal component analysis"
    _, values = select_varying_genes(data, None, genes)
    if len(values) < 2:
        return render_placeholder(title, "Fewer than two genes vary between the samples.")
    (x, y), variance_ratios = compute_principal_components(values)
    items, legend = describe_samples(data), make_class_legend(data, "^osDv")
    if colour:
        items = replace(items, details={**items.details, colour: read_annotation(data, colour)})
    points = Points(x, y, PALE, 5 if len(x) <= 150 else 3.2, items=items)
    marks = [
        replace(
            take_points(points, np.flatnonzero(get_class_codes(data) == code)),
            colour=entry.colour,
            marker=entry.marker,
        )
        for code, entry in enumerate(legend)
    ]
    x_axis = Axis(f"PC 1 ({variance_ratios[0]:.0%} of variance)")
    plot = Plot(marks, _SIZE, x_axis, Axis(f"PC 2 ({variance_ratios[1]:.0%})"), legend)
    text = f"Computed from the {len(values):,} most variable genes, without the class labels."
    if colour:
        return render_plot(colour_points(plot, colour), title, f"{text} Coloured by {colour}.")
    return render_plot(plot, title, text)


def plot_volcano(
    table: GeneTable,
    threshold: float = 0.05,
    label_count: int = 10,
    adjust: bool = False,
    note: str = "",
    label_genes: Sequence[str] = (),
    candidates: Sequence[str] | None = None,
) -> Figure:
    """With `adjust`, `threshold` applies to the Benjamini-Hochberg FDR of an unadjusted `table.p`.

    `label_genes` are always labelled. So are the first `label_count` of `candidates`; without
    these, the most significant genes are labelled where there is room.
    """
    title = "Volcano plot"
    rows = np.array(list(find_significant_rows(table, 1).values()), np.int64)
    rows = rows[np.isfinite(table.change[rows])]
    if not table.change[rows].any():
        return render_placeholder(title, "The table has no fold changes.")
    x, p, names = table.change[rows], table.p[rows], [table.genes[row] for row in rows.tolist()]
    tested_label = "FDR" if adjust and table.p_label == "p" else table.p_label
    details = {elements.CHANGE_LABEL: x, table.p_label: p}
    details.setdefault(tested_label, adjust_p_values(p))
    y, is_significant = elements.compute_minus_log10(p), details[tested_label] <= threshold
    size = 2 if len(x) > elements.MAX_VECTOR_POINTS else 3
    points = Points(x, y, PALE, size, opacity=0.7, items=Items("gene", names, details))
    masks = {PALE: ~is_significant, DOWN: is_significant & (x < 0), UP: is_significant & (x >= 0)}
    known = {name.casefold() for name in names}
    listed = [name for name in candidates or () if name.casefold() in known][:label_count]
    top_genes = [names[index] for index in np.flatnonzero(is_significant)[:label_count]]
    x_limit = 1.25 * float(np.abs(x).max())
    plot = Plot(
        [
            replace(take_points(points, np.flatnonzero(mask)), colour=colour)
            for colour, mask in masks.items()
        ],
        _SIZE,
        Axis(elements.CHANGE_LABEL, (-x_limit, x_limit), reference=0),
        Axis(f"{elements.MINUS_LOG_LABEL} {table.p_label}", (0, 1.08 * max(y.max(), 1))),
        [
            LegendEntry(f"{name} ({masks[colour].sum():,})", colour)
            for name, colour in (("Down", DOWN), ("Up", UP))
        ],
        labels=[*label_genes, *listed],
        optional_labels=top_genes if candidates is None else [],
    )
    criterion = f"{tested_label} ≤ {threshold:g}"
    text = (
        f"Coloured are the {is_significant.sum():,} of {format_count(len(x), 'gene')} with "
        f"{criterion}. {note}"
    ).strip()
    if absent := [name for name in label_genes if name.casefold() not in known]:
        text += f" Not in the table, and so not labelled: {format_list(absent)}."
    return render_plot(plot, title, text)
