"""The t-test for every gene, with the subject as the unit."""

from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import stdtr

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.design import CLASS_FACTOR, build_design
from cogloom.nodes.expression.matrices import get_kept_columns, get_values
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.formats.readers import NULL_REPORTER
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.statistics.moderated import fit_contrasts
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.statistics.two_sample import average_replicates, compare_means


def run_t_test(data: Dataset) -> pd.DataFrame:
    """Return `gene`, `log_fc`, `p` and `fdr` for each kept gene. A constant gene's p is NaN.

    Replicates are averaged, and subjects with both classes are tested as pairs. The
    covariates of an adjusted data set are terms of the model, since a test of the adjusted values
    would understate the fold change.
    """
    if data.adjustment is not None:
        # A training set can be fully confounded. Its adjusted values then do not differ by class.
        with suppress(InputError):
            return _test_class_coefficient(data)
    means = average_replicates(get_values(data), data.is_positive, data.patients)
    result = compare_means(means, data.is_positive)
    p_values = 2 * stdtr(result.degrees_of_freedom, -np.abs(result.t))
    return tabulate_gene_statistics(data, result.difference, p_values)


def _test_class_coefficient(data: Dataset) -> pd.DataFrame:
    design = build_design(data, (), [CLASS_FACTOR], (), NULL_REPORTER)
    values = get_values(design.samples)
    if len(design.matrix) < len(values):
        values = pd.DataFrame(values).groupby(design.profiles).mean().to_numpy()
    # A constant gene becomes exactly 0, so that its t is NaN and not a ratio of rounding errors.
    values = values - np.fmax.reduce(values)
    fit = fit_contrasts(values, design.matrix, design.blocks, design.contrasts)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = fit.estimates[0] / (fit.unscaled_errors[0] * np.sqrt(fit.variances))
    p_values = 2 * stdtr(fit.degrees_of_freedom, -np.abs(t))
    return tabulate_gene_statistics(data, fit.estimates[0], p_values)


def tabulate_gene_statistics(
    data: Dataset, log_fc: FloatArray, p_values: FloatArray
) -> pd.DataFrame:
    """Return the result table of a gene test. Both arrays have one value per kept gene."""
    genes = pd.array(data.expression.genes, dtype="str")[get_kept_columns(data)]
    fdr = adjust_p_values(p_values, "fdr")
    return pd.DataFrame({"gene": genes, "log_fc": log_fc, "p": p_values, "fdr": fdr})
