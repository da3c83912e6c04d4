import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.errors import InputError

from helpers.data import RecordingReporter
from helpers.files import read_content
from helpers.knime import make_knime_table

ROWS = [["s1", "abba", 1.5, 0x6162], ["s2", "NA", None, -7]]
STRINGS = st.text("ab\0é\U0001f9ec", max_size=4).map(lambda text: f"x{text}")
COLUMNS = st.sampled_from([STRINGS, st.floats(), st.integers(-(2**31), 2**31 - 1)])


@given(
    st.data(),
    st.lists(COLUMNS, min_size=1, max_size=4),
    st.sampled_from(["Snappy", "Gzip", "None"]),
)
def test_table_round_trips(data, strategies, compression):
    rows = data.draw(
        st.lists(st.tuples(STRINGS, *(st.none() | strategy for strategy in strategies)), max_size=4)
    )
    names = [f"c{index}" for index in range(len(strategies))]
    frame = read_content(make_knime_table(names, rows, compression)).frame
    assert list(frame) == ["Row ID", *names]
    actual = [[None if pd.isna(cell) else cell for cell in row] for row in frame.itertuples(False)]
    assert actual == [[None if pd.isna(cell) else cell for cell in row] for row in rows]


def test_numeric_strings_are_converted_with_note():
    reporter = RecordingReporter()
    rows = [["s1", "NA", "1.250", "x" * 70_000], ["s2", "DE", "3", None]]
    frame = read_content(
        make_knime_table(["code", "G", "two%%00010lines"], rows), reporter=reporter
    ).frame
    assert (frame["code"].tolist(), frame["G"].tolist()) == (["NA", "DE"], [1.25, 3])
    assert len(frame["two\nlines"][0]) == 70_000
    assert "1 text column converted" in reporter.notes


def test_mixed_type_column_keeps_all_values():
    frame = read_content(make_knime_table(["a", "b"], [["r", "x", "2"], ["s", 1.5, 3]])).frame
    assert (frame["a"].tolist(), frame["b"].tolist()) == (["x", "1.5"], [2, 3])


def test_unsupported_cell_type_is_skipped_with_warning():
    reporter = RecordingReporter()
    frame = read_content(
        make_knime_table(["picture", "n"], [["r", b"\xac\xedab", 2]]), reporter=reporter
    ).frame
    assert (np.isnan(frame["picture"][0]), frame["n"][0]) == (True, 2)
    assert "unsupported type are left empty, in picture" in reporter.warnings


def test_truncated_stream_is_rejected():
    for cut_size in range(1, 50):
        table = make_knime_table(
            ["a", "b", "c"], ROWS, corrupt=lambda data, cut_size=cut_size: data[:-cut_size]
        )
        with pytest.raises(InputError, match=r"^t\.txt.*(truncated|too short)"):
            read_content(table)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"table.size": 1}, "truncated or corrupt"),
        ({"table.size": 3}, "row 3 of 3"),
        ({"table.size": "many"}, "invalid metadata"),
        ({"table.size": 10**9}, "the limit is"),
        ({"container.format": "org.knime.Columnar"}, "stored as org.knime.Columnar"),
        ({"compression": "Lz4"}, "compressed as Lz4"),
    ],
)
def test_invalid_or_unsupported_metadata_is_rejected(overrides, message):
    with pytest.raises(InputError, match=message):
        read_content(make_knime_table(["a", "b", "c"], ROWS, **overrides))
