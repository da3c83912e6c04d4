"""Serialises a data frame for the cache: as Arrow, except for large blocks of floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cogloom.nodes.kernels.arrays import FloatArray, IntArray

# Arrow's fixed cost per column adds up to seconds for genome-wide tables.
_MAX_ARROW_COLUMNS = 100
# Arrow copies each column on write and on read, whereas NumPy arrays are memory-mapped.
_MAX_ARROW_ROWS = 10_000


def pack_frame(frame: pd.DataFrame) -> dict[str, Any]:
    """Return the arguments of `unpack_frame`."""
    names = [str(name) for name in frame.columns.tolist()]
    others, blocks, indices = frame, [], np.empty(0, np.int64)
    if len(names) > _MAX_ARROW_COLUMNS or len(frame) > _MAX_ARROW_ROWS:
        is_float = np.array([dtype == np.float64 for dtype in frame.dtypes], np.bool_)
        indices, others = np.flatnonzero(is_float), frame.loc[:, ~is_float]
        if len(names) > _MAX_ARROW_COLUMNS:
            blocks = [frame.iloc[:, indices].to_numpy(np.float64).T]
        else:
            blocks = [frame.iloc[:, index].to_numpy()[None] for index in indices.tolist()]
    return {"names": names, "arrow": _to_arrow(others), "blocks": blocks, "block_indices": indices}


def _to_arrow_column(column: pd.Series) -> Any:
    # Arrow is several times as slow on pandas' wrapper of a NumPy array as on the array itself.
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return pa.array(column.to_numpy() if is_numeric else column.array, from_pandas=True)


def _to_arrow(frame: pd.DataFrame) -> NDArray[np.uint8]:
    columns = [_to_arrow_column(column) for _, column in frame.items()]
    table = pa.table(columns, names=list(map(str, range(len(columns))))).combine_chunks()

    def write_stream(sink: Any) -> Any:
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return sink

    # Measuring the size first avoids the repeated copies of a growing buffer.
    content = np.empty(write_stream(pa.MockOutputStream()).size(), np.uint8)
    write_stream(pa.FixedSizeBufferWriter(pa.py_buffer(content)))
    return content


def unpack_frame(
    names: list[str],
    arrow: NDArray[np.uint8],
    blocks: Sequence[FloatArray],
    block_indices: IntArray,
) -> pd.DataFrame:
    """Rebuild a frame. `blocks` have a row for each of the float columns at `block_indices`."""
    table = pa.ipc.open_stream(pa.py_buffer(arrow)).read_all()
    frame: pd.DataFrame = table.to_pandas(use_threads=False)
    if blocks:
        indices = np.append(np.setdiff1d(np.arange(len(names)), block_indices), block_indices)
        frame = pd.concat([frame, *(pd.DataFrame(block.T, copy=False) for block in blocks)], axis=1)
        frame = frame.iloc[:, np.argsort(indices)]
    frame.columns = pd.Index(names, dtype="str")
    return frame
