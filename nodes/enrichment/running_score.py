"""The running enrichment score of GSEA (Subramanian et al. 2005), for plots and leading edges."""

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray, IntArray


def compute_running_score(scores: FloatArray, hits: IntArray) -> FloatArray:
    """Return the score after each gene. `scores` descend, and `hits` index the set's genes.

    >>> compute_running_score(np.array([3.0, 1, -1, -2]), np.array([0, 2]))
    array([0.75, 0.25, 0.5 , 0.  ])
    """
    steps = np.full(len(scores), -1 / (len(scores) - len(hits)))
    weights = np.abs(scores[hits]) if scores[hits].any() else np.ones(len(hits))
    steps[hits] = weights / weights.sum()
    return np.cumsum(steps)


def find_leading_edge(scores: FloatArray, hits: IntArray, is_up: bool) -> IntArray:
    """Return the `hits` between the peak and the nearer end of the ranking, most extreme first."""
    running_score = compute_running_score(scores, hits)
    if is_up:
        return hits[hits <= running_score.argmax()]
    return hits[hits > running_score.argmin()][::-1]
