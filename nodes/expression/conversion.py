"""Conversion of a table with one row per sample to an Expression or a Dataset."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.annotations import (
    find_gene_columns,
    get_other_columns,
)
from cogloom.nodes.expression.class_labels import (
    find_class_column,
    normalise_class_label,
)
from cogloom.nodes.expression.clinical_columns import find_clinical_columns
from cogloom.nodes.expression.multiclass import assign_classes, resolve_class_labels
from cogloom.nodes.expression.subjects import assign_subjects
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.genes.names import get_gene_key, warn_about_dates
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.tables.columns import (
    describe_cell,
    find_column,
    get_column_names,
    get_numeric_column,
    get_text_column,
)
from cogloom.nodes.tables.roles import ColumnRole, find_role_column

_NONE = "none"


def choose_classes(
    frame: pd.DataFrame,
    *,
    class_column: str = "class",
    positive: str | None = None,
    negative: str | None = None,
    classes: str | None = None,
    group_column: str | None = None,
    annotations: Sequence[str] = (),
    known_annotations: Sequence[str] | None = None,
    included_rows: Sequence[int] | None = None,
    positive_label: str | None = None,
    negative_label: str | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> Dataset:
    """Build a labelled data set, with samples sorted by id and genes by name.

    Sorting makes results independent of the order in the file. `known_annotations` replaces the
    detection of annotation columns by name; `annotations` names additional ones, and "none" among
    them disables the detection by values. Only `included_rows` are considered, by default all.
    `positive_label` and `negative_label` rename the classes.
    """
    names, gene_columns = get_column_names(frame), find_gene_columns(frame, known_annotations)
    class_index = find_class_column(frame, class_column, get_other_columns(frame, gene_columns))
    labels = get_text_column(frame, class_index)
    included = range(len(frame)) if included_rows is None else included_rows
    resolved = resolve_class_labels(
        [labels[row] for row in included], names[class_index], classes, positive, negative
    )
    if len(resolved) > 2 and (positive_label or negative_label):
        cause = (
            f"positive_label and negative_label name two classes, but there are {len(resolved)}."
        )
        raise InputError(cause, "Rename a class in classes instead, as name=label.")
    class_names = [name for name, _ in resolved]
    codes = {normalise_class_label(x): i for i, (_, group) in enumerate(resolved) for x in group}
    keys = [normalise_class_label(label) for label in labels]
    rows = [row for row in included if keys[row] in codes]
    other_labels = (labels[row] for row in included if keys[row] not in codes)
    if excluded := Counter(label or "no class" for label in other_labels):
        counts = format_list(f"{label} {count}" for label, count in sorted(excluded.items()))
        classes_text = "neither class" if len(resolved) == 2 else "other classes"
        reporter.warn(
            f"excluded {format_count(excluded.total(), 'sample')} of {classes_text}: {counts}."
        )

    group_indices = _find_columns(frame, [group_column] if group_column else [])
    reserved = {class_index, *group_indices, *_find_columns(frame, annotations)}
    gene_columns = [column for column in gene_columns if column not in reserved]
    if _NONE not in map(str.casefold, annotations):
        for code in range(len(resolved) if len(resolved) > 2 else 1):
            row_labels = np.array([codes[keys[row]] == code for row in rows])
            gene_columns = _drop_clinical_columns(frame, rows, gene_columns, row_labels, reporter)
    ids = _get_sample_ids(frame, rows, 0 not in (*gene_columns[:1], *reserved))
    rows.sort(key=lambda row: (ids[row].casefold(), ids[row]))
    non_gene_columns = get_other_columns(frame, gene_columns)
    annotation_columns = [column for column in non_gene_columns if column != class_index]
    ids = {row: ids[row] for row in rows}
    dataset = Dataset(
        _build_expression(frame, ids, gene_columns, annotation_columns, reporter),
        np.arange(len(rows)),
        np.array([codes[keys[row]] == 0 for row in rows]),
        np.arange(len(rows)),
        positive_label or class_names[0],
        negative_label or class_names[1],
    )
    orientation = f' ("{dataset.positive}" is positive)'
    if len(resolved) > 2:
        dataset = assign_classes(dataset, class_names, [codes[keys[row]] for row in rows])
        orientation = ""
    if dataset.positive.casefold() == dataset.negative.casefold():
        cause = f'both classes are named "{dataset.positive}".'
        raise InputError(cause, "Set positive_label and negative_label to different names.")
    reporter.note(
        f"{dataset.class_counts()} samples{orientation}, "
        f"{format_count(len(dataset.expression.genes), 'gene')}. "
        f"Annotation columns: {format_list((names[column] for column in non_gene_columns), 20)}."
    )
    if class_index in group_indices:
        cause = f'group_column is the class column, "{names[class_index]}".'
        raise InputError(cause, "Set it to the column of subject ids, or to none.")
    group_names = [names[index] for index in group_indices] if group_column else None
    return assign_subjects(dataset, group_names, reporter)


def make_expression(
    frame: pd.DataFrame,
    known_annotations: Sequence[str] | None = None,
    reporter: Reporter = LOG_REPORTER,
) -> Expression:
    """Build a matrix of all rows in their original order. No class column is required."""
    columns = find_gene_columns(frame, known_annotations)
    ids = _get_sample_ids(frame, list(range(len(frame))), 0 not in columns[:1])
    if not ids:
        raise InputError("the table has no samples.", "Add one row per sample.")
    return _build_expression(frame, ids, columns, get_other_columns(frame, columns), reporter)


def _find_columns(frame: pd.DataFrame, names: Sequence[str]) -> list[int]:
    return [find_column(frame, name) for name in names if name.casefold() != _NONE]


def _drop_clinical_columns(
    frame: pd.DataFrame, rows: list[int], columns: list[int], labels: BoolArray, reporter: Reporter
) -> list[int]:
    names = frame.columns[columns].tolist()
    reasons = find_clinical_columns(names, extract_gene_values(frame, columns)[rows], labels)
    if reasons:
        items = format_list(f'"{names[index]}" ({reason})' for index, reason in reasons.items())
        reporter.note(f"treated as annotations: {items}. To keep them, set annotations=none.")
    return [column for index, column in enumerate(columns) if index not in reasons]


def _get_sample_ids(frame: pd.DataFrame, rows: list[int], try_first_column: bool) -> dict[int, str]:
    """Return ids by row: from an id column, else from column 0 if unique, else row numbers."""
    column = find_role_column(frame, ColumnRole.SAMPLE_ID)
    if column is not None or try_first_column:
        cells = get_text_column(frame, column or 0)
        counts = Counter(cells[row] for row in rows)
        if len(counts) == len(rows):
            return {row: cells[row] for row in rows}
        duplicates = [name for name, count in counts.items() if name and count > 1]
        if column is not None and duplicates:
            raise InputError(
                f'the column "{frame.columns[column]}" repeats {format_list(duplicates, 4)}, so '
                "one sample could be in both the training and the test set.",
                'Remove the duplicates or, if these are patient ids, rename the column "patient".',
            )
    return {row: f"row {number:0{len(str(len(rows)))}}" for number, row in enumerate(rows, 1)}


def extract_gene_values(frame: pd.DataFrame, columns: Sequence[int]) -> FloatArray:
    """Return `columns` as floats of shape (row_count, len(columns)), parsing text columns."""
    dtypes, frame = frame.dtypes.tolist(), frame.copy(deep=False)
    remedy = 'Correct the cell or, if the column is not a gene, list it in "annotations".'
    for column in columns:
        if dtypes[column].kind not in "fiu":
            frame.isetitem(column, get_numeric_column(frame, column, remedy))
    return frame.iloc[:, list(columns)].to_numpy(np.float64, na_value=np.nan)


def average_duplicate_genes(
    names: Sequence[str], values: FloatArray
) -> tuple[list[str], FloatArray]:
    """Average the columns of `values` that name the same gene, and sort the genes by name."""
    columns_by_gene: defaultdict[str, list[int]] = defaultdict(list)
    for column, name in enumerate(names):
        columns_by_gene[get_gene_key(name)].append(column)
    groups = [columns_by_gene[key] for key in sorted(columns_by_gene)]
    averaged = np.ascontiguousarray(values[:, [group[0] for group in groups]])
    if duplicated := [index for index, group in enumerate(groups) if len(group) > 1]:
        copies = values[:, [column for index in duplicated for column in groups[index]]].T
        gene_indices = np.repeat(duplicated, [len(groups[index]) for index in duplicated])
        averaged[:, duplicated] = pd.DataFrame(copies).groupby(gene_indices).mean().to_numpy().T
    return [min(names[column] for column in group) for group in groups], averaged


def _build_expression(
    frame: pd.DataFrame,
    ids: Mapping[int, str],
    gene_columns: list[int],
    annotation_columns: list[int],
    reporter: Reporter,
) -> Expression:
    if not gene_columns:
        raise InputError("the table has no numeric column.", "Add one column per gene.")
    names, rows = get_column_names(frame), list(ids)
    values = extract_gene_values(frame, gene_columns)[rows]
    for row, column in np.argwhere(np.isinf(values))[:1].tolist():
        cause = f"{describe_cell(frame, rows[row], gene_columns[column])} is infinite."
        raise InputError(cause, "Clear the cell, or add 1 before taking logarithms.")
    genes, values = average_duplicate_genes([names[column] for column in gene_columns], values)
    if len(genes) < len(gene_columns):
        counts = Counter(get_gene_key(names[column]) for column in gene_columns)
        duplicates = [gene for gene in genes if counts[get_gene_key(gene)] > 1]
        reporter.warn(
            f"averaged the duplicate columns of {format_count(len(duplicates), 'gene')}: "
            f"{format_list(duplicates, 4)}"
        )
    warn_about_dates(genes, reporter)
    is_nan = np.isnan(values)
    for row in np.flatnonzero(is_nan.all(axis=1))[:1].tolist():
        cause = f"row {rows[row] + 1} ({ids[rows[row]]}) has no values."
        raise InputError(cause, "Remove that sample.")
    if missing_count := int(is_nan.sum()):
        missing = format_count(missing_count, "missing value")
        reporter.warn(f"{missing}: classifiers impute the training set mean.")
    cells = {names[column]: get_text_column(frame, column) for column in annotation_columns}
    annotations = {name: [cells[name][row] for row in rows] for name in sorted(cells)}
    return Expression(values, list(ids.values()), genes, annotations=annotations)
