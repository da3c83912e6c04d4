"""Selection of the significant genes, and their mapping to network indices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cogloom.engine.reporter import Reporter
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.names import (
    check_network_match,
    get_gene_key,
    is_date_like,
    warn_about_dates,
)
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray

_MIN_P = 1e-13


@dataclass(frozen=True)
class SignificantGenes:
    """All arrays have shape (network_gene_count,)."""

    mask: BoolArray
    z: FloatArray
    change: FloatArray
    p: FloatArray
    """`change` and `p` are NaN for genes that are not significant."""
    input_names: dict[int, str]
    """The name of each significant gene as written in the input table, by network index."""
    unmatched: pd.DataFrame
    """The significant genes that are not in the network."""


def find_significant_rows(table: GeneTable, threshold: float) -> dict[str, int]:
    """Map the key of each gene with p <= `threshold` to its row with the lowest p-value."""
    rows = np.flatnonzero(table.p <= threshold)
    # Ties are broken by fold change, so that the result does not depend on the row order.
    rows = rows[np.lexsort((table.change[rows], table.p[rows]))]
    rows_by_key: dict[str, int] = {}
    for row in rows.tolist():
        rows_by_key.setdefault(get_gene_key(table.genes[row]), row)
    return rows_by_key


def match_significant_genes(
    table: GeneTable, network: Network, threshold: float, reporter: Reporter
) -> SignificantGenes:
    rows_by_key, indices = find_significant_rows(table, threshold), network.positions
    matched = {indices[key]: row for key, row in rows_by_key.items() if key in indices}
    unmatched_rows = [row for key, row in sorted(rows_by_key.items()) if key not in indices]
    # If most significant genes match, checking the whole table is unnecessary.
    if 2 * len(matched) <= len(rows_by_key):
        check_network_match([gene for gene in table.genes if gene], "genes", indices)

    names = [table.genes[row] for row in unmatched_rows]
    warn_about_dates(names, reporter)
    reasons = ["turned into a date" if is_date_like(n) else "not in the network" for n in names]
    columns = {"gene": names, "p": table.p[unmatched_rows], "reason": reasons}
    unmatched = pd.DataFrame(columns).astype({"gene": "str", "reason": "str"})
    genes, rows, size = list(matched), list(matched.values()), len(network.genes)
    mask, z = np.zeros(size, np.bool_), np.zeros(size)
    change, p = np.full((2, size), np.nan)
    mask[genes] = True
    z[genes] = -ndtri(np.clip(table.p[rows], _MIN_P, 1 - _MIN_P))
    change[genes], p[genes] = table.change[rows], table.p[rows]
    input_names = {gene: table.genes[row] for gene, row in matched.items()}
    return SignificantGenes(mask, z, change, p, input_names, unmatched)
