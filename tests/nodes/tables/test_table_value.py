import numpy as np
import pandas as pd
import pytest

from cogloom.nodes.formats.delimited import serialize_table
from cogloom.nodes.tables.values import Table


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("rows", [0, 4])
def test_pack_and_unpack_round_trip(width, rows):
    frame = pd.DataFrame(
        np.arange(4.0 * width).reshape(4, -1), columns=[f"g{index % 99}" for index in range(width)]
    )
    frame.insert(1, "class", ["a", None, "b", "a"])
    frame = frame.assign(count=[1, 2, 3, 4], flag=True).head(rows)
    pd.testing.assert_frame_equal(Table.unpack(Table(frame).pack()).frame, frame)


def test_stack_labels_rows_and_allows_empty_parts():
    full = pd.DataFrame({"n": [1, 2]})
    stacked = Table.stack([Table(full), Table(full[:0]), Table(full[:1])], [1, 2, 3], "split")
    assert serialize_table(stacked.frame) == b"split,n\n1,1\n1,2\n3,1\n"
    assert serialize_table(Table.stack([], [], "split").frame) == b"split\n"
