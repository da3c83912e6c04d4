"""Gene filters. Each narrows `Dataset.kept_genes` and leaves the matrix unchanged."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.matrices import get_kept_columns, get_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, IntArray


def _keep_genes(data: Dataset, selected: IntArray | BoolArray, reporter: Reporter) -> Dataset:
    """`selected` indexes the columns that are currently kept."""
    columns, mask = get_kept_columns(data), np.zeros(len(data.expression.genes), np.bool_)
    mask[columns[selected]] = True
    if not mask.any():
        raise InputError("no gene passes the filters.", "Relax the preceding gene filters.")
    reporter.note(f"kept {mask.sum():,} of {format_count(len(columns), 'gene')}.")
    return replace(data, kept_genes=mask)


def drop_low_expression(
    data: Dataset, level: float, min_fraction: float, *, reporter: Reporter = LOG_REPORTER
) -> Dataset:
    """Keep genes with expression >= `level` in `min_fraction` of the samples, and at least one."""
    fractions = (get_values(data) >= level).mean(axis=0)
    is_expressed = (fractions >= min_fraction) & (fractions > 0)
    if not is_expressed.any():
        raise InputError(
            f"no gene reaches level ({level:g}) in share ({min_fraction:.0%}) of samples.",
            "Lower level (min_expression in a bundled study) or share.",
        )
    return _keep_genes(data, is_expressed, reporter)


def keep_most_variable(
    data: Dataset, gene_count: int, *, reporter: Reporter = LOG_REPORTER
) -> Dataset:
    variances = pd.DataFrame(get_values(data)).var().to_numpy()
    return _keep_genes(data, np.argsort(-variances, kind="stable")[:gene_count], reporter)


def drop_low_counts(data: Dataset, min_reads: float = 10) -> Dataset:
    """Keep genes with `min_reads` in at least as many samples as the smaller class has.

    `min_reads` is converted to CPM at the median library size. Non-count data are unchanged.
    """
    library_sizes = data.expression.library_sizes
    if library_sizes is None:
        return data
    threshold = np.log2(min_reads * 1e6 / np.median(library_sizes[data.rows]) + 1)
    sample_counts = (data.expression.values[data.rows] >= threshold).sum(axis=0)
    mask = sample_counts >= min(data.count_classes().values())
    return replace(data, kept_genes=mask if data.kept_genes is None else mask & data.kept_genes)
