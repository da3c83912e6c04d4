"""Simulated genome-wide cohorts of 20 cases and 20 controls, on several scales."""

import numpy as np

from cogloom.nodes.expression.scaling import assign_scale, log_transform_dataset

from helpers.data import make_dataset, make_rng

GENE_COUNT = 3000
IS_POSITIVE = np.arange(40) < 20
LEVELS = make_rng(99).normal(8, 1.5, GENE_COUNT)


def draw_logs(rng):
    return LEVELS + rng.normal(0, 0.5, (40, GENE_COUNT))


def draw_counts(rng, depths=1, fold_changes=1):
    abundances = 2 ** (2 * (LEVELS - 8)) * fold_changes
    sizes = 2e6 * depths * rng.lognormal(0, 0.15, 40)
    expected = sizes[:, None] * abundances / abundances.sum(axis=-1, keepdims=True)
    return rng.poisson(expected * rng.gamma(10, 0.1, expected.shape)).astype(float)


def prepare_dataset(values, labels=IS_POSITIVE):
    """Do what ChooseClasses and LogScale do at their defaults."""
    return log_transform_dataset(assign_scale(make_dataset(labels, values)))
