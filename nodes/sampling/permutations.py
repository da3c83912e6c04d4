"""Label permutations that respect subjects, pairs and strata."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cogloom.nodes.expression.multiclass import assign_classes
from cogloom.nodes.expression.strata import make_strata
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, IntArray


class PermutationScheme(NamedTuple):
    """The relabellings that are equally likely under the null hypothesis.

    A subject with one class exchanges its label within its block. A subject with both classes
    swaps them. Either way, the replicates of a subject and class keep a common label.
    """

    labels: BoolArray
    subject_indices: IntArray
    """Each sample's index into `subject_labels`."""
    subject_labels: BoolArray
    blocks: list[IntArray]
    pairs: IntArray

    def draw_labels(self, rng: np.random.Generator) -> BoolArray:
        is_swapped = np.zeros(len(self.subject_labels), np.bool_)
        for block in self.blocks:
            is_swapped[block] = (
                rng.permutation(self.subject_labels[block]) != self.subject_labels[block]
            )
        is_swapped[self.pairs] = rng.random(len(self.pairs)) < 0.5
        return np.asarray(self.labels ^ is_swapped[self.subject_indices])

    def count_labellings(self) -> int:
        sizes = ((len(block), int(self.subject_labels[block].sum())) for block in self.blocks)
        return math.prod(math.comb(*size) for size in sizes) << len(self.pairs)

    def count_partitions(self) -> int:
        """Count a labelling and its complement once: a classifier refitted to either is as good."""
        movable_count = len(self.pairs) + sum(map(len, self.blocks))
        has_complements = movable_count == len(self.subject_labels) and all(
            2 * self.subject_labels[block].sum() == len(block) for block in self.blocks
        )
        return self.count_labellings() // (2 if has_complements else 1)


def make_permutation_scheme(data: Dataset, strata: IntArray | None = None) -> PermutationScheme:
    """`strata` has a code for each sample. No label moves between two strata."""
    subjects, subject_indices = np.unique(data.patients, return_inverse=True)
    codes = np.zeros(len(data.rows), np.int64) if strata is None else strata
    class_strata: list[tuple[set[int], set[int]]] = [(set(), set()) for _ in subjects]
    for subject, label, code in zip(subject_indices, data.is_positive, codes.tolist(), strict=True):
        class_strata[subject][int(label)].add(code)
    blocks, pairs = defaultdict[frozenset[int], list[int]](list), []
    for subject, (negative, positive) in enumerate(class_strata):
        if not (negative and positive):
            blocks[frozenset(negative | positive)].append(subject)
        elif negative == positive:
            pairs.append(subject)
    return PermutationScheme(
        data.is_positive,
        subject_indices,
        np.array([bool(positive) for _, positive in class_strata]),
        [np.array(block) for block in blocks.values()],
        np.array(pairs, np.int64),
    )


def permute_labels(data: Dataset, rng: np.random.Generator) -> Dataset:
    strata = make_strata(data, data.covariate_names)
    if data.class_names:
        return assign_classes(data, data.class_names, _permute_class_indices(data, strata, rng))
    labels = make_permutation_scheme(data, strata).draw_labels(rng)
    return replace(data, is_positive=labels, class_indices=None)


def _permute_class_indices(
    data: Dataset, strata: IntArray | None, rng: np.random.Generator
) -> IntArray:
    """Permute classes within each subject that has several, and among the others of a stratum."""
    (subjects, classes), first_indices, cell_indices = np.unique(
        [data.patients, data.get_strata()], axis=1, return_index=True, return_inverse=True
    )
    codes = 0 if strata is None else np.unique(strata, return_inverse=True)[1][first_indices]
    blocks = np.where(np.bincount(subjects)[subjects] > 1, subjects, -1 - codes)
    for block in np.unique(blocks):
        classes[blocks == block] = rng.permutation(classes[blocks == block])
    return np.asarray(classes[cell_indices])


def draw_permutations(scheme: PermutationScheme, count: int, rng: np.random.Generator) -> BoolArray:
    """Return up to `count` labellings, with shape (permutation_count, sample_count).

    Each divides the samples in a new way, so a small design gets its complete null distribution.
    """
    rows = {(scheme.labels ^ scheme.labels[0]).tobytes(): scheme.labels}
    row_count = min(count + 1, scheme.count_partitions())
    while len(rows) < row_count:
        labels = scheme.draw_labels(rng)
        rows.setdefault((labels ^ labels[0]).tobytes(), labels)
    return np.array(list(rows.values()))[1:]
