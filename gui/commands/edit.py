"""`cogloom edit`. Every command loads this module, so the editor is imported lazily."""

import sys
from argparse import ArgumentParser, Namespace

from cogloom.engine.errors import InputError

HELP = "open the desktop editor"
_HEADLESS_REMEDY = "Without a desktop, run a workflow with: cogloom run WORKFLOW"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "workflow", nargs="?", metavar="WORKFLOW", help="a file or a bundled workflow's name"
    )


def run(arguments: Namespace) -> None:
    _require_display()
    from cogloom.engine.document.loader import open_for_editing
    from cogloom.engine.model.workflow_file import find_workflow_file
    from cogloom.gui.system.preferences import Preferences

    try:
        from cogloom.gui.app.editor import Editor
    except ImportError as error:
        raise InputError(f"cannot import the editor: {error}.", _HEADLESS_REMEDY) from error

    file = open_for_editing(find_workflow_file(arguments.workflow)) if arguments.workflow else None
    Editor(file, Preferences.load()).run()


def _require_display() -> None:
    """Raise `InputError` on Linux without an X11 display, where Dear PyGui would abort."""
    if sys.platform == "linux":
        from ctypes import CDLL, c_void_p

        try:
            x11 = CDLL("libX11.so.6")
        except OSError as error:
            raise InputError("no display: libX11 is not installed.", _HEADLESS_REMEDY) from error
        x11.XOpenDisplay.restype = c_void_p
        if not (display := x11.XOpenDisplay(None)):
            raise InputError("no display: cannot connect to the X server.", _HEADLESS_REMEDY)
        x11.XCloseDisplay(c_void_p(display))
