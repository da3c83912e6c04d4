"""Moderated tests of differential expression: limma's method, with voom's weights for counts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.differential.design import CLASS_FACTOR, Design, build_design
from cogloom.nodes.differential.model_methods import describe_linear_model
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.expression.matrices import get_gene_names, get_values, replace_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.preprocessing.filters import drop_low_counts
from cogloom.nodes.statistics.moderated import moderate_fit
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.statistics.tmm import compute_tmm_factors
from cogloom.nodes.statistics.voom import transform_counts


def build_linear_model(
    data: Dataset,
    covariates: Sequence[str] = (),
    *,
    factors: Sequence[str] = (CLASS_FACTOR,),
    contrasts: Sequence[str] = (),
    reporter: Reporter = LOG_REPORTER,
) -> LinearModel:
    """Prepare the responses, weights and design of every gene's linear model.

    Parameters
    ----------
    data : Dataset
        Samples on a log2 scale. If they were counts and have no gene filter, genes with low counts
        are removed. Constant genes are always removed.
    covariates : sequence of str
        The annotations to adjust for.
    factors : sequence of str
        The annotations whose combined levels, joined by ".", are the groups.
    contrasts : sequence of str
        Formulas over the groups. By default each pair of groups is compared.
    reporter : Reporter
        Receives notes, warnings and the methods text.
    """
    design = build_design(data, covariates, factors or [CLASS_FACTOR], contrasts, reporter)
    samples = design.samples
    is_counts = samples.expression.library_sizes is not None
    if is_filtered := is_counts and samples.kept_genes is None:
        samples = drop_low_counts(samples)
    values = _merge_replicates(_get_counts(samples) if is_counts else get_values(samples), design)
    is_variable = np.fmax.reduce(values) > np.fmin.reduce(values)
    if not is_variable.any():
        raise InputError("no expressed gene varies between the samples.", "Check the values.")
    values, weights = values.compress(is_variable, axis=1), None
    if is_counts:
        library_sizes = np.nansum(values, axis=1) * compute_tmm_factors(values)
        values, weights = transform_counts(values, library_sizes, design.matrix, design.blocks)

    genes = np.array(get_gene_names(samples), object)[is_variable].tolist()
    reporter.note(f"{len(genes):,} of {len(data.expression.genes):,} genes are tested.")
    reporter.describe_method(describe_linear_model(design, is_counts, is_filtered))
    first_samples = samples.take(np.unique(design.profiles, return_index=True)[1])
    profiles = replace_values(first_samples, values, genes)
    expression = replace(profiles.expression, library_sizes=None)
    return LinearModel(
        replace(profiles, expression=expression, normalisation=None),
        weights,
        design.matrix,
        design.blocks,
        design.term_names,
        design.contrast_names,
        design.contrasts,
    )


def _get_counts(data: Dataset) -> FloatArray:
    """Invert log2(CPM + 1). Rounding restores the ties, on which TMM's trimming depends."""
    assert data.expression.library_sizes is not None
    library_sizes = data.expression.library_sizes[data.rows, None]
    counts = (np.exp2(get_values(replace(data, normalisation=None))) - 1) * (library_sizes / 1e6)
    return np.asarray(np.maximum(counts, 0).round(6))


def _merge_replicates(values: FloatArray, design: Design) -> FloatArray:
    """Sum the counts, or average the log values, of each profile's samples."""
    if len(values) == len(design.matrix):
        return values
    replicates = pd.DataFrame(values).groupby(design.profiles)
    is_counts = design.samples.expression.library_sizes is not None
    return (replicates.sum(min_count=1) if is_counts else replicates.mean()).to_numpy()


def tabulate_contrasts(model: LinearModel) -> pd.DataFrame:
    """Return a row for each contrast and gene, by ascending `p` within a contrast."""
    statistics, expression = moderate_fit(model.fit_contrasts()), model.data.expression
    columns = {**statistics._asdict(), "fdr": adjust_p_values(statistics.p)}
    order = np.lexsort((-np.abs(statistics.t), statistics.p))
    contrast_indices = np.arange(len(order)).repeat(order.shape[1])
    return pd.DataFrame(
        {
            "contrast": pd.array(model.contrast_names, dtype="str")[contrast_indices],
            "gene": pd.array(expression.genes, dtype="str")[order.ravel()],
            "mean_expression": np.nanmean(expression.values, axis=0)[order.ravel()],
            **{name: np.take_along_axis(x, order, 1).ravel() for name, x in columns.items()},
        }
    )
