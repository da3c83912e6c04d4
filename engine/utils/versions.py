"""Versions of Python and of the libraries that can affect results."""

import platform
from functools import cache
from importlib.metadata import version

_LIBRARIES = (
    "cogloom",
    "matplotlib",
    "networkx",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "scipy",
)


@cache
def get_library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
