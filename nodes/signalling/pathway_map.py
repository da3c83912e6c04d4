"""Search results for one pathway, in the form that its figure needs."""

from collections.abc import Sequence
from typing import NamedTuple

from cogloom.nodes.genes.pathways import Pathway, SignedPath


class PathwayMap(NamedTuple):
    pathway: Pathway
    effects: Sequence[float | None]
    """The mean log fold change of each node's measured genes."""
    top_genes: Sequence[str]
    """Each node's gene with the largest |t|, or its first gene if none is measured."""
    subpathways: Sequence[Sequence[int]]
    path: SignedPath
    p: float
    fdr: float
    directions: Sequence[str]
    """The direction of each sub-pathway or, for DEAP, of the best path."""
    """The larger of the self-contained and the competitive FDR."""
