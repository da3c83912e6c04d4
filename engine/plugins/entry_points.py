"""Loads entry points, isolating failures so that a broken package affects no other."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points

from cogloom.engine.errors import Problem

LOAD_FAILURES: dict[str, Problem] = {}
"""The entry points that have failed to load so far, keyed by their value."""


def load_entry_points(group: str, load: Callable[[EntryPoint], None]) -> None:
    """Call `load` on Cogloom's entry points first, so that no plug-in takes a built-in name."""
    for point in sorted(entry_points(group=group), key=lambda p: (not is_built_in(p), p.name)):
        try:
            load(point)
        except (Exception, SystemExit) as error:
            package = point.dist.name if point.dist else point.module
            cause = f"the plug-in {package} failed to load ({type(error).__name__}: {error})."
            LOAD_FAILURES[point.value] = Problem(cause, "Upgrade or uninstall it.")


def is_built_in(point: EntryPoint) -> bool:
    return point.module.startswith("cogloom.")
