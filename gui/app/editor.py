"""The editor application: its window, menu bar and frame loop."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Literal

from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.names import capitalize_first
from cogloom.engine.errors import CogloomError
from cogloom.engine.plugins.entry_points import LOAD_FAILURES
from cogloom.gui.app.file_controller import FileController, format_error
from cogloom.gui.app.help import build_help_menu
from cogloom.gui.app.menus import Command, build_file_menu
from cogloom.gui.app.sharing import SharingController, confirm_trust
from cogloom.gui.app.start_screen import StartScreen
from cogloom.gui.app.workbench import Workbench
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Rect
from cogloom.gui.graphics.theme import THEMES
from cogloom.gui.state.session import Session, UntrustedScriptsError
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.system.preferences import SCALES, Preferences
from cogloom.gui.toolkit.widgets import Container, Widget
from cogloom.gui.toolkit.window import MENU_HEIGHT, Window
from cogloom.gui.widgets.ui_context import UiContext

_logger = logging.getLogger("cogloom.gui")
_MENUS_WIDTH = 380
_TEXT_INPUT_SHORTCUTS = {"Ctrl+S", "Ctrl+Shift+S", "Ctrl+Q", "Ctrl+R", "F5", "F6", "Shift+F5"}


class Editor:
    def __init__(self, file: WorkflowFile | None, preferences: Preferences) -> None:
        self.preferences = preferences
        theme = THEMES[preferences.theme]
        self.window = Window(preferences.size, theme, preferences.scale, self.quit)
        self.ui = UiContext(self.window, preferences)
        self.file_controller = FileController(self.ui)
        self.is_finished = False
        self._title = self._last_error = ""
        self._workbenches: dict[Session, tuple[Container, Workbench]] = {}
        self._start_page: Container | None = None
        self._menu_bar: Container | None = None
        self._menus: list[Container] = []
        self._has_changed = ChangeTracker()
        self.file_controller.start_session(file)
        self.file_controller.offer_recovery()
        self._build_screen()
        for problem in LOAD_FAILURES.values():
            self.ui.popups.show_message("A plug-in failed to load", capitalize_first(str(problem)))

    def run(self) -> None:
        try:
            while not self.is_finished:
                self.window.render()
                self.update()
                self.window.wait_for_next_frame(busy=self.is_busy)
        finally:
            self.close()

    @property
    def is_busy(self) -> bool:
        sessions, ui = self.file_controller.sessions, self.ui
        return any(s.is_busy for s in sessions) or ui.loader.is_busy or ui.process_waiter.is_busy

    def update(self) -> None:
        """Process one frame's input and update the screen."""
        ui = self.ui
        is_typing = self.window.is_typing()
        for menu in self._menus:
            menu.set_enabled(True)
        completed = chain(ui.loader.iter_completed(), ui.process_waiter.iter_completed())
        for action in chain(self.window.read_input(), completed):
            with self._handle_errors():
                action()
        with self._handle_errors():
            for key in self.window.keys if not ui.popups.is_open else ():
                self._handle_key(key, is_typing)
            ui.popups.update()
        if self._screen_key != self._get_screen_key():
            self._build_screen()
        with self._handle_errors():
            self.file_controller.poll_file()
            for session in self.file_controller.sessions:
                session.poll()
            self.screen.set_rect(Rect(0, MENU_HEIGHT, *self.window.size))
            self.screen.update()
            self._update_menus()

    @contextmanager
    def _handle_errors(self) -> Iterator[None]:
        """Report exceptions instead of exiting, which would close an unsaved workflow."""
        try:
            yield
        except UntrustedScriptsError as error:
            confirm_trust(self.ui, error)
        except CogloomError as error:
            self._show_error(format_error(error.problems[0]))
        except Exception as error:
            if repr(error) != self._last_error:
                self._last_error = repr(error)
                _logger.exception("Unhandled exception in the editor")
                self._show_error(f"Internal error: {error!r}. The workflow is still open.")

    def _show_error(self, text: str) -> None:
        if self.file_controller.session:
            self.file_controller.session.log_message(text, "error")
        else:
            self.ui.popups.show_message("Error", text)

    def _handle_key(self, key: str, is_typing: bool) -> None:
        if key == "Esc" and (menu := next((m for m in self._menus if m.is_focused), None)):
            menu.set_enabled(False)  # Dear ImGui closes a disabled menu.
            return
        if is_typing and key not in _TEXT_INPUT_SHORTCUTS:
            return
        if isinstance(self.screen, Workbench) and self.screen.handle_key(key):
            return
        for _, command in self._menu_items:
            if key in command.keys.split() and command.is_enabled():
                command.run()
                return

    def _get_screen_key(self) -> object:
        files, preferences = self.file_controller, self.preferences
        return files.session, tuple(files.sessions), preferences.theme, preferences.scale

    def _build_screen(self) -> None:
        """Show the current tab. The other tabs keep their panels, unless the style changed."""
        window, files, preferences = self.window, self.file_controller, self.preferences
        self._screen_key = self._get_screen_key()
        is_restyled = self._has_changed("style", preferences.theme, preferences.scale)
        for session in list(self._workbenches):
            if is_restyled or session not in files.sessions:
                self.ui.loader.cancel("page", "options")
                self._workbenches.pop(session)[0].delete()
        if is_restyled:
            window.style.apply_theme(THEMES[preferences.theme], preferences.scale)
        if self._start_page:
            self._start_page.delete()
        background = window.get_background()
        self._start_page = background.add_column()
        if files.session and files.session not in self._workbenches:
            page = background.add_column()
            self._workbenches[files.session] = page, Workbench(page, self.ui, files.session)
        for session, (page, _) in self._workbenches.items():
            page.set_visible(session is files.session)
        self.screen: Workbench | StartScreen = (
            self._workbenches[files.session][1]
            if files.session
            else StartScreen(self._start_page, self.ui, files)
        )
        self._build_menu_bar()

    def _build_menu_bar(self) -> None:
        if self._menu_bar:
            self._menu_bar.delete()
        self._menu_bar, self._menus = (menu_bar := self.window.add_menu_bar()), []
        sharing = SharingController(self.ui, self.file_controller)
        menus = {"File": build_file_menu(self.file_controller, sharing, self.quit)}
        menus |= self.screen.menus if isinstance(self.screen, Workbench) else {}
        menus["View"] = [*menus.get("View", []), *self._iter_appearance_commands()]
        menus["Help"] = build_help_menu(self.ui, self.file_controller)
        self._menu_items: list[tuple[Widget, Command]] = []
        for title, commands in menus.items():
            self._menus.append(menu := menu_bar.add_menu(title))
            for command in commands:
                if command is None:
                    menu.add_separator()
                    continue
                item = menu.add_menu_item(
                    command.label, command.run, command.shortcut, checkable=bool(command.is_checked)
                )
                self._menu_items.append((item, command))
        self._tab_bar = menu_bar.add_row(0)
        self._build_tabs()

    def _build_tabs(self) -> None:
        files, bar = self.file_controller, self._tab_bar
        bar.clear()
        bar.add_spacer(width=24)
        max_width = (self.window.size[0] - _MENUS_WIDTH) / max(len(files.sessions), 1) - 55
        for session in files.sessions:
            name = fonts.truncate_text(session.file.name, max(max_width, 20), 17)
            tab = bar.add_button(
                name + " *" * session.is_modified, partial(files.select_tab, session)
            )
            tab.set_variant("selected" if session is files.session else "flat")
            if session is files.session:
                bar.add_icon_button("xmark", "Close workflow", files.close_workflow)
        if files.sessions:
            bar.add_icon_button("circle_plus", "New tab", partial(files.select_tab, None))

    def _update_menus(self) -> None:
        session = self.file_controller.session
        prefix = f"{session.file.name}{' *' * session.is_modified} - " if session else ""
        title = prefix + "Cogloom"
        if title != self._title:
            self.window.set_title(title)
            self._title = title
        files = self.file_controller
        if self._has_changed("tabs", [(s.file.name, s.is_modified) for s in files.sessions]):
            self._build_tabs()
        # Menu items need updating only when a click may have opened a menu.
        for item, command in self._menu_items if self.window.mouse.buttons_down else ():
            item.set_enabled(bool(command.is_enabled()))
            if command.is_checked:
                item.set_value(command.is_checked())

    def _iter_appearance_commands(self) -> Iterator[Command | None]:
        def make_command(label: str, name: Literal["theme", "scale"], value: object) -> Command:
            def is_selected() -> bool:
                return bool(getattr(self.preferences, name) == value)

            select = partial(setattr, self.preferences, name, value)
            return Command(label, select, is_checked=is_selected)

        yield from (make_command(f"{name.capitalize()} theme", "theme", name) for name in THEMES)
        yield None
        yield from (make_command(f"Scale {scale:.0%}", "scale", scale) for scale in SCALES)

    def quit(self) -> None:
        if not self.is_finished and not self.ui.popups.is_open:
            self.file_controller.close_all(partial(setattr, self, "is_finished", True))

    def close(self) -> None:
        """Release resources. The recovery file of any unsaved changes is kept."""
        self.preferences.size = self.window.outer_size
        self.preferences.recent = Preferences.load().recent
        self.preferences.save()
        self.file_controller.close()
        self.ui.close()
        self.window.close()
