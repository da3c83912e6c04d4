"""HiPathia (Hidalgo et al. 2017): per-sample signal propagation from receptors to effectors."""

from collections.abc import Collection

import networkx as nx
import numpy as np
from scipy.stats import mannwhitneyu, wilcoxon

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.kernels.arrays import FloatArray, IndexArray, RaggedArray
from cogloom.nodes.kernels.compile import kernel
from cogloom.nodes.signalling.comparators.subpathway_tables import (
    ComparatorResult,
    summarise_subpathways,
)
from cogloom.nodes.signalling.design import PatientDesign, build_design
from cogloom.nodes.signalling.options import MethodOptions
from cogloom.nodes.signalling.results import format_genes, make_row, select_testable_pathways

_NODE_QUANTILE = 0.9
_TOLERANCE = 1e-6
_MAX_SWEEPS = 1000


def run_hipathia(
    dataset: Dataset,
    pathways: SignedPathways,
    options: MethodOptions | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> ComparatorResult:
    options = options or MethodOptions()
    design = build_design(dataset, normalise=options.normalise, reporter=reporter)
    tested, excluded = select_testable_pathways(design, pathways, reporter)
    minimum, maximum = design.values.min(initial=np.inf), design.values.max(initial=-np.inf)
    scaled = (design.values - minimum) / (maximum - minimum)
    subpathways, features, notes = [], [], {}
    for index, pathway in enumerate(tested):
        reporter.progress(index / len(tested))
        rows = [design.get_rows(node) for node in pathway.nodes]
        values = np.array([_summarise_node(scaled[node_rows]) for node_rows in rows])
        graph = _build_reachable_graph(pathway)
        signals, has_converged = propagate_signals(pathway, graph, values)
        effectors = [node for node in graph if not graph.out_degree(node) and np.ptp(signals[node])]
        if not effectors:
            notes[pathway.id] = "no receptor-to-effector circuit with measured genes"
        elif not has_converged:
            notes[pathway.id] = f"signal propagation did not converge in {_MAX_SWEEPS:,} iterations"
        for effector in effectors:
            circuit = (effector, *nx.ancestors(graph, effector))
            genes = format_genes(design, sorted({row for node in circuit for row in rows[node]}))
            label = pathway.format_node(effector)
            subpathways.append(make_row(pathway, subpathway=label, genes=genes))
            features.append(signals[effector])
    if subpathways:
        scores, p_values = _run_rank_tests(np.array(features), design)
        for subpathway, score, p in zip(subpathways, scores, p_values, strict=True):
            subpathway.update(score=score, p=p)
    return summarise_subpathways(tested, subpathways, notes, excluded)


def _summarise_node(genes: FloatArray) -> FloatArray:
    if len(genes) > 1:
        return np.asarray(np.quantile(genes, _NODE_QUANTILE, axis=0))
    return genes[0] if len(genes) else np.ones(genes.shape[1])


def _build_reachable_graph(pathway: Pathway) -> nx.DiGraph[int]:
    """Return the subgraph reachable from the receptors, with nodes in breadth-first order."""
    full_graph = nx.DiGraph([(source, target) for source, target, _ in pathway.edges])
    receptors = [node for node in full_graph if not full_graph.in_degree(node)]
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(node for layer in nx.bfs_layers(full_graph, receptors) for node in layer)
    graph.add_edges_from(full_graph.edges(list(graph)))
    return graph


def propagate_signals(
    pathway: Pathway, nodes: Collection[int], values: FloatArray
) -> tuple[FloatArray, bool]:
    """Return the signals, of shape (node_count, sample_count), and whether they converged."""
    incoming: dict[int, list[list[int]]] = {sign: [[] for _ in pathway.nodes] for sign in (1, -1)}
    for source, target, sign in pathway.edges:
        if source in nodes:
            incoming[sign][target].append(source)
    signals, order = values.copy(), np.array(list(nodes), np.uint32)
    activators, inhibitors = (RaggedArray.from_lists(incoming[sign]) for sign in (1, -1))
    return signals, _iterate_signals(order, activators, inhibitors, values, signals) < _MAX_SWEEPS


@kernel
def _iterate_signals(
    order: IndexArray,
    activators: RaggedArray,
    inhibitors: RaggedArray,
    values: FloatArray,
    signals: FloatArray,
) -> int:
    """Update `signals` to a fixed point, and return the sweep count.

    `values` and `signals` have shape (node_count, sample_count).
    """
    for sweep in range(_MAX_SWEEPS):
        has_changed = False
        for node in order:
            start, end = activators.starts[node], activators.starts[node + 1]
            for sample in range(values.shape[1]):
                inactive, uninhibited = 1.0 if end > start else 0.0, 1.0
                for index in range(start, end):
                    inactive *= 1 - signals[activators.items[index], sample]
                for index in range(inhibitors.starts[node], inhibitors.starts[node + 1]):
                    uninhibited *= 1 - signals[inhibitors.items[index], sample]
                signal = values[node, sample] * (1 - inactive) * uninhibited
                has_changed |= abs(signal - signals[node, sample]) > _TOLERANCE
                signals[node, sample] = signal
        if not has_changed:
            return sweep
    return _MAX_SWEEPS


def _run_rank_tests(features: FloatArray, design: PatientDesign) -> tuple[FloatArray, FloatArray]:
    """Return the differences in mean signal, and the signed-rank or rank-sum p-values."""
    cases, controls = features[:, : design.case_count], features[:, design.case_count :]
    p = np.ones(len(features))
    if design.is_paired:
        has_difference = (cases != controls).any(axis=1)
        differences = (cases - controls)[has_difference]
        test = wilcoxon(differences, axis=1, method="asymptotic", correction=True, keepdims=True)
        p[has_difference] = test.pvalue[:, 0]
    else:
        p[:] = mannwhitneyu(cases, controls, axis=1, method="asymptotic").pvalue
    return cases.mean(axis=1) - controls.mean(axis=1), p
