"""The window, preferences, popups and background tasks that all panels use."""

import os
import signal
import sys
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import Popen

from cogloom.gui.graphics.theme import Theme
from cogloom.gui.system import file_dialog
from cogloom.gui.system.background import BackgroundTasks
from cogloom.gui.system.file_dialog import DialogMode
from cogloom.gui.system.preferences import Preferences
from cogloom.gui.toolkit.surface import Texture
from cogloom.gui.toolkit.window import Window
from cogloom.gui.widgets.popups import PopupManager


class UiContext:
    def __init__(self, window: Window, preferences: Preferences) -> None:
        self.window, self.preferences = window, preferences
        self.popups = PopupManager(window)
        self._free_textures: list[Texture] = []
        self.loader = BackgroundTasks()
        self.process_waiter = BackgroundTasks()
        self.child_process: Popen[str] | None = None

    @property
    def theme(self) -> Theme:
        return self.window.style.theme

    def acquire_texture(self, owner: object) -> Texture:
        """Return a texture that is reused once `owner` is collected; deleting one can crash."""
        texture = self._free_textures.pop() if self._free_textures else Texture()
        weakref.finalize(owner, self._free_textures.append, texture)
        return texture

    def choose_path(
        self,
        mode: DialogMode,
        title: str,
        directory: Path,
        on_select: Callable[[Path], object],
        pattern: str = "*",
    ) -> None:
        self.set_child_process(dialog := file_dialog.start_dialog(mode, title, directory, pattern))
        wait = partial(file_dialog.wait_for_path, dialog)
        self.process_waiter.submit("process", wait, lambda path: path and on_select(path))

    def choose_new_file(
        self, title: str, directory: Path, suffixes: list[str], on_select: Callable[[Path], object]
    ) -> None:
        """Ask for an output path. Some native dialogs neither add a suffix nor confirm."""

        def confirm(path: Path) -> None:
            if path.suffix.lower() not in suffixes:
                path = path.with_name(path.name + suffixes[0])
            if path.exists():
                buttons = [("Cancel", None), ("Replace", lambda: on_select(path))]
                self.popups.show_question("Replace file?", f"{path} already exists.", buttons)
            else:
                on_select(path)

        pattern = " ".join(f"*{suffix}" for suffix in suffixes)
        self.choose_path("save_file", title, directory, confirm, pattern)

    def close(self) -> None:
        self.kill_child_process()
        self.loader.close()
        self.process_waiter.close()

    def set_child_process(self, process: Popen[str]) -> None:
        """Track `process`, killing the previous one. `close` kills the last."""
        self.kill_child_process()
        self.child_process = process

    def kill_child_process(self) -> None:
        self.process_waiter.cancel("process")
        if self.child_process and self.child_process.poll() is None:
            if sys.platform == "win32":
                self.child_process.kill()
            else:
                # The process group includes the dialog program, such as zenity.
                os.killpg(self.child_process.pid, signal.SIGKILL)
        self.child_process = None
