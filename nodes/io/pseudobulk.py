"""Pseudobulk samples: the summed counts of each subject's cells."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats.anndata_files import attach_symbols
from cogloom.nodes.formats.sample_tables import attach_file_info, build_sample_table
from cogloom.nodes.formats.single_cell import SingleCellFile
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.tables.columns import find_column, get_column_names, get_text_column
from cogloom.nodes.tables.roles import ColumnRole, find_role_columns

ALL_CELLS = "all"
"""The cell type of every sample if no column of cell types is given."""


def aggregate_pseudobulk(
    cells: SingleCellFile,
    *,
    subject_column: str | None = None,
    cell_type_column: str | None = None,
    class_column: str = "class",
    min_cells: int = 10,
    reporter: Reporter = LOG_REPORTER,
) -> FileTable:
    """Return one row of counts for each subject, class and cell type with `min_cells` cells."""
    obs, names = cells.obs, get_column_names(cells.obs)
    indices = {"subject": _find_subject_column(obs, subject_column)}
    if class_column != "class" or "class" in map(str.casefold, names):
        indices[class_column] = find_column(obs, class_column)
    if cell_type_column:
        indices["cell_type"] = find_column(obs, cell_type_column)
    keys = pd.DataFrame({name: get_text_column(obs, index) for name, index in indices.items()})
    # Settings that list values separate them by commas.
    keys["cell_type"] = keys["cell_type"].str.replace(",", "") if cell_type_column else ALL_CELLS

    is_labelled = (keys != "").all(axis=1)
    sizes = keys[is_labelled].value_counts(sort=False).sort_index()
    kept = sizes[sizes >= min_cells]
    if kept.empty:
        cause = f"no group of {format_list(keys.columns)} has min_cells ({min_cells}) cells."
        raise InputError(cause, "Check subject_column, or lower min_cells.")
    groups = kept.index.get_indexer(pd.MultiIndex.from_frame(keys)).astype(np.int64)
    if excluded_count := int((groups < 0).sum()):
        reporter.warn(
            f"excluded {format_count(excluded_count, 'cell')}: {(~is_labelled).sum():,} with a "
            f"missing label, and the others in groups of under {min_cells} cells."
        )
    sums = cells.sum_groups(groups, len(kept), reporter)

    samples = kept.index.to_frame(index=False)
    ids = samples.loc[:, (samples.nunique() > 1) | (samples.columns == "subject")]
    # An annotation describes a sample only if all of its cells agree.
    others = obs.drop(columns=obs.columns[list(indices.values())])
    grouped = others[groups >= 0].groupby(groups[groups >= 0])
    constant = grouped.first().loc[:, (grouped.nunique(dropna=False) == 1).all()]
    annotations = {str(name): samples[name].tolist() for name in samples}
    annotations["cell_count"] = list(map(str, kept))
    for index, name in enumerate(get_column_names(constant)):
        annotations.setdefault(name, get_text_column(constant, index))
    reporter.note(
        f'summed "{cells.layer}" of {format_count(int(kept.sum()), "cell")} to '
        f"{format_count(len(kept), 'sample')} of {samples['subject'].nunique():,} subjects."
    )
    if varying := [name for name in others if name not in constant]:
        reporter.note(f"dropped columns that vary within a sample: {format_list(varying, 20)}.")
    sample_ids = [":".join(row) for row in ids.itertuples(index=False)]
    table = build_sample_table(sample_ids, annotations, list(map(str, cells.var.index)), sums)
    table = replace(attach_symbols(table, cells.var), scale="counts")
    return attach_file_info(table, cells.name, "AnnData", (len(obs), len(cells.var)))


def _find_subject_column(obs: pd.DataFrame, name: str | None) -> int:
    if name:
        return find_column(obs, name)
    if len(indices := find_role_columns(obs, ColumnRole.SUBJECT)) == 1:
        return indices[0]
    candidates = format_list(obs.columns[indices] if indices else obs.columns, 20)
    cause = "several columns may identify" if indices else "no column is named as identifying"
    raise InputError(f"{cause} the subjects.", f"Set subject_column to one of: {candidates}.")
