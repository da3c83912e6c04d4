"""Opens files and directories in other programs."""

import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path

from cogloom.gui.widgets.ui_context import UiContext


def open_externally(ui: UiContext, path: Path) -> None:
    """Open `path` in the default program or, if that fails, show the path."""
    with suppress(webbrowser.Error, OSError):
        if path.exists() and webbrowser.open(path.as_uri()):
            return
    cause = "No program could open it." if path.exists() else "It no longer exists."
    buttons = [("Copy path", partial(ui.window.set_clipboard, str(path))), ("Close", None)]
    ui.popups.show_question(f"Cannot open {path.name}", f"{cause}\n{path}", buttons)
