"""Corrections that are fitted on the training set and applied to each sample independently."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.expression.matrices import (
    get_aligned_values,
    get_gene_names,
    get_sample_names,
    get_values,
    replace_values,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.statistics.linear_models import fit_linear_models
from cogloom.nodes.statistics.quantile_normalisation import fit_quantile_reference, normalise_sample


def normalise_quantiles(train: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    """Quantile-normalise both data sets to the mean distribution of `train`."""
    reference = fit_quantile_reference(get_values(train))

    def transform(data: Dataset) -> Dataset:
        values = get_aligned_values(train, data)
        for sample in values:
            sample[:] = normalise_sample(sample, reference)
        return replace_values(data, values, get_gene_names(train))

    return transform(train), transform(test)


def remove_batch_effects(
    train: Dataset, test: Dataset, column: str, *, reporter: Reporter = LOG_REPORTER
) -> tuple[Dataset, Dataset]:
    """Subtract sum-to-zero batch offsets, estimated on `train` in a model of class and batch."""
    labels = train.annotation(column)
    if "" in labels:
        cause = f'{get_sample_names(train)[labels.index("")]} has no "{column}".'
        raise InputError(cause, "Fill in the value, or remove the sample.")
    codes, batches = pd.factorize(pd.Series(labels))
    contrasts: FloatArray = np.vstack([np.eye(len(batches) - 1), -np.ones(len(batches) - 1)])
    design = np.column_stack([np.ones(len(labels)), train.is_positive, contrasts[codes]])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        cause = f'no "{column}" contains both classes, so batch and class are fully confounded.'
        raise InputError(cause, "The batch effect cannot be estimated: remove this node.")
    fits = fit_linear_models(design, get_values(train))
    offsets = contrasts @ np.nan_to_num(fits.coefficients[2:])
    # Index -1, which marks a batch that is absent from `train`, selects this row of zeros.
    offsets = np.vstack([offsets, np.zeros(offsets.shape[1])])

    def transform(data: Dataset) -> Dataset:
        names = pd.Index(data.annotation(column))
        indices = batches.get_indexer(names)
        if (indices < 0).any():
            unseen = format_list(names[indices < 0].unique())
            reporter.warn(f'"{column}" {unseen} has no training sample, and is not corrected.')
        values = get_aligned_values(train, data) - offsets[indices]
        return replace_values(data, values, get_gene_names(train))

    return transform(train), transform(test)
