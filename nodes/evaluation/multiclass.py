"""Combination of one-vs-rest studies into a study of several classes."""

import numpy as np
import pandas as pd

from cogloom.nodes.classification.confusion import assign_most_probable_class
from cogloom.nodes.classification.model_file import OneVsRestModel
from cogloom.nodes.classification.values import Model
from cogloom.nodes.evaluation.values import StudyResults
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.tables.values import Table


def combine_class_studies(data: Dataset, studies: StudyResults) -> StudyResults:
    """Add `macro_auc` and each test sample's `class` and `predicted`, and merge the models.

    `studies` has one study per class of `data`, in that order and on the same splits.
    """
    frames = {}
    for name in ("headline", "performance"):
        frame = frames[name] = studies.tables[name].frame.copy()
        macro_aucs = frame.groupby("top")["auc"].transform("mean")
        frame.insert(list(frame.columns).index("auc") + 1, "macro_auc", macro_aucs)
    frames["predictions"] = _add_predicted_class(studies.tables["predictions"].frame, data)
    members = [member for model in studies.models for member in model.get_members()]
    model = Model(OneVsRestModel(cogloom_model=2, classes=members))
    tables = {**studies.tables, **{name: Table(frame) for name, frame in frames.items()}}
    return StudyResults(tables, [data], [model], [[]])


def _add_predicted_class(predictions: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    class_count = len(data.class_names)
    keys = predictions[["split", "sample"]].to_numpy().reshape(class_count, -1, 2)
    assert (keys == keys[0]).all(), "the contrasts must share their test sets"
    probabilities = predictions["probability"].to_numpy().reshape(class_count, -1)
    labels = dict(zip(get_sample_names(data), data.get_class_labels(), strict=True))
    predicted = assign_most_probable_class(probabilities, data.class_names)
    predictions = predictions.assign(**{"class": predictions["sample"].map(labels)})
    return predictions.assign(predicted=np.tile(predicted, class_count))
