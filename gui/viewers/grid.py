"""Paints the visible cells of a table and handles scrolling and selection.

Scroll offsets count rows and columns, not pixels, so cost and precision are independent of size.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cogloom.gui.graphics import fonts
from cogloom.gui.graphics.shapes import (
    LEFT_BUTTON,
    Box,
    Label,
    Point,
    Pointer,
    Rect,
    Shape,
    make_icon,
)
from cogloom.gui.graphics.theme import Theme, apply_opacity, blend_colours

if TYPE_CHECKING:
    from cogloom.gui.viewers.table_model import TableModel

ROW_HEIGHT, _SCROLLBAR_WIDTH, _FONT_SIZE, _PADDING = 23, 12, 16, 9
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH, _SAMPLED_ROW_COUNT = 58, 340, 60
Cell = tuple[int, int]


@dataclass
class _Scrollbar:
    """Scrollbar for the rows (`axis` 0) or the columns (`axis` 1)."""

    track: Rect
    axis: int
    offset: int
    max_offset: int
    visible_count: int

    @property
    def _extent(self) -> tuple[float, float, float]:
        start, end = self.track[1 - self.axis], self.track[3 - self.axis]
        visible_fraction = self.visible_count / (self.max_offset + self.visible_count)
        length = max(28, (end - start) * visible_fraction)
        return start, length, max(end - start - length, 1)

    def get_thumb_rect(self) -> Rect:
        start, length, travel = self._extent
        start += travel * self.offset / self.max_offset
        if self.axis:
            return self.track._replace(left=start, right=start + length).expand(-2.5)
        return self.track._replace(top=start, bottom=start + length).expand(-2.5)

    def get_offset_at(self, point: Point) -> int:
        start, length, travel = self._extent
        return round((point[1 - self.axis] - start - length / 2) / travel * self.max_offset)


class Grid:
    def __init__(self, model: TableModel) -> None:
        self.size: Point = (600, 200)
        self._widths: dict[int, float] = {}
        self.set_model(model)

    def set_model(self, model: TableModel, first_column: int = 0) -> None:
        self.model = model
        self.scroll_offset = [0, min(first_column, max(len(model.columns) - 1, 0))]
        self.selection: tuple[Cell, Cell] | None = None
        self._drag_target: int | str | None = None

    @property
    def version(self) -> object:
        return (self.model, self.size, *self.scroll_offset, self.selection)

    @property
    def visible_row_count(self) -> int:
        return max(1, int((self.size[1] - _SCROLLBAR_WIDTH) / ROW_HEIGHT) - 1)

    def get_selected_slices(self) -> tuple[slice, slice]:
        """Return the selected rows and columns, or all of them if there is no selection."""
        if not self.selection:
            return slice(0, len(self.model.rows)), slice(0, len(self.model.columns))
        ranges = zip(*self.selection, strict=True)
        rows, columns = (slice(min(pair), max(pair) + 1) for pair in ranges)
        return rows, columns

    def scroll_to(self, axis: int, offset: int) -> None:
        self.scroll_offset[axis] = min(max(offset, 0), self._get_max_offset(axis))

    def move_selection(self, row_delta: int, column_delta: int) -> None:
        """Move the selected cell and scroll it into view."""
        row, column = self.selection[1] if self.selection else self.scroll_offset
        self._select_cell((row + row_delta, column + column_delta), extend=False)

    def handle_pointer(self, pointer: Pointer) -> int | None:
        """Apply `pointer`. Return the column whose header was clicked, if any."""
        if pointer.wheel_steps:
            axis = int(pointer.shift)
            delta = round(pointer.wheel_steps * (1 if axis else 3))
            self.scroll_to(axis, self.scroll_offset[axis] - delta)
        bars = {bar.axis: bar for bar in self._iter_scrollbars()}
        if LEFT_BUTTON in pointer.buttons_pressed:
            axes = (axis for axis, bar in bars.items() if bar.track.contains(pointer.position))
            self._drag_target = next(axes, None)
            if self._drag_target is None and (cell := self.find_cell(pointer.position)):
                if pointer.position[1] < ROW_HEIGHT:
                    return cell[1]
                self._drag_target = "cells"
                self._select_cell(cell, extend=pointer.shift)
        if LEFT_BUTTON not in pointer.buttons_down:
            self._drag_target = None
        elif isinstance(self._drag_target, int) and self._drag_target in bars:
            bar = bars[self._drag_target]
            self.scroll_to(bar.axis, bar.get_offset_at(pointer.position))
        elif self._drag_target and (cell := self.find_cell(pointer.position)):
            self._select_cell(cell, extend=True)
        return None

    def find_cell(self, point: Point) -> Cell | None:
        row = self.scroll_offset[0] + int(point[1] // ROW_HEIGHT) - 1
        columns = self._iter_visible_columns()
        return next(((row, i) for i, left, right in columns if left <= point[0] < right), None)

    def _select_cell(self, cell: Cell, *, extend: bool) -> None:
        row_count, column_count = len(self.model.rows), len(self.model.columns)
        if row_count and column_count:
            row = min(max(cell[0], 0), row_count - 1)
            column = min(max(cell[1], 0), column_count - 1)
            cell, (top, left) = (row, column), self.scroll_offset
            self.selection = (self.selection[0] if extend and self.selection else cell, cell)
            self.scroll_to(0, min(max(top, row - self.visible_row_count + 1), row))
            self.scroll_to(1, min(max(left, self._get_offset_showing(column)), column))

    def _get_max_offset(self, axis: int) -> int:
        if axis:
            return self._get_offset_showing(len(self.model.columns) - 1)
        return max(0, len(self.model.rows) - self.visible_row_count)

    def _get_offset_showing(self, last_column: int) -> int:
        available_width = self.size[0] - _SCROLLBAR_WIDTH - self._gutter_width
        for column in range(last_column, -1, -1):
            if (available_width := available_width - self._get_column_width(column)) < 0:
                return min(column + 1, last_column)
        return 0

    @property
    def _gutter_width(self) -> float:
        return fonts.measure_text(f"{len(self.model.frame):,}", _FONT_SIZE) + 2 * _PADDING

    def _get_column_width(self, column: int) -> float:
        frame_column = int(self.model.columns[column])
        if frame_column not in self._widths:
            cells = self.model.format_cells(column, slice(_SAMPLED_ROW_COUNT))
            longest, name = max(cells, key=len, default=""), self.model.get_column_name(column)
            header_width = fonts.measure_text(name[:200], _FONT_SIZE, "bold") + 12
            cell_width = fonts.measure_text(longest[:200], _FONT_SIZE) * 1.1
            widest = max(header_width, cell_width, _MIN_COLUMN_WIDTH)
            self._widths[frame_column] = min(widest + 2 * _PADDING, _MAX_COLUMN_WIDTH)
        return self._widths[frame_column]

    def get_text_width(self, column: int) -> float:
        return self._get_column_width(column) - 2 * _PADDING

    def _iter_visible_columns(self) -> Iterator[tuple[int, float, float]]:
        left = self._gutter_width
        for column in range(self.scroll_offset[1], len(self.model.columns)):
            if left >= self.size[0]:
                return
            yield column, left, (left := left + self._get_column_width(column))

    def _iter_scrollbars(self) -> Iterator[_Scrollbar]:
        width, height = self.size
        tracks = (
            Rect(width - _SCROLLBAR_WIDTH, ROW_HEIGHT, width, height - _SCROLLBAR_WIDTH),
            Rect(0, height - _SCROLLBAR_WIDTH, width - _SCROLLBAR_WIDTH, height),
        )
        visible_counts = self.visible_row_count, sum(1 for _ in self._iter_visible_columns())
        for axis in (0, 1):
            if max_offset := self._get_max_offset(axis):
                offset = self.scroll_offset[axis]
                yield _Scrollbar(tracks[axis], axis, offset, max_offset, visible_counts[axis])

    def paint(self, theme: Theme) -> Iterator[Shape]:
        width, top = self.size[0], self.scroll_offset[0]
        rows = slice(top, top + self.visible_row_count + 1)
        row_indices = self.model.rows[rows].tolist()
        yield Box(Rect(0, 0, width, ROW_HEIGHT), theme.field, radius=4)
        for line_index, row_index in enumerate(row_indices, 1):
            y = line_index * ROW_HEIGHT
            if (top + line_index) % 2 == 0:
                stripe = blend_colours(theme.panel, theme.field, 0.45)
                yield Box(Rect.from_size(0, y, width, ROW_HEIGHT), stripe)
            text = f"{row_index + 1:,}"
            x = self._gutter_width - _PADDING - fonts.measure_text(text, _FONT_SIZE)
            yield Label(x, y + 3, text, _FONT_SIZE, apply_opacity(theme.muted, 0.8))
        bottom = ROW_HEIGHT * (len(row_indices) + 1)
        for column, left, right in self._iter_visible_columns():
            yield from self._paint_column(column, Rect(left, 0, right, bottom), rows, theme)
        for bar in self._iter_scrollbars():
            yield Box(bar.track._replace(right=width), theme.panel)
            yield Box(bar.get_thumb_rect(), blend_colours(theme.border, theme.wire, 0.5), radius=4)

    def _paint_column(self, column: int, rect: Rect, rows: slice, theme: Theme) -> Iterator[Shape]:
        model, available_width = self.model, rect.width - 2 * _PADDING
        yield Box(rect._replace(right=rect.left + 1), apply_opacity(theme.border, 0.7))
        selected_rows, selected_columns = self.get_selected_slices()
        if self.selection and selected_columns.start <= column < selected_columns.stop:
            top = max(selected_rows.start, rows.start) - rows.start + 1
            bottom = min(selected_rows.stop, rows.stop) - rows.start + 1
            if top < bottom:
                highlight = rect._replace(top=top * ROW_HEIGHT, bottom=bottom * ROW_HEIGHT)
                yield Box(highlight, apply_opacity(theme.accent, 0.2))
        is_numeric = model.is_numeric(column)
        if model.sort_order and model.sort_order[0] == model.columns[column]:
            x = rect.left + 10 if is_numeric else rect.right - 10
            icon = "arrow_down" if model.sort_order[1] else "arrow_up"
            yield make_icon((x, ROW_HEIGHT / 2), icon, 10, theme.accent)
        texts = [model.get_column_name(column), *model.format_cells(column, rows)]
        for line_index, full_text in enumerate(texts):
            face: fonts.Face = "regular" if line_index else "bold"
            if text := fonts.truncate_text(full_text, available_width, _FONT_SIZE, face):
                x, y = rect.left + _PADDING, line_index * ROW_HEIGHT + 3
                if is_numeric:
                    x += available_width - fonts.measure_text(text, _FONT_SIZE, face)
                yield Label(x, y, text, _FONT_SIZE, theme.text, face)
