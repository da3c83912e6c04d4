"""Active subnetworks as GraphML."""

import io
import math
import re

import networkx as nx

from cogloom.nodes.enrichment.subnetwork_graph import build_subnetwork_graph
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.genes.values import Network

_INVALID_XML = re.compile(r"[\x00-\x1f]")


def write_graphml(subnetworks: SubnetworkSets, network: Network, max_subnetworks: int) -> bytes:
    indices = range(min(max_subnetworks, len(subnetworks.ids)))
    genes, edges = build_subnetwork_graph(subnetworks, network, indices)
    ranks_by_gene: dict[str, list[int]] = {}
    for index in indices:
        for gene in subnetworks.members[index]:
            ranks_by_gene.setdefault(gene, []).append(index + 1)
    graph: nx.Graph[int] = nx.Graph(name="Active subnetworks")
    for row, (gene, change, p) in enumerate(genes.itertuples(index=False, name=None)):
        graph.add_node(
            row,
            name=_INVALID_XML.sub("", gene),
            significant=not math.isnan(p),
            subnetworks=", ".join(map(str, ranks_by_gene[gene])),
            best_subnetwork=ranks_by_gene[gene][0],
            **{
                key: value
                for key, value in {"change": change, "p": p}.items()
                if math.isfinite(value)
            },
        )
    graph.add_edges_from(edges.tolist())
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer, named_key_ids=True)
    return buffer.getvalue()
