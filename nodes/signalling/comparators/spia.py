"""SPIA (Tarca et al. 2009): over-representation combined with propagated perturbation."""

from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import stdtr
from scipy.stats import hypergeom

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.kernels.compile import inlined, kernel
from cogloom.nodes.kernels.random import draw_integer, draw_seed
from cogloom.nodes.signalling.design import PatientDesign, build_design
from cogloom.nodes.signalling.null_models import Rotation
from cogloom.nodes.signalling.options import SpiaOptions
from cogloom.nodes.signalling.results import (
    NUMBER,
    Row,
    build_pathway_table,
    format_genes,
    make_row,
    select_testable_pathways,
)
from cogloom.nodes.statistics.multiple_testing import adjust_p_values

MAX_GENES = 5000
_MIN_DETERMINANT = 1e-7
# Rounding makes sums that differ only in summation order compare equal.
_DECIMALS = 9


def run_spia(
    dataset: Dataset,
    pathways: SignedPathways,
    options: SpiaOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    options = options or SpiaOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    tested, rows = select_testable_pathways(design, pathways, reporter)
    analysis = ImpactAnalysis(design, options, reporter)
    for index, pathway in enumerate(tested):
        reporter.progress(index / len(tested))
        rows.append(analysis.test_pathway(pathway, rng))
    return build_pathway_table(rows, {"p_nde": NUMBER, "p_pert": NUMBER})


class ImpactAnalysis:
    """Tests any number of pathways against the significant genes of one data set."""

    def __init__(self, design: PatientDesign, options: SpiaOptions, reporter: Reporter) -> None:
        model = Rotation(design)
        effects, t = model.compute_observed()
        p = 2 * stdtr(model.degrees_of_freedom, -np.abs(t[:, 0]))
        adjusted = adjust_p_values(p) if options.significant_by == "fdr" else p
        self.is_significant = adjusted <= options.gene_threshold
        self._changes = np.where(self.is_significant, effects[:, 0], 0)
        self._significant_changes = self._changes[self.is_significant]
        self._design, self._draws = design, options.draws
        rule = f"{options.significant_by} <= {options.gene_threshold:g}"
        if len(self._significant_changes):
            reporter.note(f"{format_count(len(self._significant_changes), 'gene')} with {rule}.")
        else:
            reporter.warn(f"no gene has {rule}, so no pathway can be significant.")

    def test_pathway(self, pathway: Pathway, rng: np.random.Generator) -> Row:
        genes = pathway.genes
        if len(genes) > MAX_GENES:
            return make_row(pathway, note=f"exceeds the limit of {MAX_GENES:,} genes")
        influence = compute_influences(pathway)
        if influence is None:
            return make_row(pathway, note="singular perturbation matrix (feedback loop)")
        gene_rows = [self._design.get_row(gene) for gene in genes]
        rows = [row for row in gene_rows if row is not None]
        influence = influence[[row is not None for row in gene_rows]]
        hits = sorted(row for row in rows if self.is_significant[row])
        if not hits:
            return make_row(pathway, score=0, p=1, p_nde=1, note="no significant genes")

        population, changes = len(self.is_significant), self._significant_changes
        p_nde = float(hypergeom.sf(len(hits) - 1, population, len(rows), len(changes)))
        null, observed = np.empty(self._draws), float(influence @ self._changes[rows])
        _draw_null_totals(influence.copy(), changes.copy(), len(hits), draw_seed(rng), null)
        median = float(np.median(null))
        null, score = (null - median).round(_DECIMALS), round(observed - median, _DECIMALS)
        p, p_pert = p_nde, None
        if score or null.any():
            extreme_count = np.count_nonzero(np.sign(score) * null >= abs(score))
            p_pert = min(2 * (1 + extreme_count) / (self._draws + 1), 1)
            product = max(p_nde * p_pert, np.finfo(float).tiny)
            p = product - product * np.log(product)
        cells = {"p": p, "p_nde": p_nde, "p_pert": p_pert, "strength": abs(score)}
        return make_row(pathway, score=score, genes=format_genes(self._design, hits), **cells)


@lru_cache(maxsize=4096)
def compute_influences(pathway: Pathway) -> FloatArray | None:
    """Return each gene's coefficient in the total accumulation, or None for a singular system.

    The total is linear in the fold changes, so one solution serves the data and all resamples.
    """
    indices = {gene: index for index, gene in enumerate(pathway.genes)}
    members = [[indices[gene] for gene in node] for node in pathway.nodes]
    links = np.zeros((2, len(indices), len(indices)), np.bool_)
    for source, target, sign in pathway.edges:
        links[int(sign < 0)][np.ix_(members[source], members[target])] = True
    links &= ~np.eye(len(indices), dtype=np.bool_)
    weights = (1.0 * links[0] - links[1]) / np.maximum(links.sum(axis=(0, 2)), 1)[:, None]
    system = np.eye(len(indices)) - weights
    if np.linalg.slogdet(system).logabsdet <= np.log(_MIN_DETERMINANT):
        return None
    return np.asarray(np.linalg.solve(system, np.ones(len(indices))) - 1, np.float64)


@kernel
def _draw_null_totals(
    influence: FloatArray, changes: FloatArray, hit_count: int, seed: int, totals: FloatArray
) -> None:
    """Fill `totals`, of shape (draw_count,). Permutes `influence` and `changes` in place."""
    for draw in range(len(totals)):
        total = 0.0
        for hit in range(hit_count):
            index = 2 * (draw * hit_count + hit)
            coefficient = _draw_next(influence, hit, seed, index)
            total += coefficient * _draw_next(changes, hit, seed, index + 1)
        totals[draw] = total


@inlined
def _draw_next(values: FloatArray, start: int, seed: int, index: int) -> float:
    """Run the Fisher-Yates step at `start`, and return the selected value."""
    other = start + draw_integer(seed, index, len(values) - start)
    values[start], values[other] = values[other], values[start]
    return float(values[start])
