"""Reads KNIME's `.table` format: a zip of two XML descriptions and a stream of cells.

Java objects are never deserialised: a cell that holds one is left empty.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats import archives, knime_cells
from cogloom.nodes.formats.cell_types import CellGrid
from cogloom.nodes.formats.sample_tables import attach_file_info
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import get_text_column

MEMBERS = ("spec.xml", "meta.xml", "data.bin")
_SNAPPY_MAGIC, _SNAPPY_HEADER_BYTES = b"\x82SNAPPY\x00", 16
_MISSING_TAG, _FIRST_CLASS_TAG = 0x80, 0x82
_CHARACTER_CODE = re.compile(r"%%(\d{5})")
_REMEDY = "Write it again from KNIME, or export it as CSV."
_CELL_TYPES = {
    "StringCell": knime_cells.STRING,
    "DoubleCell": knime_cells.DOUBLE,
    "IntCell": knime_cells.INT,
    "LongCell": knime_cells.LONG,
    "BooleanCell": knime_cells.BOOLEAN,
    "LocalDateCell": knime_cells.DATE,
    "LocalTimeCell": knime_cells.TIME,
    "MissingCell": knime_cells.MISSING,
}


def read_knime(archive: zipfile.ZipFile, name: str, reporter: Reporter) -> FileTable:
    """Read a KNIME table. The row keys, which hold the sample ids, become the first column."""
    try:
        spec, meta = (_parse_config(archive.read(member)) for member in MEMBERS[:2])
        spec, meta = spec.get("table.spec", spec), meta["table.meta.internal"]
        meta |= meta.get("container.format.config", {})
        columns = [spec[f"column_spec_{index}"] for index in range(int(spec["number_columns"]))]
        names = ["Row ID", *(str(column["column_name"]) for column in columns)]
        row_count = int(meta.get("table.size.long") or meta["table.size"])
        type_by_tag = _build_tag_table(meta.get("table.datacell.classes", {}))
    except (ElementTree.ParseError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name} has invalid metadata ({error}).", _REMEDY) from error
    storage = str(meta.get("container.format", ""))
    if storage and not storage.endswith("DefaultTableStoreFormat"):
        raise InputError(f"{name} is stored as {storage}, which is not supported.", _REMEDY)
    shape = row_count, len(names)
    archives.check_cell_count(*shape, name)
    stream = _decompress(archive.read("data.bin"), str(meta.get("container.compression")), name)
    if not 0 <= row_count * len(names) <= len(stream):
        raise InputError(f"{name} is too short for its {format_count(row_count, 'row')}.", _REMEDY)
    reporter.progress(0.3)
    try:
        types, values, cells = knime_cells.decode_cells(stream, type_by_tag, *shape)
    except knime_cells.CorruptRowError as error:
        cause = f"{name}, row {error} of {row_count}: the data are truncated or corrupt."
        raise InputError(cause, _REMEDY) from error
    reporter.progress(0.6)
    strings = _decode_strings(cells, name)
    frame = _build_frame(
        types.reshape(shape), values.reshape(shape), strings, names, name, reporter
    )
    return attach_file_info(FileTable(frame), name, "KNIME table", (row_count, len(columns)))


def _parse_config(xml: bytes) -> dict[str, Any]:
    def convert_element(element: ElementTree.Element) -> Any:
        if (value := element.get("value")) is not None:
            return _CHARACTER_CODE.sub(lambda code: chr(int(code[1])), value)
        # Column domains are not needed, and make up most of a wide table's description.
        children = (child for child in element if child.get("key") != "column_domain")
        return {child.get("key"): convert_element(child) for child in children}

    return dict(convert_element(ElementTree.fromstring(xml)))


def _build_tag_table(classes: dict[str, Any]) -> Any:
    """Return the cell type for each of the 256 tags."""
    types = np.full(256, knime_cells.UNKNOWN, np.uint8)
    types[_MISSING_TAG] = knime_cells.MISSING
    for key, element in classes.items():
        if key.startswith("element_"):
            tag = (_FIRST_CLASS_TAG + int(key.removeprefix("element_"))) % 256
            types[tag] = _CELL_TYPES.get(element["class"].rpartition(".")[2], knime_cells.UNKNOWN)
    return types


def _decompress(content: bytes, compression: str, name: str) -> bytes:
    if content.startswith(archives.GZIP_MAGIC):
        return archives.decompress(content, name)
    if content.startswith(_SNAPPY_MAGIC):
        with suppress(OSError, pa.ArrowException, IndexError):
            return b"".join(_iter_snappy_blocks(content, name))
        raise InputError(f"{name}: the data are truncated or corrupt.", _REMEDY)
    if content and compression.casefold() not in ("none", "false"):
        raise InputError(f"{name} is compressed as {compression}, which is not supported.", _REMEDY)
    return content


def _iter_snappy_blocks(content: bytes, name: str) -> Iterator[bytes]:
    """Decode a snappy-java stream of length-prefixed blocks, each starting with a varint size."""
    offset, total_size, codec = _SNAPPY_HEADER_BYTES, 0, pa.Codec("snappy")
    while offset < len(content):
        end = offset + 4 + int.from_bytes(content[offset : offset + 4])
        block, offset = content[offset + 4 : end], end
        varint_length = 1 + next((i for i, byte in enumerate(block[:5]) if byte < 0x80), 0)
        size = sum((block[i] & 0x7F) << (7 * i) for i in range(varint_length))
        total_size += size
        archives.check_size(total_size, archives.get_size_limit(len(content)), name)
        yield codec.decompress(block, size, asbytes=True)


def _decode_strings(cells: Any, name: str) -> Any:
    """Decode Java's modified UTF-8, which has a two-byte NUL and encodes surrogates separately."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.string())
    try:
        encoded = (cell.replace(b"\xc0\x80", b"\0") for cell in cells.to_pylist())
        texts = (cell.decode(errors="surrogatepass") for cell in encoded)
        return pa.array(text.encode("utf-16", "surrogatepass").decode("utf-16") for text in texts)
    except UnicodeError as error:
        raise InputError(f"{name}: a string cell is not valid Unicode.", _REMEDY) from error


def _build_frame(
    types: Any, values: Any, strings: Any, names: list[str], name: str, reporter: Reporter
) -> pd.DataFrame:
    def find_columns(cell_type: int) -> list[int]:
        return [int(index) for index in np.flatnonzero((types == cell_type).any(axis=0))]

    frame, (row_count, width) = pd.DataFrame(values, copy=False), types.shape
    if textual := find_columns(knime_cells.STRING):
        indices = (np.arange(row_count)[:, None] * width + textual).ravel()
        grid = CellGrid(strings if len(textual) == width else strings.take(indices), len(textual))
        parsed = grid.to_frame(lambda row: f"{name}, row {row + 1}", None, not grid.has_commas())
        if count := sum(dtype.kind == "f" for dtype in parsed.dtypes):
            reporter.note(f"{name}: {format_count(count, 'text column')} converted to numbers.")
        parsed.columns = pd.Index(textual)
        for i in set(textual) & set(np.flatnonzero(~np.isnan(values).all(axis=0)).tolist()):
            is_text = parsed[i].dtype.kind != "f"
            parsed[i] = parsed[i].fillna(
                pd.Series(get_text_column(frame, i)) if is_text else frame[i]
            )
        frame = pd.concat([parsed, frame.drop(columns=textual)], axis=1).sort_index(axis=1)
    for i in find_columns(knime_cells.DATE):
        frame[i] = pd.to_datetime(values[:, i], unit="D", errors="coerce").strftime("%Y-%m-%d")
    for i in find_columns(knime_cells.TIME):
        frame[i] = pd.to_datetime(values[:, i], unit="ns", errors="coerce").strftime("%H:%M:%S")
    if unknown := format_list(names[i] for i in find_columns(knime_cells.UNKNOWN)):
        reporter.warn(f"{name}: cells of an unsupported type are left empty, in {unknown}.")
    return frame.set_axis(pd.Index(names, dtype="str"), axis=1)
