"""Decorators that compile kernels once per installation and release the GIL.

Kernels must not allocate: callers pass in all work arrays. This lets numba omit reference counting,
whose atomic operations would otherwise dominate the inner loops.
"""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numba
from numba.core import config
from numba.core.dispatcher import Dispatcher
from numba.cpython.unsafe.numbers import trailing_zeros as _trailing_zeros

from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.utils.user_directories import get_cache_directory

# numba reads `.numba_config.yaml` from the working directory, which holds other people's files.
# That file can name a cache directory, whose pickles numba would load.
vars(config)["_config_fname"] = ""
config.reload_config()

trailing_zeros: Callable[[Any], Any] = _trailing_zeros

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _compute_callee_digest(module_name: str) -> str:
    """Hash the source of the modules whose compiled functions the module imports, transitively."""
    items = vars(sys.modules[module_name]).values()
    names = {item.__module__ for item in items if isinstance(item, Dispatcher)} - {module_name}
    sources = [inspect.getsource(sys.modules[n]) + _compute_callee_digest(n) for n in sorted(names)]
    return compute_sha256(ascii([_OPTIONS, sources]).encode())[:8]


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that is called from Python."""
    # numba names a cache file after the function, and checks only the function's own source file.
    function.__qualname__ += f"_{_compute_callee_digest(function.__module__)}"
    dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    # numba raises RuntimeError if it cannot write beside the code or in the home directory.
    with suppress(RuntimeError):
        try:
            dispatcher.enable_caching()
        except RuntimeError:
            vars(config)["CACHE_DIR"] = str(get_cache_directory() / "cogloom-kernels")
            dispatcher.enable_caching()
    return cast(F, dispatcher)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels may call. Calling it from Python crashes."""
    return cast(F, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


@numba.njit(fastmath={"reassoc"}, **_OPTIONS)  # type: ignore[untyped-decorator]
def dot(a: Any, b: Any) -> float:
    """Return the dot product, summed in a deterministic order that the compiler may vectorise."""
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total
