"""Distribution functions that `scipy.special` lacks. Importing `scipy.stats` takes 0.4 s."""

import numpy as np
from scipy.special import gammaincc, ndtr

from cogloom.nodes.kernels.arrays import FloatArray

# Below this, the gamma distribution's shape is too large to evaluate accurately.
_MIN_SKEWNESS = 1.6e-5


def compute_pearson3_tail(scores: FloatArray, skewness: FloatArray) -> FloatArray:
    """Return P(X > score) for a gamma variable with mean 0, variance 1 and the given `skewness`.

    A `skewness` that is negative or near 0 gives the normal tail.
    """
    rate = 2 / np.maximum(skewness, _MIN_SKEWNESS)
    shape = rate**2
    gamma_tail = gammaincc(shape, np.maximum(rate * (scores + shape / rate), 0))
    return np.where(skewness < _MIN_SKEWNESS, ndtr(-scores), gamma_tail)
