"""Converts a grid of text cells to numeric columns and text columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.number_parsing import (
    ANY_COMMA,
    ANY_POINT,
    COMMA,
    COMMA_OR_THOUSANDS,
    INTEGER,
    POINT,
    POINT_AND_EXPONENT,
    POINT_OR_THOUSANDS,
    TEXT,
    parse_numbers,
)
from cogloom.nodes.kernels.arrays import BoolArray
from cogloom.nodes.tables.number_syntax import DecimalMark

# Spreadsheets evaluate a cell with this prefix as a formula, unless an apostrophe escapes it.
FORMULA_PREFIX = "'*[=+@\t\r-]"
ESCAPED_FORMULA = f"^'({FORMULA_PREFIX})"


class CellGrid:
    """A table's cells as one Arrow string array in row-major order, with their number notations."""

    def __init__(self, cells: Any, width: int) -> None:
        self._cells, self._shape = cells.cast(pa.string()), (len(cells) // width, width)
        notations, values = parse_numbers(self._cells)
        self._notations, self._values = notations.reshape(self._shape), values.reshape(self._shape)
        self._column_notations = np.bitwise_or.reduce(self._notations, axis=0)

    def has_notation(self, notations: np.uint8) -> BoolArray:
        """Return which columns have a cell in any of `notations`."""
        return np.asarray(self._column_notations & notations, np.bool_)

    def has_commas(self) -> bool:
        return bool(self.has_notation(ANY_COMMA).any())

    def to_frame(
        self,
        describe_row: Callable[[int], str],
        decimal: DecimalMark | None = None,
        points_are_decimal: bool = False,
    ) -> pd.DataFrame:
        """Return the columns, labelled by index. A column with any non-numeric cell is text.

        `describe_row` gives a row's location for error messages. With `points_are_decimal`, a point
        is never a thousands separator.
        """
        is_text = self.has_notation(TEXT)
        if decimal:
            uses_comma = np.full(len(is_text), decimal == "comma")
            is_text |= self.has_notation(POINT if decimal == "comma" else COMMA)
        else:
            uses_comma, is_list = self._detect_decimal_commas(describe_row, points_are_decimal)
            is_text |= is_list
        self._scale_thousands(COMMA_OR_THOUSANDS, ~uses_comma & ~is_text)
        if not points_are_decimal:
            self._scale_thousands(POINT_OR_THOUSANDS, uses_comma & ~is_text)

        numeric, textual = np.flatnonzero(~is_text), np.flatnonzero(is_text)
        is_contiguous = len(numeric) and numeric[-1] - numeric[0] + 1 == len(numeric)
        values = self._values[:, slice(numeric[0], numeric[-1] + 1) if is_contiguous else numeric]
        height, width = self._shape
        strings = _to_strings(
            self._cells.take(np.add.outer(textual, width * np.arange(height)).ravel())
        )
        columns = {label: strings[i * height : (i + 1) * height] for i, label in enumerate(textual)}
        frames = [pd.DataFrame(columns), pd.DataFrame(values, columns=numeric, copy=False)]
        return pd.concat(frames, axis=1).sort_index(axis=1)

    def _scale_thousands(self, notation: np.uint8, is_selected: BoolArray) -> None:
        """Reinterpret the mark of `notation` as a thousands separator in the selected columns."""
        if (is_selected & self.has_notation(notation)).any():
            mask = (self._notations == notation) & is_selected
            self._values[mask] = np.rint(1000 * self._values[mask])

    def _detect_decimal_commas(
        self, describe_row: Callable[[int], str], points_are_decimal: bool
    ) -> tuple[BoolArray, BoolArray]:
        """Return which columns have decimal commas, and which hold comma-separated lists.

        A column's unambiguous cells decide if it has any. Otherwise the majority of columns does.
        """
        has_point, has_comma = self.has_notation(POINT), self.has_notation(COMMA)
        ambiguous_point = self.has_notation(POINT_OR_THOUSANDS) & (not points_are_decimal)
        ambiguous_comma = self.has_notation(COMMA_OR_THOUSANDS)
        point_votes = (has_point & ~has_comma).sum() - (has_comma & ~has_point).sum()
        # Files with decimal commas often have pasted numbers such as 1.5e-3, which get no vote.
        if not has_comma.any():
            point_votes += (self.has_notation(POINT_AND_EXPONENT) & ambiguous_point).sum()
        if point_votes:
            is_ambiguous = has_point & has_comma & (ambiguous_point | ambiguous_comma)
        else:
            # Every mark precedes three digits. A point is ambiguous only among integers.
            ambiguous_point &= self.has_notation(INTEGER) | has_comma.any()
            is_ambiguous = (has_point == has_comma) & (ambiguous_comma | ambiguous_point)
        for column in np.flatnonzero(is_ambiguous & ~self.has_notation(TEXT))[:1].tolist():
            notation = COMMA_OR_THOUSANDS if ambiguous_comma[column] else POINT_OR_THOUSANDS
            row = int((self._notations[:, column] == notation).argmax())
            cell = self._cells[row * self._shape[1] + column].as_py()
            raise InputError(
                f'{describe_row(row)}: "{cell}" may have decimals or a thousands separator.',
                "Save the file without thousands separators, or set `decimal` to point or comma.",
            )
        is_list = has_comma & ~self.has_notation(ANY_POINT) & (point_votes > 0)
        uses_comma = np.where(has_point == has_comma, point_votes < 0, has_comma)
        return uses_comma, is_list & (not points_are_decimal)


def _to_strings(cells: Any) -> Any:
    """Return a pandas string array in which empty cells are missing and formulas are unescaped."""
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, ESCAPED_FORMULA, r"\1")
    return pd.array(pc.if_else(pc.equal(cells, ""), None, cells), dtype="str")
