"""Value types for gene interaction networks and gene sets."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cogloom.engine.values import Value
from cogloom.engine.views import TableView

if TYPE_CHECKING:
    from cogloom.nodes.kernels.arrays import IndexArray, IntArray


class Network(Value):
    """An undirected gene interaction network in compressed sparse row form.

    Attributes
    ----------
    genes : sequence of str
        Upper-case gene keys, sorted so that results do not depend on a file's row order.
    starts : ndarray of shape (gene_count + 1,)
        The neighbours of gene i are `neighbours[starts[i] : starts[i + 1]]`.
    neighbours : ndarray of shape (2 * edge_count,)
        Indices into `genes`.
    """

    genes: Sequence[str]
    starts: IntArray
    neighbours: IndexArray

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """The index of each key in `genes`."""
        return {gene: index for index, gene in enumerate(self.genes)}

    def views(self) -> list[TableView]:
        import numpy as np
        import pandas as pd

        genes, degrees = pd.Index(self.genes), np.diff(self.starts)
        sources = np.repeat(np.arange(len(genes)), degrees)
        is_upper = sources < self.neighbours
        edges = {"gene": genes[sources[is_upper]], "partner": genes[self.neighbours[is_upper]]}
        return [
            TableView("Genes", pd.DataFrame({"gene": genes, "partners": degrees})),
            TableView("Interactions", pd.DataFrame(edges)),
        ]


class GeneSets(Value):
    """An ordered collection of named gene sets.

    Attributes
    ----------
    ids, names : sequence of str
        The identifier and the display name of each set.
    members : sequence of sequence of str
        The genes of each set.
    p : sequence of float, optional
        The p-value of each set, if the sets result from an enrichment analysis.
    sources : sequence of GeneSets
        If the sets are parts of other sets, chosen from data, the whole collections of those.
    """

    ids: Sequence[str]
    names: Sequence[str]
    members: Sequence[Sequence[str]]
    p: Sequence[float] | None = None
    sources: Sequence[GeneSets] = ()

    @cached_property
    def indexed_members(self) -> tuple[list[str], list[IntArray]]:
        """The distinct gene keys of all sets, and each set's distinct indices into them."""
        import numpy as np

        from cogloom.nodes.genes.names import get_gene_key

        indices: dict[str, int] = {}
        rows = [
            {indices.setdefault(get_gene_key(gene), len(indices)) for gene in genes}
            for genes in self.members
        ]
        return list(indices), [np.fromiter(row, np.int64) for row in rows]

    def views(self) -> list[TableView]:
        import pandas as pd

        columns = {
            "id": self.ids,
            "name": self.names,
            "size": [len(genes) for genes in self.members],
            **({} if self.p is None else {"p": self.p}),
            "genes": [", ".join(genes) for genes in self.members],
        }
        return [TableView("Gene sets", pd.DataFrame(columns))]

    def take(self, positions: Iterable[int]) -> GeneSets:
        """Return the gene sets at the indices `positions`, in that order."""
        indices = list(positions)
        return GeneSets(
            [self.ids[index] for index in indices],
            [self.names[index] for index in indices],
            [self.members[index] for index in indices],
            None if self.p is None else [self.p[index] for index in indices],
            self.sources,
        )

    def get_sources(self) -> Sequence[GeneSets]:
        """Return the `sources` of sets that are derived from these."""
        return self.sources or [self]
