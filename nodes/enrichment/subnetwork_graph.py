"""Nodes and edges of active subnetworks, for plots and GraphML."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import IntArray, RaggedArray


def find_interactions(genes: Sequence[str], network: Network) -> IntArray:
    """Return the index pairs (i < j) of interacting `genes`, of shape (edge_count, 2)."""
    indices = np.array([network.positions.get(get_gene_key(gene), -1) for gene in genes], np.int64)
    matched, list_indices = np.flatnonzero(indices >= 0), np.full(len(network.genes), -1)
    list_indices[indices[matched]] = matched
    neighbours = RaggedArray(network.starts, network.neighbours).take(indices[matched])
    edges = np.column_stack((np.repeat(matched, neighbours.sizes), list_indices[neighbours.items]))
    return edges[edges[:, 0] < edges[:, 1]]


def build_subnetwork_graph(
    subnetworks: SubnetworkSets, network: Network, indices: Iterable[int]
) -> tuple[pd.DataFrame, IntArray]:
    """Return a table of `gene`, `change` and `p`, and the edges as pairs of its row indices.

    Only edges within a subnetwork are included. `change` and `p` are NaN for genes that are not
    significant.
    """
    groups = [subnetworks.members[index] for index in indices]
    rows = {gene: row for row, gene in enumerate(dict.fromkeys(chain.from_iterable(groups)))}
    if missing := [gene for gene in rows if get_gene_key(gene) not in network.positions]:
        remedy = "Connect the network in which the subnetworks were found."
        raise InputError(f"the network lacks {format_list(missing, 3)}.", remedy)
    pairs = [np.empty((0, 2), np.int64)]
    for genes in groups:
        pairs.append(np.array([rows[gene] for gene in genes])[find_interactions(genes, network)])
    assert subnetworks.significant
    table = subnetworks.significant.frame.set_index("gene").reindex(list(rows))
    return table.reset_index(), np.unique(np.sort(np.concatenate(pairs)), axis=0)
