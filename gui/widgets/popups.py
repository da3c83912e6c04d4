"""Context menus, search lists and dialogs. They are queued and shown one at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from cogloom.gui.scene.model import Badge
from cogloom.gui.toolkit.widgets import Action, Container
from cogloom.gui.toolkit.window import Window

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_MAX_SEARCH_RESULTS = 11
_LIST_WIDTH, _LINE_HEIGHT = 300, 25
DialogButtons = Sequence[tuple[str, Action | None]]


class MenuItem(NamedTuple):
    label: str
    action: Action
    shortcut: str = ""
    badge: Badge | None = None
    tooltip: str = ""


class PopupManager:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._current: Container | None = None
        self._key_actions: dict[str, Action] = {}
        self._queue: deque[Callable[[], Container]] = deque()
        self._frames_since_close = 0

    @property
    def is_open(self) -> bool:
        return self._current is not None or bool(self._queue)

    def update(self) -> None:
        self._frames_since_close += 1
        if self._current and not self._current.is_visible:
            self.close()
        for key in self._window.keys:
            if self._current and key in self._key_actions:
                self._key_actions[key]()
        # Dear PyGui needs one frame to remove the previous popup.
        if not self._current and self._queue and self._frames_since_close > 1:
            self._key_actions = {"Esc": self.close}
            self._current = self._queue.popleft()()

    def close(self) -> None:
        if self._current:
            self._current.delete()
        self._current, self._frames_since_close = None, 0

    def _wrap_with_close(self, action: Action) -> Action:
        def close_and_run() -> None:
            self.close()
            action()

        return close_and_run

    def _open_at_cursor(self, width: float, height: float, *, fixed: bool = False) -> Container:
        """Open a popup at the cursor, clamped to the window."""
        (x, y), (right, bottom) = self._window.mouse.position, self._window.size
        position = (max(0, min(x, right - width - 6)), max(0, min(y, bottom - height - 6)))
        return self._window.open_popup(position, width if fixed else 0)

    def show_menu(self, items: Sequence[MenuItem | None]) -> None:
        """Show a context menu. None in `items` is a separator."""

        def build() -> Container:
            popup = self._open_at_cursor(270, _LINE_HEIGHT * len(items) + 16)
            for item in items:
                if item:
                    action = self._wrap_with_close(item.action)
                    popup.add_menu_item(item.label, action, item.shortcut)
                else:
                    popup.add_separator()
            return popup

        if any(items):
            self._queue.append(build)

    def show_choices(self, title: str, items: Sequence[MenuItem]) -> None:
        """Show a search list that filters `items` by label."""

        def find_items(query: str) -> Iterable[MenuItem]:
            return (item for item in items if query.strip().casefold() in item.label.casefold())

        self.show_search(title, find_items)

    def show_search(self, title: str, find_items: Callable[[str], Iterable[MenuItem]]) -> None:
        """Show a search list. Enter selects the first result."""

        def build() -> Container:
            height = _LINE_HEIGHT * _MAX_SEARCH_RESULTS + 100
            popup = self._open_at_cursor(_LIST_WIDTH, height, fixed=True)
            popup.add_caption(title)
            search_input = popup.add_text_input("search", lambda text: fill_results(results, text))
            search_input.set_placeholder("Search").focus()
            results = popup.add_column()
            fill_results(results, "")
            return popup

        def fill_results(results: Container, query: str) -> None:
            items = list(find_items(query))
            results.clear()
            actions = [self._wrap_with_close(item.action) for item in items[:_MAX_SEARCH_RESULTS]]
            self._key_actions["Enter"] = actions[0] if items else self.close
            for item, action in zip(items, actions, strict=False):
                row = results.add_row()
                if item.badge:
                    row.add_icon(*item.badge)
                row.add_selectable(item.label, action).set_tooltip(item.tooltip)
            if not items:
                results.add_help_text("No results")
            elif hidden_count := len(items) - len(actions):
                results.add_help_text(f"{hidden_count:,} more: type to filter")

        self._queue.append(build)

    def show_question(self, title: str, text: str, buttons: DialogButtons) -> None:
        """Show a dialog. Enter presses the first of `buttons`; Esc closes it."""
        self.show_dialog(title, lambda body: body.add_text(text, wrap=0), buttons)

    def show_message(self, title: str, text: str) -> None:
        self.show_question(title, text, [("OK", None)])

    def show_prompt(self, title: str, initial: str, on_accept: Callable[[str], object]) -> None:
        history = [initial]

        def build_body(container: Container) -> None:
            container.add_text_input("answer", history.append).set_value(initial).focus()

        buttons = [("OK", lambda: on_accept(history[-1])), ("Cancel", None)]
        self.show_dialog(title, build_body, buttons)

    def show_dialog(
        self,
        title: str,
        build_body: Callable[[Container], object],
        buttons: DialogButtons,
        width: float = 480,
    ) -> None:
        def build() -> Container:
            modal = self._window.open_modal(width)
            modal.add_spacer(2)
            modal.add_heading(title)
            build_body(modal)
            modal.add_spacer(6)
            row = modal.add_row(8)
            for index, (label, action) in enumerate(buttons):
                on_click = self._wrap_with_close(action) if action else self.close
                row.add_button(label, on_click).set_variant(None if index else "primary")
                self._key_actions.setdefault("Enter", on_click)
            modal.add_spacer(2)
            return modal

        self._queue.append(build)
