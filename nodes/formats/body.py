"""Converts the rows of a text table to typed columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.nodes.formats.cell_types import CellGrid
from cogloom.nodes.formats.text_file import Rows, TextFile
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.columns import get_numeric_column
from cogloom.nodes.tables.number_syntax import DecimalMark


def parse_rows(
    file: TextFile,
    body: Rows,
    width: int,
    delimiter: str,
    decimal: DecimalMark | None = None,
    points_are_decimal: bool = False,
) -> pd.DataFrame:
    """Return the first `width` columns of `body`, labelled by index."""
    grid = CellGrid(body.get_grid(width), width)
    points_are_decimal |= not decimal and delimiter == "," and not grid.has_commas()
    return grid.to_frame(
        lambda row: f"{file.name}, line {body.line_numbers[row]}", decimal, points_are_decimal
    )


def get_numeric_block(
    file: TextFile, body: Rows, frame: pd.DataFrame, columns: Sequence[int]
) -> FloatArray:
    """Return `columns`, which the format declares numeric, or raise at the first text cell."""
    block = frame.iloc[:, list(columns)]
    for index in np.flatnonzero([dtype.kind != "f" for dtype in block.dtypes]).tolist():
        column = get_numeric_column(
            block, index, describe_row=lambda row: f"{file.name}, line {body.line_numbers[row]}"
        )
        block.isetitem(index, column)
    return block.to_numpy(np.float64)
