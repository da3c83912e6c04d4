"""Empirical p-values of pathway scores."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.signalling.null_models import GeneStatistics
from cogloom.nodes.signalling.search.scoring import PathwayScorer

_BATCH_SIZE = 512
# A permutation that reproduces the observed labels must count as extreme despite rounding.
_TOLERANCE = 1e-9


class Significance(NamedTuple):
    p: FloatArray
    standardised: FloatArray
    """The score standardised by its null distribution, which breaks ties in `p`."""


def compute_significance(
    scorers: Sequence[PathwayScorer],
    scores: FloatArray,
    resample: Callable[[int], GeneStatistics],
    draw_count: int,
    progress: Callable[[float], None],
) -> Significance:
    extreme_counts, sums, squares = np.zeros((3, len(scorers)))
    for start in range(0, draw_count, _BATCH_SIZE):
        batch_size = min(_BATCH_SIZE, draw_count - start)
        statistics = resample(batch_size)
        for index, scorer in enumerate(scorers):
            progress((start + batch_size * index / len(scorers)) / draw_count)
            null = scorer.compute_scores(statistics)
            extreme_counts[index] += np.count_nonzero(null >= scores[index] * (1 - _TOLERANCE))
            sums[index] += null.sum()
            squares[index] += null @ null
    means = sums / draw_count
    stds = np.sqrt(np.maximum(squares / draw_count - means**2, _TOLERANCE**2))
    return Significance((1 + extreme_counts) / (draw_count + 1), (scores - means) / stds)
