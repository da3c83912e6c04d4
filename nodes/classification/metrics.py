"""Classification metrics. Probabilities have shape (..., sample_count); results (...)."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.tables.columns import find_column, get_numeric_column


def compute_auc(is_positive: BoolArray, probabilities: FloatArray) -> FloatArray:
    """Return the fraction of concordant positive-negative pairs. A tie counts as one half."""
    positives, negatives = probabilities[..., is_positive], probabilities[..., ~is_positive]
    if probabilities.ndim == 1:
        ordered = np.sort(negatives)
        ranks = ordered.searchsorted(positives) + ordered.searchsorted(positives, "right")
        concordant_count = ranks.sum() / 2
    else:
        concordant_count = sum(
            np.heaviside(positives[..., index, None] - negatives, 0.5).sum(axis=-1)
            for index in range(positives.shape[-1])
        )
    return np.asarray(concordant_count / (positives.shape[-1] * negatives.shape[-1]))


def get_thresholds(predictions: pd.DataFrame) -> FloatArray:
    """Return each row's decision threshold: the column `threshold`, or else 0.5."""
    if "threshold" not in predictions:
        return np.full(len(predictions), 0.5)
    return get_numeric_column(predictions, find_column(predictions, "threshold"))


def compute_metrics(
    is_positive: BoolArray, probabilities: FloatArray, thresholds: FloatArray | float = 0.5
) -> dict[str, FloatArray]:
    """Return all metrics by name. A probability at its threshold is half a call of each class.

    >>> metrics = compute_metrics(np.arange(4) < 2, np.array([0.9, 0.4, 0.4, 0.1]))
    >>> float(metrics["auc"]), float(metrics["accuracy"])
    (0.875, 0.75)
    """
    total, positive_count = len(is_positive), int(is_positive.sum())
    negative_count = total - positive_count
    calls = np.heaviside(probabilities - thresholds, 0.5)
    true_positives = calls[..., is_positive].sum(axis=-1)
    false_positives = calls[..., ~is_positive].sum(axis=-1)
    predicted = true_positives + false_positives
    accuracy = (true_positives + negative_count - false_positives) / total
    expected = (predicted * positive_count + (total - predicted) * negative_count) / total**2
    return {
        "auc": compute_auc(is_positive, probabilities),
        "accuracy": accuracy,
        "sensitivity": true_positives / positive_count,
        "specificity": 1 - false_positives / negative_count,
        "precision": true_positives / np.maximum(predicted, 0.5),
        "f_measure": 2 * true_positives / (predicted + positive_count),
        "kappa": (accuracy - expected) / (1 - expected),
        "brier": ((probabilities - is_positive) ** 2).mean(axis=-1),
    }


def score_predictions(predictions: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """Score the columns `positive` and `probability`: in one row, or one per value of `by`."""
    is_positive = get_numeric_column(predictions, find_column(predictions, "positive")) > 0
    probabilities = get_numeric_column(predictions, find_column(predictions, "probability"))
    thresholds = get_thresholds(predictions)
    gene_counts = predictions["genes"].to_numpy() if "genes" in predictions else None

    def score_rows(mask: BoolArray) -> dict[str, float]:
        if is_positive[mask].all() or not is_positive[mask].any():
            cause = 'the column "positive" does not contain both classes.'
            raise InputError(cause, "Use a test set that is stratified by class.")
        metrics = compute_metrics(is_positive[mask], probabilities[mask], thresholds[mask])
        row = {} if gene_counts is None else {"genes": gene_counts[mask].mean()}
        return row | {name: float(value) for name, value in metrics.items()}

    if by is None:
        return pd.DataFrame([score_rows(np.ones(len(predictions), np.bool_))])
    codes, keys = pd.factorize(predictions.iloc[:, find_column(predictions, by)])
    return pd.DataFrame([{by: key} | score_rows(codes == code) for code, key in enumerate(keys)])
