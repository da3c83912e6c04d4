"""Fitting of a data set's normalisation. `matrices.get_values` applies it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.adjustment import adjust_like, refit_adjustment
from cogloom.nodes.expression.methods_text import PANEL_SENTENCE, describe_normalisation
from cogloom.nodes.expression.reference_profile import MIN_BIN_SIZE, ReferenceProfile
from cogloom.nodes.expression.values import Dataset, Expression, Normalisation
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray

# In a smaller panel most genes may really differ, and normalisation would remove that difference.
MIN_GENOME_WIDE_GENES = 500


def normalise_dataset(data: Dataset, *, reporter: Reporter = LOG_REPORTER) -> Dataset:
    """Normalise the log2 values of `data` between samples, unless it is a targeted panel."""
    normalisation = _fit_normalisation(data)
    if normalisation is None:
        reporter.note("too few genes to normalise between samples: treated as a targeted panel.")
        reporter.describe_method(PANEL_SENTENCE)
    else:
        reporter.describe_method(describe_normalisation(normalisation.library_size is not None))
    return replace(data, normalisation=normalisation)


def partition_dataset(data: Dataset, is_test: BoolArray) -> tuple[Dataset, Dataset]:
    """Return the training and the test set, with all corrections refitted on the former."""
    train, test = data.take(~is_test), data.take(is_test)
    if data.normalisation is not None and data.normalisation.corrections is not None:
        train = replace(train, normalisation=_fit_normalisation(train))
    train = replace(train, adjustment=refit_adjustment(train))
    return train, replace(test, normalisation=train.normalisation, adjustment=train.adjustment)


def normalise_like(train: Dataset, data: Dataset) -> Dataset:
    """Return `data`, which may be another cohort, normalised and adjusted as `train` is."""
    data = adjust_like(train, data)
    fitted, expression = train.normalisation, data.expression
    if data.normalisation is not None and data.normalisation.corrections is None:
        return data
    if fitted is None or expression is train.expression:
        return replace(data, normalisation=fitted)
    levels = select_levels(fitted.levels, train.expression, expression.genes)
    profile = replace(fitted.profile, levels=levels)
    if len(profile.expressed_columns) < MIN_BIN_SIZE:
        return data
    return replace(data, normalisation=_estimate_normalisation(profile, data))


def select_levels(levels: FloatArray, source: Expression, genes: Iterable[str]) -> FloatArray:
    """Reorder `levels` from the columns of `source` to `genes`, with NaN for unknown genes."""
    return np.append(levels, np.nan)[source.find_columns(genes)]


def _fit_normalisation(train: Dataset) -> Normalisation | None:
    matrix, sizes = train.expression.values, train.expression.library_sizes
    profile = ReferenceProfile.fit(matrix[train.rows], None if sizes is None else sizes[train.rows])
    is_panel = np.count_nonzero(~np.isnan(profile.levels)) < MIN_GENOME_WIDE_GENES
    if is_panel or len(profile.expressed_columns) < MIN_BIN_SIZE:
        return None
    return _estimate_normalisation(profile, train)


def _estimate_normalisation(profile: ReferenceProfile, data: Dataset) -> Normalisation:
    corrections = profile.estimate_corrections(
        data.expression.values, data.expression.library_sizes
    )
    return Normalisation(profile.levels, profile.floor, profile.library_size, corrections)
