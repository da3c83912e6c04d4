"""The selection of genes or samples that all open views share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cogloom.engine.planning.outline import NodePath


class ValueOrigin(NamedTuple):
    """The wires, in one graph, that carry all the data of a view."""

    graph_path: NodePath
    wires: Sequence[str]


@dataclass(frozen=True, eq=False)
class ItemSelection:
    kind: str = ""
    names: Sequence[str] = ()
    origin: ValueOrigin | None = None
    """The data that the user saw when selecting."""

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(map(str.casefold, self.names))


class SharedSelection:
    def __init__(self) -> None:
        self.current = ItemSelection()

    def select(
        self, kind: str, names: Iterable[str], origin: ValueOrigin, *, extend: bool = False
    ) -> None:
        """Replace or extend the selection. It is extended only from views of the same data."""
        previous = self.current
        kept = (
            previous.names if extend and (previous.kind, previous.origin) == (kind, origin) else ()
        )
        self.current = ItemSelection(kind, list(dict.fromkeys([*kept, *names])), origin)
