"""Tests of `sample_filter` and of the class labels."""

import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.preprocessing.sample_filter import find_matching_rows

FRAME = pd.DataFrame(
    {
        "sample": list("abcdef"),
        "class": ["pos", "neg", "other", "pos", "neg", "neg"],
        "lineage": list("BBTBBB"),
        "age": [30, 40, 50, 60, 70, 10],
        "TP53": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
    }
)


def test_classes_are_resolved_among_the_matching_samples_and_renamed():
    rows = find_matching_rows(FRAME, 'lineage == "B" and age >= 18')
    data = choose_classes(FRAME, included_rows=rows, positive_label="BCR/ABL")
    assert list(data.expression.samples) == list("abde")
    assert data.class_counts() == '2 "BCR/ABL" and 2 "neg"'


def test_numbers_from_a_sample_sheet_compare_as_numbers():
    frame = FRAME.assign(age=["30", "NA", "9", "60,5", "", "10"])
    assert find_matching_rows(frame, "age >= 18") == [0, 3]


@pytest.mark.parametrize("formula", ['lineage = "B"', "lineage == B", "age", "age > 99"])
def test_an_invalid_filter_is_refused(formula):
    with pytest.raises(InputError, match="sample_filter"):
        find_matching_rows(FRAME, formula)


def test_equal_class_labels_are_refused():
    with pytest.raises(InputError, match="positive_label"):
        choose_classes(FRAME, included_rows=[0, 1, 3, 4], positive_label="neg")
