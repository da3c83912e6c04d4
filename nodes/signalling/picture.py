"""Pathway figure: fold changes, edge signs, sub-pathways and the best path."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cogloom.engine.plots import (
    Axis,
    Boxes,
    ColourScale,
    Items,
    LegendEntry,
    Lines,
    Mark,
    Plot,
    Texts,
)
from cogloom.nodes.figures import diagrams
from cogloom.nodes.figures.elements import CHANGE_LABEL
from cogloom.nodes.figures.rendering import render_placeholder, render_plot
from cogloom.nodes.figures.style import DIVERGING, GREEN, GREY, INK, ORANGE, PINK, WIDTH
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.genes.pathways import Edge
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.signalling.layout import NODES_PER_ROW, Layout, Point, compute_layout
from cogloom.nodes.signalling.pathway_map import PathwayMap

# In inches.
_SCALE_WIDTH, _LEGEND_HEIGHT = 0.7, 0.5
_CELL_WIDTH, _CELL_HEIGHT = (WIDTH - _SCALE_WIDTH) / NODES_PER_ROW, 0.7
# In cell units.
_HALF_WIDTH, _HALF_HEIGHT = 0.42, 0.2
_BADGE_COLOURS = (GREEN, ORANGE, PINK)
# Beyond this density, crossing edges are indistinguishable.
_EDGES_PER_NODE = 1.2
_MIN_NODE_LIMIT = 20
_LEGEND = (
    LegendEntry("activates", GREY, ">", "-", 0.6),
    LegendEntry("inhibits", GREY, "|", "-", 0.6),
    LegendEntry("best path", INK, "", "-", 1.8),
)

_Ports = defaultdict[tuple[float, Edge], list[tuple[Edge, int]]]


def draw_pathway(
    pathway_map: PathwayMap | None, positive: str, max_nodes: int | None = None
) -> Figure:
    if pathway_map is None:
        return render_placeholder("Pathway", "Too few pathways could be tested.")
    steps = zip(pairwise(pathway_map.path.nodes), pathway_map.path.signs, strict=True)
    best_edges = [(source, target, sign) for (source, target), sign in steps]
    edges = _select_edges(pathway_map, best_edges, max_nodes)
    layout = compute_layout(edges)
    limit = max([0.5, *(abs(pathway_map.effects[node] or 0) for node in layout.nodes)])
    column_count = max(layout.width, NODES_PER_ROW)
    margin = (column_count - layout.width) / 2
    badges = [
        LegendEntry(
            f"sub-pathway {index + 1}: {pathway_map.directions[index] or 'no change'}", colour
        )
        for index, colour in enumerate(_BADGE_COLOURS[: len(pathway_map.subpathways)])
    ]
    plot = Plot(
        [*_make_arrows(layout, best_edges), *_make_nodes(pathway_map, layout, limit)],
        (
            column_count * _CELL_WIDTH + _SCALE_WIDTH,
            layout.row_count * _CELL_HEIGHT + _LEGEND_HEIGHT,
        ),
        Axis(limits=(-margin, layout.width + margin)),
        Axis(limits=(layout.row_count - 0.5, -0.5)),
        [*_LEGEND, *badges],
        ColourScale(f'{CHANGE_LABEL} in "{positive}"', (-limit, limit), DIVERGING),
        is_diagram=True,
    )
    pathway, outcome = pathway_map.pathway, ""
    if direction := pathway_map.directions[0]:
        last_gene = pathway_map.top_genes[pathway_map.path.nodes[-1]]
        outcome = f'The changes along the best path drive {last_gene} {direction} in "{positive}". '
    text = (
        f"p = {pathway_map.p:.2g}, FDR = {pathway_map.fdr:.2g}. {outcome}A family or complex is "
        "coloured by its genes' mean, and named after the gene with the largest |t|. Dashed nodes "
        "were not measured."
    )
    if len(edges) < len(pathway.edges):
        text += (
            f" Shown are {len(layout.nodes)} of its {len(pathway.nodes):,} nodes and {len(edges)} "
            f"of its {len(pathway.edges):,} edges, the best path and the sub-pathways first."
        )
    return render_plot(plot, f"{pathway.name} ({pathway.id})", text)


def _select_edges(
    pathway_map: PathwayMap, best_edges: list[Edge], max_nodes: int | None
) -> list[Edge]:
    """Select the best path, a spanning forest of the sub-pathways, and a few more of their edges.

    Without sub-pathways, the nodes nearest to the best path take their role.
    """
    pathway = pathway_map.pathway
    graph = nx.Graph([edge[:2] for edge in pathway.edges])
    distances = nx.multi_source_dijkstra_path_length(graph, set(pathway_map.path.nodes))
    members = {node for subpathway in pathway_map.subpathways for node in subpathway}
    others = sorted(
        set(graph) - set(pathway_map.path.nodes),
        key=lambda node: (node not in members, distances.get(node, len(graph)), node),
    )
    node_count = max_nodes or max(len(members), len(best_edges) + 1, _MIN_NODE_LIMIT)
    shown = [*pathway_map.path.nodes, *others][:node_count]
    ranks = {node: index for index, node in enumerate(shown)}
    edges = [edge for edge in pathway.edges if edge[0] in ranks and edge[1] in ranks]
    edges.sort(key=lambda edge: (edge not in best_edges, ranks[edge[0]] + ranks[edge[1]]))
    components, forest = DisjointSet(shown), set()
    for edge in edges:
        if components.merge(*edge[:2]):
            forest.add(edge)
    edges.sort(key=lambda edge: edge not in forest)
    return sorted(edges[: round(_EDGES_PER_NODE * node_count)])


def _route_edges(layout: Layout) -> dict[Edge, list[Point]]:
    """Return each edge's points, spacing the endpoints along a node so that heads stay apart."""
    routes = {}
    sides: defaultdict[tuple[Point, float], _Ports] = defaultdict(lambda: defaultdict(list))
    for edge, bends in layout.bends.items():
        start, end = layout.nodes[edge[0]], layout.nodes[edge[1]]
        route = routes[edge] = [start, *(bends if start[1] < end[1] else bends[::-1]), end]
        for index, adjacent in ((0, route[1]), (-1, route[-2])):
            # Edges that share dummy nodes leave from one port; each arrowhead has a separate port.
            port = (adjacent[0], (edge[0], 0, 0) if bends and index == 0 else edge)
            sides[route[index], adjacent[1] - route[index][1]][port].append((edge, index))
    for ((x, y), direction), ports in sides.items():
        for number, port in enumerate(sorted(ports), 1):
            offset = (2 * number / (len(ports) + 1) - 1) * _HALF_WIDTH
            for edge, index in ports[port]:
                routes[edge][index] = (x + offset, y + direction * _HALF_HEIGHT)
    return routes


def _make_curve(route: Sequence[Point]) -> FloatArray:
    """Return a polyline that is vertical within rows, and a cubic Bezier curve between them."""
    direction = 1 if route[-1][1] > route[0][1] else -1
    (x, y), (last_x, last_y) = route[0], route[-1]
    tip = (last_x, last_y - direction * 0.06)
    half_height = direction * _HALF_HEIGHT
    segments = [((bx, by - half_height), (bx, by + half_height)) for bx, by in route[1:-1]]
    parts = [np.array([(x, y)])]
    for entry, departure in [*segments, ((last_x, last_y - direction * 0.18), tip)]:
        middle = (y + entry[1]) / 2
        curve = diagrams.sample_bezier_curve([(x, y), (x, middle), (entry[0], middle), entry])
        parts += [curve[1:], np.array([departure])]
        x, y = departure
    return np.concatenate(parts)


def _make_arrows(layout: Layout, best_edges: list[Edge]) -> Iterator[Lines]:
    curves: defaultdict[tuple[bool, int], list[FloatArray]] = defaultdict(list)
    for edge, route in _route_edges(layout).items():
        curves[edge in best_edges, edge[2]].append(_make_curve(route))
    for (is_best, sign), polylines in sorted(curves.items()):
        x, y = diagrams.join_polylines(polylines)
        colour, width = (INK, 1.8) if is_best else (GREY, 0.6)
        yield Lines(x, y, colour, width, head="arrow" if sign > 0 else "bar")


def _make_nodes(pathway_map: PathwayMap, layout: Layout, limit: float) -> Iterator[Mark]:
    groups: defaultdict[tuple[bool, bool], list[int]] = defaultdict(list)
    for node in layout.nodes:
        groups[node in pathway_map.path.nodes, pathway_map.effects[node] is None].append(node)
    for (is_on_path, is_unmeasured), nodes in groups.items():
        positions = np.array([layout.nodes[node] for node in nodes])
        effects = np.array([pathway_map.effects[node] for node in nodes], np.float64)
        fills, text_colours = diagrams.get_change_colours(effects, limit)
        members = [list(pathway_map.pathway.nodes[node]) for node in nodes]
        labels = [
            pathway_map.top_genes[node] + f"\n({len(genes)} genes)" * (len(genes) > 1)
            for node, genes in zip(nodes, members, strict=True)
        ]
        yield Boxes(
            positions[:, 0],
            positions[:, 1],
            2 * _HALF_WIDTH,
            2 * _HALF_HEIGHT,
            fills,
            INK if is_on_path else GREY,
            1.5 if is_on_path else 0.6,
            "--" if is_unmeasured else "-",
            Items("gene", labels, {CHANGE_LABEL: effects}, members),
        )
        box_inches = 2 * _HALF_WIDTH * _CELL_WIDTH
        yield from diagrams.make_box_labels(positions, labels, text_colours, box_inches)
    badge_counts = Counter[int]()
    for index, subpathway in enumerate(pathway_map.subpathways):
        if nodes := [node for node in layout.nodes if node in subpathway]:
            x, y = np.array([layout.nodes[node] for node in nodes]).T
            x = x - _HALF_WIDTH + 0.12 * np.array([badge_counts[node] for node in nodes])
            colour = _BADGE_COLOURS[index % len(_BADGE_COLOURS)]
            yield Texts(x, y - _HALF_HEIGHT, [str(index + 1)] * len(x), "#FFFFFF", 5.5, colour)
            badge_counts.update(nodes)
