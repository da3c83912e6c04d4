"""Result tables of the methods that test sub-pathways: circuits, trees, sub-paths or cliques."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

from cogloom.nodes.genes.pathways import Pathway
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.signalling.results import (
    PATHWAY_COLUMNS,
    TEST_COLUMNS,
    TEXT,
    Row,
    add_fdr_column,
    build_pathway_table,
    build_table,
    make_row,
)
from cogloom.nodes.statistics.multiple_testing import adjust_p_values

MAX_NODES = 1000
"""Pathway size limit of the methods that compute all-pairs distances."""

_SUBPATHWAY_COLUMNS = PATHWAY_COLUMNS | TEST_COLUMNS | {"subpathway": TEXT, "genes": TEXT}


@dataclass(frozen=True)
class ComparatorResult:
    pathways: pd.DataFrame
    subpathways: pd.DataFrame


def to_undirected_graph(pathway: Pathway) -> nx.Graph[int]:
    return nx.Graph([(source, target) for source, target, _ in pathway.edges])


def compute_simes_p(p: FloatArray) -> float:
    """Return Simes' p-value for the global null hypothesis: the minimum FDR-adjusted p-value.

    >>> compute_simes_p(np.array([0.5, 0.01, 0.015, 0.9]))
    0.03
    """
    return float(adjust_p_values(p).min())


def summarise_subpathways(
    tested: Sequence[Pathway],
    subpathways: Sequence[Row],
    notes: Mapping[str, str],
    excluded: Sequence[Row],
) -> ComparatorResult:
    """Build both tables. A pathway's row has its best sub-pathway and Simes' p-value.

    Each row of `subpathways` needs the keys `score`, `p`, `subpathway` and `genes`.
    """
    subpathways = sorted(subpathways, key=lambda item: (item["p"], -abs(item["score"])))
    by_pathway: dict[str, list[Row]] = {pathway.id: [] for pathway in tested}
    for item in subpathways:
        by_pathway[item["pathway_id"]].append(item)
    rows = list(excluded)
    for pathway in tested:
        row, items = make_row(pathway, note=notes.get(pathway.id, "")), by_pathway[pathway.id]
        if items:
            best, p = items[0], compute_simes_p(np.array([item["p"] for item in items]))
            row |= best | {"p": p, "strength": abs(best["score"]), "subpathways": len(items)}
        rows.append(row)
    table = build_pathway_table(rows, {"subpathways": "float64", "subpathway": TEXT})
    return ComparatorResult(table, add_fdr_column(build_table(subpathways, _SUBPATHWAY_COLUMNS)))
