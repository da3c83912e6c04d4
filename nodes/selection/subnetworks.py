"""Gene groups from protein-protein interactions."""

import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.enrichment.options import SearchOptions
from cogloom.nodes.enrichment.search.greedy import GreedySearch
from cogloom.nodes.enrichment.significant_genes import match_significant_genes
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.kernels.arrays import BoolArray, RaggedArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.selection.gene_sets import name_by_top_gene


def find_subnetwork_groups(
    table: GeneTable,
    network: Network,
    max_groups: int,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> GeneSets:
    """Return the top active subnetworks of the subgraph induced by the genes of `table`."""
    genes = match_significant_genes(table, network, 1.0, reporter)
    if not genes.mask.any():
        return GeneSets([], [], [])
    order, options = rng.permutation(len(network.genes)), SearchOptions(max_subnetworks=max_groups)
    subgraph, seed = _induce_subgraph(network, genes.mask), draw_seed(rng)
    search = GreedySearch(subgraph, genes.z, options)
    members = search.run_iteration(order, seed, reporter.progress)[0].members
    rows = (members.get_row(index) for index in range(len(members.sizes)))
    sorted_rows = (row[np.lexsort((row, -genes.z[row]))].tolist() for row in rows if len(row) > 1)
    names = [[genes.input_names[gene] for gene in row] for row in sorted_rows]
    return name_by_top_gene("Subnetwork", names)


def _induce_subgraph(network: Network, mask: BoolArray) -> Network:
    """Keep the edges within `mask`. Other genes remain, isolated, for the score calibration."""
    neighbours = RaggedArray(network.starts, network.neighbours).take(np.flatnonzero(mask))
    degrees = np.zeros(len(mask), np.int64)
    degrees[mask] = neighbours.count_selected(mask)
    adjacency = RaggedArray.from_sizes(degrees, neighbours.items[mask[neighbours.items]])
    return Network(network.genes, *adjacency)
