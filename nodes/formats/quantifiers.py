"""Reads one sample's file from Salmon, kallisto, RSEM, STAR, GDC, StringTie or HTSeq."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cogloom.nodes.formats.archives import decompress
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.column_content import is_mostly_numeric
from cogloom.nodes.tables.columns import (
    find_first_name,
    get_column_names,
    get_numeric_column,
    get_text_column,
)
from cogloom.nodes.tables.roles import ColumnRole, find_role_names, has_role

# HTSeq and STAR list the counts of unassigned reads among the genes.
SUMMARY_ROWS = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)
_GDC_COLUMNS = ("unstranded", "strandedfirst", "strandedsecond")
_COUNT_COLUMNS = {"numreads": "Salmon", "estcounts": "kallisto", "expectedcount": "RSEM"}
_MAX_HEADER_BYTES = 1000


@dataclass(frozen=True)
class SampleLayout:
    """The columns of a single-sample file. The first one holds the ids."""

    tool: str
    value_columns: tuple[int, ...]
    """One column or, for STAR and GDC, the unstranded, forward and reverse counts."""
    holds_counts: bool = True
    gene_column: int | None = None
    """Each row's gene, if the file gives it beside the id."""


@dataclass(frozen=True)
class Quantification:
    layout: SampleLayout
    ids: Any
    genes: Any
    """`ids` and `genes` are Arrow string arrays. `genes` is None without a `gene_column`."""
    values: FloatArray
    """Shape (len(layout.value_columns), row_count)."""


def detect_named_layout(names: list[str]) -> SampleLayout | None:
    """Return the layout if `names` is the header of a known quantifier."""
    genes = find_role_names(names, ColumnRole.GENE_SYMBOL, ColumnRole.GENE_ID)
    gene_column = next((i for i in genes if i and not names[i].startswith("transcript")), None)
    strands = [i for name in _GDC_COLUMNS if (i := find_first_name(names, [name])) is not None]
    if len(strands) == len(_GDC_COLUMNS):
        return SampleLayout("GDC", tuple(strands), True, gene_column)
    for name, tool in _COUNT_COLUMNS.items():
        if index := find_first_name(names, [name]):
            return SampleLayout(tool, (index,), True, gene_column)
    if (index := find_first_name(names, ["tpm"])) and find_first_name(names, ["coverage"]):
        return SampleLayout("StringTie", (index,), False, gene_column)
    return None


def detect_sample_layout(frame: pd.DataFrame) -> SampleLayout | None:
    """Return the layout of a single-sample table, or None for any other table."""
    names = get_column_names(frame)
    if layout := detect_named_layout(names):
        return layout
    if len(names) == 4 and get_text_column(frame.head(1), 0) == ["N_unmapped"]:
        return SampleLayout("STAR", (1, 2, 3))
    if len(names) == 2 and is_mostly_numeric(frame, 1):
        is_htseq = bool(frame.iloc[:, 0].isin(SUMMARY_ROWS).any())
        return SampleLayout("HTSeq" if is_htseq else "", (1,), is_htseq)
    if find_first_name(names, ["geneid"]) == 0:
        roles = ColumnRole.GENE_ANNOTATION, ColumnRole.GENE_ID
        indices = [i for i, name in enumerate(names) if not has_role(name, *roles)]
        if len(indices := [index for index in indices if is_mostly_numeric(frame, index)]) == 1:
            is_featurecounts = find_first_name(names, ["strand"]) is not None
            return SampleLayout("featureCounts" * is_featurecounts, (*indices,), is_featurecounts)
    return None


def extract_quantification(frame: pd.DataFrame, layout: SampleLayout, name: str) -> Quantification:
    values = [
        get_numeric_column(frame, index, describe_row=lambda row: f"{name}, row {row + 1}")
        for index in layout.value_columns
    ]
    ids, genes = (
        None if index is None else pa.array(get_text_column(frame, index), pa.string())
        for index in (0, layout.gene_column)
    )
    return Quantification(layout, ids, genes, np.array(values))


def read_unmodified_file(content: bytes, name: str) -> Quantification | None:
    """Parse only the needed columns. Return None unless the file is as a quantifier wrote it."""
    content = decompress(content, name)
    header = content[:_MAX_HEADER_BYTES].partition(b"\n")[0]
    names = header.decode(errors="replace").rstrip("\r").split("\t")
    if not (layout := detect_named_layout(names)) or len(set(names)) < len(names):
        return None
    types = {names[index]: pa.string() for index in (0, layout.gene_column or 0)}
    types |= {names[index]: pa.float64() for index in layout.value_columns}
    with suppress(pa.ArrowInvalid):
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(include_columns=list(types), column_types=types),
        )
        values = np.array([table[names[index]].to_numpy() for index in layout.value_columns])
        genes = table[names[layout.gene_column]].combine_chunks() if layout.gene_column else None
        return Quantification(layout, table[names[0]].combine_chunks(), genes, values)
    return None
