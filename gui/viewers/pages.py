"""Converts a value to viewer pages. This is slow: call it on a background thread."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from cogloom.engine.plots import Plot
from cogloom.engine.storage.disk_cache import MissingValueError
from cogloom.engine.values import Value, ValueReference
from cogloom.engine.views import (
    FigureOptions,
    FigureView,
    ImageView,
    ReportSection,
    SectionedReport,
    TableView,
    TextView,
    View,
)
from cogloom.gui.viewers.plot_index import PlotIndex
from cogloom.gui.viewers.store import get_value_store
from cogloom.gui.viewers.table_model import TableModel

_MAX_LIST_ITEMS = 40
_MAX_IMAGE_SIDE = 4096
_MAX_TEXT_LENGTH = 100_000
_EVICTED_VIEW = TextView("", "This value was evicted from the cache. Run the node again.")


@dataclass(frozen=True, eq=False)
class Bitmap:
    files: Mapping[str, bytes]
    """Encoded image by file suffix."""
    figure: FigureView | None = None
    """Set if the image can be drawn again, in other formats and sizes."""

    def decode_pixels(self, width: int) -> NDArray[np.float32]:
        """Return RGBA of shape (height, <= `width`, 4); Dear PyGui itself downsamples poorly."""
        image = Image.open(io.BytesIO(self.files[".png"])).convert("RGBA")
        image.thumbnail((min(width, _MAX_IMAGE_SIDE), _MAX_IMAGE_SIDE), Image.Resampling.LANCZOS)
        return np.asarray(np.asarray(image) / 255, np.float32)

    @property
    def size(self) -> tuple[int, int]:
        return Image.open(io.BytesIO(self.files[".png"])).size


Content = TableModel | Bitmap | PlotIndex | str


@dataclass(frozen=True, eq=False)
class Page:
    view: View

    @property
    def title(self) -> str:
        return self.view.title

    @property
    def caption(self) -> str:
        return self.view.caption if isinstance(self.view, FigureView) else ""

    @cached_property
    def content(self) -> Content:
        match view := self.view:
            case TableView(frame=frame):
                return TableModel.from_frame(frame)
            case ImageView(png=png, files=files):
                return Bitmap({".png": png, **files})
            case FigureView(plot=Plot() as plot):
                return PlotIndex(view, plot)
            case FigureView():
                return Bitmap({".png": view.export("png", FigureOptions())}, view)
            case TextView(text=text):
                return text[:_MAX_TEXT_LENGTH]


def build_pages(item: Any) -> list[Page]:
    try:
        return [Page(view) for view in _iter_views(item)]
    except MissingValueError:
        return [Page(_EVICTED_VIEW)]


def load_sections(item: Any) -> Sequence[ReportSection]:
    try:
        report: SectionedReport = get_value_store().load_item(item)
    except MissingValueError:
        return [ReportSection((), None, None, [_EVICTED_VIEW])]
    return report.get_sections()


def _iter_views(item: Any) -> Iterator[View]:
    if isinstance(item, list) and any(isinstance(x, ValueReference | list) for x in item):
        for number, element in enumerate(item[:_MAX_LIST_ITEMS], 1):
            for view in _iter_views(element):
                yield replace(view, title=f"{number} of {len(item)}: {view.title}")
    elif isinstance(item, list):
        cells = [element if isinstance(element, int | float) else str(element) for element in item]
        yield TableView("Items", pd.DataFrame({"item": cells}))
    elif isinstance(value := get_value_store().load_item(item), Value):
        yield from list(value.views()) or [TextView("", f"{type(value).__name__} has no view.")]
    else:
        yield TextView("", str(value))
