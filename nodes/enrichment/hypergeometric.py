"""Hypergeometric test of many gene lists against many terms."""

import numpy as np
from scipy.special import gammaln

from cogloom.nodes.kernels.arrays import FloatArray, IntArray, RaggedArray
from cogloom.nodes.kernels.compile import inlined, kernel


class HypergeometricTest:
    """Genes are indices into a background of `population_size` genes."""

    def __init__(self, terms: RaggedArray, population_size: int) -> None:
        self._gene_terms = terms.transpose(population_size)
        self._term_sizes = terms.sizes
        self._log_factorial = gammaln(np.arange(1, population_size + 2, dtype=np.float64))

    def compute_p_values(self, queries: RaggedArray) -> FloatArray:
        """Return P(overlap >= observed overlap), of shape (query_count, term_count)."""
        p = np.ones((len(queries.sizes), len(self._term_sizes)))
        overlaps = np.zeros(len(self._term_sizes), np.int64)
        _test_queries(queries, self._gene_terms, self._term_sizes, self._log_factorial, overlaps, p)
        return p


@kernel
def _test_queries(
    queries: RaggedArray,
    gene_terms: RaggedArray,
    term_sizes: IntArray,
    log_factorial: FloatArray,
    overlaps: IntArray,
    p: FloatArray,
) -> None:
    """Fill `p`, of shape (query_count, term_count). `overlaps` is a zeroed work array."""
    for row in range(len(p)):
        genes = queries.items[queries.starts[row] : queries.starts[row + 1]]
        for gene in genes:
            for index in range(gene_terms.starts[gene], gene_terms.starts[gene + 1]):
                overlaps[gene_terms.items[index]] += 1
        for term in range(len(term_sizes)):
            if overlaps[term]:
                overlap, size = overlaps[term], term_sizes[term]
                p[row, term] = _compute_upper_tail(overlap, size, len(genes), log_factorial)
                overlaps[term] = 0


@inlined
def _compute_upper_tail(
    overlap: int, successes: int, draws: int, log_factorial: FloatArray
) -> float:
    population_size = len(log_factorial) - 1
    failures = population_size - successes
    # Sum away from the mode, so that the summands decrease. The lower tail of the successes equals
    # the upper tail of the failures.
    is_lower_tail = overlap * population_size <= successes * draws
    if is_lower_tail:
        overlap, successes, failures = draws - overlap + 1, failures, successes
        if overlap > successes:
            return 1.0
    f = log_factorial
    term = total = np.exp(
        (f[successes] - f[overlap] - f[successes - overlap])
        + (f[failures] - f[draws - overlap] - f[failures - draws + overlap])
        - (f[population_size] - f[draws] - f[population_size - draws])
    )
    while term > total * 1e-17:
        numerator = (successes - overlap) * (draws - overlap)
        term *= numerator / ((overlap + 1) * (failures - draws + overlap + 1))
        total += term
        overlap += 1
    return 1.0 - total if is_lower_tail else min(total, 1.0)
