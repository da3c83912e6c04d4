import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cogloom.engine.errors import InputError
from cogloom.nodes.sampling.permutations import (
    draw_permutations,
    make_permutation_scheme,
    permute_labels,
)
from cogloom.nodes.sampling.resampling import split_dataset, undersample

from helpers.data import make_dataset, make_rng

SEEDS = st.integers(0, 2**32)


def get_class_sizes(data):
    return int(data.is_positive.sum()), int((~data.is_positive).sum())


def make_unpaired(positive_count, negative_count):
    return make_dataset([True] * positive_count + [False] * negative_count)


@st.composite
def draw_grouped_dataset(draw):
    """Each patient has one to three samples, and each class has at least three patients."""
    patients = [[True]] * 3 + [[False]] * 3 if draw(st.booleans()) else [[True, False]] * 3
    patients += draw(st.lists(st.lists(st.booleans(), min_size=1, max_size=3), max_size=15))
    codes = [code for code, labels in enumerate(patients) for _ in labels]
    return make_dataset([label for labels in patients for label in labels], patients=codes)


@pytest.mark.parametrize(
    ("class_sizes", "expected"),
    [
        ((3, 3), (1, 1)),
        ((5, 6), (1, 2)),
        ((22, 22), (2, 2)),
        ((37, 74), (4, 7)),
        ((31, 150), (3, 15)),
    ],
)
def test_test_set_has_the_requested_fraction_and_a_minimum_size(class_sizes, expected):
    _, test = split_dataset(make_unpaired(*class_sizes), 0.1, make_rng())
    assert get_class_sizes(test) == expected


@given(draw_grouped_dataset(), st.floats(0.05, 0.9), SEEDS)
def test_outer_and_inner_splits_are_grouped_by_patient(data, test_fraction, seed):
    train, test = split_dataset(data, test_fraction, make_rng(seed))
    assert sorted([*train.rows, *test.rows]) == list(data.rows)
    assert train.expression is data.expression
    for first, second in [(train, test), split_dataset(train, 0.2, make_rng(seed))]:
        assert set(first.patients).isdisjoint(second.patients)
        assert min(get_class_sizes(first) + get_class_sizes(second)) >= 1


def test_test_samples_are_drawn_uniformly():
    data = make_unpaired(10, 10)
    rows = np.concatenate([split_dataset(data, 0.2, make_rng(seed))[1].rows for seed in range(500)])
    assert stats.chisquare(np.bincount(rows)).pvalue > 0.01


def test_one_patient_per_class_raises():
    with pytest.raises(InputError, match=r"from 2 patients cannot be split.*group_column=none"):
        split_dataset(
            make_dataset([1, 1, 1, 0, 0, 0], patients=[0, 0, 0, 1, 1, 1]), 0.1, make_rng()
        )


def test_undersampling_reduces_only_the_majority_class():
    assert get_class_sizes(undersample(make_unpaired(5, 30), 2, make_rng())) == (5, 10)
    assert get_class_sizes(undersample(make_unpaired(9, 5), 2, make_rng())) == (9, 5)


@given(draw_grouped_dataset(), SEEDS)
def test_permutation_preserves_the_patient_structure(data, seed):
    labels = permute_labels(data, make_rng(seed)).is_positive
    for patient in set(data.patients):
        before, after = (x[data.patients == patient] for x in (data.is_positive, labels))
        assert len(set(before ^ after)) == 1


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.integers(0, 1)), min_size=2, max_size=7)
)
def test_a_small_design_gets_every_partition_once_and_keeps_its_strata(samples):
    labels, patients, strata = np.transpose(samples)
    scheme, rng = (
        make_permutation_scheme(make_dataset(labels, patients=patients), strata),
        make_rng(),
    )
    labellings = {tuple(scheme.draw_labels(rng)) for _ in range(400)}
    assert scheme.count_labellings() == len(labellings)
    rows = [scheme.labels, *draw_permutations(scheme, 99, rng)]
    assert sorted(tuple(x ^ x[0]) for x in rows) == sorted(
        {tuple(x ^ x[0]) for x in map(np.array, labellings)}
    )
    if len(set(patients)) == len(patients):
        assert all(sorted(strata[row]) == sorted(strata[scheme.labels]) for row in rows)


def test_permutation_is_uniform_for_paired_and_unpaired_samples():
    for data in (make_unpaired(10, 10), make_dataset([1, 0] * 10, patients=np.arange(20) // 2)):
        labels = [permute_labels(data, make_rng(seed)).is_positive for seed in range(300)]
        assert np.abs(np.mean(labels, axis=0) - 0.5).max() < 0.12
