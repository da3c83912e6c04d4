import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.errors import InputError
from cogloom.nodes.sampling.folds import assign_folds, summarise_folds, take_fold

from helpers.data import make_dataset, make_rng


@given(st.integers(0, 6), st.integers(0, 9), st.integers(0, 9), st.integers(2, 10))
def test_folds_are_a_stratified_partition_grouped_by_patient(pairs, cases, controls, max_folds):
    cases, controls = max(cases, 3 - pairs), max(controls, 3 - pairs)
    labels = [1, 0] * pairs + [1] * cases + [0] * controls
    patients = [*np.repeat(range(pairs), 2), *range(pairs, pairs + cases + controls)]
    data = make_dataset(labels, patients=patients)
    fold_numbers = assign_folds(data, max_folds, rng=make_rng())
    splits = [take_fold(data, fold_numbers, index + 1) for index in range(fold_numbers.max())]
    assert sorted(row for _, test in splits for row in test.rows) == list(range(len(labels)))
    for train, test in splits:
        assert set(test.is_positive) == {True, False}
        assert np.bincount(train.is_positive).min() >= 2
        assert set(train.patients).isdisjoint(test.patients)


def test_class_of_two_samples_raises():
    with pytest.raises(InputError, match="at least three"):
        assign_folds(make_dataset([1, 1, 0, 0, 0, 0]), 10, rng=make_rng())


def test_summary_has_the_sd_between_repeats():
    scores = pd.DataFrame({"repeat": [1, 1, 2, 2], "fold": [1, 2, 1, 2], "auc": [1, 0.5, 1, 1]})
    expected = {"folds": 2, "repeats": 2, "auc": 0.875, "auc_sd": np.std([0.75, 1], ddof=1)}
    assert summarise_folds(scores).iloc[0].to_dict() == pytest.approx(expected)
