"""Interaction networks, with each gene as a labelled box."""

import math

import networkx as nx
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from cogloom.engine.errors import InputError
from cogloom.engine.plots import Axis, Boxes, ColourScale, Items, LegendEntry, Lines, Plot
from cogloom.engine.utils.formatting import format_count, suggest_name
from cogloom.nodes.enrichment.subnetwork_graph import build_subnetwork_graph, find_interactions
from cogloom.nodes.enrichment.term_list import parse_term_list
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.figures import diagrams, elements
from cogloom.nodes.figures.colouring import take_items
from cogloom.nodes.figures.rendering import render_placeholder, render_plot
from cogloom.nodes.figures.style import DIRECTIONS, DIVERGING, GREY, WIDTH
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import FloatArray, IntArray

_MAX_GENES, _EDGES_PER_GENE = 56, 1.6
# In inches.
_AREA_WIDTH, _ROW_HEIGHT, _BOX_HEIGHT, _MIN_BOX_WIDTH, _MAX_BOX_WIDTH = 6.2, 0.38, 0.19, 0.5, 1.7
_EDGE_CURVATURE = 0.12


def plot_subnetwork(subnetworks: SubnetworkSets, network: Network, number: int = 1) -> Figure:
    title = "Top-scoring active subnetwork" if number == 1 else f"Active subnetwork {number}"
    if not subnetworks.ids:
        return render_placeholder(title, "No active subnetwork was found.")
    if number > len(subnetworks.ids):
        cause = f"`number` ({number}) exceeds the subnetwork count ({len(subnetworks.ids):,})."
        raise InputError(cause, "Lower `number`.")
    genes, edges = build_subnetwork_graph(subnetworks, network, [number - 1])
    p = genes["p"].to_numpy(np.float64)
    changes = np.where(np.isnan(p), np.nan, np.nan_to_num(genes["change"].to_numpy(np.float64)))
    items = Items("gene", genes["gene"].tolist(), {elements.CHANGE_LABEL: changes, "p": p})
    has_changes = np.nan_to_num(changes).any()
    plot, omissions = _describe_graph(items, changes, edges, has_scale=bool(has_changes))
    text = (
        f"{format_count(len(genes), 'gene')}, {genes['p'].count():,} of them significant, joined "
        f"by {format_count(len(edges), 'interaction')}. Its score is "
        f"{subnetworks.scores[number - 1]:.1f}."
    )
    return render_plot(plot, title, text + omissions)


def plot_term_interactions(
    frame: pd.DataFrame, network: Network, term: str | None = None
) -> Figure:
    """Plot the interactions of `term`, an id or a name; by default the most enriched term."""
    terms = parse_term_list(frame)
    if not len(terms):
        return render_placeholder("Interactions within a term", elements.NO_TERMS_MESSAGE)
    known = [*terms.ids, *terms.names]
    if term is not None and term not in known:
        raise InputError(f'`term` ("{term}") is not in the table.', suggest_name(term, known))
    index = known.index(term) % len(terms) if term else 0
    title, genes = f"Interactions in {terms.names[index]}", terms.get_genes(index)
    if not genes:
        return render_placeholder(title, "The term contains no significant gene.")
    edges = find_interactions(genes, network)
    signs = np.repeat(
        [1.0, -1.0, 0.0], [len(x[index]) for x in (terms.up, terms.down, terms.undirected)]
    )
    plot, omissions = _describe_graph(Items("gene", genes), signs, edges, has_scale=False)
    text = (
        f"{format_count(len(genes), 'significant gene')}, with "
        f"{format_count(len(edges), 'interaction')}."
    )
    return render_plot(plot, title, text + omissions)


def _describe_graph(
    items: Items, changes: FloatArray, edges: IntArray, *, has_scale: bool
) -> tuple[Plot, str]:
    """Return the plot and the caption's note on omissions. NaN in `changes` is not significant."""
    degrees = np.bincount(edges.ravel(), minlength=len(changes))
    shown = np.lexsort((-degrees, np.isnan(changes)))[:_MAX_GENES]
    ends = pd.Index(shown).get_indexer(pd.Index(edges.ravel())).reshape(-1, 2)
    ends, changes = ends[(ends >= 0).all(axis=1)], changes[shown]
    backbone = select_backbone(ends, len(shown))
    items = Items(items.kind, items.names, {**items.details, "Interactions": degrees})
    items = take_items(items, shown)
    label_width = elements.estimate_label_inches(items.names) + 0.08
    box_width = min(max(label_width, _MIN_BOX_WIDTH), _MAX_BOX_WIDTH)
    positions = _compute_positions(backbone, len(shown), box_width)

    limit = max(float(np.abs(np.nan_to_num(changes)).max()), 0.5)
    fills, text_colours = diagrams.get_change_colours(changes, limit)
    legend = []
    if not has_scale:
        masks = [np.sign(changes) == sign for sign in DIRECTIONS]
        fills = np.select(masks, [colour for _, colour in DIRECTIONS.values()], "#FFFFFF").tolist()
        legend = [LegendEntry(label, x, "s") for label, x in DIRECTIONS.values() if x in fills]
    curves = (
        diagrams.sample_bezier_curve(
            [start, (start + end) / 2 + (end - start)[::-1] * (1, -1) * _EDGE_CURVATURE, end]
        )
        for start, end in positions[backbone]
    )
    (x, y), (line_x, line_y) = positions.T, diagrams.join_polylines(curves)
    bottom, top = y.min() - _ROW_HEIGHT, y.max() + _ROW_HEIGHT
    plot = Plot(
        [
            Lines(line_x, line_y, "#999999", 0.7),
            Boxes(x, y, box_width, _BOX_HEIGHT, fills, GREY, items=items),
            *diagrams.make_box_labels(positions, items.names, text_colours, box_width),
        ],
        (WIDTH, max(top - bottom, 1.2) + 0.3),
        Axis(limits=(-_AREA_WIDTH / 2, _AREA_WIDTH / 2)),
        Axis(limits=(bottom, top)),
        legend,
        ColourScale(elements.CHANGE_LABEL, (-limit, limit), DIVERGING) if has_scale else None,
        is_diagram=True,
    )
    notes = {
        " Genes in grey on white are not significant.": np.isnan(changes).any(),
        f" Shown are the {len(shown)} genes of highest degree, significant genes first.": (
            len(shown) < len(degrees)
        ),
        f" Of their {len(ends):,} interactions, {len(backbone)} are drawn: a spanning forest, "
        "then those whose genes share the most neighbours.": len(backbone) < len(ends),
    }
    return plot, "".join(note for note, applies in notes.items() if applies)


def select_backbone(edges: IntArray, gene_count: int) -> IntArray:
    """Limit `edges` to about `_EDGES_PER_GENE` per gene, keeping every component connected."""
    adjacency = np.eye(gene_count)
    adjacency[edges[:, 0], edges[:, 1]] = adjacency[edges[:, 1], edges[:, 0]] = 1
    first, second = adjacency[edges[:, 0]], adjacency[edges[:, 1]]
    jaccard = (first * second).sum(axis=1) / np.maximum(first, second).sum(axis=1)
    graph: nx.Graph[int] = nx.Graph()
    for index, (source, target) in enumerate(edges.tolist()):
        graph.add_edge(source, target, weight=jaccard[index], index=index)
    is_spanning = np.zeros(len(edges), np.bool_)
    is_spanning[[data["index"] for *_, data in nx.maximum_spanning_edges(graph)]] = True
    return edges[np.lexsort((-jaccard, ~is_spanning))[: math.ceil(_EDGES_PER_GENE * gene_count)]]


def _compute_positions(edges: IntArray, gene_count: int, box_width: float) -> FloatArray:
    """Assign a stress-minimising layout to a staggered grid, on which boxes cannot overlap."""
    graph: nx.Graph[int] = nx.empty_graph(gene_count)
    graph.add_edges_from(edges.tolist())
    distances = nx.floyd_warshall_numpy(graph)
    distances = np.minimum(distances, distances[np.isfinite(distances)].max() + 1)
    layout = nx.kamada_kawai_layout(
        graph, dist={i: dict(enumerate(row)) for i, row in enumerate(distances)}
    )
    ideal = np.array([layout[gene] for gene in range(gene_count)])
    ideal = (ideal - ideal.min(axis=0)) / np.ptp(ideal, axis=0).clip(1e-9) - 0.5
    pitch = box_width + 0.16
    column_count = min(int(_AREA_WIDTH / pitch - 0.5), math.ceil(1.5 * math.sqrt(gene_count)))
    row_count = math.ceil(2.2 * gene_count / column_count)
    row, column = np.divmod(np.arange(row_count * column_count), column_count)
    grid = np.column_stack(((column + row % 2 / 2) * pitch, row * _ROW_HEIGHT))
    grid -= grid.max(axis=0) / 2
    costs = cdist(ideal * np.ptp(grid, axis=0), grid, "sqeuclidean")
    return np.asarray(grid[linear_sum_assignment(costs)[1]])
