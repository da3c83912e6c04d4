"""Caches the file content that a writer computes, since the writer itself runs every time."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from cogloom.engine.storage.disk_cache import MissingValueError
from cogloom.engine.storage.value_store import ValueStore
from cogloom.engine.values import Value


class _FileContent(Value):
    content: NDArray[np.uint8]


def get_cached_content(
    store: ValueStore, get_key: Callable[[], str], compute: Callable[[], bytes]
) -> bytes:
    key = get_key()
    if result := store.find_result(key):
        with suppress(MissingValueError):
            return bytes(store.load_item(result.outputs["file"]).content)
    content = compute()
    store.save_result(key, {"file": _FileContent(np.frombuffer(content, np.uint8))}, [])
    return content
