"""The trimmed mean of M-values (TMM) of Robinson and Oshlack (2010), with edgeR's defaults."""

import numpy as np

from cogloom.nodes.kernels.arrays import BoolArray, FloatArray

_LOG_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def _find_untrimmed(values: FloatArray, trim: float) -> BoolArray:
    """Mask out the fraction `trim` at each end. Tied values have their average rank."""
    ordered, trimmed_count = np.sort(values), int(len(values) * trim)
    limits = ordered[[trimmed_count, -1 - trimmed_count]]
    ranks = (ordered.searchsorted(limits) + ordered.searchsorted(limits, "right") + 1) / 2
    is_excluded = (ranks < trimmed_count + 1) | (ranks > len(values) - trimmed_count)
    is_within = (values >= limits[0]) & (values <= limits[1])
    return np.asarray(is_within & ~np.isin(values, limits[is_excluded]))


def compute_tmm_factor(
    counts: FloatArray, library_size: float, reference: FloatArray, reference_size: float
) -> float:
    """Return the factor by which `library_size` is multiplied to match the `reference` sample.

    Both arrays have shape (gene_count,). Genes that are 0 or NaN in either are ignored.
    """
    is_observed = (counts > 0) & (reference > 0)
    if not is_observed.any():
        return 1.0
    counts, reference = counts[is_observed], reference[is_observed]
    fractions, reference_fractions = counts / library_size, reference / reference_size
    log_ratios = np.log2(fractions / reference_fractions)
    abundances = np.log2(fractions) + np.log2(reference_fractions)
    variances = (1 - fractions) / counts + (1 - reference_fractions) / reference
    mask = _find_untrimmed(log_ratios, _LOG_RATIO_TRIM) & (variances > 0)
    mask &= _find_untrimmed(abundances, _ABUNDANCE_TRIM)
    if not mask.any():
        return 1.0
    return float(2 ** np.average(log_ratios[mask], weights=1 / variances[mask]))


def compute_tmm_factors(counts: FloatArray, reference_row: int | None = None) -> FloatArray:
    """Return a factor for each row of `counts` (samples by genes), with a geometric mean of 1.

    The default reference is the sample whose relative upper quartile is closest to the mean.
    """
    counts = counts[:, (counts > 0).any(axis=0)]
    sizes = np.nansum(counts, axis=1)
    if reference_row is None:
        quartiles = np.nanquantile(counts, 0.75, axis=1) / sizes
        scores = -np.abs(quartiles - quartiles.mean())
        if not np.median(quartiles):
            scores = np.nansum(np.sqrt(counts), axis=1)
        reference_row = int(scores.argmax())
    reference = counts[reference_row], sizes[reference_row]
    factors = np.array(
        [compute_tmm_factor(row, size, *reference) for row, size in zip(counts, sizes, strict=True)]
    )
    return np.asarray(factors / np.exp(np.log(factors).mean()))
