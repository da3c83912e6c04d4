"""The normalisation that a model saves, and its application to new samples."""

from collections.abc import Sequence

import numpy as np

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.model_file import Reference
from cogloom.nodes.expression.matrices import require_log_scale
from cogloom.nodes.expression.methods_text import describe_normalisation
from cogloom.nodes.expression.reference_profile import MIN_BIN_SIZE, ReferenceProfile
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.quantile_normalisation import (
    correlate_with_reference,
    normalise_sample,
)


def make_reference(train: Dataset) -> Reference | None:
    if (fitted := train.normalisation) is None:
        return None
    columns = np.flatnonzero(~np.isnan(fitted.levels))
    return Reference(
        method="profile",
        genes=[train.expression.genes[column] for column in columns.tolist()],
        values=fitted.levels[columns].tolist(),
        floor=fitted.floor,
        library_size=fitted.library_size,
    )


def normalise_new_samples(
    reference: Reference | None,
    genes: Sequence[str],
    expression: Expression,
    rows: IntArray,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[FloatArray, FloatArray]:
    """Return values of shape (len(genes), len(rows)), and correlations with the reference.

    An absent gene is NaN, and so is the correlation of a sample that cannot be normalised.
    """
    require_log_scale(expression)
    reference = reference or Reference(method="profile", genes=[], values=[])
    # Column -1, which marks an absent gene, selects an appended element.
    levels = np.full(len(expression.genes) + 1, np.nan)
    levels[expression.find_columns(reference.genes)] = reference.values
    profile = ReferenceProfile(levels[:-1], reference.floor, reference.library_size)
    columns, sizes = expression.find_columns(genes), expression.library_sizes
    values, similarities = np.empty((len(columns), len(rows))), np.full(len(rows), np.nan)
    for index, row in enumerate(rows):
        reporter.progress(index / len(rows))
        sample = expression.values[row]
        if np.count_nonzero(~np.isnan(sample[profile.expressed_columns])) >= MIN_BIN_SIZE:
            # The similarity is of ranks, since a fitted trend would make any sample look similar.
            quantiles = normalise_sample(sample, profile.levels)
            similarities[index] = correlate_with_reference(quantiles, profile.levels)
            if reference.method == "quantile":
                sample = quantiles
            else:
                batch, size = sample[None].copy(), None if sizes is None else sizes[[row]]
                corrections = profile.estimate_corrections(batch, size)
                (sample,) = profile.apply_corrections(batch, corrections, profile.levels)
        values[:, index] = np.append(sample, np.nan)[columns]

    skipped_count = int(np.isnan(similarities).sum())
    if skipped_count < len(rows):
        shared = format_count(int(np.count_nonzero(~np.isnan(profile.levels))), "gene")
        reporter.note(f"each sample was normalised to the training data, which share {shared}.")
        _describe_method(reference, sizes is not None, reporter)
    if skipped_count:
        cause = f"fewer than {MIN_BIN_SIZE} expressed genes are shared with the training data"
        reporter.warn(
            f"{format_count(skipped_count, 'sample')} not normalised: "
            f"{cause if reference.genes else 'the training data were not'}. Predictions are "
            "valid only if both were measured and scaled identically."
        )
    return values, similarities


def _describe_method(reference: Reference, has_counts: bool, reporter: Reporter) -> None:
    if reference.method == "quantile":
        text = "Each new sample was quantile-normalised independently to the training distribution."
    else:
        uses_tmm = has_counts and reference.library_size is not None
        reporter.describe_method(describe_normalisation(uses_tmm))
        text = "Each new sample was normalised independently against the training profile."
    reporter.describe_method(MethodsSentence(MethodsStage.EVALUATION, text))
