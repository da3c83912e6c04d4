"""Renders the canvas as sprite layers, culled to the viewport and redrawn only on change."""

import time
from collections.abc import Hashable, Iterator
from functools import partial

from cogloom.engine.document.leaks import find_leaking_edges
from cogloom.engine.document.tree import INPUTS_ID, OUTPUTS_ID
from cogloom.engine.port_types import format_type
from cogloom.gui.execution.status import NodeStatus
from cogloom.gui.graphics.shapes import (
    Box,
    Disc,
    Point,
    Rect,
    Shape,
    Sprite,
    make_centred_label,
    make_icon,
)
from cogloom.gui.graphics.theme import Theme, apply_opacity
from cogloom.gui.interaction.gestures import GestureController
from cogloom.gui.interaction.pending_wire import PendingWire
from cogloom.gui.scene import painting
from cogloom.gui.scene.camera import Camera
from cogloom.gui.scene.model import NEW_PORT, PortRef, Scene

Sprites = dict[Hashable, Sprite]
_CULLING_MARGIN = 90
_REGION_MARGIN = 120
_STATUS_BUDGET_SECONDS = 0.0015
_DOT_SPACING = 40
_MIN_READABLE_ZOOM = 0.65
_BOUNDARY_TOOLTIPS = {
    INPUTS_ID: "Inputs of this container. Drag from a port to connect it.",
    OUTPUTS_ID: "Outputs of this container. Drop a wire here to add one.",
}


class CanvasRenderer:
    def __init__(self, gestures: GestureController, theme: Theme) -> None:
        self._gestures, self._session, self._theme = gestures, gestures.session, theme
        self._statuses: dict[str, NodeStatus] = {}
        self._outdated_cards: dict[str, None] = {}
        self._status_key: object = None
        self._card_by_fingerprint: dict[str, str] = {}
        self._region, self._region_zoom = Rect(0, 0, 0, 0), 0.0

    def get_status(self, key: str) -> NodeStatus | None:
        session = self._session
        if key in _BOUNDARY_TOOLTIPS:
            return None
        if key not in self._statuses:
            self._statuses[key] = session.progress.get_status((*session.graph_path, key))
        return self._statuses[key]

    def invalidate_statuses(self) -> bool:
        """Mark the cards whose steps changed. Return whether all cards must be redrawn at once."""
        session, changed = self._session, self._session.client.pop_changed_fingerprints()
        analysis, path = session.analysis, session.graph_path
        status_key = (analysis, path, *session.selected_iterations.items())
        if status_key != self._status_key:
            self._status_key, changed = status_key, None
            steps = (step for step in analysis.steps_under[path] if step.visible_path != path)
            self._card_by_fingerprint = {analysis.fingerprints[s]: s.path[len(path)] for s in steps}
        if changed is None:
            self._statuses.clear()
            self._outdated_cards.clear()
        elif changed <= self._card_by_fingerprint.keys():
            self._outdated_cards |= dict.fromkeys(self._card_by_fingerprint[f] for f in changed)
        else:
            self._outdated_cards |= dict.fromkeys(self._statuses)
        return changed is None

    def iter_outdated_cards(self) -> Iterator[tuple[str, Sprite]]:
        """Yield the marked cards, oldest first, until this frame's time budget is spent."""
        deadline = time.perf_counter() + _STATUS_BUDGET_SECONDS
        viewport, rects = self._region.expand(_CULLING_MARGIN), self._gestures.scene.rects
        while self._outdated_cards and time.perf_counter() < deadline:
            del self._outdated_cards[key := next(iter(self._outdated_cards))]
            self._statuses.pop(key, None)
            if key in rects and viewport.intersects(rects[key]):
                yield key, self._build_card_sprite(key)

    def _build_card_sprite(self, key: str) -> Sprite:
        scene = self._gestures.scene
        version = (scene.cards[key], self.get_status(key), key in self._session.selection)
        paint = partial(painting.paint_card, *version, self._region_zoom, self._theme)
        return Sprite(version, paint, scene.positions[key])

    def build_grid_sprites(self) -> tuple[Sprites, Point]:
        """Return the dot grid and its offset, which is less than one grid step."""
        (width, height), camera = self._gestures.size, self._gestures.camera

        def paint_dots() -> Iterator[Shape]:
            for x in range(-_DOT_SPACING, int(width), _DOT_SPACING):
                for y in range(-_DOT_SPACING, int(height), _DOT_SPACING):
                    yield Box(Rect.from_size(x, y, 2, 2), apply_opacity(self._theme.wire, 0.25))

        offset = (camera.offset[0] % _DOT_SPACING, camera.offset[1] % _DOT_SPACING)
        return {"dots": Sprite((width, height), paint_dots)}, offset

    def get_render_region(self) -> Rect:
        """Return the viewport plus a margin, so that most frames of a pan redraw nothing."""
        camera = self._gestures.camera
        viewport = camera.get_viewport(self._gestures.size)
        if camera.zoom != self._region_zoom or not self._region.encloses(viewport):
            self._region = viewport.expand(_REGION_MARGIN / camera.zoom)
            self._region_zoom = camera.zoom
        return self._region

    def build_layers(self) -> tuple[Sprites, Sprites, Sprites]:
        """Return the sprites of the notes, the wires and the cards."""
        scene, camera, theme = self._gestures.scene, self._gestures.camera, self._theme
        selection, zoom = self._session.selection, camera.zoom
        viewport = self.get_render_region().expand(_CULLING_MARGIN)
        notes: Sprites = {}
        wires: Sprites = {}
        cards: Sprites = {}
        for key, note in scene.notes.items():
            paint = partial(painting.paint_note, note, key in selection, theme)
            notes[key] = Sprite((note, key in selection), paint, note.rect[:2])
        leaking_edges = find_leaking_edges(self._session.analysis, self._session.graph_path)
        for link, route in scene.routes.items():
            if viewport.intersects(route.bounds):
                is_selected = link == self._session.selected_link
                is_highlighted = is_selected or any(port.card in selection for port in link)
                port_type = scene.get_port(link.source).type
                colour = theme.accent if is_selected else painting.get_type_colour(port_type, theme)
                if (link.source.card, link.target.card) in leaking_edges:
                    colour, is_highlighted = theme.error, True
                colour = apply_opacity(colour, 1 if is_highlighted else 0.7)
                arguments = (route.waypoints, colour, zoom, is_highlighted)
                wires[link] = Sprite(arguments, partial(painting.paint_wire, *arguments))
        for key, rect in scene.rects.items():
            if viewport.intersects(rect):
                cards[key] = self._build_card_sprite(key)
        return notes, wires, cards

    def build_minimap_sprites(self) -> Sprites:
        if (minimap := self._gestures.get_minimap()) is None:
            return {}
        (frame, camera), theme, scene = minimap, self._theme, self._gestures.scene
        # Do not redraw the minimap during a drag.
        committed_scene = self._session.scene
        viewport = _to_screen_rect(self._gestures.camera.get_viewport(self._gestures.size), camera)
        clipped = Rect(
            *map(max, viewport[:2], frame[:2], strict=True),
            *map(min, viewport[2:], frame[2:], strict=True),
        )
        marker = Box(clipped, apply_opacity(theme.accent, 0.1), theme.accent, 2)
        markers = [marker] if viewport.intersects(frame) else []
        paint = partial(_paint_minimap, scene, frame, camera, theme)
        return {
            "map": Sprite((committed_scene, frame), paint),
            "view": Sprite((clipped, committed_scene, frame), lambda: markers),
        }

    def paint_overlay(self, show_tooltip: bool) -> Iterator[Shape]:
        """Paint hover and drag feedback in screen coordinates."""
        gestures, theme = self._gestures, self._theme
        camera, scene, port = gestures.camera, gestures.scene, self._session.selected_port
        if not scene.cards.keys() - _BOUNDARY_TOOLTIPS.keys() and not scene.notes:
            x, y = gestures.size[0] / 2, gestures.size[1] / 2 + 20
            yield make_icon((x, y - 30), "hand_pointer", 22, theme.wire)
            hint = "Drag a node from the palette, or double-click to search."
            yield make_centred_label((x, y), hint, 17, theme.muted)
        if gestures.selection_rect:
            rect = _to_screen_rect(gestures.selection_rect, camera)
            yield Box(rect, apply_opacity(theme.accent, 0.08), theme.accent, 2)
        if port and port.card in scene.cards and port[1:] in scene.cards[port.card].port_offsets:
            yield self._make_port_ring(port, 0)
        if gestures.insertion_link and gestures.insertion_link in scene.routes:
            waypoints = map(camera.to_screen, scene.routes[gestures.insertion_link].waypoints)
            yield from painting.paint_wire(list(waypoints), theme.accent, 1, True)
        if gestures.pending_wire:
            yield from self._paint_pending_wire(gestures.pending_wire)
        elif gestures.pointer.is_inside and gestures.is_idle:
            text, cursor = "", gestures.pointer.position
            if port_ref := gestures.find_hovered_port():
                yield self._make_port_ring(port_ref, 0.25)
                text = self._get_port_tooltip(port_ref)
            elif key := scene.find_card(gestures.cursor_position):
                text = self._get_card_tooltip(key)
            if show_tooltip and text:
                yield from painting.paint_tooltip(text, cursor, gestures.size, theme)

    def _make_port_ring(self, port_ref: PortRef, opacity: float) -> Disc:
        camera, accent = self._gestures.camera, self._theme.accent
        centre = camera.to_screen(self._gestures.scene.get_port_position(port_ref))
        return Disc(centre, max(6, 10 * camera.zoom), apply_opacity(accent, opacity), accent, 1.5)

    def _paint_pending_wire(self, wire: PendingWire) -> Iterator[Shape]:
        gestures, theme = self._gestures, self._theme
        camera, scene, cursor = gestures.camera, gestures.scene, gestures.pointer.position
        targets, error = gestures.find_drop_targets(wire)
        viewport = camera.get_viewport(gestures.size)
        for port in wire.compatible_ports:
            if viewport.contains(scene.get_port_position(port)):
                yield self._make_port_ring(port, 0.25)
        is_snapped = len(targets) == 1 and targets[0] in wire.compatible_ports
        start = camera.to_screen(scene.get_port_position(wire.anchor))
        end = camera.to_screen(scene.get_port_position(targets[0])) if is_snapped else cursor
        waypoints = [start, end] if wire.anchor.is_output else [end, start]
        yield from painting.paint_wire(waypoints, theme.error if error else theme.accent, 1, True)
        if error:
            yield from painting.paint_tooltip(error, cursor, gestures.size, theme, is_error=True)

    def _get_port_tooltip(self, port_ref: PortRef) -> str:
        if port_ref.port == NEW_PORT:
            direction = "output" if port_ref.card == OUTPUTS_ID else "input"
            return f"Drop a wire here to add an {direction}."
        port = self._gestures.scene.get_port(port_ref)
        action = "Click to view its value." if port.is_filled else "Not connected."
        return f"{port.name}: {format_type(port.type)}{', optional' * port.is_optional}\n{action}"

    def _get_card_tooltip(self, key: str) -> str:
        card, status = self._gestures.scene.cards[key], self.get_status(key)
        if status is None:
            return _BOUNDARY_TOOLTIPS[key]
        is_small = self._gestures.camera.zoom < _MIN_READABLE_ZOOM
        summary = [card.title, status.text or status.state.value] * is_small
        hint = "Double-click to open it." if card.is_container else ""
        return "\n".join(filter(None, [*summary, status.error_message, hint]))


def _to_screen_rect(rect: Rect, camera: Camera) -> Rect:
    return Rect(*camera.to_screen(rect[:2]), *camera.to_screen(rect[2:]))


def _paint_minimap(scene: Scene, frame: Rect, camera: Camera, theme: Theme) -> Iterator[Shape]:
    yield Box(frame, apply_opacity(theme.panel, 0.93), theme.border, 6)
    for key, rect in scene.rects.items():
        badge = scene.cards[key].badge
        colour = badge.colour if badge else theme.wire
        yield Box(_to_screen_rect(rect, camera), apply_opacity(colour, 0.75))
