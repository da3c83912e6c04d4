"""Class assignment from one-vs-rest probabilities, and the confusion matrix."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from cogloom.nodes.kernels.arrays import FloatArray

UNDECIDED = "undecided"
PROBABILITY_PREFIX = "probability_"


def assign_most_probable_class(probabilities: FloatArray, class_names: Sequence[str]) -> list[str]:
    """Return each sample's class, given probabilities of shape (class_count, sample_count).

    >>> assign_most_probable_class(np.array([[0.1, 0.4], [0.2, 0.4], [0.7, 0.2]]), "abc")
    ['c', 'undecided']
    """
    is_tied = (probabilities == probabilities.max(axis=0)).sum(axis=0) > 1
    winners = probabilities.argmax(axis=0).tolist()
    return [UNDECIDED if tie else class_names[i] for i, tie in zip(winners, is_tied, strict=True)]


def compute_confusion_matrix(
    labels: Iterable[str], predicted: Iterable[str], class_names: Sequence[str]
) -> pd.DataFrame:
    """Count predictions by true class (rows) and predicted class (columns).

    >>> compute_confusion_matrix("aab", "abb", ["a", "b"]).to_numpy().tolist()
    [[1, 1], [0, 1]]
    """
    counts = pd.crosstab(pd.Series(list(labels)), pd.Series(list(predicted)))
    columns = list(dict.fromkeys([*class_names, *counts.columns]))
    return counts.reindex(index=list(class_names), columns=columns, fill_value=0).rename_axis(
        index=None, columns=None
    )


def get_class_names(predictions: pd.DataFrame) -> list[str]:
    """Return the classes that have a column of probabilities. There is none for two classes."""
    columns = (name for name in predictions.columns if name.startswith(PROBABILITY_PREFIX))
    return (
        [name.removeprefix(PROBABILITY_PREFIX) for name in columns]
        if "class" in predictions
        else []
    )


def select_class_predictions(predictions: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the two-class predictions of class `name` against the rest, from a labelled table."""
    return predictions[["sample", "genes"]].assign(
        positive=predictions["class"] == name,
        probability=predictions[PROBABILITY_PREFIX + name],
        # A threshold outside [0, 1] makes the two-class call agree with `predicted`.
        threshold=np.where(predictions["predicted"] == name, -1.0, 2.0),
    )
