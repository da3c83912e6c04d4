"""Signed pathways: directed graphs of gene sets with activating and inhibiting edges."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from cogloom.engine.values import Value
from cogloom.engine.views import TableView
from cogloom.nodes.genes.names import get_gene_key

if TYPE_CHECKING:
    import pandas as pd

Genes = tuple[str, ...]
Edge = tuple[int, int, int]
"""Source node index, target node index, and +1 for activation or -1 for inhibition."""

EDGE_COLUMNS = ("pathway_id", "pathway_name", "source", "target", "sign")
ARROWS = {1: "->", -1: "-|"}


class SignedPath(NamedTuple):
    """The node indices of a path, and the sign of each edge."""

    nodes: Sequence[int]
    signs: Sequence[int]


class Pathway(NamedTuple):
    """A directed graph whose nodes are sets of genes: a protein, a family or a complex."""

    id: str
    name: str
    nodes: tuple[Genes, ...]
    edges: tuple[Edge, ...]

    @classmethod
    def from_links(
        cls, pathway_id: str, name: str, links: Iterable[tuple[Iterable[str], Iterable[str], int]]
    ) -> Pathway:
        """Build a pathway in canonical order, merging identical nodes and dropping self-loops.

        >>> Pathway.from_links("p", "P", [(["C"], ["B", "A"], -1), (["a", "b"], ["A", "B"], 1)])
        Pathway(id='p', name='P', nodes=(('A', 'B'), ('C',)), edges=((1, 0, -1),))
        """
        names: dict[str, str] = {}

        def make_node(genes: Iterable[str]) -> Genes:
            return tuple(sorted({names.setdefault(get_gene_key(gene), gene) for gene in genes}))

        all_links = {(make_node(source), make_node(target), sign) for source, target, sign in links}
        valid_links = [(a, b, sign) for a, b, sign in all_links if a and b and a != b]
        nodes = sorted({end for a, b, _ in valid_links for end in (a, b)})
        indices = {genes: index for index, genes in enumerate(nodes)}
        edges = sorted((indices[a], indices[b], sign) for a, b, sign in valid_links)
        return cls(pathway_id, name, tuple(nodes), tuple(edges))

    @property
    def genes(self) -> list[str]:
        return sorted({gene for node in self.nodes for gene in node})

    def format_node(self, node: int) -> str:
        return "|".join(self.nodes[node])

    def format_path(self, path: SignedPath) -> str:
        """Format `path` with `->` for activation and `-|` for inhibition.

        >>> pathway = Pathway("p", "P", (("A", "B"), ("C",)), ((1, 0, -1),))
        >>> pathway.format_path(SignedPath([1, 0], [-1]))
        'C -| A|B'
        """
        tokens = [self.format_node(node) for node in path.nodes[:1]]
        for sign, node in zip(path.signs, path.nodes[1:], strict=True):
            tokens += [ARROWS[sign], self.format_node(node)]
        return " ".join(tokens)


def build_edge_table(pathways: Iterable[Pathway]) -> pd.DataFrame:
    import pandas as pd

    rows: list[tuple[str, ...]] = []
    for pathway in pathways:
        edges = [(*map(pathway.format_node, edge[:2]), f"{edge[2]:+}") for edge in pathway.edges]
        rows += [(pathway.id, pathway.name, *edge) for edge in edges or [("", "", "")]]
    return pd.DataFrame(rows, columns=EDGE_COLUMNS, dtype="str")


class SignedPathways(Value):
    """Pathways as graphs of activations and inhibitions, sorted by id."""

    pathways: Sequence[Pathway]

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        return cls(
            [
                Pathway(pathway_id, name, tuple(map(tuple, nodes)), tuple(map(tuple, edges)))
                for pathway_id, name, nodes, edges in packed["pathways"]
            ]
        )

    def views(self) -> list[TableView]:
        import pandas as pd

        sizes = [(p.id, p.name, len(p.nodes), len(p.edges), len(p.genes)) for p in self.pathways]
        columns = ["pathway_id", "pathway_name", "nodes", "edges", "genes"]
        return [
            TableView("Pathways", pd.DataFrame(sizes, columns=columns)),
            TableView("Edges", build_edge_table(self.pathways)),
        ]
