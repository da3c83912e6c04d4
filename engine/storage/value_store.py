"""Serializes task results into a cache, and keeps recently loaded values in memory."""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Protocol
from weakref import WeakKeyDictionary, WeakValueDictionary

from cachetools import LRUCache

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.reporter import Note
from cogloom.engine.storage import serialization
from cogloom.engine.storage.disk_cache import MissingValueError
from cogloom.engine.storage.serialization import SerializedValue, encode_json_item
from cogloom.engine.values import Value, ValueReference

_MEMORY_BYTES = 128 * 2**20
# Sizes are clamped: a small value grows when deserialized, and a large one is memory-mapped.
_MIN_ENTRY_BYTES, _MAX_ENTRY_BYTES = 2**18, _MEMORY_BYTES // 8
_decode_json = json.JSONDecoder(object_hook=serialization.decode_json_item).decode


@dataclass(frozen=True, slots=True)
class TaskResult:
    outputs: Mapping[str, Any]
    """Output by port name, with each `Value` replaced by a `ValueReference`."""
    notes: Sequence[Note]
    sentences: Sequence[MethodsSentence] = ()


def parse_task_result(record: str) -> TaskResult:
    outputs, notes, entries = _decode_json(record)
    sentences = [MethodsSentence(MethodsStage(stage), *fields) for stage, *fields in entries]
    return TaskResult(dict(outputs), [Note(*note) for note in notes], sentences)


class CacheBackend(Protocol):
    """The disk cache, or its in-memory substitute on a cluster worker."""

    def get_result(self, key: str) -> str | None: ...

    def read_value(self, digest: str) -> memoryview: ...

    def add_result(
        self, key: str, record: str, new_values: Iterable[SerializedValue], digests: Iterable[str]
    ) -> None: ...


class ValueStore:
    """Nodes always receive deserialized values, so computed and cached results are identical."""

    def __init__(self, cache: CacheBackend) -> None:
        self.cache = cache
        self._lock = threading.Lock()
        self._recent: LRUCache[str, tuple[Value, int]] = LRUCache(_MEMORY_BYTES, itemgetter(1))
        self._referenced: WeakValueDictionary[str, Value] = WeakValueDictionary()
        # For each loaded value: its digest, followed by the digests of its nested values.
        self._digests: WeakKeyDictionary[Value, list[str]] = WeakKeyDictionary()

    def find_result(self, key: str) -> TaskResult | None:
        record = self.cache.get_result(key)
        return None if record is None else parse_task_result(record)

    def save_result(
        self,
        key: str,
        outputs: Mapping[str, Any],
        notes: Sequence[Note],
        sentences: Sequence[MethodsSentence] = (),
    ) -> TaskResult:
        new_values: list[SerializedValue] = []
        all_digests: set[str] = set()

        def store_value(value: Value) -> ValueReference:
            with self._lock:
                digests = self._digests.get(value)
            if digests is None:
                new_values.append(serialization.serialize_value(value, store_value))
                digests = [new_values[-1].digest]
            all_digests.update(digests)
            return ValueReference(digests[0])

        def encode_item(item: Any) -> Any:
            return encode_json_item(store_value(item) if isinstance(item, Value) else item)

        entries = [(item.stage, item.text, dict(item.citations)) for item in sentences]
        record = json.dumps([list(outputs.items()), notes, entries], default=encode_item)
        self.cache.add_result(key, record, new_values, all_digests)
        return parse_task_result(record)

    def load_item(self, item: Any) -> Any:
        """Return a task output with every `ValueReference` replaced by its value."""
        if isinstance(item, list):
            return [self.load_item(element) for element in item]
        return self._load_value(item.digest) if isinstance(item, ValueReference) else item

    def _load_value(self, digest: str) -> Value:
        with self._lock:
            entry = self._recent.get(digest)
            value = entry[0] if entry else self._referenced.get(digest)
        if value is not None:
            return value
        digests = [digest]

        def load_nested(reference: ValueReference) -> Value:
            nested_value = self._load_value(reference.digest)
            with self._lock:
                digests.extend(self._digests[nested_value])
            return nested_value

        content = self.cache.read_value(digest)
        try:
            value = serialization.deserialize_value(content, load_nested)
        except serialization.UnknownValueTypeError as error:
            raise MissingValueError(digest) from error
        size = min(max(len(content), _MIN_ENTRY_BYTES), _MAX_ENTRY_BYTES)
        with self._lock:
            value = self._referenced.setdefault(digest, value)
            self._digests[value] = digests
            self._recent[digest] = (value, size)
        return value
