"""Displays a table, with search, sorting, statistics, copying and export."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count
from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import Point
from cogloom.gui.scene.painting import paint_tooltip
from cogloom.gui.state.session import Session
from cogloom.gui.toolkit.surface import Surface
from cogloom.gui.toolkit.widgets import Container
from cogloom.gui.viewers.grid import ROW_HEIGHT, Grid
from cogloom.gui.widgets.ui_context import UiContext

if TYPE_CHECKING:
    from cogloom.gui.viewers.table_model import TableModel

_MAX_COPIED_CELLS = 2_000_000
_TOOLTIP_DELAY_SECONDS = 0.45
_ARROW_STEPS = {"Up": (-1, 0), "Down": (1, 0), "Left": (0, -1), "Right": (0, 1)}


class TableViewer:
    def __init__(
        self,
        toolbar: Container,
        body: Container,
        ui: UiContext,
        session: Session,
        model: TableModel,
        select_names: Callable[[str, list[str]], object],
    ):
        """`select_names` receives the lower-case name and selected cells of a text column."""
        self._select_names = select_names
        self._shared_cells: object = None
        self._ui, self._session, self._data_model = ui, session, model
        self.grid = Grid(model)
        self._shows_statistics = False
        toolbar.add_text_input("search table", self._set_query, width=170).set_placeholder("Search")
        self._statistics_button = toolbar.add_flat_button("Statistics", self._toggle_statistics)
        toolbar.add_flat_button("Copy", self.copy_selection, "Copy the selection, or all cells")
        toolbar.add_flat_button("Export\N{HORIZONTAL ELLIPSIS}", self._export_table)
        self._size_label = toolbar.add_text("", ui.theme.muted)
        self.surface = Surface(body)
        self._cell_layer, self._overlay = self.surface.add_layer(), self.surface.add_layer()
        self._drawn_version: object = None
        self._hover: tuple[Point, float, str] = ((0, 0), 0, "")
        self._set_model(model)

    def _set_model(self, model: TableModel) -> None:
        is_same_frame = model.frame is self.grid.model.frame
        self.grid = self.grid if is_same_frame else Grid(model)
        is_same_query = model.query == self.grid.model.query
        self.grid.set_model(model, self.grid.scroll_offset[1] if is_same_query else 0)
        if not self._shows_statistics:
            self._data_model = model
        shape = (len(self._data_model.rows), len(self._data_model.columns))
        sizes = zip(shape, self._data_model.frame.shape, ("row", "column"), strict=True)
        texts = (f"{n:,} of " * (n < total) + format_count(total, noun) for n, total, noun in sizes)
        self._size_label.set_value(", ".join(texts))

    def _filter_and_sort(self, query: str, sort_order: tuple[int, bool] | None) -> None:
        compute = partial(self.grid.model.filter_and_sort, query, sort_order)
        self._ui.loader.submit(("page", self), compute, self._set_model)

    def _set_query(self, text: str) -> None:
        self._filter_and_sort(text, self.grid.model.sort_order)

    def _cycle_sort_order(self, column: int) -> None:
        """Cycle through ascending, descending and unsorted."""
        model = self.grid.model
        frame_column = int(model.columns[column])
        next_orders = {(frame_column, False): (frame_column, True), (frame_column, True): None}
        sort_order = next_orders.get(model.sort_order or (-1, False), (frame_column, False))
        self._filter_and_sort(model.query, sort_order)

    def _toggle_statistics(self) -> None:
        data_model, self._shows_statistics = self._data_model, not self._shows_statistics
        self._statistics_button.set_variant("selected" if self._shows_statistics else "flat")
        compute = data_model.compute_statistics if self._shows_statistics else lambda: data_model
        self._ui.loader.submit(("page", self), compute, self._set_model)

    def copy_selection(self) -> None:
        rows, columns = self.grid.get_selected_slices()
        cell_count = (rows.stop - rows.start) * (columns.stop - columns.start)
        if cell_count > _MAX_COPIED_CELLS:
            cause = f"cannot copy {cell_count:,} cells; the limit is {_MAX_COPIED_CELLS:,}."
            raise InputError(cause, "Select fewer cells, or export the table.")

        def on_formatted(text: str) -> None:
            self._ui.window.set_clipboard(text.removesuffix("\n"))
            self._session.log_message(f"Copied {format_count(cell_count, 'cell')}.")

        text = partial(self.grid.model.to_text, rows, columns, header=not self.grid.selection)
        self._ui.loader.submit("copy", text, on_formatted)

    def _export_table(self) -> None:
        def write(path: Path) -> None:
            on_done = partial(self._session.log_message, f"Wrote {path}", "success")
            self._ui.loader.submit(path, partial(self.grid.model.export, path), lambda _: on_done())

        directory = self._session.file.directory
        self._ui.choose_new_file("Export table", directory, [".csv", ".tsv"], write)

    def handle_key(self, key: str) -> bool:
        """Return whether `key` was consumed."""
        page_size, row_count = self.grid.visible_row_count, len(self.grid.model.rows)
        row_steps = {"PageUp": -page_size, "PageDown": page_size}
        row_steps |= {"Home": -row_count, "End": row_count}
        if key in _ARROW_STEPS or key in row_steps:
            self.grid.move_selection(*_ARROW_STEPS.get(key) or (row_steps[key], 0))
        elif key == "Ctrl+C":
            self.copy_selection()
        elif key == "Ctrl+A":
            self.grid.selection = ((0, 0), (row_count - 1, len(self.grid.model.columns) - 1))
        else:
            # Consume the keys that would otherwise delete the selected node.
            return key in ("Delete", "Backspace", "Ctrl+X")
        return True

    def update(self, size: Point) -> None:
        grid, pointer = self.grid, self.surface.to_local_pointer(self._ui.window.mouse)
        self.surface.resize(*size)
        grid.size = self.surface.size
        if (column := grid.handle_pointer(pointer)) is not None:
            self._cycle_sort_order(column)
        self._share_selection()
        last_position, hover_start, last_text = self._hover
        if grid.version != self._drawn_version:
            self._drawn_version, last_position = grid.version, (-1, -1)
            self._cell_layer.draw(grid.paint(self._ui.theme))
        hover_start = hover_start if last_position == pointer.position else time.monotonic()
        is_hovering = pointer.is_inside and time.monotonic() - hover_start > _TOOLTIP_DELAY_SECONDS
        text = self._get_tooltip(pointer.position) if is_hovering else ""
        if text != last_text:
            shapes = paint_tooltip(text, pointer.position, size, self._ui.theme) if text else ()
            self._overlay.draw(shapes)
        self._hover = (pointer.position, hover_start, text)

    def _share_selection(self) -> None:
        grid = self.grid
        if grid.selection and grid.selection != self._shared_cells:
            rows, columns = grid.get_selected_slices()
            column = columns.start
            if columns.stop == column + 1 and not grid.model.is_numeric(column):
                kind = grid.model.get_column_name(column).casefold()
                self._select_names(kind, grid.model.format_cells(column, rows))
        self._shared_cells = grid.selection

    def _get_tooltip(self, point: Point) -> str:
        """Return the header's name, or the full text of a truncated cell."""
        model, cell = self.grid.model, self.grid.find_cell(point)
        if cell is None:
            return ""
        if point[1] < ROW_HEIGHT:
            return f"{model.get_column_name(cell[1])}\nClick to sort."
        text = "".join(model.format_cells(cell[1], slice(cell[0], cell[0] + 1)))[:2000]
        return text if fonts.measure_text(text, 16) > self.grid.get_text_width(cell[1]) else ""
