"""Counter-based random numbers: each value depends only on `seed` and `index`.

The generator is SplitMix64 (Steele, Lea and Flood 2014). Its output can seed another stream.
"""

import numpy as np

from cogloom.nodes.kernels.compile import inlined


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


@inlined
def draw_bits(seed: int, index: int) -> int:
    """Return 63 random bits."""
    x = np.uint64(seed) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1)))


@inlined
def draw_integer(seed: int, index: int, limit: int) -> int:
    """Return an integer in `range(limit)`. Requires `limit < 2**31`."""
    return ((draw_bits(seed, index) >> 31) * limit) >> 32
