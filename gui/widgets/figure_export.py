"""The dialog that exports a figure with a title, size and resolution."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from cogloom.engine.errors import InputError
from cogloom.engine.utils.atomic_write import write_atomically
from cogloom.engine.views import FigureOptions, FigureView
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.popups import ELLIPSIS
from cogloom.gui.widgets.ui_context import UiContext

_RANGES = {"Width (inches)": (1, 40), "Height (inches)": (1, 100), "Resolution (dpi)": (50, 1200)}
_DEFAULT_DPI = 300


def _parse_number(label: str, text: str) -> float:
    low, high = _RANGES[label]
    error = InputError(f'"{label}" is "{text}".', f"Enter a number from {low} to {high}.")
    try:
        number = float(text)
    except ValueError:
        raise error from None
    if not low <= number <= high:
        raise error
    return number


def prompt_export(
    ui: UiContext, session: Session, figure: FigureView, options: FigureOptions
) -> None:
    defaults = (f"{number:.3g}" for number in (*figure.size, _DEFAULT_DPI))
    texts = {"Title": "", **dict(zip(_RANGES, defaults, strict=True))}

    def build_body(body: Container) -> None:
        for label, text in texts.items():
            row = body.add_row()
            row.add_text(label)
            field = row.add_text_input(label, partial(texts.__setitem__, label))
            field.set_value(text).set_indent(140)
        hint = " The zoom and colours are kept, and selected points are labelled."
        body.add_help_text(
            "The file's extension selects PDF, SVG or PNG." + hint * bool(figure.plot)
        )

    def choose_file() -> None:
        width, height, dpi = (_parse_number(label, texts[label]) for label in _RANGES)
        chosen = replace(options, title=texts["Title"], width=width, height=height, dpi=dpi)

        def write(path: Path) -> None:
            write_atomically(path, figure.export(path.suffix.lower()[1:], chosen))

        def start_export(path: Path) -> None:
            on_done = partial(session.log_message, f"Wrote {path}", "success")
            ui.loader.submit(path, partial(write, path), lambda _: on_done())

        suffixes = [".pdf", ".svg", ".png"]
        ui.choose_new_file("Export figure", session.file.directory, suffixes, start_export)

    buttons = [(f"Save as{ELLIPSIS}", choose_file), ("Cancel", None)]
    ui.popups.show_dialog("Export figure", build_body, buttons)
