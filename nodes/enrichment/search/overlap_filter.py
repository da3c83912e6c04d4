"""Selection of the best subnetworks subject to a maximum pairwise overlap."""

import numpy as np
from numpy.typing import NDArray

from cogloom.nodes.kernels.arrays import (
    BitArray,
    BoolArray,
    FloatArray,
    IndexArray,
    IntArray,
    RaggedArray,
)
from cogloom.nodes.kernels.compile import kernel, trailing_zeros


def select_distinct_subnetworks(
    scores: FloatArray,
    members: RaggedArray,
    gene_count: int,
    overlap: float,
    max_count: int,
    tie_breakers: IndexArray | None = None,
) -> IntArray:
    """Return the indices of up to `max_count` subnetworks, by descending score.

    A subnetwork is selected if it has the best score of those containing one of its genes, and
    shares at most the fraction `overlap` of the smaller gene set with each one already selected.
    Equal scores are ordered by `tie_breakers`, or else by index.
    """
    positive = np.flatnonzero(scores > 0)
    ties = positive if tie_breakers is None else tie_breakers[positive]
    candidates = positive[np.lexsort((ties, -scores[positive]))]
    selected = np.empty(min(max_count, len(candidates)), np.int64)
    membership = np.zeros((gene_count, len(selected) // 64 + 1), np.uint64)
    sizes, overlaps = np.zeros((2, len(selected)), np.int32)
    work = np.zeros(gene_count, np.bool_), membership, sizes, overlaps
    return selected[: _select_candidates(candidates, members, overlap, selected, *work)]


@kernel
def _select_candidates(
    candidates: IntArray,
    members: RaggedArray,
    overlap: float,
    selected: IntArray,
    has_best: BoolArray,
    membership: BitArray,
    sizes: NDArray[np.int32],
    overlaps: NDArray[np.int32],
) -> int:
    """Fill `selected` and return its used length.

    `membership` has shape (gene_count, word_count), with one bit per selected subnetwork.
    """
    count = 0
    for candidate in candidates:
        genes = members.items[members.starts[candidate] : members.starts[candidate + 1]]
        is_selected = False
        for gene in genes:
            is_selected |= not has_best[gene]
            has_best[gene] = True
        # Most candidates overlap a top-ranked subnetwork, so test one 64-bit word at a time.
        for word in range((count + 63) // 64):
            if not is_selected:
                break
            counts = overlaps[64 * word : min(64 * word + 64, count)]
            for gene in genes:
                bits = membership[gene, word]
                while bits:
                    counts[trailing_zeros(bits)] += 1
                    bits &= bits - np.uint64(1)
            for other in range(len(counts)):
                is_selected &= counts[other] <= overlap * min(len(genes), sizes[64 * word + other])
                counts[other] = 0
        if is_selected:
            for gene in genes:
                membership[gene, count >> 6] |= np.uint64(1) << np.uint64(count & 63)
            selected[count], sizes[count] = candidate, len(genes)
            count += 1
            if count == len(selected):
                break
    return count
