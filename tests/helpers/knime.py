"""A reference writer for KNIME tables."""

import gzip
import io
import struct
import zipfile
from xml.sax.saxutils import quoteattr

import pyarrow as pa

CLASSES = {str: "StringCell", float: "DoubleCell", int: "IntCell", bytes: "PNGImageCell"}
_PACKERS = {
    float: lambda cell: struct.pack(">d", cell),
    int: lambda cell: struct.pack(">i", cell),
    bytes: lambda cell: cell,
}


def _encode_java_string(text):
    code_units = struct.iter_unpack(">H", text.encode("utf-16-be"))
    surrogates = text if text.isascii() else "".join(chr(unit) for (unit,) in code_units)
    content = surrogates.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80")
    is_long = len(content) >= 0xFFFF
    size = struct.pack(">Hq", 0xFFFF, len(content)) if is_long else struct.pack(">H", len(content))
    return size + content


def _encode_block(content):
    return content.replace(b"b", b"bb").replace(b"a", b"ba") + b"a"


def _format_config(key, entries):
    inner = "".join(
        _format_config(name, value)
        if isinstance(value, dict)
        else f'<entry key="{name}" type="xstring" value={quoteattr(str(value))}/>'
        for name, value in entries.items()
    )
    return f'<config xmlns="http://www.knime.org/2008/09/XMLConfig" key="{key}">{inner}</config>'


def _compress_snappy(stream):
    chunks = (stream[index : index + 2**15] for index in range(0, len(stream), 2**15))
    blocks = (pa.Codec("snappy").compress(chunk, asbytes=True) for chunk in chunks)
    header = b"\x82SNAPPY\x00" + struct.pack(">ii", 1, 1)
    return header + b"".join(struct.pack(">i", len(block)) + block for block in blocks)


def make_knime_table(names, rows, compression="Snappy", corrupt=lambda stream: stream, **meta):
    """Each row is its key, then its cells. None is a missing cell."""
    tags, parts = {}, []
    for key, *cells in rows:
        blocks = [_encode_java_string(key)]
        for cell in cells:
            if cell is None:
                blocks.append(b"\x80")
            else:
                tag = tags.setdefault(type(cell), bytes([0x82 + len(tags)]))
                blocks.append(tag + _PACKERS.get(type(cell), _encode_java_string)(cell))
        parts.append(b"".join(map(_encode_block, blocks)) + b"\x83")
    compress = {"Snappy": _compress_snappy, "Gzip": gzip.compress}.get(compression, bytes)
    domain = {"lower_bound": {"datacell": "org.knime.core.data.def.DoubleCell", "value": 0}}
    columns = {
        f"column_spec_{index}": {"column_name": name, "column_domain": domain}
        for index, name in enumerate(names)
    }
    classes = {
        f"element_{index}": {"class": f"org.knime.core.data.def.{CLASSES[cell_type]}"}
        for index, cell_type in enumerate(tags)
    }
    storage = {"container.compression": compression, "table.datacell.classes": classes}
    internal = {"table.size": len(parts), "container.format.config": storage, **meta}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        spec = {"table.spec": {"number_columns": len(names), **columns}}
        archive.writestr("spec.xml", _format_config("spec.xml", spec))
        archive.writestr("data.bin", compress(corrupt(b"".join(parts))))
        archive.writestr("meta.xml", _format_config("meta.xml", {"table.meta.internal": internal}))
    return content.getvalue()
