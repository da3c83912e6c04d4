"""Decodes a text file and splits it into rows of cells, for tables, networks and gene sets."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.formats.archives import MAX_BYTES, check_cell_count, check_size, decompress
from cogloom.nodes.formats.tokenizer import find_runs, tokenize
from cogloom.nodes.kernels.arrays import BoolArray, IntArray

INCOMPLETE_LINE_REMEDY = "Complete or remove the line, and check that the file is not truncated."
_DELIMITERS = "\t;,|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _MIN_WIDE_LINES = 300, 300_000, 4
# No-break and zero-width spaces come with pasted text, and would keep names from matching.
_SPACE_REPLACEMENTS = {"\u00a0": " ", "\u202f": " ", "\u200b": "", "\ufeff": ""}


class Row(NamedTuple):
    line_number: int
    cells: list[str]


@dataclass(frozen=True)
class Rows:
    """Rows of cells in one Arrow array. Row i is `cells[starts[i] : starts[i] + widths[i]]`."""

    cells: Any
    starts: IntArray
    widths: IntArray
    filled_widths: IntArray
    """Each row's width without the trailing empty cells that spreadsheets pad it with."""
    line_numbers: IntArray

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: slice | BoolArray | IntArray) -> Rows:
        if isinstance(index, np.ndarray) and index.dtype == np.bool_ and index.all():
            return self
        arrays = (self.starts, self.widths, self.filled_widths, self.line_numbers)
        return Rows(self.cells, *(array[index] for array in arrays))

    def __iter__(self) -> Iterator[Row]:
        return map(self.get_row, range(len(self)))

    def get_row(self, index: int) -> Row:
        cells = self.cells.slice(self.starts[index], self.widths[index])
        return Row(int(self.line_numbers[index]), cells.to_pylist())

    def get_column(self, index: int) -> Any:
        """Return a column as an Arrow array, with an empty cell for each row that is too short."""
        indices = pa.array(self.starts + index, mask=self.widths <= index)
        return self.cells.take(indices).fill_null("")

    def get_grid(self, width: int) -> Any:
        """Return the first `width` cells of each row as one Arrow array, in row-major order."""
        if self and (self.widths >= width).all() and (np.diff(self.starts) == width).all():
            return self.cells[self.starts[0] : self.starts[-1] + width]
        columns = np.arange(width)
        is_absent = (self.widths[:, None] <= columns).ravel()
        indices = pa.array((self.starts[:, None] + columns).ravel(), mask=is_absent)
        return self.cells.take(indices).fill_null("")

    def starts_with(self, prefix: str) -> BoolArray:
        return np.asarray(pc.starts_with(self.get_column(0), prefix), np.bool_)

    def strip_padding(self) -> Rows:
        return replace(self, widths=self.filled_widths)


@dataclass(frozen=True)
class TextFile:
    """A file's name and its text, in which every line ends in a line feed."""

    name: str
    text: str

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> Self:
        """Decode `content`, which may be gzipped, and normalise its line endings and spaces."""
        content = decompress(content, name)
        text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        if "\0" in text:
            cause = f"{name} is not a text file, nor in another supported format."
            raise InputError(cause, "Save it as CSV in UTF-8.")
        for old, new in _SPACE_REPLACEMENTS.items():
            text = text.replace(old, new)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return cls(name, text if text.endswith("\n") else text + "\n")

    def skip_lines(self, line_count: int, offset: int = 0) -> int:
        """Return the offset after the next `line_count` line feeds from `offset`."""
        for _ in range(line_count):
            offset = self.text.find("\n", offset) + 1 or len(self.text)
        return offset

    def make_error(self, line_number: int, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.name}, line {line_number}: {cause}", remedy)

    def split_rows(self, delimiter: str, *, multiline: bool = True) -> Rows:
        """Return the non-empty rows. With `multiline`, a quoted cell may span lines."""
        utf8 = self.text.encode(errors="replace") or b"\n"
        check_size(len(utf8) + 1, MAX_BYTES, self.name)
        cells, ends, line_numbers = tokenize(utf8, delimiter, self.name, multiline=multiline)
        starts, filled_ends = np.append(0, ends[:-1]), ends.copy()
        is_empty = np.asarray(pc.binary_length(cells)) == 0
        run_starts, run_ends = find_runs(np.flatnonzero(is_empty))
        is_padded = is_empty[ends - 1]
        filled_ends[is_padded] = run_starts[np.searchsorted(run_ends, ends[is_padded])]
        rows = Rows(cells, starts, ends - starts, filled_ends - starts, line_numbers)
        return rows[filled_ends > starts]

    def split_lines(self, delimiter: str, span: slice, first_line_number: int = 1) -> Rows:
        """Return the non-empty rows in `text[span]`, for a format with one row per line."""
        rows = replace(self, text=self.text[span]).split_rows(delimiter, multiline=False)
        return replace(rows, line_numbers=rows.line_numbers + first_line_number - 1)

    def split_ragged_rows(self) -> Rows:
        """Return the rows of a format whose rows differ in width, without padding."""
        return self.split_rows(self.detect_delimiter(ragged=True)).strip_padding()

    def check_widths(self, rows: Rows, width: int) -> None:
        check_cell_count(len(rows), width, self.name)
        for row in rows[(rows.widths < width) | (rows.filled_widths > width)][:1]:
            cause = f"has {format_count(len(row.cells), 'cell')}, but the header has {width:,}."
            raise self.make_error(row.line_number, cause, INCOMPLETE_LINE_REMEDY)

    def detect_delimiter(self, ragged: bool = False) -> str:
        """Return the delimiter that splits most of the first lines into equally many cells.

        With `ragged`, the numbers of cells may differ.
        """
        if not (lines := self._sample_lines()):
            return max(_DELIMITERS, key=self.text.count)
        sample = replace(self, text="".join(lines))

        def score_delimiter(delimiter: str) -> float:
            if delimiter not in sample.text:
                return 0
            try:
                widths = sample.split_rows(delimiter).widths
            except InputError:
                widths = sample.split_rows(delimiter, multiline=False).widths
            counts = Counter(widths[widths > 1].tolist())
            row_count = counts.total() if ragged else max(counts.values(), default=0)
            return row_count / max(len(widths), 1)

        scores = {delimiter: score_delimiter(delimiter) for delimiter in _DELIMITERS}
        best = max(scores, key=scores.__getitem__)
        # Spaces are common within cells, so they are the delimiter only if no other one fits.
        if scores[best] < 0.5 and score_delimiter(" ") >= max(len(lines) - 1, 1) / len(lines):
            return " "
        return best

    def _sample_lines(self) -> list[str]:
        lines: list[str] = []
        character_count = wide_line_count = 0
        for line in (match[0] for match in re.finditer(".*\n", self.text)):
            if line.strip(f" \n{_DELIMITERS}") and not line.startswith("#"):
                lines.append(line)
                character_count += len(line)
                wide_line_count += character_count > _SAMPLE_CHARACTERS
            if len(lines) >= _SAMPLE_LINES or wide_line_count >= _MIN_WIDE_LINES:
                break
        return lines
