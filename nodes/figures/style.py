"""Colours and dimensions shared by all figures. paper.mplstyle has the other settings."""

import textwrap

BLUE, RED, GREEN, ORANGE, PINK, SKY, INK = PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#222222",
)
GREY, PALE = "#777777", "#D4D4D4"

UP, DOWN = RED, BLUE
DIRECTIONS = {1: ("Up", UP), -1: ("Down", DOWN), 0: ("Direction unknown", "#B0B0B0")}
"""The label and the colour for each sign of change."""
POSITIVE, NEGATIVE = ORANGE, GREEN
CLASS_COLOURS = (POSITIVE, NEGATIVE, BLUE, PINK, RED, SKY, INK)
DIVERGING = "RdBu_r"
MARKERS = "osD^vPX"
"""One marker per palette colour, so that series stay distinct in greyscale."""

WIDTH, HALF_WIDTH = 7.0, 3.45
"""Double-column and single-column figure widths, in inches."""
ROW_HEIGHT = 0.2
"""Height of one row label, in inches."""
_MAX_LABEL_LENGTH = 300


def wrap_label(name: object, width: int = 48) -> str:
    """Break `name` into lines of `width` characters. Only text past `_MAX_LABEL_LENGTH` is cut.

    >>> wrap_label("Regulation of the actin cytoskeleton", 30)
    'Regulation of the actin\\ncytoskeleton'
    """
    return textwrap.fill(shorten_label(name, _MAX_LABEL_LENGTH), width)


def shorten_label(name: object, width: int = 48) -> str:
    """Fit `name` to `width` characters by eliding its middle: related names differ at the ends.

    >>> shorten_label("Regulation of the actin cytoskeleton, type 2", 30)
    'Regulation of the…type 2'
    """
    text = " ".join(str(name).split())
    if len(text) <= width:
        return text
    # Cut at word boundaries, unless that leaves under a third of `width`.
    tail = text[-(width // 3) :]
    tail = tail.partition(" ")[2] or tail
    head = text[: width - len(tail) - 1]
    words = head.rpartition(" ")[0]
    return f"{words if len(words) > width // 3 else head}…{tail}"
