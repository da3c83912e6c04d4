"""Simulation of RNA-seq read counts from log2 expression."""

import numpy as np
import pandas as pd

from cogloom.nodes.expression.annotations import find_gene_columns, get_other_columns

_BATCH_NAMES = np.array(["A", "B", "C"])
_BATCH_SD, _DEPTH_SD, _MAX_LOG_MEAN = 0.2, 0.5, 40


def simulate_counts(
    samples: pd.DataFrame, *, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Poisson counts with one row per gene, and a permuted sample sheet with a `batch`."""
    columns = find_gene_columns(samples)
    values = samples.iloc[:, columns].to_numpy(np.float64)
    batches = rng.permutation(len(values)) % len(_BATCH_NAMES)
    batch_effects = rng.normal(0, _BATCH_SD, (len(_BATCH_NAMES), len(columns)))[batches]
    depth_effects = rng.normal(0, _DEPTH_SD, (len(values), 1))
    means = np.nan_to_num(2 ** np.minimum(values + batch_effects + depth_effects, _MAX_LOG_MEAN))
    counts = pd.DataFrame(rng.poisson(means).T, columns=samples.iloc[:, 0], dtype=float)
    counts.insert(0, "gene", samples.columns[columns])
    sheet = samples.iloc[:, get_other_columns(samples, columns)].assign(batch=_BATCH_NAMES[batches])
    return counts, sheet.iloc[rng.permutation(len(sheet))]
