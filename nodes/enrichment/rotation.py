"""Moderated t-statistics of a contrast, observed and under rotations or label permutations.

A gene's values are expressed in an orthonormal basis: the contrast, then the residual space.
Without an effect no direction in that space is special, so projecting on a random one gives a null
statistic (Langsrud 2005; Wu et al. 2010). All genes share it, which preserves their correlation.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import null_space

from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.moderated import ContrastFit, estimate_variance_prior

_MAX_TREND_BINS, _MIN_BIN_SIZE = 10, 500
# Keeps the t-statistic of a gene without residual variance finite.
_MIN_VARIANCE = 1e-12


@dataclass(frozen=True)
class ContrastSpace:
    basis: FloatArray
    """Shape (sample_count, dimension): the contrast's direction, then the residual space."""
    blocks: IntArray
    effects: FloatArray
    """The genes' coordinates in `basis`, of shape (gene_count, dimension)."""
    prior_variances: FloatArray
    prior_weights: FloatArray
    """The prior's fraction of each gene's moderated variance."""

    def take(self, genes: IntArray) -> ContrastSpace:
        priors = self.prior_variances[genes], self.prior_weights[genes]
        return ContrastSpace(self.basis, self.blocks, self.effects[genes], *priors)

    def compute_observed_t(self) -> FloatArray:
        return self.compute_t(np.eye(self.basis.shape[1], 1))[:, 0]

    def compute_t[T: np.floating](self, directions: NDArray[T]) -> NDArray[T]:
        """Return t, of shape (gene_count, direction_count), for unit column vectors."""
        slopes = (1 - self.prior_weights) / (self.basis.shape[1] - 1)
        squares = np.einsum("ij,ij->i", self.effects, self.effects)
        totals = self.prior_weights * self.prior_variances + slopes * squares
        t: NDArray[T] = self.effects.astype(directions.dtype) @ directions
        variances = np.square(t)
        variances *= -slopes[:, None].astype(t.dtype)
        variances += totals[:, None].astype(t.dtype)
        t /= np.sqrt(np.maximum(variances, _MIN_VARIANCE, out=variances), out=variances)
        return t

    def draw_rotations(self, rng: np.random.Generator, count: int) -> FloatArray:
        return _normalise_columns(rng.normal(size=(self.basis.shape[1], count)))

    def draw_permutations(self, rng: np.random.Generator, count: int) -> FloatArray:
        """Permute the contrast within blocks. With two classes, that permutes their labels."""
        labels = self.basis[:, :1].repeat(count, axis=1)
        for block in np.unique(self.blocks):
            labels[self.blocks == block] = rng.permuted(labels[self.blocks == block], axis=0)
        return _normalise_columns(self.basis.T @ labels)


def _normalise_columns(vectors: FloatArray) -> FloatArray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=0).clip(_MIN_VARIANCE))


def build_contrast_space(
    model: LinearModel, fit: ContrastFit, contrast_index: int, genes: IntArray, *, has_trend: bool
) -> ContrastSpace:
    """Project the columns `genes` of `model`. With `has_trend`, the prior varies with the mean.

    Weights and missing values give each gene its own residual space. Its residuals are projected
    on the unweighted one and scaled to their own variance, so the observed t is the model's.
    """
    design = np.hstack((model.design, model.blocks[:, None] == np.unique(model.blocks)))
    direction = model.contrasts[contrast_index] @ np.linalg.pinv(design)[: model.design.shape[1]]
    residual_basis, values = null_space(design.T), model.data.expression.values[:, genes]
    variances, degrees_of_freedom = (
        np.nan_to_num(fit.variances[genes]),
        fit.degrees_of_freedom[genes],
    )
    residuals = residual_basis.T @ np.where(np.isnan(values), 0, fit.residuals[:, genes])
    residuals = _normalise_columns(residuals) * np.sqrt(variances * len(residuals))
    estimates = fit.estimates[contrast_index, genes] / fit.unscaled_errors[contrast_index, genes]

    prior_variances, prior_df = np.empty((2, len(genes)))
    bin_count = np.clip(len(genes) // _MIN_BIN_SIZE, 1, _MAX_TREND_BINS) if has_trend else 1
    for members in np.array_split(np.argsort(np.nanmean(values, axis=0), kind="stable"), bin_count):
        prior = estimate_variance_prior(variances[members], degrees_of_freedom[members])
        prior_variances[members], prior_df[members] = prior
    return ContrastSpace(
        np.column_stack((direction / np.linalg.norm(direction), residual_basis)),
        model.blocks,
        np.column_stack((np.nan_to_num(estimates), residuals.T)),
        prior_variances,
        1 - degrees_of_freedom / np.maximum(degrees_of_freedom + prior_df, 1),
    )
