"""Colours the points of a plot by one of their details."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogloom.engine.plots import ColourScale, Items, LegendEntry, Plot, Points
from cogloom.nodes.figures.style import MARKERS, PALE, PALETTE
from cogloom.nodes.kernels.arrays import IntArray

MISSING_LABEL = "(empty)"


def take_items(items: Items, indices: IntArray) -> Items:
    def take[T](values: Sequence[T]) -> list[T]:
        return [values[index] for index in indices.tolist()]

    details = {
        label: values[indices] if isinstance(values, np.ndarray) else take(values)
        for label, values in items.details.items()
    }
    return Items(items.kind, take(items.names), details, items.members and take(items.members))


def take_points(points: Points, indices: IntArray) -> Points:
    items = points.items and take_items(points.items, indices)
    return replace(points, x=points.x[indices], y=points.y[indices], values=None, items=items)


def assign_categories(labels: Sequence[str]) -> tuple[list[str], IntArray]:
    """Return at most `len(PALETTE)` categories, merging the smallest, and each label's index.

    >>> assign_categories(["b", "", "b"])
    (['b', '(empty)'], array([0, 1, 0]))
    """
    sizes = Counter(labels)
    kept = list(sizes)
    if len(sizes) > len(PALETTE):
        kept = [label for label, _ in sizes.most_common(len(PALETTE) - 1)]
    indices = {label: index for index, label in enumerate(kept)}
    names = [label or MISSING_LABEL for label in kept]
    names += [f"{len(sizes) - len(kept):,} others"] * (len(kept) < len(sizes))
    return names, np.array([indices.get(label, len(kept)) for label in labels], np.int64)


def colour_points(plot: Plot, detail: str) -> Plot:
    """Use a colour scale if `detail` has more numbers than there are colours, else a legend."""
    coloured = [
        (mark, mark.items.details[detail])
        for mark in plot.marks
        if isinstance(mark, Points) and mark.items and detail in mark.items.details
    ]
    marks = [mark for mark in plot.marks if all(mark is not other for other, _ in coloured)]
    if all(isinstance(values, np.ndarray) for _, values in coloured):
        numbers = np.concatenate([values for _, values in coloured])
        finite = numbers[np.isfinite(numbers)]
        if len(np.unique(finite)) > len(PALETTE):
            marks += [replace(mark, values=v, colour=PALE, marker="o") for mark, v in coloured]
            scale = ColourScale(detail, (float(finite.min()), float(finite.max())))
            return replace(plot, marks=marks, legend=(), colour_scale=scale)
        labels = ["" if number != number else f"{number:g}" for number in numbers.tolist()]
    else:
        labels = [label for _, values in coloured for label in values]
    names, codes = assign_categories(labels)
    ends = np.cumsum([len(mark.x) for mark, _ in coloured])
    for (mark, _), mark_codes in zip(coloured, np.split(codes, ends[:-1]), strict=True):
        for code in np.unique(mark_codes).tolist():
            points = take_points(mark, np.flatnonzero(mark_codes == code))
            marks.append(replace(points, colour=PALETTE[code], marker=MARKERS[code]))
    legend = list(map(LegendEntry, names, PALETTE, MARKERS, strict=False))
    return replace(plot, marks=marks, legend=legend, colour_scale=None)
