"""Garbage collector settings for Cogloom's own processes. The Python API does not apply them."""

import atexit
import gc


def tune_garbage_collector() -> None:
    """Reduce collections, which spend seconds rescanning the libraries' long-lived objects."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
