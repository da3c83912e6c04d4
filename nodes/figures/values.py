"""The `Figure` port type."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from cogloom.engine.plots import Plot
from cogloom.engine.values import Value
from cogloom.engine.views import FigureOptions, FigureView, ImageView, Raster, View
from cogloom.nodes.figures.sources import DrawingCall, pack_source, unpack_source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FORMATS = ("svg", "pdf", "png")
DEFAULT_OPTIONS = FigureOptions()


class Figure(Value):
    """A figure as SVG, with the source from which other formats and sizes are drawn."""

    title: str
    caption: str
    files: Mapping[str, NDArray[np.uint8]]
    """The SVG or, if there is no `source`, each of `FORMATS`."""
    width: float
    height: float
    """In inches, like `width`."""
    source: Plot | DrawingCall | None = None
    is_blank: bool = False
    """Whether there was no data to plot; `caption` then gives the reason."""

    def pack(self) -> Mapping[str, Any]:
        return {**super().pack(), "source": pack_source(self.source)}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        return super().unpack({**packed, "source": unpack_source(packed["source"])})

    def get_bytes(self, file_format: str, options: FigureOptions = DEFAULT_OPTIONS) -> bytes:
        if file_format in self.files and options == DEFAULT_OPTIONS:
            return self.files[file_format].tobytes()
        from cogloom.nodes.figures.export import export_figure

        return export_figure(self.source, (self.width, self.height), file_format, options)

    def rasterize(self, options: FigureOptions) -> Raster:
        from cogloom.nodes.figures.export import rasterize_figure

        return rasterize_figure(self.source, (self.width, self.height), options)

    def _repr_svg_(self) -> str:
        """Return the SVG for display in a notebook."""
        return self.get_bytes("svg").decode()

    def make_view(self, title: str) -> FigureView | ImageView:
        if self.source is None:
            vector_files = {f".{name}": self.get_bytes(name) for name in ("svg", "pdf")}
            return ImageView(title, self.get_bytes("png"), vector_files)
        plot = self.source if isinstance(self.source, Plot) else None
        size = (self.width, self.height)
        return FigureView(title, self.caption, size, plot, self.get_bytes, self.rasterize)

    def views(self) -> list[View]:
        return [self.make_view(self.title)]
