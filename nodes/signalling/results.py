"""The pathway table that all seven methods return, and the selection of testable pathways."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.names import detect_majority_id_type, format_mapping_remedy
from cogloom.nodes.genes.pathways import Pathway, SignedPathways
from cogloom.nodes.kernels.arrays import BoolArray
from cogloom.nodes.signalling.design import PatientDesign
from cogloom.nodes.statistics.multiple_testing import adjust_p_values
from cogloom.nodes.tables.columns import find_column, get_numeric_column, get_text_column

Row = dict[str, Any]
Columns = Mapping[str, str]
"""Dtype by column name, so that an empty table keeps its schema."""

# If at least this many pathway genes are all unmeasured, the identifiers are incompatible.
_MIN_GENES_FOR_MISMATCH = 20
_TOP_PATHWAY_COUNT = 3

TEXT, NUMBER = "str", "float64"
PATHWAY_COLUMNS = {"pathway_id": TEXT, "pathway_name": TEXT}
TEST_COLUMNS = {"score": NUMBER, "p": NUMBER, "fdr": NUMBER}


def make_row(pathway: Pathway, **cells: Any) -> Row:
    return {"pathway_id": pathway.id, "pathway_name": pathway.name, **cells}


def format_genes(design: PatientDesign, rows: Iterable[int]) -> str:
    return ", ".join(design.genes[row] for row in rows)


def format_path_limit(max_length: int) -> str:
    return f"path length limited to {format_count(max_length, 'edge')}"


def select_testable_pathways(
    design: PatientDesign, pathways: SignedPathways, reporter: Reporter, max_nodes: float = np.inf
) -> tuple[list[Pathway], list[Row]]:
    """Return the testable pathways, and a row with an explanatory note for each other one."""
    genes = sorted({gene for pathway in pathways.pathways for gene in pathway.genes})
    measured = {gene for gene in genes if design.get_row(gene) is not None}
    testable, excluded = [], []
    for pathway in pathways.pathways:
        if measured.isdisjoint(pathway.genes):
            reason = "no measured genes" if pathway.edges else "no edges"
            excluded.append(make_row(pathway, note=reason))
        elif len(pathway.nodes) > max_nodes:
            excluded.append(make_row(pathway, note=f"exceeds the limit of {max_nodes:,} nodes"))
        else:
            testable.append(pathway)
    unmatched = [gene for gene in genes if gene not in measured]
    id_types = detect_majority_id_type(genes), detect_majority_id_type(design.genes)
    is_mismatch = id_types[0] != id_types[1] and len(unmatched) > len(measured)
    if is_mismatch or (len(genes) >= _MIN_GENES_FOR_MISMATCH and not measured):
        raise InputError(
            f"{len(measured):,} of the pathways' {format_count(len(genes), 'gene')} are measured. "
            f"Pathway genes: {format_list(unmatched, 3)}; data genes: "
            f"{format_list(design.genes, 3)}.",
            format_mapping_remedy(id_types[0] or id_types[1]),
        )
    reporter.note(
        f"{len(testable):,} of {len(pathways.pathways):,} pathways are testable; "
        f"{len(measured):,} of their {len(genes):,} genes are measured."
    )
    return testable, excluded


def build_table(rows: Sequence[Row], columns: Columns) -> pd.DataFrame:
    table = {}
    for name, dtype in columns.items():
        default = "" if dtype == TEXT else None
        table[name] = pd.Series([row.get(name, default) for row in rows], dtype=dtype)
    return pd.DataFrame(table)


def add_fdr_column(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(fdr=adjust_p_values(table["p"].to_numpy()))


def build_pathway_table(rows: Sequence[Row], extra_columns: Columns) -> pd.DataFrame:
    """Sort by `p`, then by descending `strength`. Untested pathways come last."""
    ordered = sorted(rows, key=lambda r: (r.get("p", 2), -r.get("strength", 0), r["pathway_id"]))
    columns = {**PATHWAY_COLUMNS, **TEST_COLUMNS, **extra_columns, "genes": TEXT, "note": TEXT}
    return add_fdr_column(build_table(ordered, columns))


def find_significant_pathways(table: pd.DataFrame, threshold: float) -> BoolArray:
    """Mask the rows whose `fdr` and, if the method has one, `fdr_specific` are <= `threshold`."""
    names = ["fdr", "fdr_specific"] if "fdr_specific" in table else ["fdr"]
    fdrs = [get_numeric_column(table, find_column(table, name)) for name in names]
    return np.asarray(np.max(fdrs, axis=0) <= threshold)


def summarise_pathway_table(table: pd.DataFrame, threshold: float) -> Row:
    """Return the tested and significant counts, and the names of the top significant pathways."""
    p = get_numeric_column(table, find_column(table, "p"))
    significant = table[find_significant_pathways(table, threshold)]
    top_rows = significant.head(_TOP_PATHWAY_COUNT)
    return {
        "tested": np.count_nonzero(~np.isnan(p)),
        "significant": len(significant),
        "leading_pathways": "; ".join(
            get_text_column(top_rows, find_column(table, "pathway_name"))
        ),
    }
