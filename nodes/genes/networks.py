"""Construction of a `Network` from an edge list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import RaggedArray

MAX_GENES = 100_000


def build_network(
    sources: Sequence[str] | pd.Series, targets: Sequence[str] | pd.Series
) -> Network:
    """Build an undirected network without self-loops, duplicate edges or isolated genes.

    >>> build_network(["Trp53", "MDM2", "A"], ["mdm2", "TRP53", "a"]).genes
    ['MDM2', 'TRP53']
    """
    names = pd.concat([pd.Series(end, dtype="str") for end in (sources, targets)])
    codes, unique_names = names.factorize()
    ranks, keys = pd.factorize(
        np.array([get_gene_key(name) for name in unique_names.tolist()], dtype=object), sort=True
    )
    # A pair is encoded in the narrowest type that holds it, which halves the time of the sort.
    edges = ranks.astype(np.min_scalar_type(len(keys) ** 2)).take(codes).reshape(2, -1)
    is_valid = (edges[0] != edges[1]) & (keys != "").take(edges).all(axis=0)
    edges = edges.compress(is_valid, axis=1)
    pairs = np.sort(edges * len(keys) + edges[::-1], axis=None)
    # No pair is encoded as 0, which would be a self-loop.
    is_first = np.diff(pairs, prepend=pairs.dtype.type(0)) > 0
    first, second = np.divmod(pairs[is_first], max(len(keys), 1))
    degrees = np.bincount(first.astype(np.intp), minlength=len(keys))
    has_edges = degrees > 0
    if has_edges.sum() > MAX_GENES:
        cause = f"the network has {has_edges.sum():,} genes, and the limit is {MAX_GENES:,}."
        raise InputError(cause, "Restrict the network to one species.")
    neighbours = (np.cumsum(has_edges) - 1).astype(np.uint32).take(second)
    adjacency = RaggedArray.from_sizes(degrees[has_edges], neighbours)
    return Network(keys[has_edges].tolist(), adjacency.starts, adjacency.items)
