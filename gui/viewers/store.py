"""Access to the disk cache that the worker process writes results to."""

from functools import cache

from cogloom.engine.storage.disk_cache import DiskCache
from cogloom.engine.storage.value_store import ValueStore


@cache
def get_value_store() -> ValueStore:
    return ValueStore(DiskCache())
