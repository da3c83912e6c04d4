"""Automatic layout: cards in columns by topological order, with wires kept horizontal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean

import networkx as nx

from cogloom.engine.document.tree import INPUTS_ID, OUTPUTS_ID
from cogloom.gui.graphics.shapes import Point
from cogloom.gui.scene.model import Card, Link

COLUMN_GAP, _ROW_GAP = 48, 36
_SWEEP_COUNT = 4


def compute_layout(cards: Mapping[str, Card], links: Sequence[Link]) -> dict[str, Point]:
    columns = _assign_columns(cards, links)
    column_index = {key: index for index, column in enumerate(columns) for key in column}
    # Per card: each neighbour, and the vertical offset at which their wire is horizontal.
    neighbours: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for source, target in links:
        source_y = cards[source.card].port_offsets[source[1:]][1]
        target_y = cards[target.card].port_offsets[target[1:]][1]
        neighbours[target.card].append((source.card, source_y - target_y))
        neighbours[source.card].append((target.card, target_y - source_y))

    tops: dict[str, float] = {}
    for column in columns:
        tops |= _resolve_overlaps(dict.fromkeys(column, 0.0), cards)
    for direction in (*(1, -1) * _SWEEP_COUNT, 1):
        for column in columns[::direction]:
            preferred_tops = {}
            for key in column:
                tops_by_distance = defaultdict(list)
                for other, y_offset in neighbours[key]:
                    if (distance := (column_index[key] - column_index[other]) * direction) > 0:
                        tops_by_distance[distance].append(tops[other] + y_offset)
                aligned_tops = tops_by_distance[min(tops_by_distance, default=0)]
                preferred_tops[key] = fmean(aligned_tops) if aligned_tops else tops[key]
            tops |= _resolve_overlaps(preferred_tops, cards)

    positions: dict[str, Point] = {}
    left, min_top = 0.0, min(tops.values(), default=0)
    for column in columns:
        positions |= {key: (left, round(tops[key] - min_top)) for key in column}
        # Widen the gap for steep wires, which would otherwise overlap.
        rises = (
            abs(tops[other] + y_offset - tops[key])
            for key in column
            for other, y_offset in neighbours[key]
            if column_index[other] == column_index[key] + 1
        )
        gap = min(max(COLUMN_GAP, max(rises, default=0) / 3), 2 * COLUMN_GAP)
        left += max(cards[key].size[0] for key in column) + round(gap)
    return positions


def _assign_columns(cards: Mapping[str, Card], links: Sequence[Link]) -> list[list[str]]:
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(cards)
    edges = [(link.source.card, link.target.card) for link in links]
    graph.add_edges_from(edge for edge in edges if edge[0] != INPUTS_ID)
    # An invalid file may contain a cycle; each strongly connected component gets one column.
    components = nx.condensation(graph)
    generations = list(nx.topological_generations(components))
    depth = {node: index for index, generation in enumerate(generations) for node in generation}
    component_of = components.graph["mapping"]
    input_consumers = {component_of[target] for source, target in edges if source == INPUTS_ID}
    # Move a card with more outgoing than incoming wires next to its first consumer.
    for component in chain.from_iterable(reversed(generations)):
        in_degree = max(components.in_degree(component), component in input_consumers)
        if components.out_degree(component) > in_degree:
            depth[component] = min(depth[successor] for successor in components[component]) - 1

    columns: dict[float, list[str]] = defaultdict(list)
    for key in cards:
        card_depth = depth[component_of[key]]
        columns[{INPUTS_ID: -1, OUTPUTS_ID: len(cards)}.get(key, card_depth)].append(key)
    return [columns[index] for index in sorted(columns)]


def _resolve_overlaps(
    preferred_tops: Mapping[str, float], cards: Mapping[str, Card]
) -> dict[str, float]:
    """Return non-overlapping tops closest to `preferred_tops` (pool adjacent violators)."""
    order = sorted(preferred_tops, key=lambda key: preferred_tops[key] + cards[key].size[1] / 2)
    offsets, height = [], 0.0
    blocks: list[tuple[float, int]] = []
    for key in order:
        offsets.append(height)
        total, size = preferred_tops[key] - height, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
            previous = blocks.pop()
            total, size = total + previous[0], size + previous[1]
        blocks.append((total, size))
        height += cards[key].size[1] + _ROW_GAP
    starts = [total / size for total, size in blocks for _ in range(size)]
    return {key: start + offset for key, start, offset in zip(order, starts, offsets, strict=True)}
