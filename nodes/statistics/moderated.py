"""Weighted linear models for many genes, with empirical Bayes variances (Smyth 2004)."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from cogloom.nodes.kernels.arrays import FloatArray, IntArray

# Genes are fitted in chunks of this many cells of (term, sample, gene), to bound the memory.
_CHUNK_CELLS = 200_000
_RANK_TOLERANCE = 1e-10
_MIN_RELATIVE_VARIANCE = 1e-5
_NEWTON_ITERATIONS = 12


class ContrastFit(NamedTuple):
    estimates: FloatArray
    """Shape (contrast_count, gene_count). NaN if missing values make a contrast inestimable."""
    unscaled_errors: FloatArray
    """The standard errors for a residual variance of 1, with the shape of `estimates`."""
    variances: FloatArray
    """The residual variances, of shape (gene_count,). NaN without degrees of freedom."""
    degrees_of_freedom: FloatArray
    """Shape (gene_count,)."""
    residuals: FloatArray
    """Unweighted, of shape (sample_count, gene_count)."""


class ModeratedStatistics(NamedTuple):
    """Each array has shape (contrast_count, gene_count)."""

    log_fc: FloatArray
    standard_error: FloatArray
    t: FloatArray
    p: FloatArray


def fit_contrasts(
    values: FloatArray,
    design: FloatArray,
    blocks: IntArray,
    contrasts: FloatArray,
    weights: FloatArray | None = None,
) -> ContrastFit:
    """Regress each gene on `design` and one intercept per block, omitting its missing values.

    `values` and `weights` have shape (sample_count, gene_count), `design` (sample_count,
    term_count), `blocks` (sample_count,) and `contrasts` (contrast_count, term_count). The
    intercepts are removed by centring within blocks, so pairs do not enlarge the equations.
    """
    membership = (np.unique(blocks)[:, None] == blocks).astype(float)
    if (is_missing := np.isnan(values)).any():
        weights = np.where(is_missing, 0.0, 1.0 if weights is None else weights)
        values = np.where(is_missing, 0, values)
    if weights is None:
        return _fit_chunk(values, design, membership, contrasts, np.ones((len(values), 1)))
    step = max(_CHUNK_CELLS // design.size, 1)
    chunks = (slice(start, start + step) for start in range(0, values.shape[1], step))
    fits = [_fit_chunk(values[:, c], design, membership, contrasts, weights[:, c]) for c in chunks]
    return ContrastFit(*(np.concatenate(parts, axis=-1) for parts in zip(*fits, strict=True)))


def _fit_chunk(
    values: FloatArray,
    design: FloatArray,
    membership: FloatArray,
    contrasts: FloatArray,
    weights: FloatArray,
) -> ContrastFit:
    """`weights` may have a single column, which all genes then share."""
    block_weights = membership @ weights
    divisors = np.where(block_weights > 0, block_weights, 1)

    def centre(array: FloatArray) -> FloatArray:
        return array - membership.T @ (membership @ (array * weights) / divisors)

    y, x = centre(values), centre(design.T[:, :, None])
    weighted_x = x * weights
    eigenvalues, axes = np.linalg.eigh(np.einsum("ing,jng->gij", weighted_x, x))
    is_spanned = eigenvalues > _RANK_TOLERANCE * weights.sum(axis=0)[:, None]
    reciprocals = is_spanned / np.where(is_spanned, eigenvalues, 1)
    inverses = np.einsum("gik,gjk->gij", axes * reciprocals[:, None], axes)
    coefficients = np.einsum("gij,jg->ig", inverses, np.einsum("ing,ng->ig", weighted_x, y))
    residuals = y - np.einsum("ing,ig->ng", x, coefficients)

    rank = is_spanned.sum(axis=1) + (block_weights > 0).sum(axis=0)
    degrees_of_freedom = np.broadcast_to((weights > 0).sum(axis=0) - rank, y.shape[1]).astype(float)
    squares = np.einsum("ng,ng->g", residuals * weights, residuals)
    variances = squares / np.where(degrees_of_freedom > 0, degrees_of_freedom, np.nan)
    loadings = np.einsum("ci,gik->cgk", contrasts, axes) ** 2
    is_estimable = (loadings * ~is_spanned).sum(axis=-1) < _RANK_TOLERANCE
    estimates = np.where(is_estimable, contrasts @ coefficients, np.nan)
    errors = np.where(np.isnan(estimates), np.nan, np.sqrt((loadings * reciprocals).sum(axis=-1)))
    return ContrastFit(estimates, errors, variances, degrees_of_freedom, residuals)


def estimate_variance_prior(
    variances: FloatArray, degrees_of_freedom: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return the prior's variance and degrees of freedom, from the moments of the log variances.

    `variances` has shape (..., gene_count), and each result (..., 1).
    """
    residual_df = np.broadcast_to(degrees_of_freedom, variances.shape[-1])
    observed = variances[..., residual_df > 0]
    if observed.shape[-1] < 2:
        return np.zeros((*variances.shape[:-1], 1)), np.zeros((*variances.shape[:-1], 1))
    medians = np.median(observed, axis=-1, keepdims=True)
    observed = np.maximum(observed, _MIN_RELATIVE_VARIANCE * np.where(medians > 0, medians, 1))
    half_df, indices = np.unique(residual_df[residual_df > 0] / 2, return_inverse=True)
    logs = np.log(observed) + (np.log(half_df) - digamma(half_df))[indices]
    excess = logs.var(axis=-1, ddof=1, keepdims=True) - polygamma(1, half_df)[indices].mean()
    # Without excess spread, all genes share one variance: the prior has infinite weight.
    has_spread = excess > 0
    half_prior_df = _invert_trigamma(np.where(has_spread, excess, 1))
    prior = np.exp(logs.mean(axis=-1, keepdims=True) + digamma(half_prior_df)) / half_prior_df
    return (
        np.where(has_spread, prior, observed.mean(axis=-1, keepdims=True)),
        np.where(has_spread, 2 * half_prior_df, np.inf),
    )


def moderate_variances(
    variances: FloatArray, degrees_of_freedom: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return the posterior variances and their degrees of freedom, with the shape of `variances`.

    The last axis has the genes. One without residual degrees of freedom gets the prior's variance.
    """
    residual_df = np.broadcast_to(degrees_of_freedom, variances.shape[-1])
    prior, prior_df = estimate_variance_prior(variances, residual_df)
    total_df = residual_df + prior_df
    with np.errstate(invalid="ignore"):
        posterior = prior + residual_df / total_df * (np.nan_to_num(variances) - prior)
    return posterior, np.minimum(total_df, residual_df.sum())


def _invert_trigamma(target: FloatArray) -> FloatArray:
    """Apply Newton's method to 1 / trigamma, which is nearly linear (Smyth 2004, appendix)."""
    root = 0.5 + 1 / target
    for _ in range(_NEWTON_ITERATIONS):
        trigamma = polygamma(1, root)
        root += trigamma * (1 - trigamma / target) / polygamma(2, root)
    return root


def moderate_fit(fit: ContrastFit) -> ModeratedStatistics:
    """Return the moderated t-statistics of `fit`, with two-sided p-values."""
    variances, degrees_of_freedom = moderate_variances(fit.variances, fit.degrees_of_freedom)
    standard_errors = fit.unscaled_errors * np.sqrt(np.where(variances > 0, variances, np.nan))
    t = fit.estimates / standard_errors
    p_values = 2 * stdtr(degrees_of_freedom, -np.abs(t))
    return ModeratedStatistics(fit.estimates, standard_errors, t, p_values)
