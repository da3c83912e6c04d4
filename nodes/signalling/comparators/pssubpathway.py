"""PsSubpathway (Han et al. 2020): sample set enrichment of the ssGSEA scores of cliques."""

from functools import lru_cache
from itertools import islice

import networkx as nx
import numpy as np

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.enrichment.ssgsea import SingleSampleGsea
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.signalling.comparators.subpathway_tables import (
    MAX_NODES,
    ComparatorResult,
    summarise_subpathways,
    to_undirected_graph,
)
from cogloom.nodes.signalling.design import build_design
from cogloom.nodes.signalling.options import PsSubpathwayOptions
from cogloom.nodes.signalling.results import Row, format_genes, make_row, select_testable_pathways

MAX_CLIQUES = 2000
_MAX_OVERLAP = 0.8


def run_pssubpathway(
    dataset: Dataset,
    pathways: SignedPathways,
    options: PsSubpathwayOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> ComparatorResult:
    options = options or PsSubpathwayOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    tested, excluded = select_testable_pathways(design, pathways, reporter, MAX_NODES)
    gsea = SingleSampleGsea(design.values)
    by_size: dict[int, list[Row]] = {}
    notes = {}
    for index, pathway in enumerate(tested):
        reporter.progress(index / len(tested) / 2)
        cliques, is_complete = find_cliques(pathway, options.steps)
        if not is_complete:
            notes[pathway.id] = f"clique enumeration truncated at {MAX_CLIQUES:,} cliques"
        for nodes in cliques:
            rows = design.get_rows(gene for node in nodes for gene in pathway.nodes[node])
            if len(rows) == len(design.genes):
                notes[pathway.id] = "clique excluded: it contains every measured gene"
            elif rows:
                score = float(compute_sample_enrichment(gsea.score_genes(rows), design.is_positive))
                label, genes = (
                    ", ".join(map(pathway.format_node, nodes)),
                    format_genes(design, rows),
                )
                row = make_row(pathway, score=score, subpathway=label, genes=genes)
                by_size.setdefault(len(rows), []).append(row)

    # Each resample is one random gene sequence, whose prefixes serve all set sizes.
    max_size, gene_count = max(by_size, default=0), len(design.genes)
    resamples = np.array([rng.choice(gene_count, max_size, False) for _ in range(options.draws)])
    sums = np.zeros((options.draws, *gsea.summands.shape[1:]))
    for size in range(1, max_size + 1):
        reporter.progress(0.5 + size / max_size / 2)
        sums += gsea.summands[resamples[:, size - 1]]
        if size in by_size:
            null = compute_sample_enrichment(gsea.score_sums(sums, size), design.is_positive)
            for row in by_size[size]:
                same_sign = np.abs(null[(null >= 0) == (row["score"] >= 0)])
                extreme_count = np.count_nonzero(same_sign >= abs(row["score"]) - 1e-12)
                row["p"] = (1 + extreme_count) / (1 + len(same_sign))
    subpathways = [row for same_size in by_size.values() for row in same_size]
    return summarise_subpathways(tested, subpathways, notes, excluded)


@lru_cache(maxsize=4096)
def find_cliques(pathway: Pathway, steps: int) -> tuple[list[list[int]], bool]:
    """Return the maximal node sets within `steps` edges, and whether all were enumerated.

    A clique is dropped if over `_MAX_OVERLAP` of its genes are in a larger one.
    """
    power_graph = nx.power(to_undirected_graph(pathway), steps)
    cliques = sorted(map(sorted, islice(nx.find_cliques(power_graph), MAX_CLIQUES + 1)))
    genes = [{gene for node in nodes for gene in pathway.nodes[node]} for nodes in cliques]
    selected: list[int] = []
    for index in sorted(range(len(cliques)), key=lambda index: -len(genes[index])):
        max_shared = _MAX_OVERLAP * len(genes[index])
        if all(len(genes[index] & genes[other]) <= max_shared for other in selected):
            selected.append(index)
    return [cliques[index] for index in selected], len(cliques) <= MAX_CLIQUES


def compute_sample_enrichment(activity: FloatArray, is_positive: BoolArray) -> FloatArray:
    """Return the weighted Kolmogorov-Smirnov statistic of the positive samples (last axis)."""
    order = np.argsort(-activity, axis=-1)
    hits = is_positive[order]
    weights = np.abs(np.take_along_axis(activity, order, -1)) * hits
    total = np.maximum(weights.sum(axis=-1, keepdims=True), np.finfo(float).tiny)
    running_sum = np.cumsum(weights / total - ~hits / np.count_nonzero(~is_positive), axis=-1)
    maximum, minimum = running_sum.max(axis=-1), running_sum.min(axis=-1)
    return np.asarray(np.where(maximum > -minimum, maximum, minimum))
