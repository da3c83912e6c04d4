"""Upper bounds on the score of any subnetwork made of a seed gene and its direct neighbours."""

import numpy as np

from cogloom.nodes.enrichment.search.calibration import Calibration
from cogloom.nodes.kernels.arrays import FloatArray, IndexArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import kernel


def list_positive_neighbours(neighbours: RaggedArray, z: FloatArray) -> RaggedArray:
    """Return each gene's neighbours with z > 0, by descending z. The network is undirected."""
    genes = np.argsort(-z, kind="stable")[: np.count_nonzero(z > 0)]
    adjacent = neighbours.take(genes)
    sizes = np.bincount(adjacent.items, minlength=len(z))
    result = RaggedArray.from_sizes(sizes, np.empty_like(adjacent.items))
    _append_to_rows(genes, adjacent, result.starts.copy(), result.items)
    return result


@kernel
def _append_to_rows(genes: IntArray, rows: RaggedArray, ends: IntArray, items: IndexArray) -> None:
    for index, gene in enumerate(genes):
        for row in rows.items[rows.starts[index] : rows.starts[index + 1]]:
            items[ends[row]] = gene
            ends[row] += 1


def compute_score_bounds(
    degrees: IntArray, positive_neighbours: RaggedArray, z: FloatArray, calibration: Calibration
) -> FloatArray:
    """Return, per seed, a non-negative bound; it is infinite if a size may be uncalibrated.

    The best subnetwork of k genes is the seed and its k - 1 highest neighbours.
    """
    bounds = np.where(degrees + 1 < len(calibration.mean), 0, np.inf)
    minima = Calibration(*(np.minimum.accumulate(row[::-1])[::-1].copy() for row in calibration))
    _fill_bounds(degrees, positive_neighbours, z, calibration, minima, bounds)
    return bounds


@kernel
def _fill_bounds(
    degrees: IntArray,
    neighbours: RaggedArray,
    z: FloatArray,
    calibration: Calibration,
    minima: Calibration,
    bounds: FloatArray,
) -> None:
    """`minima` has, for each size, the lowest mean and SD of that size and all larger ones."""
    for seed in range(len(bounds)):
        if bounds[seed]:
            continue
        z_sum, size, bound = z[seed], 1, 0.0
        for gene in neighbours.items[neighbours.starts[seed] : neighbours.starts[seed + 1]]:
            z_sum, size = z_sum + z[gene], size + 1
            bound = max(bound, (z_sum - calibration.mean[size]) / calibration.std[size])
        # The other neighbours increase the size, but not the sum.
        if size <= degrees[seed]:
            bound = max(bound, (z_sum - minima.mean[size + 1]) / minima.std[size + 1])
        bounds[seed] = bound
