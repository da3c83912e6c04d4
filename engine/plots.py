"""A plot as plain data. Exported files and the editor's interactive views are made from it.

Positions are NumPy arrays in data coordinates, sizes are in points, and colours are "#RRGGBB".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

type Array = Any
type Colours = str | Sequence[str]
"""One colour for all elements of a mark, or one for each."""
type Limits = Sequence[float]
"""The coordinates at the left and right, or the bottom and top, ends of an axis."""


@dataclass(frozen=True)
class Items:
    """What the elements of a mark represent. Tooltips, search and selection use it."""

    kind: str
    """Such as "gene" or "sample". Views share a selection if its kind is the same."""
    names: Sequence[str]
    details: Mapping[str, Sequence[str] | Array] = field(default_factory=dict)
    """Text or a number for each element, by label."""
    members: Sequence[Sequence[str]] = ()
    """The names that each element stands for, if these are more than its own."""


@dataclass(frozen=True)
class Points:
    x: Array
    y: Array
    colour: str
    size: float = 4.5
    marker: str = "o"
    opacity: float = 0.85
    values: Array | None = None
    """Replaces `colour`, through the plot's colour scale."""
    items: Items | None = None


@dataclass(frozen=True)
class Lines:
    """Polylines, separated by NaN."""

    x: Array
    y: Array
    colour: str
    width: float = 1.6
    style: Literal["-", "--", ":"] = "-"
    head: Literal["", "arrow", "bar"] = ""


@dataclass(frozen=True)
class Boxes:
    """Rectangles of equal size, centred on their positions."""

    x: Array
    y: Array
    width: float
    height: float
    colour: Colours
    outline: str = ""
    outline_width: float = 0.6
    outline_style: Literal["-", "--"] = "-"
    items: Items | None = None


@dataclass(frozen=True)
class Texts:
    """Text centred on each position."""

    x: Array
    y: Array
    texts: Sequence[str]
    colour: Colours
    size: float = 7
    background: str = ""
    """The colour of a disc behind each text."""


@dataclass(frozen=True)
class Cells:
    """A matrix in the plot's colour scale. Row i and column j are centred on x = j, y = i."""

    values: Array
    rows: Items
    columns: Items


type Mark = Points | Lines | Boxes | Texts | Cells


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: Limits | None = None
    """By default, the range of the marks."""
    categories: Sequence[str] | None = None
    """Tick labels for the positions 0, 1, 2 and so on, instead of numbers."""
    reference: float | None = None
    """The position of a dotted line."""


@dataclass(frozen=True)
class LegendEntry:
    label: str
    colour: str
    marker: str = "o"
    line_style: str = ""
    line_width: float = 1.6


@dataclass(frozen=True)
class ColourScale:
    label: str
    limits: Limits
    palette: str = "viridis"


@dataclass(frozen=True)
class Plot:
    marks: Sequence[Mark]
    """In drawing order."""
    size: Sequence[float]
    """Width and height, in inches."""
    x_axis: Axis = Axis()
    y_axis: Axis = Axis()
    legend: Sequence[LegendEntry] = ()
    colour_scale: ColourScale | None = None
    labels: Sequence[str] = ()
    """The names of points that are always labelled."""
    optional_labels: Sequence[str] = ()
    """The names of points that are labelled if the label covers nothing."""
    is_diagram: bool = False
    """Whether the axes are hidden, and text and lines are magnified with the zoom."""
