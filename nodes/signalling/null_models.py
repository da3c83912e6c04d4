"""Observed and resampled effects and t-statistics of each gene.

A resample applies the same transformation to all genes, which preserves their correlation.
"""

from typing import NamedTuple, Protocol

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.signalling.design import PatientDesign
from cogloom.nodes.signalling.options import NullMethod

# Keeps the t-statistic of a zero-variance gene finite.
_MIN_VARIANCE = 1e-18


class GeneStatistics(NamedTuple):
    """Both arrays have shape (gene_count, draw_count)."""

    effects: FloatArray
    t: FloatArray


class NullModel(Protocol):
    def compute_observed(self) -> GeneStatistics:
        """Return the statistics of all genes, with draw_count = 1."""

    def draw_resamples(
        self, genes: IntArray, draw_count: int, rng: np.random.Generator
    ) -> GeneStatistics: ...


def build_null_model(design: PatientDesign, null: NullMethod) -> NullModel:
    if null == "bootstrap" or (null == "auto" and not design.is_paired):
        return Bootstrap(design)
    if design.pair_count and not design.is_paired:
        raise InputError(
            f'null="{null}" needs all samples paired or none, but the data have '
            f"{design.describe()}.",
            "Set null to bootstrap, which supports partial pairing.",
        )
    return Rotation(design, permutes=null == "permutation")


class Rotation:
    """Rotation or permutation null for Student's t.

    The statistic is a function of the projection of the samples on the unit contrast vector. A
    rotation replaces that vector by a uniformly random direction. A permutation permutes it or, for
    pairs, flips its signs. Unless all samples are paired, they are treated as independent.
    """

    def __init__(self, design: PatientDesign, *, permutes: bool = False) -> None:
        self._paired, self._permutes = design.is_paired, permutes
        if self._paired:
            self._values = design.cases - design.controls
            contrast = np.full(design.pair_count, 1 / design.pair_count)
        else:
            self._values = design.values - design.values.mean(axis=1, keepdims=True)
            sizes = design.case_count, design.controls.shape[1]
            contrast = np.where(design.is_positive, 1 / sizes[0], -1 / sizes[1])
        self._scale = float(np.linalg.norm(contrast))
        self._contrast = contrast / self._scale
        self.degrees_of_freedom = len(contrast) - (1 if self._paired else 2)

    def compute_observed(self) -> GeneStatistics:
        direction = self._contrast[:, None]
        return _project_genes(self._values, direction, self.degrees_of_freedom, self._scale)

    def draw_resamples(
        self, genes: IntArray, draw_count: int, rng: np.random.Generator
    ) -> GeneStatistics:
        shape = (draw_count, len(self._contrast))
        if self._permutes and self._paired:
            directions = rng.choice([-1, 1], shape) * self._contrast
        elif self._permutes:
            directions = rng.permuted(np.broadcast_to(self._contrast, shape), axis=1)
        else:
            directions = rng.normal(size=shape)
            if not self._paired:
                directions -= directions.mean(axis=1, keepdims=True)
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return _project_genes(
            self._values[genes], directions.T, self.degrees_of_freedom, self._scale
        )


class Bootstrap:
    """Wild bootstrap with Gaussian multipliers per patient, which preserves class variances.

    The standard wild bootstrap treats the estimated variances as known, and is anti-conservative in
    small studies. As in a rotation, the observed effect is therefore included as a residual, and
    the multipliers are normalised with Welch's degrees of freedom. Where the rotation test is
    exact, this test converges to it.
    """

    def __init__(self, design: PatientDesign) -> None:
        cases, controls = _scale_residuals(design.cases), -_scale_residuals(design.controls)
        patient_count = design.values.shape[1] - design.pair_count
        # Indices of each class's patients in the multiplier vector.
        self._classes = (
            np.arange(design.case_count),
            np.r_[: design.pair_count, design.case_count : patient_count],
        )
        variances = np.array([(block**2).sum(axis=1) for block in (cases, controls)])
        variances += _MIN_VARIANCE
        weights = (variances / variances.sum(axis=0)).sum(axis=1) + _MIN_VARIANCE
        self._weights = weights / weights.sum()
        sizes = np.array([len(indices) for indices in self._classes])
        self._dof = min(1 / (self._weights**2 / (sizes - 1)).sum(), patient_count - 1)

        cases[:, : design.pair_count] += controls[:, : design.pair_count]
        residuals = np.hstack((cases, controls[:, design.pair_count :])) * np.sqrt(self._dof)
        effects = design.cases.mean(axis=1) - design.controls.mean(axis=1)
        self._values = np.column_stack((residuals, effects))

    def compute_observed(self) -> GeneStatistics:
        return _project_genes(self._values, np.eye(self._values.shape[1])[:, -1:], self._dof)

    def draw_resamples(
        self, genes: IntArray, draw_count: int, rng: np.random.Generator
    ) -> GeneStatistics:
        multipliers = rng.normal(size=(draw_count, self._values.shape[1])).T
        variances = np.array(
            [multipliers[indices].var(axis=0, ddof=1) for indices in self._classes]
        )
        norms = np.sqrt(multipliers[-1] ** 2 + self._dof * self._weights @ variances)
        return _project_genes(self._values[genes], multipliers / norms, self._dof)


def _project_genes(
    values: FloatArray, directions: FloatArray, degrees_of_freedom: float, scale: float = 1
) -> GeneStatistics:
    """Project `values` on unit `directions`; the orthogonal remainder estimates the variance."""
    z = values @ directions
    variance = ((values**2).sum(axis=1, keepdims=True) - z**2) / degrees_of_freedom
    return GeneStatistics(z * scale, z / np.sqrt(np.maximum(variance, _MIN_VARIANCE)))


def _scale_residuals(values: FloatArray) -> FloatArray:
    """Return residuals scaled so that their sum of squares is the variance of the mean."""
    size = values.shape[1]
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.sqrt(size * (size - 1)))
