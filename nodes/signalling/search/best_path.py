"""DEAP score: the maximum signed sum of effects along a path, vectorised over resamples."""

import numpy as np

from cogloom.nodes.genes.pathways import SignedPath
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.kernels.compile import kernel
from cogloom.nodes.signalling.search.state_graph import StateGraph

# Resamples per batch: enough to vectorise, and few enough to fit in the CPU cache.
_LANES = 64


def compute_best_scores(graph: StateGraph, effects: FloatArray, members: BoolArray) -> FloatArray:
    """Return the best score per resample of the paths within `members`, or -inf if none exists.

    `effects` and `members` have shape (node_count, draw_count).
    """
    return _score_states(graph, effects, members)[0]


def find_best_path(graph: StateGraph, effects: FloatArray, members: BoolArray) -> SignedPath:
    """Trace back the best path of a single resample, omitting ends that add nothing."""
    best = _score_states(graph, effects, members)[1][:, 0]
    # Row 2s holds state s with a positive sign, row 2s + 1 with a negative; inhibition swaps them.
    sizes = np.repeat(graph.transitions.sizes, 2)
    signed = np.outer(np.where(members, effects, np.nan)[graph.nodes, 0], [1, -1]).ravel()
    best_next = np.full(len(signed), -np.inf)
    source_states = np.repeat(np.arange(len(graph.nodes)), graph.transitions.sizes)
    for flip in (0, 1):
        np.maximum.at(best_next, 2 * source_states + flip, best[graph.transitions.items ^ flip])
    row = int(np.nanargmax(signed + best_next))
    nodes = [int(graph.nodes[row // 2])]
    signs: list[int] = []
    while sizes[row] and (best_next[row] > 0 or not signs):
        candidates = graph.transitions.get_row(row // 2)
        transition = int(candidates[np.argmax(best[candidates ^ (row & 1)])])
        row = transition ^ (row & 1)
        nodes.append(int(graph.nodes[row // 2]))
        signs.append(-1 if transition & 1 else 1)
    return SignedPath(nodes, signs)


def _score_states(
    graph: StateGraph, effects: FloatArray, members: BoolArray
) -> tuple[FloatArray, FloatArray]:
    lane_count = min(_LANES, effects.shape[1])
    scores = np.full(effects.shape[1], -np.inf)
    best = np.empty((2 * len(graph.nodes), lane_count))
    signed = np.empty((2 * len(effects), lane_count))
    _score_states_kernel(graph, effects, members, signed, best, np.empty(lane_count), scores)
    return scores, best


@kernel
def _score_states_kernel(
    graph: StateGraph,
    effects: FloatArray,
    members: BoolArray,
    signed: FloatArray,
    best: FloatArray,
    best_next: FloatArray,
    scores: FloatArray,
) -> None:
    """Fill `scores`, of shape (draw_count,), by dynamic programming over the states.

    The work arrays have the shapes `signed` (2 * node_count, lane_count), `best` (2 * state_count,
    lane_count) and `best_next` (lane_count,).
    """
    starts, items = graph.transitions
    for start in range(0, len(scores), len(best_next)):
        batch_scores = scores[start : start + len(best_next)]
        lane_count = len(batch_scores)
        for node in range(len(effects)):
            effect, is_member = effects[node, start:], members[node, start:]
            up, down = signed[2 * node], signed[2 * node + 1]
            for lane in range(lane_count):
                up[lane] = effect[lane] if is_member[lane] else -np.inf
                down[lane] = -effect[lane] if is_member[lane] else -np.inf
        for row in range(len(best)):
            state, flip = row >> 1, row & 1
            for lane in range(lane_count):
                best_next[lane] = -np.inf
            for index in range(starts[state], starts[state + 1]):
                successor = best[items[index] ^ flip]
                for lane in range(lane_count):
                    best_next[lane] = max(best_next[lane], successor[lane])
            node_effect, result = signed[2 * graph.nodes[state] + flip], best[row]
            for lane in range(lane_count):
                total = node_effect[lane] + best_next[lane]
                batch_scores[lane] = max(batch_scores[lane], total)
                result[lane] = max(node_effect[lane], total)
