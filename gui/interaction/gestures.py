"""Mouse gestures on the canvas. Each gesture is a generator that advances once per frame."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import dist
from typing import Protocol

from cogloom.engine.planning.outline import NodePath
from cogloom.gui.graphics.shapes import (
    LEFT_BUTTON,
    MIDDLE_BUTTON,
    RIGHT_BUTTON,
    Point,
    Pointer,
    Rect,
)
from cogloom.gui.interaction.pending_wire import PendingWire
from cogloom.gui.scene.builder import MIN_NOTE_SIZE
from cogloom.gui.scene.camera import Camera, fit_camera
from cogloom.gui.scene.model import Link, Note, PortRef, Scene
from cogloom.gui.scene.painting import NOTE_HANDLE_SIZE
from cogloom.gui.state import operations, rewiring
from cogloom.gui.state.session import Session

ZOOM_STEP = 1.15
_DRAG_THRESHOLD, _PORT_TOLERANCE, _WIRE_TOLERANCE, _GRID_STEP = 4, 11, 6, 4
_INSERTION_TOLERANCE = 10
_NOTE_HEADER_HEIGHT = 30
_MINIMAP_SIZE = (150, 92)
_MIN_INITIAL_ZOOM = 0.46
Gesture = Iterator[None]


class GesturePrompts(Protocol):
    """Popups that a gesture can open."""

    def show_context_menu(self) -> object: ...
    def pick_node(self, anchor: PortRef | None = None) -> None: ...
    def pick_port(self, anchor: PortRef, targets: Sequence[PortRef]) -> None: ...
    def offer_converters(self, link: Link) -> None: ...


class GestureController:
    def __init__(self, session: Session, prompts: GesturePrompts) -> None:
        self.session, self._prompts = session, prompts
        self.size: Point = (800, 500)
        self.pointer = Pointer()
        self.is_minimap_enabled = True
        self.selection_rect: Rect | None = None
        self.pending_wire: PendingWire | None = None
        self.insertion_link: Link | None = None
        """The wire into which the dragged node would be inserted."""
        self._preview: Scene | None = None
        self._gesture: Gesture | None = None
        self._cameras: dict[NodePath, Camera] = {}

    @property
    def scene(self) -> Scene:
        return self._preview or self.session.scene

    @property
    def is_idle(self) -> bool:
        return self._gesture is None

    @property
    def camera(self) -> Camera:
        if self.session.graph_path not in self._cameras:
            bounds = self.scene.bounds
            camera = fit_camera(bounds, self._screen_rect, min_zoom=_MIN_INITIAL_ZOOM)
            # If the graph does not fit at a readable zoom, show its top left corner.
            x, y = camera.to_screen(bounds[:2])
            self.camera = camera.anchor_at(bounds[:2], (max(x, 20), max(y, 20)))
        return self._cameras[self.session.graph_path]

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self._cameras[self.session.graph_path] = camera

    @property
    def _screen_rect(self) -> Rect:
        return Rect(0, 0, *self.size)

    @property
    def _canvas_point(self) -> Point:
        return self.camera.to_canvas(self.pointer.position)

    @property
    def is_cursor_inside(self) -> bool:
        return self._screen_rect.contains(self.pointer.position)

    @property
    def cursor_position(self) -> Point:
        """The mouse in canvas coordinates, or the viewport's centre if it is outside."""
        point = self.pointer.position if self.is_cursor_inside else self._screen_rect.centre
        return self.camera.to_canvas(point)

    def fit_to_view(self) -> None:
        self.camera = fit_camera(self.scene.bounds, self._screen_rect)

    def zoom_by(self, factor: float) -> None:
        self.camera = self.camera.zoom_by(factor, self._screen_rect.centre)

    def reveal_selection(self) -> None:
        """Centre the camera on the selection, unless a selected card is fully visible."""
        rects = [rect for key, rect in self.scene.rects.items() if key in self.session.selection]
        viewport = self.camera.get_viewport(self.size)
        if rects and not any(map(viewport.encloses, rects)):
            self.camera = self.camera.anchor_at(rects[0].centre, self._screen_rect.centre)

    def get_minimap(self) -> tuple[Rect, Camera] | None:
        """Return the minimap's rectangle and camera, or None if the whole scene is visible."""
        viewport, bounds = self.camera.get_viewport(self.size), self.scene.bounds
        if not self.is_minimap_enabled or not self.scene.cards or viewport.encloses(bounds):
            return None
        width, height = _MINIMAP_SIZE
        rect = Rect.from_size(self.size[0] - width - 8, self.size[1] - height - 8, width, height)
        return rect, fit_camera(bounds, rect, margin=7, min_zoom=0)

    def find_hovered_port(self) -> PortRef | None:
        tolerance = min(_PORT_TOLERANCE / min(self.camera.zoom, 1), 20)
        return self.scene.find_port(self._canvas_point, tolerance)

    def find_insertion_link(
        self, inputs: rewiring.PortTypes, outputs: rewiring.PortTypes
    ) -> Link | None:
        """Return the wire under the cursor, if a node with these ports can be inserted into it."""
        tolerance = _INSERTION_TOLERANCE / self.camera.zoom
        link = self.session.scene.find_link(self._canvas_point, tolerance) if inputs else None
        return (
            link
            if link and rewiring.match_link_ports(self.session, link, inputs, outputs)
            else None
        )

    def cancel(self) -> None:
        self._gesture = self._preview = self.selection_rect = self.pending_wire = None

    def handle_pointer(self, pointer: Pointer) -> None:
        self.pointer = pointer
        if pointer.wheel_steps:
            self.camera = self.camera.zoom_by(ZOOM_STEP**pointer.wheel_steps, pointer.position)
        if self._gesture is None and pointer.buttons_pressed:
            self._gesture = self._start_gesture(min(pointer.buttons_pressed))
        # `_gesture` stays None if the generator finishes or raises.
        gesture, self._gesture = self._gesture, None
        try:
            for _ in gesture or ():
                self._gesture = gesture
                break
        finally:
            if self._gesture is None:
                self.cancel()

    def _start_gesture(self, button: int) -> Gesture:
        if button in (RIGHT_BUTTON, MIDDLE_BUTTON) or self.pointer.space:
            return self._pan(button)
        if (minimap := self.get_minimap()) and minimap[0].contains(self.pointer.position):
            return self._drag_minimap(minimap[1])
        if port := self.find_hovered_port():
            return self._drag_wire(port)
        if key := self.scene.find_card(self.cursor_position):
            return self._drag_items(key)
        if link := self.scene.find_link(self.cursor_position, _WIRE_TOLERANCE / self.camera.zoom):
            self.session.select([], link)
            return iter(())
        for key, note in reversed(list(self.scene.notes.items())):
            handle = Rect(*note.rect[2:], *note.rect[2:]).expand(NOTE_HANDLE_SIZE)
            if handle.contains(self.cursor_position):
                return self._resize_note(key, note)
            if note.rect.contains(self.cursor_position) and not self._is_over_group_note(note):
                return self._drag_items(key)
        return self._drag_selection_rect()

    def _is_over_group_note(self, note: Note) -> bool:
        """A note behind cards is dragged by its header; its body starts a box selection."""
        is_below_header = self.cursor_position[1] > note.rect.top + _NOTE_HEADER_HEIGHT
        return is_below_header and any(map(note.rect.intersects, self.scene.rects.values()))

    def _iter_drag_offsets(self, button: int = LEFT_BUTTON) -> Iterator[Point | None]:
        """Yield the drag offset in canvas units, or None until it exceeds the threshold."""
        screen_start = self.pointer.position
        start = self._canvas_point
        has_moved = False
        while True:
            has_moved = has_moved or dist(screen_start, self.pointer.position) > _DRAG_THRESHOLD
            x, y = self._canvas_point
            yield (x - start[0], y - start[1]) if has_moved else None
            if button not in self.pointer.buttons_down:
                return

    def _pan(self, button: int) -> Gesture:
        anchor, offset = self.cursor_position, None
        for offset in self._iter_drag_offsets(button):
            if offset:
                self.camera = self.camera.anchor_at(anchor, self.pointer.position)
            yield
        if button == RIGHT_BUTTON and offset is None:
            notes = (key for key, note in self.scene.notes.items() if note.rect.contains(anchor))
            key = self.scene.find_card(anchor) or next(notes, None)
            link = self.scene.find_link(anchor, _WIRE_TOLERANCE / self.camera.zoom)
            if key not in self.session.selection:
                self.session.select([key] if key else [], None if key else link)
            self._prompts.show_context_menu()

    def _drag_minimap(self, minimap: Camera) -> Gesture:
        for _ in self._iter_drag_offsets():
            centre = self._screen_rect.centre
            self.camera = self.camera.anchor_at(minimap.to_canvas(self.pointer.position), centre)
            yield

    def _drag_selection_rect(self) -> Gesture:
        is_additive = self.pointer.shift or self.pointer.control
        start = self.cursor_position
        previous_selection = self.session.selection if is_additive else frozenset()
        if self.pointer.is_double_click:
            yield from (None for _ in self._iter_drag_offsets())
            return self._prompts.pick_node()
        for offset in self._iter_drag_offsets():
            self.selection_rect = offset and Rect.from_points([start, self._canvas_point])
            yield
        box, scene = self.selection_rect, self.scene
        cards = [key for key, rect in scene.rects.items() if box and box.intersects(rect)]
        notes = [key for key, note in scene.notes.items() if box and box.encloses(note.rect)]
        return self.session.select([*previous_selection, *cards, *notes])

    def _drag_items(self, key: str) -> Gesture:
        session, scene, offset = self.session, self.scene, None
        if self.pointer.shift or self.pointer.control:
            return session.select(session.selection ^ {key})
        if self.pointer.is_double_click and key in scene.cards and scene.cards[key].is_container:
            return session.open_graph((*session.graph_path, key))
        if key not in session.selection:
            session.select([key])
        positions: dict[str, Point] = {}
        notes: dict[str, Note] = {}
        ports = rewiring.get_free_ports(session, key) if session.selection == {key} else ({}, {})
        for offset in self._iter_drag_offsets():
            if offset:
                dx, dy = (round(length / _GRID_STEP) * _GRID_STEP for length in offset)
                for item in filter(session.selection.__contains__, scene.positions):
                    positions[item] = scene.rects[item].translate(dx, dy)[:2]
                for item in session.selection & scene.notes.keys():
                    text, rect = scene.notes[item]
                    notes[item] = Note(text, rect.translate(dx, dy))
                moved = replace(scene, positions={**scene.positions, **positions})
                self._preview = replace(moved, notes={**scene.notes, **notes})
                self.insertion_link = self.find_insertion_link(*ports)
            yield
        if offset and self.insertion_link:
            return rewiring.insert_existing_node(session, key, self.insertion_link)
        if offset:
            return session.move_items(positions, _get_note_boxes(notes))
        return session.select([key])

    def _resize_note(self, key: str, note: Note) -> Gesture:
        self.session.select([key])
        scene, (left, top, _, _), resized = self.scene, note.rect, note
        for offset in self._iter_drag_offsets():
            if offset:
                size = (note.rect.width + offset[0], note.rect.height + offset[1])
                width, height = map(max, size, MIN_NOTE_SIZE, strict=True)
                resized = Note(note.text, Rect.from_size(left, top, width, height))
                self._preview = replace(scene, notes={**scene.notes, key: resized})
            yield
        if resized != note:
            self.session.move_items({}, _get_note_boxes({key: resized}))

    def _drag_wire(self, port: PortRef) -> Gesture:
        """Drag a new wire from `port`, or detach its existing one. A click selects the port."""
        session, scene = self.session, self.scene
        detached = next((link for link in scene.links if link.target == port), None)
        for offset in self._iter_drag_offsets():
            if offset and not self.pending_wire:
                self.pending_wire = PendingWire(session, detached.source if detached else port)
                links = [link for link in scene.links if link != detached]
                self._preview = replace(scene, links=links)
            yield
        if self.pending_wire:
            self._drop_wire(self.pending_wire, detached)
        else:
            session.select([port.card], port=port)

    def find_drop_targets(self, wire: PendingWire) -> tuple[list[PortRef], str]:
        """Return the ports under the cursor that accept `wire`, and an error if none does."""
        port = self.find_hovered_port()
        key = self.scene.find_card(self._canvas_point)
        if port and port != wire.anchor:
            error = wire.get_port_error(port)
            return [] if error else [port], error
        if port or not key:
            return [], ""
        targets = wire.find_targets(key)
        return targets, "" if targets else wire.get_card_error(key)

    def _drop_wire(self, wire: PendingWire, detached: Link | None) -> None:
        (targets, error), anchor = self.find_drop_targets(wire), wire.anchor
        if error:
            self.session.log_message(f"Not connected. {error}", "error")
            port = self.find_hovered_port()
            key = port.card if port else self.scene.find_card(self._canvas_point)
            if key and (link := wire.find_convertible_link(key, port)):
                self._prompts.offer_converters(link)
        elif detached and detached.target in targets:
            return
        elif len(targets) == 1 and targets[0] in wire.compatible_ports:
            source, target = (anchor, targets[0]) if anchor.is_output else (targets[0], anchor)
            operations.connect_ports(self.session, source, target, detached and detached.target)
        elif targets:
            self._prompts.pick_port(anchor, targets)
        elif detached:
            operations.disconnect_port(self.session, detached.target)
        elif self.is_cursor_inside and not self.find_hovered_port():
            self._prompts.pick_node(anchor)


def _get_note_boxes(notes: dict[str, Note]) -> dict[str, tuple[float, ...]]:
    return {key: (rect.left, rect.top, rect.width, rect.height) for key, (_, rect) in notes.items()}
