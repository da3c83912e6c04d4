"""MinePath (Koumakis et al. 2016): sub-paths that are active more often in one class."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from scipy.stats import hypergeom

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPath, SignedPathways
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.signalling.comparators.subpathway_tables import (
    ComparatorResult,
    summarise_subpathways,
)
from cogloom.nodes.signalling.design import build_design
from cogloom.nodes.signalling.options import MinePathOptions
from cogloom.nodes.signalling.results import (
    format_genes,
    format_path_limit,
    make_row,
    select_testable_pathways,
)

MAX_PATHS = 100_000

SampleBitset = int
"""A set of samples, with one bit per sample."""


def run_minepath(
    dataset: Dataset,
    pathways: SignedPathways,
    options: MinePathOptions | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> ComparatorResult:
    options = options or MinePathOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    tested, excluded = select_testable_pathways(design, pathways, reporter)
    sizes = design.case_count, design.controls.shape[1]
    subpathways, notes = [], {}
    for index, pathway in enumerate(tested):
        reporter.progress(index / len(tested))
        rows = [design.get_rows(node) for node in pathway.nodes]
        measured = [node for node in range(len(rows)) if rows[node]]
        states = {node: _binarise_at_median(design.values[rows[node]]) for node in measured}
        paths, max_length = find_active_paths(pathway, states, options.longest_path)
        if not paths:
            notes[pathway.id] = "no interaction is functional in any sample"
        elif max_length < options.longest_path:
            notes[pathway.id] = format_path_limit(max_length)
        for active, path in paths.items():
            controls = (active >> design.case_count).bit_count()
            cases = active.bit_count() - controls
            gene_rows = sorted({row for node in path.nodes for row in rows[node]})
            cells = {
                "score": cases / sizes[0] - controls / sizes[1],
                "p": _compute_fisher_p(*sizes, cases + controls)[cases],
                "subpathway": pathway.format_path(path),
                "genes": format_genes(design, gene_rows),
            }
            subpathways.append(make_row(pathway, **cells))
    return summarise_subpathways(tested, subpathways, notes, excluded)


def _binarise_at_median(genes: FloatArray) -> SampleBitset:
    expression = genes.mean(axis=0)
    bits = np.packbits(expression > np.median(expression), bitorder="little")
    return int.from_bytes(bits.tobytes(), "little")


def find_active_paths(
    pathway: Pathway, states: dict[int, SampleBitset], max_length: int
) -> tuple[dict[SampleBitset, SignedPath], int]:
    """Map each distinct set of active samples to its longest path.

    Also returns the applied length limit, which is below `max_length` if `MAX_PATHS` was exceeded.
    """
    relations = defaultdict(list)
    for source, target, sign in pathway.edges:
        if source in states and target in states:
            upstream, downstream = states[source], states[target]
            satisfied = upstream & downstream if sign > 0 else upstream ^ downstream
            relations[source].append((target, sign, satisfied))
    all_samples = -1
    level = [(all_samples, SignedPath([node], [])) for node in states]
    paths: dict[SampleBitset, SignedPath] = {}
    budget = max(MAX_PATHS, len(pathway.edges))
    for length in range(max_length):
        budget -= sum(len(relations[path.nodes[-1]]) for _, path in level)
        if budget < 0:
            return paths, length
        level = [
            (active & satisfied, SignedPath([*path.nodes, target], [*path.signs, sign]))
            for active, path in level
            for target, sign, satisfied in relations[path.nodes[-1]]
            if active & satisfied and target not in path.nodes
        ]
        paths.update(level)
    return paths, max_length


@lru_cache(maxsize=4096)
def _compute_fisher_p(case_count: int, control_count: int, active_count: int) -> list[float]:
    """Return Fisher's two-sided p-value for each possible number of active cases."""
    sample_count = case_count + control_count
    probabilities = hypergeom.pmf(np.arange(case_count + 1), sample_count, case_count, active_count)
    is_as_extreme = probabilities <= probabilities[:, None] * (1 + 1e-7)
    return list(np.minimum(is_as_extreme @ probabilities, 1))
