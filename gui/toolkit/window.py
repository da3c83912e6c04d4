"""The main window: frame pacing, mouse and keyboard input, popups and modals."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from math import dist

import dearpygui.dearpygui as dpg

from cogloom.gui.graphics.fonts import sanitize_text
from cogloom.gui.graphics.shapes import LEFT_BUTTON, MIDDLE_BUTTON, RIGHT_BUTTON, Point, Pointer
from cogloom.gui.graphics.theme import Theme
from cogloom.gui.toolkit.style import Style
from cogloom.gui.toolkit.widgets import Action, Container

MENU_HEIGHT = 27
_MIN_SIZE = (900, 560)
_FRAME_SECONDS = 1 / 60
_BUSY_FRAME_SECONDS = 1 / 15
_ACTIVE_SECONDS = 1.0
_DOUBLE_CLICK_SECONDS, _DOUBLE_CLICK_FRAMES = 0.4, 3
_NO_CLICK: tuple[Point, float, int] = ((-99, -99), 0, 0)
_KEY_NAMES = {"Return": "Enter", "NumPadEnter": "Enter", "Back": "Backspace", "Escape": "Esc"}
_KEY_NAMES |= {"Add": "+", "Subtract": "-", "Minus": "-", "Spacebar": "Space"}
_KEYS = {
    getattr(dpg, name): _KEY_NAMES.get(name[6:], name[6:])
    for name in dir(dpg)
    if name.startswith("mvKey_") and not name.startswith("mvKey_Mod")
}
# Dear PyGui's constants for these keys are outdated; derive them from adjacent ImGui codes.
_KEYS |= {dpg.mvKey_Down + 1: "PageUp", dpg.mvKey_Down + 2: "PageDown", dpg.mvKey_Slash + 2: "+"}


class Window:
    def __init__(self, size: tuple[int, int], theme: Theme, scale: float, on_close: Action) -> None:
        self._wheel_steps = 0.0
        self._last_input_time = self._last_frame_time = time.perf_counter()
        self._last_click = _NO_CLICK
        self._was_busy = False
        self.mouse = Pointer()
        self.keys: list[str] = []
        """Keys pressed in this frame, such as "Ctrl+Shift+S"."""

        dpg.create_context()
        dpg.configure_app(manual_callback_management=True, keyboard_navigation=False)
        self.style = Style(theme, scale)
        self.root = Container(dpg.add_window(), self.style)
        dpg.set_primary_window(self.root.item, True)
        dpg.configure_item(self.root.item, no_scrollbar=True, no_scroll_with_mouse=True)
        with dpg.handler_registry():
            dpg.add_mouse_wheel_handler(callback=self._on_wheel)
            dpg.add_key_press_handler(callback=self._on_key_press)
        dpg.create_viewport(
            title="Cogloom",
            width=size[0],
            height=size[1],
            min_width=_MIN_SIZE[0],
            min_height=_MIN_SIZE[1],
            x_pos=0,
            y_pos=0,
            disable_close=True,
        )
        dpg.set_exit_callback(lambda _sender, _value: on_close())
        dpg.setup_dearpygui()
        dpg.show_viewport()

    def add_menu_bar(self) -> Container:
        return Container(dpg.add_menu_bar(parent=self.root.item), self.style)

    def get_background(self) -> Container:
        """Return the root container, on which panels are positioned."""
        return self.root.set_variant("window")

    @property
    def pixel_size(self) -> tuple[int, int]:
        return dpg.get_viewport_client_width(), dpg.get_viewport_client_height()

    @property
    def outer_size(self) -> tuple[int, int]:
        """The size that the constructor takes. On Windows it includes the frame and title bar."""
        return dpg.get_viewport_width(), dpg.get_viewport_height()

    @property
    def size(self) -> Point:
        width, height = self.pixel_size
        return width / self.style.scale, height / self.style.scale

    def is_typing(self) -> bool:
        """Return whether a text input has focus, or lost it in this frame."""
        self.style.text_inputs = inputs = list(filter(dpg.does_item_exist, self.style.text_inputs))
        return any(dpg.is_item_active(item) or dpg.is_item_deactivated(item) for item in inputs)

    def set_title(self, title: str) -> None:
        dpg.set_viewport_title(sanitize_text(title))

    def set_clipboard(self, text: str) -> None:
        dpg.set_clipboard_text(text.encode(errors="replace").decode())

    def get_clipboard(self) -> str:
        return str(dpg.get_clipboard_text() or "")

    def render(self) -> None:
        dpg.render_dearpygui_frame()

    def read_input(self) -> Iterator[Callable[[], object]]:
        """Yield the queued widget callbacks, then update `mouse`. Key callbacks fill `keys`."""
        self.keys, self._wheel_steps = [], 0
        for callback, sender, value, _ in dpg.get_callback_queue() or ():
            if callback:
                self._last_input_time = time.perf_counter()
                yield partial(callback, sender, value)
        x, y = dpg.get_mouse_pos(local=False)
        buttons = (LEFT_BUTTON, RIGHT_BUTTON, MIDDLE_BUTTON)
        mouse = Pointer(
            position=(x / self.style.scale, y / self.style.scale),
            buttons_down=frozenset(filter(dpg.is_mouse_button_down, buttons)),
            buttons_pressed=frozenset(filter(dpg.is_mouse_button_clicked, buttons)),
            is_double_click=self._is_double_click((x, y)),
            wheel_steps=self._wheel_steps,
            shift=dpg.is_key_down(dpg.mvKey_ModShift),
            control=dpg.is_key_down(dpg.mvKey_ModCtrl),
            space=dpg.is_key_down(dpg.mvKey_Spacebar),
        )
        if mouse != self.mouse or mouse.buttons_down:
            self._last_input_time = time.perf_counter()
        self.mouse = mouse

    def _is_double_click(self, position: Point) -> bool:
        """Detect double clicks, which Dear PyGui misses if the first click delays a frame."""
        if not dpg.is_mouse_button_clicked(LEFT_BUTTON):
            return False
        last_position, last_time, last_frame = self._last_click
        now, frame = time.monotonic(), dpg.get_frame_count()
        is_quick = (
            now - last_time < _DOUBLE_CLICK_SECONDS or frame - last_frame <= _DOUBLE_CLICK_FRAMES
        )
        is_double = is_quick and dist(position, last_position) < 6
        self._last_click = _NO_CLICK if is_double else (position, now, frame)
        return is_double

    def wait_for_next_frame(self, *, busy: bool) -> None:
        """Sleep for 60 frames/s after input and 15 while `busy`; when idle, wait for input."""
        now = time.perf_counter()
        if self._was_busy and not busy:
            # The result of the work that just ended takes several frames to lay out.
            self._last_input_time = now
        self._was_busy = busy
        is_active = now - self._last_input_time < _ACTIVE_SECONDS
        period = _BUSY_FRAME_SECONDS if busy and not is_active else _FRAME_SECONDS
        time.sleep(max(0, self._last_frame_time + period - now))
        if now - self._last_frame_time > _ACTIVE_SECONDS:
            # An event such as a resize ended the wait; its layout takes several frames.
            self._last_input_time, is_active = now, True
        self._last_frame_time = time.perf_counter()
        dpg.configure_app(wait_for_input=not (is_active or busy))

    def open_popup(self, position: Point, width: float = 0) -> Container:
        """Open a popup that closes on a click outside it."""
        return self._add_floating_window(width, popup=True).set_position(*position)

    def open_modal(self, width: float) -> Container:
        """Open a modal dialog. Dear PyGui supports only one at a time."""
        modal = self._add_floating_window(width, modal=True, no_title_bar=True)
        return modal.set_position((self.size[0] - width) / 2, self.size[1] / 7)

    def _add_floating_window(self, width: float, **options: bool) -> Container:
        min_size = (self.style.to_pixels(width), 10)
        max_size = (self.style.to_pixels(width or 900), self.pixel_size[1])
        options |= {"autosize": True, "no_move": True}
        item = dpg.add_window(min_size=min_size, max_size=max_size, **options)
        return Container(item, self.style)

    def close(self) -> None:
        dpg.destroy_context()

    def _on_wheel(self, _: object, steps: float) -> None:
        self._wheel_steps += steps

    def _on_key_press(self, _: object, key: int) -> None:
        if key in _KEYS:
            modifiers = {"Ctrl+": dpg.mvKey_ModCtrl, "Shift+": dpg.mvKey_ModShift}
            prefix = "".join(name for name, code in modifiers.items() if dpg.is_key_down(code))
            self.keys.append(prefix + _KEYS[key])
