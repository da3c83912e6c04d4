"""K-fold cross-validation, stratified by class and grouped by patient."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.expression.normalisation import partition_dataset
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import IntArray
from cogloom.nodes.sampling.resampling import SMALL_STUDY_REMEDY

_MIN_PATIENTS_PER_CLASS = 3


def assign_folds(
    data: Dataset, max_folds: int, *, rng: np.random.Generator, reporter: Reporter = LOG_REPORTER
) -> IntArray:
    """Return each sample's 1-based fold. Fewer folds are used if one would lack a class."""
    patients, patient_indices = np.unique(data.patients, return_inverse=True)
    has_positive = np.isin(patients, data.patients[data.is_positive])
    has_negative = np.isin(patients, data.patients[~data.is_positive])
    minority_count = int(min(has_positive.sum(), has_negative.sum()))
    if minority_count < _MIN_PATIENTS_PER_CLASS:
        raise InputError(
            f"{data.class_counts()} samples cannot be cross-validated.",
            SMALL_STUDY_REMEDY,
        )
    # Training needs two patients per class, so a class of three requires three folds.
    is_minimal = minority_count == _MIN_PATIENTS_PER_CLASS
    fold_count = minority_count if is_minimal else min(max_folds, minority_count)
    if fold_count != max_folds:
        reporter.note(f"{fold_count} folds, since the smaller class has {minority_count} patients.")
    # Patients with both classes sort into the middle, so each class is contiguous in the
    # round-robin assignment and reaches every fold.
    order = np.lexsort((rng.permutation(len(patients)), 1 * has_positive - has_negative))
    return np.argsort(order)[patient_indices] % fold_count + 1


def take_fold(data: Dataset, fold_numbers: IntArray, fold: int) -> tuple[Dataset, Dataset]:
    """Return the training set (all other folds) and the test set (`fold`)."""
    if fold > fold_numbers.max():
        cause = f"fold ({fold}) exceeds the number of folds ({fold_numbers.max()})."
        raise InputError(cause, 'Wire the "count" output of AssignFolds to the loop.')
    return partition_dataset(data, fold_numbers == fold)


def summarise_folds(scores: pd.DataFrame) -> pd.DataFrame:
    """Return one row with each metric's mean over folds, and that mean's SD between repeats."""
    if missing := [name for name in ("repeat", "fold") if name not in scores]:
        raise InputError(
            f'"scores" lacks {format_list(missing)}.',
            'Wire the table that the loops collect, and set their "column" to repeat and fold.',
        )
    means = scores.drop(columns="fold").groupby("repeat").mean(numeric_only=True)
    row: dict[str, float] = {"folds": scores["fold"].nunique(), "repeats": len(means)}
    for name in means.columns:
        row |= {name: means[name].mean(), f"{name}_sd": means[name].std()}
    return pd.DataFrame([row])
