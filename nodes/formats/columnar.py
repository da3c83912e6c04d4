"""Reads Parquet files."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.archives import check_cell_count
from cogloom.nodes.formats.sample_tables import (
    attach_file_info,
)
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import get_column_names

PARQUET_MAGIC = b"PAR1"
_REMEDY = "Write or copy it again."


def read_parquet(content: bytes, name: str) -> FileTable:
    """Read a Parquet file. An index stored by pandas becomes the first columns."""
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_cell_count(file.metadata.num_rows, file.metadata.num_columns, name)
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is not a valid Parquet file: {error}", _REMEDY) from error
    if frame.index.name or not pd.api.types.is_integer_dtype(frame.index):
        index = frame.index.to_frame(index=False)
        index.columns = [level or f"unnamed_{i}" for i, level in enumerate(frame.index.names, 1)]
        frame = pd.concat([index, frame.reset_index(drop=True)], axis=1)
    return attach_file_info(FileTable(_normalise_dtypes(frame)), name, "Parquet", frame.shape)


def _normalise_dtypes(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert each column to float64 or to text, the two types that all readers return."""
    names = pd.Index(get_column_names(frame), dtype="str")
    frame = frame.set_axis(range(len(names)), axis=1).reset_index(drop=True)
    numeric = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "fiu"]
    values = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    strings = frame.drop(columns=numeric).astype("str")
    joined = pd.concat([strings, pd.DataFrame(values, columns=numeric, copy=False)], axis=1)
    return joined.sort_index(axis=1).set_axis(names, axis=1)
