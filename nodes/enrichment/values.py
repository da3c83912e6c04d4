"""Public import path of `GeneSets` and `Network`, and the subnetwork value type."""

from collections.abc import Sequence

from cogloom.engine.views import TableView
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.tables.values import Table

__all__ = ["GeneSets", "Network", "SubnetworkSets"]


class SubnetworkSets(GeneSets):
    """Active subnetworks by descending score. Accepted by every `GeneSets` port."""

    scores: Sequence[float] = ()
    significant: Table | None = None
    """The columns `gene`, `change` and `p` for the subnetworks' significant genes."""

    def views(self) -> list[TableView]:
        frame = super().views()[0].frame
        frame.insert(2, "score", self.scores)
        return [TableView("Subnetworks", frame.drop(columns="name"))]
