"""Detects whether samples are a table's rows or its columns, and arranges them in rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.annotations import (
    find_gene_columns,
    get_other_columns,
)
from cogloom.nodes.expression.class_labels import find_class_candidates, has_column
from cogloom.nodes.expression.conversion import extract_gene_values
from cogloom.nodes.formats.cell_types import CellGrid
from cogloom.nodes.formats.gene_annotations import GENE_SEPARATOR
from cogloom.nodes.formats.quantifiers import SUMMARY_ROWS, detect_named_layout
from cogloom.nodes.formats.sample_tables import (
    NO_VALUES_MESSAGE,
    SAMPLE_COLUMN,
    shorten_sample_names,
)
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.genes.compound_ids import COMPOUND_HINT, extract_gene
from cogloom.nodes.genes.names import detect_majority_id_type
from cogloom.nodes.io import tcga
from cogloom.nodes.io.measures import find_decoy_rows, find_measure
from cogloom.nodes.io.sample_sheets import count_matching_ids, join_sample_sheet
from cogloom.nodes.tables.column_content import is_gene_column, is_mostly_numeric
from cogloom.nodes.tables.columns import (
    find_column,
    get_column_names,
    get_text_column,
    normalise_name,
)
from cogloom.nodes.tables.roles import (
    GENE_ROLES,
    P_ROLES,
    RESULT_ROLES,
    ColumnRole,
    find_role_column,
    find_role_columns,
    has_role,
    parse_heading,
)
from cogloom.nodes.tables.values import Scale, Table

type Layout = Literal["rows", "columns"]

_MAX_QUANTIFIER_COLUMNS, _MAX_LOG_INTENSITY = 20, 100
_UNNAMED_SAMPLE = ["unnamed_2"]


def arrange_samples(
    table: Table,
    *,
    sheet: FileTable | None = None,
    layout: Layout | None = None,
    class_column: str = "class",
    annotations: Sequence[str] = (),
    reporter: Reporter = LOG_REPORTER,
) -> FileTable:
    """Return `table` with a row for each sample, joined to `sheet`, and with `annotations` set."""
    if not isinstance(table, FileTable):
        table = FileTable(table.frame, table.annotations, file_shape=table.frame.shape)
    if table.annotations is None:
        _reject_single_sample(table)
        if (layout or detect_layout(table, sheet, class_column)) == "columns":
            table = _transpose_table(table, class_column, reporter)
        indices = get_other_columns(table.frame, find_gene_columns(table.frame))
        table = replace(table, annotations=get_column_names(table.frame.iloc[:, indices]))
    elif len(table.annotations) == table.frame.shape[1] and table.platform:
        cause, _, remedy = NO_VALUES_MESSAGE.partition(". ")
        raise InputError(f"{table.file_name} {cause}.", remedy)
    if sheet:
        table = join_sample_sheet(table, sheet, reporter)
    table = _resolve_compound_names(_add_barcode_annotations(table, reporter))
    frame, names = table.frame, list(table.annotations or ())
    for name in (class_column, *annotations):
        if has_column(frame, name):
            names.append(get_column_names(frame)[find_column(frame, name)])
    return replace(table, annotations=list(dict.fromkeys(names)))


def _reject_single_sample(table: FileTable) -> None:
    """Otherwise a quantifier's measures, such as TPM and counts, would be read as samples."""
    names = get_column_names(table.frame)
    if len(names) <= _MAX_QUANTIFIER_COLUMNS and (layout := detect_named_layout(names)):
        cause = f"{table.file_name} holds one sample from {layout.tool}."
        raise InputError(cause, "Set `data` to the directory that holds the samples' files.")


def _add_barcode_annotations(table: FileTable, reporter: Reporter) -> FileTable:
    frame, names = table.frame, list(table.annotations or ())
    metadata = frame.loc[:, frame.columns.isin(names)]
    if metadata.empty:
        return table
    ids = get_text_column(metadata, find_role_column(metadata, ColumnRole.SAMPLE_ID) or 0)
    columns = {k: v for k, v in tcga.derive_annotations(ids).items() if not has_column(metadata, k)}
    if find_role_columns(metadata.iloc[:, 1:], ColumnRole.SUBJECT):
        columns.pop("patient", None)
    if not columns:
        return table
    reporter.note(f"derived from the TCGA barcodes: {format_list(columns)}.")
    parts = (
        metadata,
        pd.DataFrame(columns, frame.index, dtype="str"),
        frame.loc[:, ~frame.columns.isin(names)],
    )
    return replace(table, frame=pd.concat(parts, axis=1), annotations=[*names, *columns])


def _resolve_compound_names(table: FileTable) -> FileTable:
    """Set `symbols` if genes are named like "ENSG00000116824|CD2" or "CD2;CD2B"."""
    names = table.frame.columns[find_gene_columns(table.frame, table.annotations)].astype("str")
    if table.symbols or not names.str.contains(COMPOUND_HINT).any():
        return table
    # A probe's genes stay a list, so that the rule for shared probes applies.
    symbols = {x: x if GENE_SEPARATOR in x else extract_gene(x) for x in names.tolist()}
    has_changes = any(name != gene or GENE_SEPARATOR in name for name, gene in symbols.items())
    return replace(table, symbols=symbols) if has_changes else table


def detect_layout(table: FileTable, sheet: FileTable | None, class_column: str) -> Layout:
    """Return where the samples are, judged in turn by classes, `sheet`, headings, ids and shape."""
    frame = table.frame
    names, class_key = get_column_names(frame), class_column.strip().casefold()
    if len(names) < 2 or frame.empty:
        return "rows"
    if table.block_labels or _are_class_labels(names[1:]) or names[1:] == _UNNAMED_SAMPLE:
        return "columns"
    if class_key in map(str.casefold, names):
        return "rows"
    row_names = get_text_column(frame, 0)
    if class_key in map(str.casefold, row_names):
        return "columns"
    if sheet and (lead := count_matching_ids(names, sheet) - count_matching_ids(row_names, sheet)):
        return "columns" if lead > 0 else "rows"
    # The genes are in the second column if the first holds row numbers.
    if any(
        has_role(name, *GENE_ROLES) and normalise_name(name) != "accession" for name in names[:2]
    ):
        return "columns"
    # Genes may follow annotations or values, whereas sample ids would be the first column.
    has_no_ids = has_role(names[0], ColumnRole.GENE_ANNOTATION) or frame.dtypes.iloc[0].kind == "f"
    gene_columns = find_role_columns(frame, *GENE_ROLES) if has_no_ids else []
    if not has_role(names[0], ColumnRole.SAMPLE_ID) and any(
        frame.dtypes.iloc[i].kind != "f" for i in gene_columns
    ):
        return "columns"
    if has_role(names[0], ColumnRole.SAMPLE_ID) and normalise_name(names[0]) not in ("id", "rowid"):
        return "rows"
    if detect_majority_id_type([x.partition("|")[0] for x in row_names]) not in (None, "Entrez"):
        return "columns"
    if detect_majority_id_type(names) not in (None, "Entrez") or len(frame) <= len(names):
        return "rows"
    others = [index for index, name in enumerate(names) if not _describes_genes(name)]
    text_columns = [index for index in others if not is_mostly_numeric(frame, index)]
    return "rows" if find_class_candidates(frame, text_columns) else "columns"


def _are_class_labels(names: Sequence[str]) -> bool:
    """Return whether `names` have few distinct values, each of them repeated."""
    return len(names) >= 4 and len(set(names)) <= min(8, len(names) // 2)


def _describes_genes(name: str) -> bool:
    """Return whether a column's name, by itself, shows that it is not a sample."""
    if not (heading := parse_heading(name)):
        return False
    if heading.role in RESULT_ROLES:
        # Samples may be named "T", "P_1" or "FC_2", but not "logFC_AvsB".
        length = len(normalise_name(name)) - len(normalise_name(heading.qualifier))
        return length > (2 if heading.qualifier else 1)
    return heading.role in (*GENE_ROLES, ColumnRole.GENE_ANNOTATION) or name.casefold() == "id"


def find_sample_columns(frame: pd.DataFrame, gene_index: int) -> list[int]:
    """Return the indices of the samples in a table whose column `gene_index` names the genes."""
    names = get_column_names(frame)
    indices = [i for i in range(gene_index + 1, len(names)) if not _describes_genes(names[i])]
    # One-letter statistics, such as limma's t and B, are recognised by the p-values beside them.
    p_columns = find_role_columns(frame, *P_ROLES)
    if any(names[index].casefold() == "p" or index not in indices for index in p_columns):
        indices = [i for i in indices if len(names[i]) > 1 or not has_role(names[i], *RESULT_ROLES)]
    return [i for i in indices if is_mostly_numeric(frame, i) and frame.iloc[:, i].notna().any()]


def _move_genes_first(frame: pd.DataFrame) -> pd.DataFrame:
    """Move the gene names to the front if other columns precede them."""
    index, name = min(find_role_columns(frame, *GENE_ROLES), default=0), str(frame.columns[0])
    has_leading_values = all(dtype.kind == "f" for dtype in frame.dtypes.iloc[:2]) and index >= 2
    is_annotation = has_role(name, ColumnRole.GENE_ANNOTATION)
    if not is_annotation and (
        not has_leading_values or _describes_genes(name) or name == "unnamed_1"
    ):
        return frame
    return frame.iloc[:, [index, *range(index), *range(index + 1, frame.shape[1])]]


def _select_measure(
    table: FileTable, indices: list[int], reporter: Reporter
) -> tuple[FileTable, list[int]]:
    """Keep one column for each sample, under its name. An intensity of 0 becomes missing."""
    frame, names = table.frame, get_column_names(table.frame)
    if not (match := find_measure([names[index] for index in indices])):
        return table, indices
    measure, samples = match
    for position, sample in samples.items():
        names[indices[position]] = sample
    frame, indices = frame.set_axis(names, axis=1), [indices[position] for position in samples]
    reporter.note(
        f"{table.file_name}: the values are the {len(indices):,} columns of {measure.name}."
    )
    if not measure.is_intensity:
        return replace(table, frame=frame), indices
    values = extract_gene_values(frame, indices)
    frame.isetitem(indices, np.where(values == 0, np.nan, values))
    is_kept = ~find_decoy_rows(frame) & (np.nan_to_num(values) != 0).any(axis=1)
    reporter.note(
        f"Intensities of 0 are missing values; {format_count(int((~is_kept).sum()), 'row')} of "
        "decoys, contaminants or undetected proteins excluded."
    )
    scale: Scale | None = "linear" if (values > _MAX_LOG_INTENSITY).any() else None
    return replace(table, frame=frame[is_kept], scale=scale), indices


def _transpose_table(table: FileTable, class_column: str, reporter: Reporter) -> FileTable:
    frame, file_name = _move_genes_first(table.frame), table.file_name
    names = get_column_names(frame)
    gene_index = int(len(names) > 2 and not is_gene_column(frame, 0) and is_gene_column(frame, 1))
    if frame.dtypes.iloc[gene_index].kind == "f" and not is_gene_column(frame, gene_index):
        cause = f'{file_name} has no gene names in its first column, "{names[0]}".'
        raise InputError(cause, "Save it with its row names or, if rows are samples, set `layout`.")
    if not (sample_indices := find_sample_columns(frame, gene_index)):
        cause = f"{file_name} has no numeric sample column."
        raise InputError(cause, "Check that it holds expression values.")
    table, sample_indices = _select_measure(replace(table, frame=frame), sample_indices, reporter)
    frame, names = table.frame, get_column_names(table.frame)
    genes = pd.Index(get_text_column(frame, gene_index), dtype="str")
    if (is_dropped := genes.isin((*SUMMARY_ROWS, ""))).any():
        examples = format_list((name or "(no name)" for name in genes[is_dropped].unique()), 5)
        reporter.note(f"{format_count(int(is_dropped.sum()), 'non-gene row')} excluded: {examples}")
        frame, genes = frame[~is_dropped], genes[~is_dropped]

    headings = [names[index] for index in sample_indices]
    ids = shorten_sample_names([file_name] if headings == _UNNAMED_SAMPLE else headings)
    columns = {SAMPLE_COLUMN: ids}
    if _are_class_labels(headings):
        columns = {
            names[0] if names[0].casefold() == class_column.casefold() else "class": headings
        }
    elif table.block_labels:
        columns["class"] = [table.block_labels.get(heading, "") for heading in headings]
    values = _transpose_values(frame.iloc[:, sample_indices], file_name).set_axis(genes, axis=1)
    transposed = pd.concat([pd.DataFrame(columns, dtype="str"), values], axis=1)

    others = sorted(set(range(len(names))) - {gene_index, *sample_indices})
    symbols, index = {}, find_role_column(frame.iloc[:, others], ColumnRole.GENE_SYMBOL)
    if index is not None:
        cells = get_text_column(frame, others[index])
        cells = [cell if GENE_SEPARATOR in cell else extract_gene(cell) for cell in cells]
        symbols = dict(zip(genes.tolist(), cells, strict=True))
    suffix = f" Non-sample columns: {format_list(names[i] for i in others)}." if others else ""
    reporter.note(f"{file_name} has a column for each sample.{suffix}")
    return replace(table, frame=transposed, block_labels={}, symbols=symbols)


def _transpose_values(frame: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """Transpose `frame` and infer the column types again: a row of classes made them all text."""
    if all(dtype.kind in "fiu" for dtype in frame.dtypes):
        return pd.DataFrame(frame.to_numpy(np.float64).T, copy=False)
    arrays = (pa.array(cells, from_pandas=True) for _, cells in frame.items())
    columns = [array.cast(pa.string()).fill_null("") for array in arrays]
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    grid = CellGrid(pa.concat_arrays(chunks), len(frame))
    names = get_column_names(frame)
    return grid.to_frame(lambda i: f'{file_name}, column "{names[i]}"', None, not grid.has_commas())
