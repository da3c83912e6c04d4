"""The tokenizer and the number parsers, against the csv module and Python's `float`."""

import csv
import io
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cogloom.engine.errors import InputError
from cogloom.nodes.formats import delimited, number_parsing, numeric_lines
from cogloom.nodes.formats.cell_types import CellGrid
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.tables.number_syntax import is_missing, is_number

from helpers.data import make_rng

CELLS = st.text('ab1 é,;"\t\n', max_size=20).map(str.strip)


@settings(max_examples=200)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_split_rows_inverts_csv_writer(rows, delimiter, newline, quoting):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=newline, quoting=quoting).writerows(rows)
    actual = TextFile.from_bytes(buffer.getvalue().encode(), "t").split_rows(delimiter)
    assert [row.cells for row in actual] == [row for row in rows if any(row)]


def test_line_numbers_account_for_multiline_cells():
    file = TextFile.from_bytes(b'a,"b\r\nc"\r\n\r\n 5" disk , "x" y\r\n', "t")
    assert list(file.split_rows(",")) == [(1, ["a", "b\nc"]), (4, ['5" disk', '"x" y'])]


@pytest.mark.parametrize(
    "template", ["{!r}", "{:.4f}", "{:.15g}", "{:.18e}", "{:.0f}", "{:.16f}", "{:.3E}"]
)
@pytest.mark.parametrize("max_exponent", [8, 17])
def test_both_parsers_match_python_float_exactly(template, max_exponent):
    rng = make_rng()
    values = rng.normal(size=20_000) * 10.0 ** rng.integers(-8, max_exponent, 20_000)
    cells = [*map(template.format, values.tolist()), "1e-320", "-0", ".5", "5."]
    cells = list(filter(is_number, cells))
    expected = np.array([float(cell) for cell in cells]).tobytes()
    assert CellGrid(pa.array(cells), 1).to_frame(str, "point")[0].to_numpy().tobytes() == expected

    file = TextFile("t", "".join(f"g,{cell}\n" for cell in cells))
    head = file.split_rows(",")[:20]
    with patch.object(numeric_lines, "_BLOCK_CHARACTERS", 2**14):
        frame = numeric_lines.parse_numeric_lines(file, slice(None), head, 2, ",", None)
    assert frame[1].to_numpy().tobytes() == expected


@settings(max_examples=400)
@given(st.text("0019.,'e+-\u2212 naNif", max_size=7).map(str.strip))
def test_cell_classification_follows_the_number_pattern(cell):
    cells = pa.array([cell])
    actual, expected = number_parsing.parse_numbers(cells), number_parsing._parse_by_pattern(cells)
    np.testing.assert_array_equal(actual, expected)
    assert (actual[0][0] != number_parsing.TEXT) == (is_number(cell) or is_missing(cell))


REGULAR = st.sampled_from(
    ["1", "-20", "1.5", "0.125", "3.141", "1e3", "", "NA", "12345678.0123456789", "4294967297"]
)
IRREGULAR = st.sampled_from(
    ["007", "1,5", "x", " 2", '"3"', "1.", "1\t2", "\n", "#", "1e-30", "-", "1/2", "1" * 16]
)
LABELS = st.sampled_from(["g", "7", "1.250", '"a,b"', "", "#c", 'a"b', "é"])


@settings(max_examples=300)
@given(
    st.lists(st.tuples(LABELS, REGULAR, REGULAR | IRREGULAR), min_size=1, max_size=3),
    st.sampled_from(",\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["2", "2.5", "2.500"]),
)
def test_fast_path_matches_general_parser(rows, delimiter, newline, filler):
    lines = [("id", "a", "b"), *[("1", filler, filler)] * 26, *rows, *[("2", filler, filler)] * 3]
    content = "".join(delimiter.join(line) + newline for line in lines).encode()

    def read_or_get_error():
        try:
            return delimited.read_table(content, "t", delimiter=delimiter)
        except InputError as error:
            return str(error)

    expected = read_or_get_error()
    with patch.object(delimited, "_HEAD_CHARACTERS", 1):
        actual = read_or_get_error()
    if isinstance(expected, str):
        assert actual == expected
    else:
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@given(st.text("aÂé\u2212µ€", min_size=1, max_size=4))
def test_unicode_encodings_are_detected(encoding, text):
    assert TextFile.from_bytes(f"{text}\n".encode(encoding), "t").text == f"{text}\n"
