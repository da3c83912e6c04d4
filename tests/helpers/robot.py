"""Drives the real window with X11 mouse and key events, locating widgets by their labels.

Dear PyGui leaks a window per context, so each scenario runs in its own process.
"""

import logging
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import dearpygui.dearpygui as dpg

from cogloom.engine.document.loader import open_for_editing
from cogloom.engine.utils.gc_tuning import tune_garbage_collector
from cogloom.gui.app.editor import Editor
from cogloom.gui.scene.model import PortRef
from cogloom.gui.scene.routing import sample_curve
from cogloom.gui.system.preferences import Preferences
from cogloom.gui.toolkit.window import MENU_HEIGHT

_DOUBLE_CLICK_SECONDS = 0.42
_FIRST_ROW_OFFSET, _ROW_HEIGHT = 32, 23


class _ReraisingHandler(logging.Handler):
    """Re-raises the exceptions that the editor would only log."""

    def emit(self, record):
        raise record.exc_info[1]


class Robot:
    def start(self, path=None, **preferences):
        logging.getLogger("cogloom.gui").addHandler(_ReraisingHandler())
        tune_garbage_collector()
        file = path and open_for_editing(Path(path).absolute())
        self.editor = Editor(file, Preferences(**preferences))
        self._last_press = (None, 0)
        self.click_count, self.has_scrolled = 0, False
        self.render_frames(4)
        self.move_mouse((3, 3))
        return self

    @property
    def session(self):
        return self.editor.file_controller.session

    @property
    def canvas(self):
        return self.editor.screen.canvas

    @property
    def table_model(self):
        self.wait_until(
            lambda: self.editor.screen.viewer.view and not self.editor.ui.loader.is_busy
        )
        return self.editor.screen.viewer.view.grid.model

    @property
    def last_message(self):
        return self.session.log[-1].text

    def render_frames(self, count=2):
        for _ in range(count):
            self.editor.window.render()
            self.editor.update()

    def wait_until(self, condition, timeout=120):
        """Render until `condition` is true, at a low rate because software rendering is slow."""
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"timed out; session log: {self.session.log}"
            time.sleep(0.02 if time.monotonic() < deadline - timeout + 0.2 else 0.15)
            self.render_frames(1)
        self.render_frames(1)

    def wait_until_idle(self):
        self.wait_until(lambda: not self.editor.is_busy)

    def _send_event(self, *arguments, frame_count=2):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)
        self.render_frames(frame_count)

    def move_mouse(self, point):
        self._send_event("mousemove", round(point[0]), round(point[1]))

    def _press(self, point, button):
        last_point, last_time = self._last_press
        if last_point == point:
            time.sleep(max(0, last_time + _DOUBLE_CLICK_SECONDS - time.monotonic()))
        self._send_event("mousedown", button, frame_count=1)
        self.click_count += 1
        self._last_press = (point, time.monotonic())

    def click(self, target, button=1):
        point = self.find_widget(target) if isinstance(target, str) else target
        self.move_mouse(point)
        self._press(point, button)
        self._send_event("mouseup", button, frame_count=3)

    def double_click(self, point):
        self.move_mouse(point)
        self._send_event("click", "--repeat", 2, "--delay", 1, 1, frame_count=7)

    def start_drag(self, start, end, button=1):
        self.move_mouse(start)
        self._press(start, button)
        self.move_mouse(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
        self.move_mouse(end)

    def release_button(self, button=1):
        self._send_event("mouseup", button, frame_count=3)

    def drag(self, start, end, button=1):
        self.start_drag(start, end, button)
        self.release_button(button)

    def scroll(self, point, steps):
        self.move_mouse(point)
        self._send_event(
            "click", "--repeat", abs(steps), "--delay", 1, 4 if steps > 0 else 5, frame_count=3
        )

    def press_key(self, keys):
        """Press a shortcut such as `ctrl+s`, holding each modifier for one frame."""
        *modifiers, last = keys.split("+")
        for modifier in modifiers:
            self._send_event("keydown", modifier, frame_count=1)
        self._send_event("key", last, frame_count=2)
        for modifier in modifiers:
            self._send_event("keyup", modifier, frame_count=1)
        self.render_frames(1)

    @property
    def _focused_input(self):
        text_inputs = filter(dpg.does_item_exist, self.editor.window.style.text_inputs)
        return next(filter(dpg.is_item_active, text_inputs))

    def type_text(self, text):
        """Type into the focused text input."""
        field = self._focused_input
        self._send_event("type", "--delay", 0, "--", text)
        for _ in range(4 * len(text)):
            if dpg.get_value(field).endswith(text):
                break
            self.render_frames(1)
        self.render_frames(1)

    def fill_input(self, name, text):
        """Replace an input's text by pasting, because typing takes one frame per key."""
        self.click(name)
        if dpg.get_value(self._focused_input):
            self.press_key("ctrl+a")
        self.editor.window.set_clipboard(str(text))
        self.press_key("ctrl+v")

    def _find_items(self, text):
        for item in dpg.get_all_items():
            settings = dpg.get_item_configuration(item)
            names = [settings["label"].lstrip("▶ ").replace("\n", " "), settings["user_data"]]
            if text in names and "rect_size" in dpg.get_item_state(item) and _is_visible(item):
                yield item

    def find_widget(self, text):
        """Scroll the newest widget labelled `text` into view and return a point inside it."""
        if not any(self._find_items(text)):
            self.wait_until(lambda: any(self._find_items(text)), timeout=20)
        item = max(self._find_items(text))
        panel = next(
            (
                ancestor
                for ancestor in _iter_ancestors(item)
                if "ChildWindow" in dpg.get_item_type(ancestor)
            ),
            None,
        )
        top = dpg.get_item_rect_min(item)[1]
        if (
            panel
            and dpg.get_y_scroll_max(panel)
            and not 75 < top < self.editor.window.pixel_size[1] - 50
        ):
            self.has_scrolled = True
            dpg.set_y_scroll(panel, max(0, dpg.get_y_scroll(panel) + top - 300))
            self.render_frames(3)
        (x, y), (width, height) = dpg.get_item_rect_min(item), dpg.get_item_rect_size(item)
        return x + min(width / 2, 40), y + height / 2

    def click_menu(self, *labels):
        """Click a sequence of menu items, whose positions are relative to their menu."""
        left, top = 0, 0
        for label in labels:
            items = (i for i in dpg.get_all_items() if "mvMenu" in dpg.get_item_type(i))
            item = max(i for i in items if dpg.get_item_label(i) == label)
            if "Window" in dpg.get_item_type(parent := dpg.get_item_parent(item)):
                left, top = dpg.get_item_pos(parent)
            x, y = dpg.get_item_pos(item)
            self.click((left + x + 14, top + y + 9))
            left, top = x, MENU_HEIGHT

    def select_choice(self, name, choice):
        """Select from a drop-down list by row offset, because its rows are not widgets."""
        x, y = self.find_widget(name)
        row = dpg.get_item_configuration(max(self._find_items(name)))["items"].index(choice)
        self.click((x, y))
        self.click((x, y + _FIRST_ROW_OFFSET + row * _ROW_HEIGHT))

    def set_dialog_result(self, path):
        """Set the path that the stub file dialog returns."""
        Path("chosen").write_text(str(Path(path).absolute()))

    def read_text(self):
        """Return all visible text in the window."""
        texts = []
        for item in dpg.get_all_items():
            item_type = dpg.get_item_type(item)
            if item_type.endswith("mvDrawText"):
                texts.append(dpg.get_item_configuration(item)["text"])
            elif item_type.endswith("mvText") and _is_visible(item):
                texts.append(dpg.get_value(item))
        return " ".join(texts)

    def to_window_point(self, surface, point):
        (x, y), scale = surface.origin, self.editor.window.style.scale
        return (x + point[0]) * scale, (y + point[1]) * scale

    def get_canvas_point(self, x_fraction, y_fraction):
        width, height = self.canvas.gestures.size
        return self.to_window_point(self.canvas.surface, (width * x_fraction, height * y_fraction))

    def locate_card(self, node_id):
        rect = self.session.scene.rects[node_id]
        return self._canvas_to_window((rect.centre[0], rect.top + 18))

    def locate_output(self, node_id, port):
        return self._canvas_to_window(
            self.session.scene.get_port_position(PortRef(node_id, port, True))
        )

    def locate_input(self, node_id, port):
        return self._canvas_to_window(self.session.scene.get_port_position(PortRef(node_id, port)))

    def locate_wire(self, node_id, port):
        """Return the midpoint of the wire into `port`."""
        scene = self.session.scene
        link = next(link for link in scene.links if link.target == PortRef(node_id, port))
        points = sample_curve(scene.routes[link].waypoints)
        start, end = points[(len(points) - 1) // 2], points[len(points) // 2]
        return self._canvas_to_window(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))

    def _canvas_to_window(self, point):
        return self.to_window_point(
            self.canvas.surface, self.canvas.gestures.camera.to_screen(point)
        )

    def get_state(self, node_id):
        return self.session.progress.get_status((*self.session.graph_path, node_id)).state.name

    def open_template(self, name):
        screen = self.editor.screen
        tile = next(rect for path, rect in screen.tiles.items() if path.stem == name)
        self.click(self.to_window_point(screen.surface, tile.centre))
        self.render_frames(3)

    def save_screenshot(self, path):
        self.editor.window.render()
        crop = "{}x{}+0+0".format(*self.editor.window.pixel_size)
        subprocess.run(["import", "-window", "root", "-crop", crop, "+repage", path], check=True)


def _iter_ancestors(item):
    while item := dpg.get_item_parent(item):
        yield item


def _is_visible(item):
    chain = [item, *_iter_ancestors(item)]
    hidden_types = ("mvMenu", "mvTooltip", "mvDragPayload")
    is_rendered = not any(dpg.get_item_type(ancestor).endswith(hidden_types) for ancestor in chain)
    return is_rendered and all(map(dpg.is_item_shown, chain))


if __name__ == "__main__":
    file, scenario, *arguments = sys.argv[1:]
    robot = Robot()
    try:
        runpy.run_path(file)[scenario](robot, *arguments)
    except BaseException:
        if hasattr(robot, "editor") and shutil.which("import"):
            robot.save_screenshot(screenshot_path := Path("failure.png").absolute())
            print(f"Saved a screenshot to {screenshot_path}")
        raise
    finally:
        if hasattr(robot, "editor"):
            robot.editor.close()
