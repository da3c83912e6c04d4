"""The native file dialog. It runs in a subprocess so that the window keeps rendering."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Literal

from cogloom.engine.errors import InputError

DialogMode = Literal["open_file", "save_file", "directory"]


def start_dialog(
    mode: DialogMode, title: str, directory: Path, pattern: str
) -> subprocess.Popen[str]:
    # -P keeps the working directory, which holds user files, out of sys.path.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, mode, title, pattern],
        cwd=directory if directory.is_dir() else None,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )


def wait_for_path(dialog: subprocess.Popen[str]) -> Path | None:
    """Block until `dialog` closes. Return the selected path, or None if cancelled."""
    output, _ = dialog.communicate()
    if dialog.returncode:
        remedy = "On Linux, install zenity or Python's tkinter."
        raise InputError("cannot open the native file dialog.", remedy)
    path = json.loads(output.splitlines()[-1])
    return Path(path) if path else None


def _show_dialog(mode: str, title: str, pattern: str) -> object:
    import xdialog

    if mode == "directory":
        return xdialog.directory(title)
    file_types = [] if pattern == "*" else [("Files", pattern)]
    return getattr(xdialog, mode)(title, [*file_types, ("All files", "*")])


if __name__ == "__main__":
    print(json.dumps(_show_dialog(*sys.argv[1:])))
