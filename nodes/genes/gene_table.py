"""Parsing of a table of gene, log fold change and p-value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.compound_ids import extract_gene
from cogloom.nodes.genes.contrasts import Contrast, find_contrasts, get_qualifier
from cogloom.nodes.genes.result_columns import (
    find_gene_column,
    read_log_fold_changes,
    read_p_values,
)
from cogloom.nodes.kernels.arrays import FloatArray
from cogloom.nodes.tables.column_content import is_mostly_numeric
from cogloom.nodes.tables.columns import (
    find_column,
    get_column_names,
    get_text_column,
    normalise_name,
)
from cogloom.nodes.tables.number_syntax import is_missing, is_number
from cogloom.nodes.tables.roles import (
    CHANGE_ROLES,
    P_ROLES,
    ColumnRole,
    find_role_columns,
    has_role,
    parse_heading,
)

_MAX_POSITIONAL_COLUMNS, _GALAXY_DESEQ2_COLUMNS = 3, 7


@dataclass(frozen=True)
class GeneTable:
    """One entry per table row. `change` is the log2 fold change. Both arrays may hold NaN."""

    genes: list[str]
    change: FloatArray
    p: FloatArray
    p_column: str = "p"
    change_column: str | None = None

    @property
    def p_label(self) -> str:
        """The quantity in `p`: "p", "FDR" or "adjusted p"."""
        if not has_role(self.p_column, ColumnRole.ADJUSTED_P):
            return "p"
        return "FDR" if "fdr" in self.p_column.casefold() else "adjusted p"


def list_contrasts(
    frame: pd.DataFrame,
    *,
    gene_column: str | None = None,
    change_column: str | None = None,
    p_column: str | None = None,
    contrast: str | None = None,
) -> list[Contrast]:
    """Return the contrasts of `frame`, or only the one named `contrast`."""
    p_index, change_index = (
        find_column(frame, n) if n else None for n in (p_column, change_column)
    )
    contrasts = find_contrasts(frame, find_gene_column(frame, gene_column), p_index, change_index)
    if not contrast:
        return contrasts
    matches = [item for item in contrasts if item.name == contrast]
    matches = matches or [
        x for x in contrasts if normalise_name(x.name) == normalise_name(contrast)
    ]
    if len(matches) != 1:
        names = format_list((item.name for item in contrasts if item.name), 20)
        remedy = (
            f"Set contrast to one of: {names}." if names else "It has only one: unset contrast."
        )
        raise InputError(f'the table has no contrast "{contrast}".', remedy)
    return matches


def parse_gene_table(
    frame: pd.DataFrame,
    *,
    gene_column: str | None = None,
    change_column: str | None = None,
    p_column: str | None = None,
    contrast: str | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> GeneTable:
    """Locate the columns by role or, in a table of two or three columns, by position."""
    names = get_column_names(frame)
    if len(names) <= _MAX_POSITIONAL_COLUMNS and any(map(is_number, names[1:])):
        raise InputError("the table has no header row.", "Add one, such as: gene, logFC, p.")
    gene_index = find_gene_column(frame, gene_column)
    selected, *others = list_contrasts(
        frame,
        gene_column=gene_column,
        change_column=change_column,
        p_column=p_column,
        contrast=contrast,
    )
    if others:
        raise InputError(
            f"the table holds {len(others) + 1} contrasts, named by {selected.source}.",
            f"Set contrast to one of: {format_list((x.name for x in (selected, *others)), 20)}.",
        )
    p_index, change_index = _choose_columns(frame, gene_index, selected)

    if change_index is None:
        changes, change_name = np.full(len(frame), np.nan), None
        change_source = "no fold change column, so the direction of change is unknown"
    else:
        changes, change_name = (
            read_log_fold_changes(frame, change_index, reporter),
            names[change_index],
        )
        change_source = f'change from "{change_name}"'
    cells, rows = get_text_column(frame, gene_index), selected.rows
    cells = ["" if is_missing(cell) else cell for cell in cells]
    genes = [extract_gene(cells[row]) for row in rows.tolist()]
    p_values = read_p_values(frame, p_index, reporter)[rows]
    p_values = np.where([bool(name) for name in genes], p_values, np.nan)

    reporter.note(f'genes from "{names[gene_index]}", p from "{names[p_index]}", {change_source}.')
    if pairs := [(cells[i], gene) for i, gene in zip(rows, genes, strict=True) if cells[i] != gene]:
        count, (cell, gene) = format_count(len(pairs), "compound name"), pairs[0]
        reporter.note(f'{count} reduced to one gene each, such as "{cell}" to {gene}.')
    if missing_count := int(np.isnan(p_values).sum()):
        reporter.note(f"{format_count(missing_count, 'row')} without a gene or a p-value excluded.")
    return GeneTable(genes, changes[rows], p_values, names[p_index], change_name)


def _choose_columns(
    frame: pd.DataFrame, gene_index: int, contrast: Contrast
) -> tuple[int, int | None]:
    """Return the index of the p-values, and of the fold changes if there are any."""
    names = get_column_names(frame)
    p_index = _choose_candidate(frame, contrast.p_columns, "p_column")
    change_index = _choose_candidate(frame, contrast.change_columns, "change_column")
    if change_index is None and {"b", "se_b"} <= set(names):
        change_index = names.index("b")  # sleuth's effect size; limma's "B" is a log odds.
    if len(names) <= _MAX_POSITIONAL_COLUMNS:
        unused = sorted(set(range(len(names))) - {gene_index, change_index, p_index})
        # A p-value heading over invalid values is kept, so that the error locates them.
        unused = [
            i
            for i in unused
            if len(names[i]) == 1 or not parse_heading(names[i]) or has_role(names[i], *P_ROLES)
        ]
        if (
            p_index is None
            and unused
            and (has_role(names[unused[-1]], *P_ROLES) or _is_probability(frame, unused[-1]))
        ):
            p_index = unused.pop()
        if change_index is None and unused and _is_signed(frame, unused[0]):
            change_index = unused[0]
    if p_index is None:
        raise _make_missing_p_error(frame, gene_index)
    return p_index, change_index


def _choose_candidate(frame: pd.DataFrame, indices: list[int], setting: str) -> int | None:
    """Return the first of `indices`, unless nothing but position prefers it to another."""

    def get_key(index: int) -> object:
        heading = parse_heading(str(frame.columns[index]))
        return heading and (
            heading.role,
            heading.rank,
            heading.log_base,
            bool(get_qualifier(frame, index)),
        )

    tied = [index for index in indices if get_key(index) == get_key(indices[0])]
    if any(not frame.iloc[:, index].equals(frame.iloc[:, tied[0]]) for index in tied[1:]):
        candidates = format_list((f'"{frame.columns[index]}"' for index in tied), 16)
        raise InputError(
            f"several columns have the same role: {candidates}.", f"Set {setting} to one of them."
        )
    return indices[0] if indices else None


def _get_numbers(frame: pd.DataFrame, index: int) -> pd.Series:
    return pd.to_numeric(frame.iloc[:, index], errors="coerce").dropna()


def _is_probability(frame: pd.DataFrame, index: int) -> bool:
    return is_mostly_numeric(frame, index) and bool(_get_numbers(frame, index).between(0, 1).all())


def _is_signed(frame: pd.DataFrame, index: int) -> bool:
    return is_mostly_numeric(frame, index) and bool((_get_numbers(frame, index) < 0).any())


def _make_missing_p_error(frame: pd.DataFrame, gene_index: int) -> InputError:
    """Name the kind of table, with what to set or to run instead."""
    names = get_column_names(frame)
    numeric = [i for i in range(len(names)) if i != gene_index and is_mostly_numeric(frame, i)]
    cause = "no column of p-values was found"
    if not numeric:
        remedy = 'Give the test\'s whole result table, or add a column "p" of 0.01 for each gene.'
        return InputError(f"{cause}: this is a list of genes.", remedy)
    if candidates := [names[i] for i in numeric if _is_probability(frame, i)]:
        is_headerless = all(name.startswith("unnamed_") for name in names)
        if is_headerless and len(names) == _GALAXY_DESEQ2_COLUMNS and names[-1] in candidates:
            return InputError(
                f"{cause}: the table has no header, like the DESeq2 results of Galaxy.",
                f"If it is one, set p_column={names[-1]} and change_column={names[2]}.",
            )
        remedy = f"Set p_column: {format_list(names, 16)}. "
        remedy += f"Of these, {format_list(candidates, 16)} could hold p-values. "
        remedy += "If none does, run the gsea workflow, which needs no p-values."
        return InputError(f"{cause}.", remedy)
    if len(numeric) == 1 or find_role_columns(frame, ColumnRole.STATISTIC, *CHANGE_ROLES):
        remedy = "Run the gsea workflow, which needs no p-values."
        return InputError(f"{cause}: this is a ranked list of genes.", remedy)
    remedy = "If these are expression values, run the differential-expression workflow first."
    return InputError(f"{cause} among {format_list(names, 16)}.", remedy)
