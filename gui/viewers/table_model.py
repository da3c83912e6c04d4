"""A sortable, searchable view of a data frame, held as row and column indices."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from cogloom.engine.utils.atomic_write import write_atomically

IndexArray = NDArray[np.intp]
_FORMULA_START = r"^(?=[=+\-@\t\r])"


def format_cell(value: object) -> str:
    if isinstance(value, float):
        is_large = 1e4 <= abs(value) < 1e15
        return "" if value != value else f"{value:.0f}" if is_large else f"{value:.4g}"
    return "" if value is None or value is pd.NA else str(value)


@dataclass(frozen=True, eq=False)
class TableModel:
    frame: pd.DataFrame
    rows: IndexArray
    columns: IndexArray
    query: str = ""
    sort_order: tuple[int, bool] | None = None
    """Index in `frame` of the sort column, and whether the order is descending."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> TableModel:
        return cls(frame, np.arange(frame.shape[0]), np.arange(frame.shape[1]))

    def get_column_name(self, column: int) -> str:
        return str(self.frame.columns[self.columns[column]])

    def get_series(self, column: int) -> pd.Series:
        return self.frame.iloc[:, int(self.columns[column])]

    def is_numeric(self, column: int) -> bool:
        return _is_numeric_dtype(self.get_series(column).dtype)

    def format_cells(self, column: int, rows: slice) -> list[str]:
        return list(map(format_cell, self.get_series(column).array[self.rows[rows]].tolist()))

    def filter_and_sort(self, query: str, sort_order: tuple[int, bool] | None) -> TableModel:
        """Keep the rows that match `query` or, if none does, the columns whose names do."""
        unfiltered = TableModel.from_frame(self.frame)
        rows, columns = unfiltered.rows, unfiltered.columns
        if term := query.strip():
            rows = np.flatnonzero(self._match_rows(term))
            names = self.frame.columns.astype(str)
            name_matches = names.str.contains(term, case=False, regex=False)
            if not len(rows) and name_matches.any():
                rows, columns = unfiltered.rows, np.union1d([0], np.flatnonzero(name_matches))
        if sort_order:
            values = self.frame.iloc[:, sort_order[0]].iloc[rows].reset_index(drop=True)
            rows = rows[values.sort_values(ascending=not sort_order[1], kind="stable").index]
        return replace(self, rows=rows, columns=columns, query=query, sort_order=sort_order)

    def _match_rows(self, term: str) -> NDArray[np.bool_]:
        is_numeric = np.array([_is_numeric_dtype(dtype) for dtype in self.frame.dtypes], dtype=bool)
        row_mask = np.zeros(len(self.frame), dtype=bool)
        for _, texts in self.frame.loc[:, ~is_numeric].items():
            matches = texts.astype("str").str.contains(term, case=False, regex=False, na=False)
            row_mask |= matches.to_numpy(bool)
        with suppress(ValueError):
            row_mask |= self.frame.loc[:, is_numeric].eq(float(term)).any(axis=1).to_numpy(bool)
        return row_mask

    def compute_statistics(self) -> TableModel:
        """Return one row of summary statistics per column, over the filtered rows."""
        subset = self.frame.iloc[self.rows, self.columns].set_axis(range(len(self.columns)), axis=1)
        is_numeric = np.array([_is_numeric_dtype(dtype) for dtype in subset.dtypes], dtype=bool)
        numbers = pd.DataFrame(
            subset.loc[:, is_numeric].to_numpy(float), columns=subset.columns[is_numeric]
        )
        table = pd.DataFrame({"column": self.frame.columns[self.columns]})
        table["missing"] = subset.isna().sum()
        with warnings.catch_warnings(action="ignore"):
            for name in ("min", "median", "mean", "max", "std") if is_numeric.any() else ():
                table[name] = getattr(numbers, name)()
        if counts := {i: texts.value_counts() for i, texts in subset.loc[:, ~is_numeric].items()}:
            table["distinct"] = pd.Series({i: len(c) for i, c in counts.items()}, dtype="Int64")
            top_values = {i: _format_top_values(c) for i, c in counts.items()}
            table["most frequent"] = pd.Series(top_values)
        return TableModel.from_frame(table)

    def to_text(
        self, rows: slice, columns: slice, separator: str = "\t", header: bool = True
    ) -> str:
        """Return delimited text at full precision, with spreadsheet formulas escaped."""
        subset = self.frame.iloc[self.rows[rows], self.columns[columns]]
        for index, dtype in enumerate(subset.dtypes):
            if not _is_numeric_dtype(dtype):
                subset.isetitem(index, _escape_formulas(subset.iloc[:, index]).array)
        names: Sequence[str] = _escape_formulas(pd.Series(subset.columns)).tolist()
        return subset.to_csv(
            sep=separator, index=False, header=header and list(names), lineterminator="\n"
        )

    def export(self, path: Path) -> None:
        separator = "," if path.suffix.lower() == ".csv" else "\t"
        write_atomically(path, self.to_text(slice(None), slice(None), separator).encode())


def _format_top_values(counts: pd.Series) -> str:
    return ", ".join(f"{value} ({count:,})" for value, count in counts.head(3).items())


def _is_numeric_dtype(dtype: Any) -> bool:
    return is_numeric_dtype(dtype) and not is_bool_dtype(dtype)


def _escape_formulas(values: pd.Series) -> pd.Series:
    return values.astype("str").str.replace(_FORMULA_START, "'", regex=True)
