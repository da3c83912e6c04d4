"""Marks for graphs whose nodes are labelled boxes."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from cogloom.engine.plots import Texts
from cogloom.nodes.figures.style import DIVERGING, GREY, INK
from cogloom.nodes.kernels.arrays import FloatArray

_FONT_SIZE, _CHARACTER_WIDTH = 7, 0.068


def join_polylines(polylines: Iterable[FloatArray]) -> FloatArray:
    """Join arrays of shape (vertex_count, 2) into the x and y of `Lines`."""
    separator = np.full((1, 2), np.nan)
    return np.concatenate(
        [separator, *(part for line in polylines for part in (line, separator))]
    ).T


def sample_bezier_curve(control_points: Sequence[Sequence[float]] | FloatArray) -> FloatArray:
    """Return vertices along the curve, of shape (vertex_count, 2).

    >>> sample_bezier_curve([(0, 0), (1, 2), (2, 0)])[[0, 6, 12]].tolist()
    [[0.0, 0.0], [1.0, 1.0], [2.0, 0.0]]
    """
    weights, points = np.linspace(0, 1, 13)[:, None], np.array(control_points, float)[:, None]
    while len(points) > 1:
        points = (1 - weights) * points[:-1] + weights * points[1:]
    return np.asarray(points[0])


def get_change_colours(changes: FloatArray, limit: float) -> tuple[list[str], list[str]]:
    """Return the fill and text colour for each fold change. NaN is white."""
    levels = 0.5 + changes / limit / 2
    fills = [
        "#FFFFFF" if np.isnan(level) else to_hex(colormaps[DIVERGING](level)) for level in levels
    ]
    texts = np.select([np.isnan(levels), np.abs(levels - 0.5) > 0.3], [GREY, "#FFFFFF"], INK)
    return fills, texts.tolist()


def make_box_labels(
    positions: FloatArray, labels: Sequence[str], colours: Sequence[str], box_inches: float
) -> Iterator[Texts]:
    """Yield the labels, in a smaller font where they would exceed the width `box_inches`."""
    lengths = np.array([max(map(len, label.split("\n"))) for label in labels])
    sizes = (_FONT_SIZE * np.minimum(box_inches / _CHARACTER_WIDTH / lengths.clip(1), 1)).round(1)
    for size in np.unique(sizes).tolist():
        indices = np.flatnonzero(sizes == size).tolist()
        x, y = positions[indices].T
        yield Texts(x, y, [labels[i] for i in indices], [colours[i] for i in indices], size)
