"""Displayable forms of a value. The editor renders these, and so depends on no value type."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from cogloom.engine.plots import Limits, Plot


@dataclass(frozen=True)
class TableView:
    title: str
    frame: Any
    """A pandas DataFrame. Its index is not displayed."""


@dataclass(frozen=True)
class ImageView:
    title: str
    png: bytes
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The same image in other formats, by file suffix such as `.svg`."""


@dataclass(frozen=True)
class TextView:
    title: str
    text: str


@dataclass(frozen=True)
class FigureOptions:
    """Changes to a figure for one rendering. The last four apply only to a `Plot`."""

    title: str = ""
    width: float | None = None
    height: float | None = None
    """In inches, like `width`."""
    dpi: float | None = None
    labels: Sequence[str] = ()
    """The names of further points to label."""
    colour_by: str = ""
    """One of the `details` of the plot's points."""
    x_limits: Limits | None = None
    y_limits: Limits | None = None


@dataclass(frozen=True, eq=False)
class Raster:
    """A rendered `Plot`, with the mapping between its pixels and its data coordinates."""

    pixels: Any
    """RGBA bytes of shape (height, width, 4)."""
    data_area: tuple[float, float, float, float]
    """Left, top, right and bottom, in pixels."""
    x_limits: Limits
    y_limits: Limits


@dataclass(frozen=True, eq=False)
class FigureView:
    """A figure that is drawn on demand. With a `plot`, it is interactive."""

    title: str
    caption: str
    size: Sequence[float]
    """The default width and height, in inches."""
    plot: Plot | None
    export: Callable[[str, FigureOptions], bytes]
    """Returns a file in the format "svg", "pdf" or "png"."""
    rasterize: Callable[[FigureOptions], Raster]


@dataclass(frozen=True)
class SummaryView:
    verdict: str
    tone: Literal["positive", "inconclusive", "negative"]
    paragraphs: Sequence[str] = ()
    statistics: Sequence[Sequence[str]] = ()
    """Pairs of a formatted value and its label."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class RankingView:
    """Ranked groups, such as pathways. Choosing a group selects its members in every view."""

    title: str
    names: Sequence[str]
    score_label: str
    scores: Sequence[str]
    member_kind: str
    members: Sequence[Sequence[str]]
    plot_members: Callable[[int], View] | None = None
    """Returns a view of the members of the group at an index."""


View = TableView | ImageView | TextView | FigureView


@dataclass(frozen=True, eq=False)
class ReportSection:
    """One section of a report, for the editor's results page."""

    labels: Sequence[str]
    """The loop iterations that the section belongs to, outermost first."""
    summary: SummaryView | None
    ranking: RankingView | None
    views: Sequence[View]


@runtime_checkable
class SectionedReport(Protocol):
    """A value type that fills the results page when a workflow writes it to a file."""

    def get_sections(self) -> Sequence[ReportSection]: ...
