import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.multiclass import align_classes, list_contrasts, split_one_vs_rest
from cogloom.nodes.sampling.permutations import permute_labels
from cogloom.nodes.sampling.resampling import split_dataset

LABELS = ["b"] * 12 + ["a"] * 7 + ["c1"] * 4 + ["C2"] * 4


def make_data(labels=LABELS, **settings):
    values = np.random.default_rng(0).normal(8, 1, (len(labels), 20))
    frame = pd.DataFrame(values).add_prefix("G")
    frame.insert(0, "class", labels)
    return choose_classes(frame, **settings)


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("all", {"a": 7, "b": 12, "c1": 4, "C2": 4}),
        ("B, a, c2", {"b": 12, "a": 7, "C2": 4}),
        ("a, b, c*", {"a": 7, "b": 12, "c*": 8}),
        ("a, b, other=c1|c2", {"a": 7, "b": 12, "other": 8}),
    ],
)
def test_classes_selects_orders_and_merges_labels(classes, expected):
    assert list(make_data(classes=classes).count_classes().items()) == list(expected.items())


def test_two_listed_classes_are_an_ordinary_two_class_data_set():
    data = make_data(classes="b, a")
    assert (data.positive, data.negative, list_contrasts(data)) == ("b", "a", [""])
    assert make_data(["control", "case"] * 4, classes="all").positive == "case"


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"classes": "a, b, d"}, '"d"'),
        ({"classes": "a"}, "selects 1"),
        ({"classes": "a, c1, c*"}, '"c1"'),
        ({"classes": "a, b, x="}, "x="),
        ({"classes": "all", "positive": "a"}, "positive"),
        ({"classes": "all", "positive_label": "x"}, "positive_label"),
    ],
)
def test_invalid_classes_are_refused(settings, name):
    with pytest.raises(InputError, match=name):
        make_data(**settings)


@pytest.mark.parametrize("seed", range(5))
def test_contrasts_share_a_test_set_that_has_every_class(seed):
    data = make_data(classes="all")
    tests = [split_dataset(x, 0.1, np.random.default_rng(seed))[1] for x in split_one_vs_rest(data)]
    assert len({tuple(get_sample_names(test)) for test in tests}) == 1
    assert np.bincount(tests[0].class_indices).tolist() == [2, 2, 1, 1]


def test_permuting_labels_keeps_the_class_sizes():
    data = make_data(classes="all")
    permuted = permute_labels(data, np.random.default_rng(0))
    assert permuted.count_classes() == data.count_classes()
    assert permuted.get_class_labels() != data.get_class_labels()


def test_classes_are_aligned_by_name_only():
    data = make_data(classes="b, a, c1")
    assert align_classes(data, ["c1", "a", "b"]).get_class_labels() == data.get_class_labels()
    with pytest.raises(InputError, match="validation_classes"):
        align_classes(data, ["a", "b", "d"])


def test_a_two_class_fit_refuses_more_classes():
    data = make_data(classes="all")
    with pytest.raises(InputError, match="SelectClassContrast"):
        fit_predict(data, data, rng=np.random.default_rng(0))
