"""Lets a path setting accept a name such as `biogrid`: annotate it `Annotated[Path, Catalogue]`.

After planning, every file path is absolute, and a relative path is a catalogue name.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from cogloom.engine.errors import Problem
from cogloom.engine.node import Node
from cogloom.engine.reporter import Reporter


@dataclass(frozen=True)
class StoredRelease:
    path: Path
    release: str


@dataclass(frozen=True, order=True)
class DataReference:
    """Reference data that the node type `node` read by name. A directory has an empty digest."""

    node: str
    name: str
    release: str
    digest: str

    @property
    def qualified_name(self) -> str:
        return f"{self.name.partition(':')[0]}:{self.release}"


class Catalogue(ABC):
    @abstractmethod
    def check_name(self, name: str) -> Problem | None:
        """Return a problem if `name` is unknown. Planning calls this, so it must stay offline."""

    @abstractmethod
    def find_release(self, name: str) -> StoredRelease | None:
        """Return the local file or directory for `name`, if it has been downloaded."""

    @abstractmethod
    def fetch_release(self, name: str, reporter: Reporter) -> StoredRelease:
        """Download the data for `name`."""

    def find_pinned_release(self, pin: DataReference) -> StoredRelease | None:
        """Return the release that a bundle or run record names, if it has been downloaded."""
        return self.find_release(pin.qualified_name)

    def fetch_pinned_release(
        self, pin: DataReference, reporter: Reporter, accept_changed: bool
    ) -> StoredRelease:
        """Download that release or, if it is gone and `accept_changed` is true, the current one."""
        return self.fetch_release(pin.qualified_name, reporter)


def get_catalogue(node_class: type[Node], setting: str) -> Catalogue | None:
    markers = node_class.model_fields[setting].metadata
    return next((marker for marker in markers if isinstance(marker, Catalogue)), None)
