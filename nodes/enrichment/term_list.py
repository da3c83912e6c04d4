"""Parsing of a table of enriched terms from PathfindR, OverRepresentation or R's pathfindR."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.genes.names import get_gene_key
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.tables.columns import (
    find_column,
    find_first_column,
    get_column_names,
    get_numeric_column,
    get_text_column,
    normalise_name,
)

MAX_FDR = 0.05
_UNDIRECTED_COLUMN = "Direction_unknown"
_REMEDY = "Connect the `terms` output of PathfindR or OverRepresentation."


@dataclass(frozen=True)
class TermList:
    """Unique terms by ascending p-value. Fuzzy clustering may repeat a term in the table."""

    rows: IntArray
    """Each term's row index in the table."""
    ids: list[str]
    names: list[str]
    p: FloatArray
    up: list[list[str]]
    down: list[list[str]]
    undirected: list[list[str]]
    """The significant genes without a known direction of change."""

    def __len__(self) -> int:
        return len(self.ids)

    def head(self, count: int) -> TermList:
        return TermList(*(getattr(self, field.name)[:count] for field in fields(self)))

    def get_genes(self, term: int) -> list[str]:
        return self.up[term] + self.down[term] + self.undirected[term]

    @cached_property
    def membership(self) -> tuple[list[str], BoolArray]:
        """The union of the terms' genes, and a mask of shape (term_count, gene_count)."""
        term_genes = [self.get_genes(term) for term in range(len(self))]
        names_by_key = {get_gene_key(gene): gene for genes in term_genes for gene in genes}
        columns = {key: index for index, key in enumerate(names_by_key)}
        mask = np.zeros((len(self), len(columns)), np.bool_)
        for term, genes in enumerate(term_genes):
            mask[term, [columns[get_gene_key(gene)] for gene in genes]] = True
        return list(names_by_key.values()), mask

    @cached_property
    def signs(self) -> IntArray:
        """For each gene of `membership`: 1 if it is up-regulated, -1 if down, and 0 if unknown."""
        groups = ((1, self.up), (-1, self.down))
        signs = {get_gene_key(x): sign for sign, terms in groups for genes in terms for x in genes}
        return np.array([signs.get(get_gene_key(x), 0) for x in self.membership[0]], np.int64)


def tabulate_directions(genes: Sequence[Sequence[tuple[str, float]]]) -> dict[str, Any]:
    """Return the columns that list each term's genes, given as names and log fold changes."""

    def join_genes(sign: int) -> Any:
        terms = (
            (x for x, change in pairs if (change > 0) - (change < 0) == sign) for pairs in genes
        )
        return pd.array([", ".join(names) for names in terms], dtype="str")

    columns = {"Up_regulated": join_genes(1), "Down_regulated": join_genes(-1)}
    return columns | ({_UNDIRECTED_COLUMN: column} if any(column := join_genes(0)) else {})


def has_fdr(frame: pd.DataFrame) -> bool:
    return "fdr" in frame and bool(frame["fdr"].notna().any())


def has_calibrated_p(frame: pd.DataFrame) -> bool:
    """Return False if `frame` has only pathfindR's `lowest_p`, which is small on noise too."""
    return has_fdr(frame) or find_first_column(frame, ["lowestp"]) is None


def select_reported_terms(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with `fdr` <= `MAX_FDR` by ascending p, or all rows if there is no FDR."""
    if not has_fdr(frame):
        return frame
    keys = [name for name in ("fdr", "p") if name in frame]
    return frame[frame["fdr"] <= MAX_FDR].sort_values(keys, kind="stable", ignore_index=True)


def parse_term_list(frame: pd.DataFrame, *, use_fdr: bool = True) -> TermList:
    """Parse all rows. Without `use_fdr`, a table from PathfindR is ordered by `lowest_p`."""
    preferred = ["fdr"] if use_fdr and has_fdr(frame) else []
    p_column = find_first_column(frame, (*preferred, "lowestp", "adjustedp"))
    if p_column is None:
        raise InputError(f"no column lowest_p in {format_list(get_column_names(frame))}.", _REMEDY)
    ids, names, up, down = (
        get_text_column(frame, find_column(frame, name, _REMEDY))
        for name in ("ID", "Term_Description", "Up_regulated", "Down_regulated")
    )
    index = find_first_column(frame, [normalise_name(_UNDIRECTED_COLUMN)])
    undirected = [""] * len(frame) if index is None else get_text_column(frame, index)
    p = get_numeric_column(frame, p_column)
    order = np.argsort(p, kind="stable")
    rows = order[~pd.Index(ids)[order].duplicated()]

    def split_genes(cell: str) -> list[str]:
        return [gene for part in cell.split(", ") if (gene := part.strip())]

    return TermList(
        rows,
        [ids[row] for row in rows],
        [names[row] or ids[row] for row in rows],
        p[rows],
        [split_genes(up[row]) for row in rows],
        [split_genes(down[row]) for row in rows],
        [split_genes(undirected[row]) for row in rows],
    )
