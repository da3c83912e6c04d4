"""Splitting and undersampling."""

from dataclasses import replace

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.normalisation import partition_dataset
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, IntArray

_MIN_CLASS_SIZE_FOR_TWO_TEST_SAMPLES = 6
_MAX_ATTEMPTS = 20

SMALL_STUDY_REMEDY = (
    "A study needs at least three independent samples of each class. The workflow "
    "differential-expression tests genes and pathways from two."
)


def _count_classes_by_patient(data: Dataset, strata: IntArray) -> tuple[IntArray, IntArray]:
    """Return each sample's patient index, and each patient's sample count in each class."""
    patients, patient_indices = np.unique(data.patients, return_inverse=True)
    counts = np.zeros((len(patients), max(int(strata.max(initial=0)) + 1, 2)), np.int64)
    np.add.at(counts, (patient_indices, strata), 1)
    return patient_indices, counts


def draw_test_mask(
    data: Dataset, test_fraction: float, rng: np.random.Generator, strata: IntArray | None = None
) -> BoolArray:
    """Select random patients until the test set has `test_fraction` of each class.

    The minimum is two samples per class, because with one nearly every AUC is 0 or 1. For a class
    of fewer than six samples, the minimum is one. `strata` replaces the two classes by finer ones.
    """
    strata = data.is_positive.astype(np.int64) if strata is None else strata
    patient_indices, counts = _count_classes_by_patient(data, strata)
    class_sizes, patient_counts = counts.sum(axis=0), (counts > 0).sum(axis=0)
    min_sizes = np.where(class_sizes < _MIN_CLASS_SIZE_FOR_TWO_TEST_SAMPLES, 1, 2)
    target_sizes = np.maximum(min_sizes, np.floor(test_fraction * class_sizes + 0.5))
    # If possible, two patients per class remain for training, so that it can be split again.
    max_test_patients = patient_counts - np.clip(patient_counts - 1, 1, 2)
    for _ in range(_MAX_ATTEMPTS):
        is_test = np.zeros(len(counts), np.bool_)
        test_sizes, capacity = np.zeros_like(class_sizes), max_test_patients
        for patient in rng.permutation(len(counts)):
            has_class = counts[patient] > 0
            if (has_class & (test_sizes < target_sizes)).any() and (capacity >= has_class).all():
                is_test[patient] = True
                test_sizes, capacity = test_sizes + counts[patient], capacity - has_class
                if (test_sizes >= target_sizes).all():
                    break
        if test_sizes.all():
            return is_test[patient_indices]
    samples = f"{data.class_counts()} samples"
    remedy = SMALL_STUDY_REMEDY
    if len(counts) < len(patient_indices):
        samples += f" from {format_count(len(counts), 'patient')}"
        remedy += " If these are independent, set group_column=none."
    raise InputError(f"{samples} cannot be split into two sets with every class.", remedy)


def split_dataset(
    data: Dataset, test_fraction: float, rng: np.random.Generator
) -> tuple[Dataset, Dataset]:
    """Return the training set and the test set."""
    return partition_dataset(data, draw_test_mask(data, test_fraction, rng, data.get_strata()))


def undersample(data: Dataset, ratio: float, rng: np.random.Generator) -> Dataset:
    """Limit the majority class to `ratio` times the minority, preferring distinct patients.

    A data set of more than two classes has no majority class, and is returned unchanged.
    """
    if data.class_names:
        return data
    minority, majority = sorted(map(np.flatnonzero, (data.is_positive, ~data.is_positive)), key=len)
    majority = rng.permutation(majority)
    is_repeated_patient = np.ones(len(majority), np.bool_)
    is_repeated_patient[np.unique(data.patients[majority], return_index=True)[1]] = False
    kept = majority[np.argsort(is_repeated_patient, kind="stable")][: int(ratio * len(minority))]
    subset = data.take(np.sort(np.concatenate((minority, kept))))
    if not 0 < len(kept) < len(majority):
        return subset
    correction = np.log(len(majority) / len(kept)) * (1 if data.is_positive[kept[0]] else -1)
    return replace(subset, log_odds_correction=data.log_odds_correction + float(correction))
