"""Layered layout of a pathway, with edges directed downwards (after Sugiyama et al. 1981)."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from cogloom.nodes.genes.pathways import Edge
from cogloom.nodes.kernels.arrays import FloatArray

Point = tuple[float, float]
"""x in node widths, and y in rows from the top."""

NODES_PER_ROW = 7
_BEND_WIDTH = 0.12
_SWEEP_COUNT = 16


class Layout(NamedTuple):
    nodes: dict[int, Point]
    bends: dict[Edge, list[Point]]
    """The points at which each edge crosses intermediate rows, from the top down."""
    width: float
    row_count: int


def compute_layout(edges: Sequence[Edge]) -> Layout:
    """Lay out the connected components by descending size, wrapping at the row width."""
    graph = nx.Graph([edge[:2] for edge in edges])
    nodes: dict[int, Point] = {}
    bends: dict[Edge, list[Point]] = {}
    left, top, width, row_count = 0.0, 0, float(NODES_PER_ROW), 0
    for members in sorted(nx.connected_components(graph), key=len, reverse=True):
        component = _compute_component_layout([edge for edge in edges if edge[0] in members])
        if left and left + component.width > width:
            left, top = 0.0, row_count
        nodes |= {node: (left + x, top + y) for node, (x, y) in component.nodes.items()}
        for edge, points in component.bends.items():
            bends[edge] = [(left + x, top + y) for x, y in points]
        left += component.width
        width, row_count = max(width, left), max(row_count, top + component.row_count)
    x_values = [x for points in (nodes.values(), *bends.values()) for x, _ in points]
    return Layout(nodes, bends, max(x_values) + 0.5, row_count)


def _compute_component_layout(edges: Sequence[Edge]) -> Layout:
    node_rows = _assign_rows(nx.DiGraph([edge[:2] for edge in edges]))
    real_nodes = list(node_rows)
    # An edge gets a narrow dummy node in each row that it crosses, to route it between nodes.
    links: nx.Graph[int] = nx.Graph()
    # Edges with the same source share their dummy nodes.
    shared: dict[tuple[int, int], int] = {}
    dummies = {}
    for edge in edges:
        upper, lower = sorted(edge[:2], key=node_rows.__getitem__)
        crossed = range(node_rows[upper] + 1, node_rows[lower])
        dummies[edge] = [shared.setdefault((edge[0], row), -1 - len(shared)) for row in crossed]
        node_rows.update(zip(dummies[edge], crossed, strict=True))
        links.add_edges_from(pairwise([upper, *dummies[edge], lower]))

    rows: list[list[int]] = [[] for _ in range(max(node_rows.values()) + 1)]
    for item in nx.dfs_preorder_nodes(links, real_nodes[0]):
        rows[node_rows[item]].append(item)
    x = {item: index - len(row) / 2 for row in rows for index, item in enumerate(row)}
    max_width = max(NODES_PER_ROW, *(_get_widths(row).sum() for row in rows))
    for sweep in range(_SWEEP_COUNT):
        for row_index in range(len(rows))[:: -1 if sweep % 2 else 1]:
            # Early sweeps align with the previous row to reduce crossings; the last four use both
            # adjacent rows to straighten edges.
            steps = (-1, 1) if sweep >= _SWEEP_COUNT - 4 else (-((-1) ** sweep),)
            targets = {}
            for item in rows[row_index]:
                adjacent = [x[n] for n in links[item] if node_rows[n] - row_index in steps]
                targets[item] = sum(adjacent) / len(adjacent) if adjacent else x[item]
            x |= _remove_overlaps(targets, max_width)
    left = min(x.values()) - 0.5
    points = {item: (x[item] - left, float(row)) for item, row in node_rows.items()}
    bends = {edge: [points[item] for item in items] for edge, items in dummies.items()}
    nodes = {node: points[node] for node in real_nodes}
    return Layout(nodes, bends, max(x.values()) - left + 0.5, len(rows))


def _assign_rows(graph: nx.DiGraph[int]) -> dict[int, int]:
    """Assign each node a row below its predecessors, ignoring back edges."""
    roots_first = sorted(graph, key=lambda node: (bool(graph.pred[node]), -len(graph.succ[node])))
    rooted = graph.copy()
    rooted.add_edges_from((-1, node) for node in roots_first)
    order = list(nx.dfs_postorder_nodes(rooted, -1))[-2::-1]
    ranks = {node: index for index, node in enumerate(order)}
    undirected = graph.to_undirected()
    rows: dict[int, int] = {}
    row_sizes: Counter[int] = Counter()
    for node in order:
        row = 1 + max((rows[other] for other in undirected[node] if other in rows), default=-1)
        while row_sizes[row] >= NODES_PER_ROW:
            row += 1
        rows[node] = row
        row_sizes[row] += 1
    # Move a node down if most of its neighbours are below it.
    for node in reversed(order):
        below = [rows[other] for other in undirected[node] if ranks[other] > ranks[node]]
        if 2 * len(below) > len(undirected[node]):
            open_rows = [
                row for row in range(rows[node], min(below)) if row_sizes[row] < NODES_PER_ROW
            ]
            row_sizes[rows[node]] -= 1
            rows[node] = max(open_rows, default=rows[node])
            row_sizes[rows[node]] += 1
    used_rows = sorted(set(rows.values()))
    return {node: used_rows.index(row) for node, row in rows.items()}


def _get_widths(items: Sequence[int]) -> FloatArray:
    return np.array([1 if item >= 0 else _BEND_WIDTH for item in items])


def _remove_overlaps(targets: dict[int, float], max_width: float) -> dict[int, float]:
    """Return the non-overlapping positions nearest to `targets`, within +/- `max_width` / 2."""
    items = sorted(targets, key=targets.__getitem__)
    widths = _get_widths(items)
    offsets = np.cumsum(widths) - widths / 2
    starts = isotonic_regression(np.array([targets[item] for item in items]) - offsets).x
    positions = np.clip(starts, -max_width / 2, max_width / 2 - widths.sum()) + offsets
    return dict(zip(items, positions.tolist(), strict=True))
