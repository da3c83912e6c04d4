"""The canvas panel and its breadcrumb bar."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf

from cogloom.engine.document.names import format_label, get_node_title
from cogloom.engine.document.tree import OUTPUTS_ID
from cogloom.engine.planning.plan import Step
from cogloom.engine.port_types import format_type
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Box, Point, Rect, Shape, make_icon, make_text_lines
from cogloom.gui.interaction.gestures import GestureController
from cogloom.gui.interaction.renderer import CanvasRenderer
from cogloom.gui.scene.model import (
    CARD_WIDTH,
    HEADER_HEIGHT,
    NEW_PORT,
    PORT_ROW_HEIGHT,
    Link,
    PortRef,
)
from cogloom.gui.state import operations, rewiring
from cogloom.gui.state.catalog import PaletteEntry, list_palette_entries, search_entries
from cogloom.gui.state.session import LogMessage, Session
from cogloom.gui.system.change_tracker import ChangeTracker
from cogloom.gui.toolkit.surface import Surface
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.widgets.popups import MenuItem
from cogloom.gui.widgets.ui_context import UiContext

_BREADCRUMB_HEIGHT = 37
_MAX_CONVERTERS = 4
_TOOLTIP_DELAY_SECONDS, _TOAST_SECONDS = 0.45, 8


class CanvasPanel:
    def __init__(
        self, parent: Container, ui: UiContext, session: Session, on_menu: Callable[[], object]
    ):
        self._ui, self._session, self.show_context_menu = ui, session, on_menu
        self.gestures = GestureController(session, self)
        self._renderer = CanvasRenderer(self.gestures, ui.theme)
        self.panel = parent.add_panel()
        self._breadcrumb = self.panel.add_panel("transparent")
        self._viewport = self.panel.add_panel("canvas")
        self.surface = Surface(self._viewport)
        self._grid_layer, *self._layers, self._minimap, self._overlay = (
            self.surface.add_layer() for _ in range(6)
        )
        self._has_changed = ChangeTracker()
        self._moved_at = self._toast_at = 0.0
        self._message_count = len(session.log)

    def set_rect(self, rect: Rect) -> None:
        self.panel.set_rect(rect)
        self._breadcrumb.set_rect(Rect(6, 5, rect.width - 6, _BREADCRUMB_HEIGHT - 3))
        viewport = Rect(1, _BREADCRUMB_HEIGHT, rect.width - 1, rect.height - 1)
        self._viewport.set_rect(viewport)
        self.surface.resize(viewport.width, viewport.height)
        self.gestures.size = self.surface.size

    def update(self, dragged_entry: PaletteEntry | None) -> None:
        session, gestures, now = self._session, self.gestures, time.monotonic()
        pointer = self.surface.to_local_pointer(self._ui.window.mouse)
        if pointer.position != gestures.pointer.position or pointer.wheel_steps:
            self._moved_at = now
        if self._ui.window.mouse.buttons_pressed:
            self._moved_at, self._toast_at = inf, 0
        gestures.is_minimap_enabled = self._ui.preferences.minimap
        gestures.handle_pointer(pointer)
        if gestures.is_idle:
            ports = dragged_entry.ports if dragged_entry and gestures.is_cursor_inside else ({}, {})
            gestures.insertion_link = gestures.find_insertion_link(*ports)
        if len(session.log) > self._message_count:
            self._message_count, self._toast_at = len(session.log), now

        camera, renderer = gestures.camera, self._renderer
        content = (gestures.scene, session.revision, gestures.size)
        needs_redraw = self._has_changed(
            "content", *content, camera.zoom, renderer.get_render_region()
        )
        if self._has_changed("records", *content, session.client.revision):
            needs_redraw |= renderer.invalidate_statuses()
            self._update_breadcrumb()
        if needs_redraw:
            for layer, sprites in zip(self._layers, renderer.build_layers(), strict=True):
                layer.sync_sprites(sprites, camera.zoom, camera.offset)
        else:
            self._layers[-1].update_sprites(renderer.iter_outdated_cards())
        view = (gestures.scene, camera, gestures.size, session.revision)
        if self._has_changed("view", *view, gestures.is_minimap_enabled):
            grid_sprites, offset = renderer.build_grid_sprites()
            self._grid_layer.sync_sprites(grid_sprites, offset=offset)
            for layer in self._layers:
                layer.set_offset(camera.offset)
            self._minimap.sync_sprites(renderer.build_minimap_sprites())
        is_hovering = now - self._moved_at > _TOOLTIP_DELAY_SECONDS
        has_toast = self._toast_at and now - self._toast_at < _TOAST_SECONDS
        toast = session.log[-1] if has_toast else None
        if self._has_changed("overlay", *view, pointer, is_hovering, toast, gestures.is_idle):
            self._overlay.draw([*self._paint_toast(toast), *renderer.paint_overlay(is_hovering)])

    def _paint_toast(self, message: LogMessage | None) -> Iterator[Shape]:
        if message is None:
            return
        theme, (width, height) = self._ui.theme, self.gestures.size
        icon, colour = {
            "info": ("circle_info", theme.accent),
            "success": ("circle_check", theme.success),
            "error": ("circle_exclamation", theme.error),
        }[message.level]
        lines = fonts.wrap_text(message.text, min(width - 230, 640), 16, 3)
        size = (max(fonts.measure_text(text, 16) for text in lines) + 48, 16 * len(lines) + 16)
        rect = Rect.from_size(10, height - size[1] - 10, *size)
        yield Box(rect, theme.tint_panel(colour, 0.1), colour, 7)
        yield make_icon((rect.left + 18, rect.top + 16), icon, 14, colour)
        yield from make_text_lines(rect.left + 33, rect.top + 7.5, lines, 16, theme.text)

    def _update_breadcrumb(self) -> None:
        session, graph_path = self._session, self._session.graph_path
        paths = [graph_path[:depth] for depth in range(len(graph_path) + 1)]
        specs = map(session.analysis.get_spec, paths[1:])
        titles = [session.file.name, *map(get_node_title, specs)]
        loops = session.analysis.get_enclosing_loops(graph_path)
        labels = dict(zip(loops, session.progress.get_labels(loops), strict=True))
        labels = {loop: label for loop, label in labels.items() if label != ""}
        choices = [session.progress.get_iterations(loop) for loop in labels]
        width = self.gestures.size[0]
        if not self._has_changed("breadcrumb", paths, titles, width, *labels.values(), choices):
            return
        self._breadcrumb.clear()
        row = self._breadcrumb.add_row(0)
        open_parent = partial(session.open_graph, graph_path[:-1], graph_path[-1:])
        button = row.add_icon_button("arrow_left", "Go to parent (Esc)", open_parent)
        button.set_enabled(bool(graph_path))
        for label in labels.values():
            width -= (130 if isinstance(label, int) else 90) + fonts.measure_text(
                str(label)[:16], 17
            )
        short_titles = _truncate_titles(titles, width - 40 - 24 * len(paths))
        for path, title, short_title in zip(paths, titles, short_titles, strict=True):
            if path:
                row.add_text("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}", self._ui.theme.muted)
            open_graph = partial(session.open_graph, path, graph_path[len(path) :][:1])
            button = row.add_flat_button(short_title, open_graph, title * (short_title != title))
            button.set_font("bold" if path == graph_path else "regular")
            for loop in (loop for loop in labels if loop.body_path == path):
                self._add_stepper(row, loop, labels[loop])

    def _add_stepper(self, row: Container, loop: Step, label: int | str) -> None:
        """Add the buttons that select which iteration of `loop` is displayed."""
        iterations = self._session.progress.get_iterations(loop)
        assert iterations
        labels, select = iterations.labels, partial(self._session.select_iteration, loop.path)
        noun = getattr(loop.settings.get("column"), "value", "iteration")

        def format_iteration(label: int | str) -> str:
            return f"{noun} {label}" if isinstance(label, int) else label

        def show_choices() -> None:
            items = [MenuItem(format_iteration(label), partial(select, label)) for label in labels]
            self._ui.popups.show_choices(f"Select {noun}", items)

        def add_arrow(icon: str, tooltip: str, delta: int) -> None:
            neighbour = labels[(labels.index(label) + delta) % len(labels)]
            row.add_icon_button(icon, tooltip, partial(select, neighbour)).set_visible(
                len(labels) > 1
            )

        add_arrow("chevron_left", f"Previous {noun}", -1)
        button = row.add_button(fonts.truncate_text(format_iteration(label), 120, 17), show_choices)
        button.set_variant("selected").set_tooltip(f"Select the {noun} to inspect")
        add_arrow("chevron_right", f"Next {noun}", 1)
        row.add_spacer(width=4)

    def _get_new_card_position(self) -> Point:
        x, y = self.gestures.cursor_position
        return x - CARD_WIDTH / 2, y - HEADER_HEIGHT / 2

    def drop_node(self, entry: PaletteEntry) -> None:
        if link := self.gestures.insertion_link:
            rewiring.insert_entry(self._session, entry, link)
            self.gestures.reveal_selection()
        elif self.gestures.is_cursor_inside:
            operations.add_node(self._session, entry, self._get_new_card_position())

    def append_node(self, entry: PaletteEntry) -> None:
        session, link = self._session, self._session.selected_link
        if link and rewiring.match_link_ports(session, link, *entry.ports):
            rewiring.insert_entry(session, entry, link)
        else:
            operations.append_node(session, entry, self._get_new_card_position())
        self.gestures.reveal_selection()

    def pick_node(self, anchor: PortRef | None = None) -> None:
        session, (x, y) = self._session, self.gestures.cursor_position
        entries, position, title = list_palette_entries(), self._get_new_card_position(), "Add node"
        if anchor:
            entries = [e for e in entries if operations.find_compatible_port(session, e, anchor)]
            left = x if anchor.is_output else x - CARD_WIDTH
            position = (left, y - HEADER_HEIGHT - PORT_ROW_HEIGHT / 2)
            type_name = format_label(format_type(session.scene.get_port(anchor).type))
            title = f"Nodes with {'input' if anchor.is_output else 'output'} {type_name}"

        add = partial(operations.add_node, session, position=position, wired_to=anchor)
        self._pick_entry(title, entries, add)

    def _pick_entry(
        self,
        title: str,
        entries: Sequence[PaletteEntry],
        on_select: Callable[[PaletteEntry], object],
    ) -> None:
        def find_items(query: str) -> Iterator[MenuItem]:
            for entry in search_entries(entries, query):
                select = partial(on_select, entry)
                yield MenuItem(entry.title, select, badge=entry.badge, tooltip=entry.summary)

        self._ui.popups.show_search(title, find_items)

    def pick_insertion(self) -> None:
        session, link = self._session, self._session.selected_link
        assert link
        entries = [
            e for e in list_palette_entries() if rewiring.match_link_ports(session, link, *e.ports)
        ]
        self._pick_entry("Insert node", entries, partial(rewiring.insert_entry, session, link=link))

    def pick_replacement(self) -> None:
        session, (node_id,) = self._session, self._session.selected_nodes
        card = session.scene.cards[node_id]
        input_types, output_types = (
            {port.type for port in side} for side in (card.inputs, card.outputs)
        )

        def count_differing_types(entry: PaletteEntry) -> int:
            inputs, outputs = entry.ports
            return len(input_types ^ {*inputs.values()}) + len(output_types ^ {*outputs.values()})

        entries = sorted(list_palette_entries(), key=count_differing_types)
        replace = partial(rewiring.replace_node, session, node_id)
        self._pick_entry(f"Replace {card.title}", entries, replace)

    def offer_converters(self, link: Link) -> None:
        entries = rewiring.find_converters(self._session, link)[:_MAX_CONVERTERS]
        insert = partial(rewiring.insert_entry, self._session, link=link)
        self._ui.popups.show_menu(
            [MenuItem(f"Connect through {e.title}", partial(insert, e)) for e in entries]
        )

    def pick_port(self, anchor: PortRef, targets: Sequence[PortRef]) -> None:
        def make_item(port_ref: PortRef) -> MenuItem:
            pair = (anchor, port_ref) if anchor.is_output else (port_ref, anchor)
            new_port_label = "Add as output" if port_ref.card == OUTPUTS_ID else "Add as input"
            label = new_port_label if port_ref.port == NEW_PORT else f"Connect to {port_ref.port}"
            return MenuItem(label, partial(operations.connect_ports, self._session, *pair))

        self._ui.popups.show_menu([make_item(port_ref) for port_ref in targets])


def _truncate_titles(titles: Sequence[str], max_width: float) -> list[str]:
    """Fit `titles` into `max_width`, truncating the outermost containers first."""
    truncated = list(titles)
    for index, title in enumerate(titles):
        others = truncated[:index] + truncated[index + 1 :]
        other_width = sum(fonts.measure_text(other, 17, "bold") for other in others)
        truncated[index] = fonts.truncate_text(title, max(max_width - other_width, 18), 17, "bold")
    return truncated
