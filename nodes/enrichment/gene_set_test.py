"""Tests of whole gene sets on the contrasts of a linear model."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.differential.values import LinearModel
from cogloom.nodes.enrichment.options import GeneSetTestOptions
from cogloom.nodes.enrichment.rotation import ContrastSpace, build_contrast_space
from cogloom.nodes.enrichment.set_scores import (
    WeightedSets,
    build_membership,
    compute_padog_scores,
    standardise_gene_scores,
    weigh_set_members,
)
from cogloom.nodes.genes.set_members import select_testable_sets
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.distributions import compute_pearson3_tail
from cogloom.nodes.statistics.moderated import ContrastFit
from cogloom.nodes.statistics.multiple_testing import adjust_p_values

_BATCH_CELLS = 500_000
# A set with fewer null scores at least as large as its own gets more rotations: enough to resolve
# an FDR of 1 / _FDR_RESOLUTION.
_MIN_EXCEEDANCES, _FDR_RESOLUTION, _MAX_ROTATIONS = 10, 500, 100_000
# A permutation that reproduces the labels must count as extreme despite single precision.
_TOLERANCE = 1e-4
_MAX_LEADING_GENES, _MIN_LEADING_T, _MIN_DIRECTION_SHARE = 20, 2, 2 / 3


class _SetStatistics(NamedTuple):
    """Each array has one value per set, except `t`, which has one per measured gene."""

    order: IntArray
    score: FloatArray
    p: FloatArray
    fdr: FloatArray
    t: FloatArray


def run_gene_set_test(
    model: LinearModel,
    gene_sets: GeneSets,
    options: GeneSetTestOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Return a row for each contrast and tested set, by rank within a contrast."""
    options, genes = options or GeneSetTestOptions(), np.array(model.data.expression.genes, object)
    tested, members = select_testable_sets(
        gene_sets, genes.tolist(), options.min_set_size, options.max_set_size, reporter
    )
    run_test = _run_padog if options.method == "padog" else _run_dual_test
    fit, tables = model.fit_contrasts(), []
    for index, contrast in enumerate(model.contrast_names):
        result = run_test(model, fit, index, members, options.resamples, rng, reporter)
        columns = {
            "pathway_id": tested.ids,
            "pathway_name": tested.names,
            "gene_count": list(map(len, members)),
            "score": result.score,
            "direction": [_get_direction(result.t[indices]) for indices in members],
            "p": result.p,
            "fdr": result.fdr,
            "leading_genes": [", ".join(genes[_find_leading(result.t, m)]) for m in members],
        }
        table = pd.DataFrame(columns).iloc[result.order]
        table.insert(0, "rank", np.arange(1, len(table) + 1))
        table.insert(0, "contrast", contrast)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _run_dual_test(
    model: LinearModel,
    fit: ContrastFit,
    contrast_index: int,
    members: list[IntArray],
    resample_count: int,
    rng: np.random.Generator,
    reporter: Reporter,
) -> _SetStatistics:
    """Require a set to pass both a competitive and a self-contained test.

    Each is adjusted by itself, so the FDR holds if either null hypothesis is true of all sets.
    """
    all_t = np.zeros(len(fit.variances))
    sets = weigh_set_members(members, len(all_t))
    # voom's weights already remove the mean-variance trend.
    has_trend = model.weights is None
    space = build_contrast_space(model, fit, contrast_index, sets.background, has_trend=has_trend)
    all_t[sets.background] = t = space.compute_observed_t()
    scores = sets.compute_scores(t)
    self_contained_p = _compute_rotation_p(space, sets.weights, resample_count, rng, reporter)
    is_unresolved = self_contained_p * (resample_count + 1) <= _MIN_EXCEEDANCES
    needed_count = min(
        _FDR_RESOLUTION * len(members) // max(int(is_unresolved.sum()), 1), _MAX_ROTATIONS
    )
    if is_unresolved.any() and needed_count > resample_count:
        weights = sets.weights[np.flatnonzero(is_unresolved)]
        self_contained_p[is_unresolved] = _compute_rotation_p(
            space, weights, needed_count, rng, reporter
        )
    p = np.array([_compute_competitive_p(sets, t, scores), self_contained_p])
    order = np.argsort(-scores, kind="stable")
    return _SetStatistics(order, scores, p.max(axis=0), adjust_p_values(p).max(axis=0), all_t)


def _run_padog(
    model: LinearModel,
    fit: ContrastFit,
    contrast_index: int,
    members: list[IntArray],
    resample_count: int,
    rng: np.random.Generator,
    reporter: Reporter,
) -> _SetStatistics:
    genes = np.arange(len(fit.variances))
    space = build_contrast_space(model, fit, contrast_index, genes, has_trend=False)
    membership, t = build_membership(members, len(genes)), space.compute_observed_t()
    scores = compute_padog_scores(membership, t[:, None])[:, 0]
    score, draw = partial(compute_padog_scores, membership), partial(space.draw_permutations, rng)
    p = _compute_resampled_p(space, score, draw, resample_count, reporter)
    return _SetStatistics(np.lexsort((-scores, p)), scores, p, adjust_p_values(p), t)


def _compute_rotation_p(
    space: ContrastSpace,
    weights: sparse.csr_array,
    rotation_count: int,
    rng: np.random.Generator,
    reporter: Reporter,
) -> FloatArray:
    genes = np.unique(weights.indices).astype(np.int64)
    space, weights = space.take(genes), weights[:, genes].astype(np.float32)
    draw = partial(space.draw_rotations, rng)
    return _compute_resampled_p(
        space, lambda t: weights @ np.sqrt(np.abs(t)), draw, rotation_count, reporter
    )


def _compute_resampled_p(
    space: ContrastSpace,
    score: Callable[[Any], Any],
    draw_directions: Callable[[int], FloatArray],
    resample_count: int,
    reporter: Reporter,
) -> FloatArray:
    """`score` maps t, of shape (gene_count, resample_count), to a row for each set."""
    thresholds = score(space.compute_observed_t()[:, None]) - _TOLERANCE
    exceedances = np.zeros(len(thresholds))
    batch_size = max(_BATCH_CELLS // max(*space.effects.shape, len(thresholds)), 32)
    for start in range(0, resample_count, batch_size):
        reporter.progress(start / resample_count)
        directions = draw_directions(min(batch_size, resample_count - start))
        null_scores = score(space.compute_t(directions.astype(np.float32)))
        exceedances += (null_scores >= thresholds).sum(axis=1)
    return (1 + exceedances) / (1 + resample_count)


def _compute_competitive_p(sets: WeightedSets, t: FloatArray, scores: FloatArray) -> FloatArray:
    """Approximate the distribution of `scores` under permuted gene names by its first 3 moments."""
    skewness = np.mean(standardise_gene_scores(t) ** 3) * sets.weights.power(3).sum(axis=1)
    return compute_pearson3_tail(scores, skewness)


def _get_direction(t: FloatArray) -> str:
    """Return the direction that has at least `_MIN_DIRECTION_SHARE` of the sum of t squared."""
    up, down = (np.sum(t[mask] ** 2) for mask in (t > 0, t < 0))
    if max(up, down) <= _MIN_DIRECTION_SHARE * (up + down):
        return "mixed"
    return "up" if up > down else "down"


def _find_leading(t: FloatArray, members: IntArray) -> IntArray:
    strongest = members[np.argsort(-np.abs(t[members]), kind="stable")[:_MAX_LEADING_GENES]]
    return strongest[np.abs(t[strongest]) >= _MIN_LEADING_T]
