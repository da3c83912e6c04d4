"""Detection of new samples that are unlike every training class."""

import numpy as np
import pandas as pd

from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.classification.model_file import SavedModel
from cogloom.nodes.kernels.arrays import FloatArray

MAX_DISTANCE = 3.0


def compute_class_distances(model: SavedModel, values: FloatArray) -> FloatArray:
    """Return distances to the positive and the negative class mean, of shape (2, sample_count).

    A distance is the root mean square of the genes' deviations, in pooled within-class SDs.
    `values` has shape (gene_count, sample_count); missing values are left out.
    """
    statistics = [(gene.mean, gene.sd, gene.log_fc) for gene in model.genes]
    means, sds, differences = np.reshape(statistics, (-1, 3)).T
    sample_count = max(model.positives + model.negatives, 3)
    fraction = model.positives / sample_count
    variances = np.maximum(sds**2 - fraction * (1 - fraction) * differences**2, 0)
    variances *= sample_count / (sample_count - 2)
    # Selection favours underestimated variances, so each is averaged with the median.
    variances = (variances + pd.Series(variances).median()) / 2
    variances[variances == 0] = np.nan
    squares = (
        pd.DataFrame((values.T - means - share * differences) ** 2 / variances).mean(axis=1)
        for share in (1 - fraction, -fraction)
    )
    return np.sqrt(np.array(list(squares), float))


def flag_atypical_samples(predictions: pd.DataFrame, class_distances: FloatArray) -> pd.DataFrame:
    """Add `distance` (to the nearest class) and `atypical`. The input has a row per class."""
    distances = np.fmin.reduce(class_distances)
    return predictions.assign(distance=distances, atypical=distances > MAX_DISTANCE)


def warn_about_atypical_samples(predictions: pd.DataFrame, reporter: Reporter) -> None:
    if "atypical" in predictions and len(samples := predictions["sample"][predictions["atypical"]]):
        reporter.warn(
            f"{len(samples):,} of {format_count(len(predictions), 'sample')} unlike every training "
            f"class: {format_list(samples, 4)}. Such a sample may belong to another class or be "
            "measured differently, so its prediction is unreliable."
        )
