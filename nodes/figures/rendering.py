"""Makes `Figure` values from plots and matplotlib drawings."""

import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, NamedTuple

import numpy as np
from matplotlib.figure import Figure as Canvas

from cogloom.engine.plots import Plot
from cogloom.nodes.figures import export
from cogloom.nodes.figures.elements import freeze_layout
from cogloom.nodes.figures.plot_drawing import draw_plot
from cogloom.nodes.figures.sources import DrawingCall, pack_source
from cogloom.nodes.figures.style import GREY, WIDTH
from cogloom.nodes.figures.values import DEFAULT_OPTIONS, FORMATS, Figure

__all__ = [
    "Canvas",
    "Caption",
    "draw_placeholder",
    "render_as_figure",
    "render_canvas",
    "render_placeholder",
    "render_plot",
]


class Caption(NamedTuple):
    """The title and legend text of a figure, which are not part of the image."""

    title: str
    text: str = ""
    is_blank: bool = False


_UNTITLED = Caption("Figure")


def render_plot(plot: Plot, title: str, caption: str = "") -> Figure:
    """Return the figure of `plot`, which is interactive in the editor."""
    with export.open_canvas() as canvas:
        draw_plot(canvas, plot, DEFAULT_OPTIONS)
        return _make_figure(canvas, Caption(title, caption), plot)


def render_as_figure[**P](draw: Callable[Concatenate[Canvas, P], Caption]) -> Callable[P, Figure]:
    """Decorate `draw`, which receives an empty, styled canvas as its first argument.

    If the other arguments are data frames, values, arrays or JSON data, the figure stores them,
    and calls `draw` again for another format or size. Otherwise all formats are rendered at once.

    >>> @render_as_figure
    ... def plot_line(canvas, heights):
    ...     canvas.subplots().plot(heights)
    ...     return Caption("A line")
    >>> plot_line([1, 3, 2]).title
    'A line'
    """
    module, name = draw.__module__, draw.__qualname__
    is_importable = module != "__main__" and "<" not in name
    export.DRAWING_FUNCTIONS[module, name] = draw

    @wraps(draw)
    def render(*arguments: P.args, **keywords: P.kwargs) -> Figure:
        call = DrawingCall(module, name, arguments, keywords)
        with export.open_canvas() as canvas:
            caption = draw(canvas, *arguments, **keywords)
            freeze_layout(canvas)
            source = call if is_importable and _is_storable(call) else None
            return _make_figure(canvas, caption, source)

    return render


def render_canvas(canvas: Canvas, caption: Caption = _UNTITLED) -> Figure:
    """Render an existing matplotlib figure in all formats, since it cannot be drawn again."""
    with export.apply_style():
        freeze_layout(canvas)
        return _make_figure(canvas, caption, None)


def draw_placeholder(canvas: Canvas, title: str, reason: str) -> Caption:
    """Draw `reason` instead of empty axes."""
    canvas.set_size_inches(WIDTH, 0.9)
    canvas.text(0.5, 0.5, textwrap.fill(reason, 90), ha="center", va="center", color=GREY)
    return Caption(title, reason, is_blank=True)


render_placeholder = render_as_figure(draw_placeholder)


def _is_storable(call: DrawingCall) -> bool:
    try:
        pack_source(call)
    except TypeError:
        return False
    return True


def _make_figure(canvas: Canvas, caption: Caption, source: export.Source) -> Figure:
    formats: Sequence[str] = ["svg"] if source else FORMATS
    files = {name: np.frombuffer(export.export_canvas(canvas, name), np.uint8) for name in formats}
    width, height = canvas.get_size_inches().tolist()
    return Figure(caption.title, caption.text, files, width, height, source, caption.is_blank)
