"""The parts of a validation report that relate the model's classes to the cohort's."""

import numpy as np
import pandas as pd

from cogloom.nodes.classification.confusion import (
    compute_confusion_matrix,
    select_class_predictions,
)
from cogloom.nodes.classification.model_file import AnyModel, SavedModel
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.plots.class_plots import plot_calibration
from cogloom.nodes.report.phrases import format_class_sizes


def describe_cohorts(
    model: AnyModel, test: Dataset, training_name: str, validation_name: str
) -> str:
    return (
        f"The model was trained on {training_name} ({format_class_sizes(model.count_classes())} "
        f"samples), and validated on {validation_name} "
        f"({format_class_sizes(test.count_classes())})."
    )


def count_cohort_predictions(
    model: AnyModel, test: Dataset, predictions: pd.DataFrame
) -> pd.DataFrame:
    """Return the confusion matrix. Two cohorts may name their two classes differently."""
    if not isinstance(model, SavedModel):
        labels = predictions["class"]
        return compute_confusion_matrix(labels, predictions["predicted"], model.class_names)
    names = [model.positive, model.negative]
    true_names = np.where(predictions["positive"], *names)
    counts = compute_confusion_matrix(true_names, predictions["predicted"], names)
    return counts.set_axis([test.positive, test.negative])


def plot_cohort_calibration(model: AnyModel, predictions: pd.DataFrame) -> Figure:
    if isinstance(model, SavedModel):
        return plot_calibration({model.positive: predictions})
    return plot_calibration(
        {n: select_class_predictions(predictions, n) for n in model.class_names}
    )
