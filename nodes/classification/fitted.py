"""The three serialisable forms of a fitted classifier. Their fields are keys of the model file.

`predict_probabilities` takes a matrix of shape (gene_count, sample_count) and returns each
sample's probability of the positive class. `is_consistent` validates a deserialised classifier.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit, logit

from cogloom.nodes.kernels.arrays import FloatArray

NodeIndex = Annotated[int, Field(ge=-1, lt=2**31)]


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def shift_log_odds(probabilities: FloatArray, correction: float) -> FloatArray:
    """Add `correction` to the log odds. This undoes undersampling (King and Zeng 2001).

    >>> shift_log_odds(np.array([0, 0.5, 1]), np.log(1 / 3)).round(3).tolist()
    [0.0, 0.25, 1.0]
    """
    return np.asarray(expit(logit(probabilities) + correction)) if correction else probabilities


def get_decision_threshold(correction: float) -> float:
    """Return the corrected probability at which the fitted classifier is undecided.

    Calling classes there, rather than at 0.5, keeps the purpose of undersampling: the minority
    class is still detected.
    """
    return float(shift_log_odds(np.array(0.5), correction))


class LinearModel(StrictModel):
    """The logistic function of a weighted sum of genes."""

    form: Literal["linear"] = "linear"
    weights: list[float]
    intercept: float

    def predict_probabilities(self, values: FloatArray) -> FloatArray:
        # The rounding of a matrix product would depend on the number of samples in the batch.
        sums = (np.ascontiguousarray(values.T) * self.weights).sum(axis=1)
        return np.asarray(expit(sums + self.intercept))

    def is_consistent(self, gene_count: int) -> bool:
        return len(self.weights) == gene_count


class TreeEnsemble(StrictModel):
    """Decision trees as parallel lists of nodes. A value <= the threshold takes the left branch."""

    form: Literal["trees"] = "trees"
    log_odds: float | None = None
    """The prior log odds, to which leaf values are added. If None, leaf values are averaged."""
    roots: list[NodeIndex] = Field(min_length=1)
    gene: list[NodeIndex]
    """The index of the split gene, or -1 for a leaf."""
    value: list[float]
    """The split threshold, or the leaf value."""
    left: list[NodeIndex]
    right: list[NodeIndex]

    def predict_probabilities(self, values: FloatArray) -> FloatArray:
        gene, value, left, right = map(np.array, (self.gene, self.value, self.left, self.right))
        nodes = np.tile(self.roots, (values.shape[1], 1))
        while (is_internal := gene[nodes] >= 0).any():
            active = nodes[is_internal]
            is_left = values[gene[active], np.nonzero(is_internal)[0]] <= value[active]
            nodes[is_internal] = np.where(is_left, left[active], right[active])
        total = value[nodes].sum(axis=1)
        mean = np.clip(total / len(self.roots), 0, 1)
        return np.asarray(mean if self.log_odds is None else expit(self.log_odds + total))

    def is_consistent(self, gene_count: int) -> bool:
        """Children must have higher indices than their parent, so that traversal terminates."""
        size = len(self.gene)
        if not len(self.value) == len(self.left) == len(self.right) == size:
            return False
        nodes = enumerate(zip(self.gene, self.left, self.right, strict=True))
        return all(0 <= root < size for root in self.roots) and all(
            gene < 0 or (gene < gene_count and index < left < size and index < right < size)
            for index, (gene, left, right) in nodes
        )


class NearestNeighbours(StrictModel):
    """The fraction of positives among the `count` nearest training samples, including ties."""

    form: Literal["neighbours"] = "neighbours"
    count: int = Field(ge=1)
    factors: list[float]
    """The scale factor of each gene in the Euclidean distance."""
    samples: list[list[float]]
    is_positive: list[bool]

    def predict_probabilities(self, values: FloatArray) -> FloatArray:
        training, labels = np.array(self.samples), np.array(self.is_positive)
        probabilities = np.empty(values.shape[1])
        for index, sample in enumerate(values.T):
            distances = np.square((training - sample) * self.factors).sum(axis=1)
            probabilities[index] = labels[distances <= np.sort(distances)[self.count - 1]].mean()
        return probabilities

    def is_consistent(self, gene_count: int) -> bool:
        return self.count <= len(self.samples) == len(self.is_positive) and all(
            len(row) == gene_count for row in (self.factors, *self.samples)
        )


FittedClassifier = LinearModel | TreeEnsemble | NearestNeighbours
