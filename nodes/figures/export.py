"""Provides styled canvases, and draws a figure's source on them for each format and size."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import matplotlib.backends.backend_svg
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from cogloom.engine.errors import InputError
from cogloom.engine.plots import Plot
from cogloom.engine.views import FigureOptions, Raster
from cogloom.nodes.figures.elements import freeze_layout
from cogloom.nodes.figures.plot_drawing import draw_plot
from cogloom.nodes.figures.sources import DrawingCall
from cogloom.nodes.figures.style import wrap_label

_STYLE_PATH = Path(__file__).with_name("paper.mplstyle")
# matplotlib's settings and fonts are shared by all threads.
_MATPLOTLIB_LOCK = threading.RLock()
# Dates and versions are omitted, so that the output is reproducible byte for byte.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]),
    "pdf": dict.fromkeys(["Creator", "Producer", "CreationDate"]),
}
_INVALID_XML_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_MAX_PIXELS = 200_000_000
_TITLE_CHARACTERS_PER_INCH = 11

Source = Plot | DrawingCall | None
DRAWING_FUNCTIONS: dict[tuple[str, str], Callable[..., object]] = {}
"""The functions that a `DrawingCall` may name, by module and name."""


@contextmanager
def apply_style() -> Iterator[None]:
    style = matplotlib.style.context(_STYLE_PATH, after_reset=True)
    with _MATPLOTLIB_LOCK, style, warnings.catch_warnings():
        # A missing glyph is rendered as a box in PNG and PDF; SVG keeps the character.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        # If the labels leave no room for the axes, the default margins are used.
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        yield


@contextmanager
def open_canvas() -> Iterator[Canvas]:
    with apply_style():
        canvas = Canvas(dpi=matplotlib.rcParams["savefig.dpi"])
        FigureCanvasAgg(canvas)
        yield canvas


def export_canvas(canvas: Canvas, file_format: str) -> bytes:
    buffer = io.BytesIO()
    canvas.savefig(buffer, format=file_format, metadata=_METADATA[file_format])
    content = buffer.getvalue()
    return content.translate(None, _INVALID_XML_BYTES) if file_format == "svg" else content


def export_figure(
    source: Source, size: Sequence[float], file_format: str, options: FigureOptions
) -> bytes:
    with open_canvas() as canvas:
        _redraw_figure(canvas, source, size, options)
        return export_canvas(canvas, file_format)


def rasterize_figure(source: Source, size: Sequence[float], options: FigureOptions) -> Raster:
    with open_canvas() as canvas:
        _redraw_figure(canvas, source, size, options)
        backend = FigureCanvasAgg(canvas)
        backend.draw()  # type: ignore[no-untyped-call]
        pixels = np.array(backend.buffer_rgba())  # type: ignore[no-untyped-call]
        axes, height = canvas.axes[0], len(pixels)
        left, bottom, right, top = map(float, axes.get_window_extent().extents)
        area = (left, height - top, right, height - bottom)
        return Raster(pixels, area, axes.get_xlim(), axes.get_ylim())


def _redraw_figure(
    canvas: Canvas, source: Source, size: Sequence[float], options: FigureOptions
) -> None:
    dpi = options.dpi or canvas.dpi
    if source is None:
        raise InputError(
            "a matplotlib figure from a script or plug-in cannot be drawn again.",
            "Leave `title`, `width`, `height` and `dpi` empty, and set them in its code.",
        )
    size = (options.width or size[0], options.height or size[1])
    if size[0] * size[1] * dpi**2 > _MAX_PIXELS:
        raise InputError(
            f"the figure would have more than {_MAX_PIXELS:,} pixels.",
            "Lower `dpi`, `width` or `height`.",
        )
    canvas.set_dpi(dpi)
    matplotlib.rcParams["savefig.dpi"] = dpi
    if options.title:
        title = wrap_label(options.title, int(size[0] * _TITLE_CHARACTERS_PER_INCH))
        canvas.suptitle(title, fontsize=10, fontweight="bold")
    if isinstance(source, Plot):
        return draw_plot(canvas, source, options)
    import_module(source.module)
    DRAWING_FUNCTIONS[source.module, source.name](canvas, *source.arguments, **source.keywords)
    canvas.set_size_inches(size[0], size[1])
    return freeze_layout(canvas)
