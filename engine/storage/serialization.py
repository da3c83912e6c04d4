"""The binary format of values: a JSON header, then aligned raw arrays that can be memory-mapped."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from blake3 import blake3

from cogloom.engine.plugins.dependencies import compute_class_digest
from cogloom.engine.values import VALUE_TYPES, Value, ValueReference

_ALIGNMENT = 64
_LENGTH_BYTES = 8


class UnknownValueTypeError(Exception):
    """The serialized type id names no class, for example because its module has moved."""


def encode_json_item(item: Any) -> Any:
    """Return the JSON representation of a reference, path or NumPy scalar."""
    if isinstance(item, ValueReference):
        return {"$value": item.digest}
    if isinstance(item, Path):
        return {"$path": str(item)}
    if isinstance(item, np.generic):
        return item.item()
    raise TypeError(f"a {type(item).__name__} cannot be stored")


def decode_json_item(item: dict[str, Any]) -> Any:
    if "$value" in item:
        return ValueReference(item["$value"])
    return Path(item["$path"]) if "$path" in item else item


@dataclass(frozen=True)
class SerializedValue:
    digest: str
    chunks: Sequence[bytes | memoryview]
    size: int


def serialize_value(
    value: Value, store_nested: Callable[[Value], ValueReference]
) -> SerializedValue:
    chunks: list[bytes | memoryview] = []
    offset = 0

    def encode_item(item: Any) -> Any:
        nonlocal offset
        if not isinstance(item, np.ndarray):
            return encode_json_item(store_nested(item) if isinstance(item, Value) else item)
        if item.dtype.kind not in "biuf":
            raise TypeError(f"an array of {item.dtype} cannot be stored")
        start, padding = offset, bytes(-item.nbytes % _ALIGNMENT)
        chunks.extend([np.ascontiguousarray(item).reshape(-1).view(np.uint8).data, padding])
        offset += item.nbytes + len(padding)
        return {"$array": [item.dtype.str, item.shape, start]}

    # A node may call the methods of any subclass that it receives. The class's code digest enters
    # the value's digest, and so the key of that node's task.
    value_class: type = type(value)
    content = [value.get_type_id(), compute_class_digest(value_class), dict(value.pack())]
    header = json.dumps(content, default=encode_item).encode()
    header += b" " * (-(len(header) + _LENGTH_BYTES) % _ALIGNMENT)
    chunks.insert(0, len(header).to_bytes(_LENGTH_BYTES, "little") + header)
    return SerializedValue(compute_content_digest(*chunks), chunks, len(chunks[0]) + offset)


def compute_content_digest(*chunks: bytes | memoryview) -> str:
    """Hash with BLAKE3, since SHA-256 would take longer than most table operations."""
    hasher = blake3()
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.hexdigest()


def _read_header(content: memoryview) -> bytes:
    return bytes(content[_LENGTH_BYTES:][: int.from_bytes(content[:_LENGTH_BYTES], "little")])


def get_nested_digests(content: memoryview) -> list[str]:
    """Return the digests of the values that a serialized value refers to directly."""
    objects: list[dict[str, Any]] = []
    json.loads(_read_header(content), object_hook=objects.append)
    return [item["$value"] for item in objects if "$value" in item]


def deserialize_value(content: memoryview, load_nested: Callable[[ValueReference], Value]) -> Value:
    """Return the value in `content`. Its arrays are read-only views of that buffer."""
    header = _read_header(content)
    arrays_offset = _LENGTH_BYTES + len(header)

    def decode_item(item: dict[str, Any]) -> Any:
        if "$array" in item:
            dtype, shape, start = item["$array"]
            return np.ndarray(shape, dtype, content, arrays_offset + start)
        decoded = decode_json_item(item)
        return load_nested(decoded) if isinstance(decoded, ValueReference) else decoded

    type_id, _, fields = json.loads(header, object_hook=decode_item)
    if type_id not in VALUE_TYPES:
        raise UnknownValueTypeError(type_id)
    return VALUE_TYPES[type_id].unpack(fields)
