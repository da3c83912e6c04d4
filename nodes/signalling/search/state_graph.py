"""All simple paths of a pathway as an acyclic state graph, for dynamic programming.

A state is a node together with the path history that constrains its continuations. In an acyclic
pathway the states are the nodes. Otherwise, paths with identical continuations share a state.
"""

from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from cogloom.nodes.genes.pathways import Edge
from cogloom.nodes.kernels.arrays import IndexArray, RaggedArray

MAX_TRANSITIONS = 100_000
"""Transition limit for a cyclic pathway. The path length is reduced until the graph fits."""

_Targets = list[list[tuple[int, bool]]]
"""For each node, its (target, is_inhibition) pairs."""


class StateGraph(NamedTuple):
    nodes: IndexArray
    """Each state's node. States are in reverse topological order."""
    transitions: RaggedArray
    """Each state's transitions, encoded as `2 * next_state + is_inhibition`."""


class _TransitionLimitError(Exception):
    pass


@lru_cache(maxsize=4096)
def build_state_graph(
    node_count: int, edges: tuple[Edge, ...], max_length: int
) -> tuple[StateGraph, int]:
    """Return the graph and the applied path length limit, which is at most `max_length`."""
    targets: _Targets = [[] for _ in range(node_count)]
    for source, target, sign in edges:
        targets[source].append((target, sign < 0))
    with suppress(CycleError):
        return _build_acyclic(targets), max_length
    for limit in range(max_length, 1, -1):
        with suppress(_TransitionLimitError):
            return _build_cyclic(targets, limit, MAX_TRANSITIONS), limit
    return _build_cyclic(targets, 1, len(edges)), 1


def _build_acyclic(targets: _Targets) -> StateGraph:
    successors = {node: [target for target, _ in outgoing] for node, outgoing in enumerate(targets)}
    order = list(TopologicalSorter(successors).static_order())
    node_states = {node: state for state, node in enumerate(order)}
    transitions = [
        [2 * node_states[target] + inhibits for target, inhibits in targets[node]] for node in order
    ]
    return StateGraph(np.array(order, np.uint32), RaggedArray.from_lists(transitions))


def _build_cyclic(targets: _Targets, max_length: int, budget: int) -> StateGraph:
    # Node sets are bitsets. `reachable[k][v]` holds the nodes reachable from v within k edges.
    reachable = [[0] * len(targets)]
    for _ in range(max_length):
        reached = [0] * len(targets)
        for node, outgoing in enumerate(targets):
            for target, _ in outgoing:
                reached[node] |= 1 << target | reachable[-1][target]
        reachable.append(reached)

    states: dict[tuple[int, tuple[int, ...]], int] = {}
    cache: dict[tuple[int, int, int], int] = {}

    def get_state(node: int, remaining: int, visited: int) -> int:
        nonlocal budget
        visited = (visited | 1 << node) & reachable[remaining][node]
        if (key := (node, remaining, visited)) not in cache:
            transitions = tuple(
                2 * get_state(target, remaining - 1, visited) + inhibits
                for target, inhibits in (targets[node] if remaining else ())
                if not visited >> target & 1
            )
            budget -= len(transitions)
            if budget < 0:
                raise _TransitionLimitError
            cache[key] = states.setdefault((node, transitions), len(states))
        return cache[key]

    for start in range(len(targets)):
        get_state(start, max_length, 0)
    nodes, transitions = zip(*states, strict=True)
    return StateGraph(np.array(nodes, np.uint32), RaggedArray.from_lists(transitions))
