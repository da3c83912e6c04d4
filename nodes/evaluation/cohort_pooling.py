"""Leave-one-cohort-out splits of cohorts that may come from different platforms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.evaluation.independence import check_independence
from cogloom.nodes.expression.matrices import get_sample_names, get_values, replace_values
from cogloom.nodes.expression.normalisation import MIN_GENOME_WIDE_GENES, normalise_dataset
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import FloatArray


def find_common_genes(cohorts: Mapping[str, Dataset]) -> list[str]:
    """Return the genes that all cohorts measure. Only their names are used."""
    expressions = [cohort.expression for cohort in cohorts.values()]
    keys = set(expressions[0].positions).intersection(*(item.positions for item in expressions))
    if 10 * len(keys) < min(len(item.genes) for item in expressions):
        examples = (f"{name}: {format_list(c.expression.genes, 2)}" for name, c in cohorts.items())
        cause = f"the cohorts share only {len(keys):,} genes ({'; '.join(examples)})."
        raise InputError(cause, "Map them to symbols with the column `platform`, or gene_names.")
    return [expressions[0].genes[expressions[0].positions[key]] for key in sorted(keys)]


def check_cohorts_differ(cohorts: Mapping[str, Dataset], held_out: str) -> None:
    for name in sorted(cohorts.keys() - {held_out}):
        location = f'a model that includes the cohort "{name}"'
        check_independence(cohorts[name], cohorts[held_out], fit_location=location)


def hold_out_cohort(cohorts: Mapping[str, Dataset], held_out: str) -> tuple[Dataset, Dataset]:
    """Return the other cohorts as one training set, and the cohort `held_out` as the test set.

    Each test sample is transformed by itself. The training cohorts are also centred on a common
    mean, with equal weight for both classes, so that their class balance is not taken for signal.
    """
    genes, test = find_common_genes(cohorts), cohorts[held_out]
    training = {name: cohort for name, cohort in cohorts.items() if name != held_out}
    matrices = [_transform_samples(cohort, genes) for cohort in training.values()]
    centres = [
        pd.DataFrame(matrix).groupby(cohort.is_positive).mean().mean().to_numpy()
        for matrix, cohort in zip(matrices, training.values(), strict=True)
    ]
    values = np.vstack([m - centre for m, centre in zip(matrices, centres, strict=True)])
    values += pd.DataFrame(centres).mean().to_numpy()
    samples = [f"{name}:{s}" for name, cohort in training.items() for s in get_sample_names(cohort)]
    subjects = [(name, code) for name, cohort in training.items() for code in cohort.patients]
    train = Dataset(
        Expression(values, samples, genes, scale="log"),
        np.arange(len(samples)),
        np.concatenate([cohort.is_positive for cohort in training.values()]),
        pd.factorize(pd.Series(subjects))[0].astype(np.int64),
        test.positive,
        test.negative,
    )
    test = replace_values(test, _transform_samples(test, genes), genes)
    expression = replace(test.expression, library_sizes=None)
    return normalise_dataset(train), replace(test, expression=expression, normalisation=None)


def _transform_samples(cohort: Dataset, genes: Sequence[str]) -> FloatArray:
    """Return normal scores of the ranks within each sample, which are alike on all platforms."""
    # The cohort's own normalisation was fitted to all of its samples, so it is not used.
    values = get_values(replace(cohort, normalisation=None), cohort.expression.find_columns(genes))
    if len(genes) < MIN_GENOME_WIDE_GENES:
        return values
    ranks = stats.rankdata(values, axis=1, nan_policy="omit")
    counts = np.isfinite(values).sum(axis=1, keepdims=True)
    return np.asarray(stats.norm.ppf((ranks - 0.5) / counts))
