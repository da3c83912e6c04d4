"""Null distribution of the z-score sum of random gene sets, by set size."""

from typing import NamedTuple

import numpy as np

from cogloom.nodes.kernels.arrays import FloatArray, IndexArray
from cogloom.nodes.kernels.compile import inlined, kernel
from cogloom.nodes.kernels.random import draw_bits, draw_integer

PERMUTATION_COUNT = 2000
_Z_RESOLUTION = 2.0**32


class Calibration(NamedTuple):
    """The score of a set of k genes is `(z_sum - mean[k]) / std[k]`."""

    mean: FloatArray
    std: FloatArray


def quantize_z_scores(z: FloatArray) -> FloatArray:
    """Round `z` so that sums are exact, and ties do not depend on the summation order."""
    return np.round(z * _Z_RESOLUTION) / _Z_RESOLUTION


@inlined
def compute_score(calibration: Calibration, size: int, z_sum: float) -> float:
    return (z_sum - calibration.mean[size]) / calibration.std[size] if size > 1 else 0.0


class LazyCalibration:
    """Extends the calibration on demand, since its cost is proportional to the maximum size."""

    def __init__(self, z: FloatArray, seed: int) -> None:
        self._z, self._seed = z, seed
        self._calibration = calibrate_scores(z, 0, seed)

    def get_calibration(self, size: int) -> Calibration:
        if min(size, len(self._z)) >= len(self._calibration.mean):
            max_size = min(size * 3 // 2, len(self._z))
            self._calibration = calibrate_scores(self._z, max_size, self._seed)
        return self._calibration


def calibrate_scores(z: FloatArray, max_size: int, seed: int) -> Calibration:
    """Calibrate set sizes up to `max_size`. The values for a size do not depend on `max_size`.

    The sampling noise is part of the method: it makes the iterations differ.
    """
    sums, squares = np.zeros((2, max_size + 1))
    _accumulate_permutations(z, seed, z.copy(), np.empty(max_size, np.uint32), sums, squares)
    mean = sums / PERMUTATION_COUNT
    variance = np.maximum(squares / PERMUTATION_COUNT - mean**2, 0)
    return Calibration(mean, np.sqrt(variance + 1e-7 * np.arange(max_size + 1)))


@kernel
def _accumulate_permutations(
    z: FloatArray,
    seed: int,
    pool: FloatArray,
    swaps: IndexArray,
    sums: FloatArray,
    squares: FloatArray,
) -> None:
    """Accumulate the prefix sums of partial Fisher-Yates permutations of `z`.

    `pool` is a copy of `z`, restored after each permutation. `swaps` has shape (max_size,); `sums`
    and `squares` have shape (max_size + 1,).
    """
    max_size = len(swaps)
    for permutation in range(PERMUTATION_COUNT):
        stream, z_sum = draw_bits(seed, permutation), 0.0
        for k in range(max_size):
            swaps[k] = k + draw_integer(stream, k, len(z) - k)
        for k in range(max_size):
            z_sum += pool[swaps[k]]
            pool[swaps[k]] = pool[k]
            sums[k + 1] += z_sum
            squares[k + 1] += z_sum * z_sum
        for swap in swaps:
            pool[swap] = z[swap]
