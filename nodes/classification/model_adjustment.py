"""The covariate adjustment that a model saves, and its application to new samples."""

from collections.abc import Sequence

import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.classification.model_file import ModelCovariate
from cogloom.nodes.expression.covariates import encode_cells, get_covariate_cells
from cogloom.nodes.expression.values import CovariateCoding, Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray, IntArray


def make_model_covariates(train: Dataset, columns: Sequence[int]) -> list[ModelCovariate]:
    """Return the adjustment of `train` for the genes at `columns`."""
    if (fitted := train.adjustment) is None:
        return []
    ends = np.cumsum([len(coding.levels) or 1 for coding in fitted.codings])[:-1]
    means = np.split(fitted.term_means, ends)
    coefficients = np.split(fitted.coefficients[:, list(columns)], ends)
    return [
        ModelCovariate(
            name=coding.name,
            is_batch=coding.is_batch,
            levels=list(coding.levels),
            mean=coding.mean,
            sd=coding.sd,
            term_means=means[index].tolist(),
            coefficients=coefficients[index].tolist(),
        )
        for index, coding in enumerate(fitted.codings)
    ]


def adjust_new_samples(
    covariates: Sequence[ModelCovariate],
    values: FloatArray,
    expression: Expression,
    rows: IntArray,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> FloatArray:
    """Subtract the saved effects from `values`, of shape (model_gene_count, len(rows))."""
    for saved in covariates:
        coding = CovariateCoding(saved.name, saved.levels, saved.mean, saved.sd, saved.is_batch)
        cells = get_covariate_cells(coding, expression)
        terms, is_known = encode_cells(coding, [cells[row] for row in rows])
        values = values - ((terms - saved.term_means) @ np.array(saved.coefficients)).T
        if known_count := int(is_known.sum()):
            samples = format_count(known_count, "sample")
            reporter.note(f'{samples} adjusted for "{saved.name}" with the training estimates.')
        if unknown_count := len(rows) - known_count:
            reporter.warn(
                f'{format_count(unknown_count, "sample")} not adjusted for "{saved.name}": the '
                "value is missing or did not occur in training. The average effect is assumed."
            )
    return values
