"""SubSPIA (Li et al. 2015): SPIA on spanning trees that connect nearby significant genes."""

from collections.abc import Iterable

import networkx as nx
import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.signalling.comparators.spia import ImpactAnalysis
from cogloom.nodes.signalling.comparators.subpathway_tables import (
    MAX_NODES,
    ComparatorResult,
    summarise_subpathways,
    to_undirected_graph,
)
from cogloom.nodes.signalling.design import build_design
from cogloom.nodes.signalling.options import SubSpiaOptions
from cogloom.nodes.signalling.results import select_testable_pathways


def run_subspia(
    dataset: Dataset,
    pathways: SignedPathways,
    options: SubSpiaOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> ComparatorResult:
    options = options or SubSpiaOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    tested, excluded = select_testable_pathways(design, pathways, reporter, MAX_NODES)
    analysis = ImpactAnalysis(design, options, reporter)
    subpathways, notes = [], {}
    for index, pathway in enumerate(tested):
        reporter.progress(index / len(tested))
        significant_nodes = [
            node
            for node, genes in enumerate(pathway.nodes)
            if analysis.is_significant[design.get_rows(genes)].any()
        ]
        trees = find_spanning_trees(pathway, significant_nodes, options.gap)
        trees = [tree for tree in trees if len(tree) >= options.min_nodes]
        if not trees:
            notes[pathway.id] = f"no tree of significant genes has {options.min_nodes} nodes"
        for nodes in trees:
            row = analysis.test_pathway(_induce_subpathway(pathway, nodes), rng)
            if "p" in row:
                row["subpathway"] = ", ".join(map(pathway.format_node, sorted(nodes)))
                subpathways.append(row)
            else:
                notes[pathway.id] = f"sub-pathway excluded: {row['note']}"
    return summarise_subpathways(tested, subpathways, notes, excluded)


def find_spanning_trees(pathway: Pathway, nodes: Iterable[int], gap: int) -> list[set[int]]:
    """Return each minimum spanning tree of `nodes`, with the nodes that connect them."""
    graph = to_undirected_graph(pathway)
    paths = {node: nx.single_source_shortest_path(graph, node, gap + 1) for node in nodes}
    distances: nx.Graph[int] = nx.Graph()
    distances.add_weighted_edges_from(
        (start, end, len(path))
        for start, targets in paths.items()
        for end, path in targets.items()
        if start < end and end in paths
    )
    forest = nx.minimum_spanning_tree(distances)
    return [
        {node for ends in forest.edges(sorted(tree)) for node in paths[min(ends)][max(ends)]}
        for tree in nx.connected_components(forest)
    ]


def _induce_subpathway(pathway: Pathway, nodes: set[int]) -> Pathway:
    links = [
        (pathway.nodes[source], pathway.nodes[target], sign)
        for source, target, sign in pathway.edges
        if source in nodes and target in nodes
    ]
    return Pathway.from_links(pathway.id, pathway.name, links)
