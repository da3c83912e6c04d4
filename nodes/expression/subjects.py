"""Assignment of samples to subjects, by column names, column values and duplicate detection."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cogloom.engine.errors import InputError
from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.expression.annotations import is_annotation_name
from cogloom.nodes.expression.similarity import (
    compute_group_similarity,
    compute_rank_profiles,
    find_duplicate_pairs,
    find_replicate_pairs,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.tables.number_syntax import is_missing
from cogloom.nodes.tables.roles import ColumnRole, has_role, parse_heading

_MIN_SUBJECTS, _MIN_UNLABELLED_SUBJECTS, _MAX_TYPICAL_SAMPLES = 3, 6, 4
# Thresholds on `compute_group_similarity`.
_CLEAR_Z, _UNCLEAR_Z = 3.0, 2.0
# Bulk RNA-seq has up to about 60% zeros, even over all annotated genes.
_MIN_SINGLE_CELL_ROWS, _MIN_SINGLE_CELL_ZERO_FRACTION = 200, 0.75
_ID_SUFFIX = re.compile(r"[-_. ][^-_. ]+$")
_ATTRIBUTE_QUALIFIER = re.compile(r"(^|[\W_])(of|per|in)$", re.IGNORECASE)


def assign_subjects(
    data: Dataset, columns: Sequence[str] | None, reporter: Reporter = LOG_REPORTER
) -> Dataset:
    """Group the samples that share a value in one of `columns`, or that are duplicates.

    If `columns` is None, they are detected, and InputError is raised if the data are ambiguous.
    """
    profiles = compute_rank_profiles(data.expression.values[data.rows])
    if columns is not None:
        groupings = {name: data.annotation(name) for name in columns}
    else:
        groupings = _find_by_name(data)
        if not groupings and _is_single_cell_data(data):
            raise InputError(
                f"the {len(data.rows):,} rows look like single cells, which are not independent "
                "samples.",
                "Sum them by subject with the workflow pseudobulk. If they are independent, set "
                "group_column=none.",
            )
        groupings = groupings or _find_by_values(data, profiles)
    edges = [np.empty((0, 2), np.int64)]
    for name, cells in groupings.items():
        codes = _encode_cells(cells)
        edges.append(np.column_stack((np.arange(len(codes)), codes)))
        if missing_count := sum(map(is_missing, cells)):
            samples = format_count(missing_count, "sample")
            reporter.warn(f'{samples} without a "{name}": each is treated as independent.')
    subjects = _connect_samples(np.vstack(edges), len(data.rows))
    if groupings:
        names = " and ".join(f'"{name}"' for name in groupings)
        reporter.note(f"grouped by {names}: {format_count(int(subjects.max()) + 1, 'subject')}.")

    duplicates = find_duplicate_pairs(profiles, data.is_positive)
    if columns is None and not groupings:
        duplicates = np.unique(np.vstack((duplicates, _find_replicates(profiles))), axis=0)
    if len(duplicates := duplicates[np.not_equal(*subjects[duplicates].T)]):
        samples_by_index = np.array(data.expression.samples)[data.rows]
        pairs = format_list((" and ".join(pair) for pair in samples_by_index[duplicates]), 4)
        reporter.warn(f"duplicates or replicates are treated as one subject: {pairs}")
        subjects = _connect_samples(np.vstack((*edges, duplicates)), len(data.rows))
    column = next((name for name in groupings if name in data.expression.annotations), None)
    if (subject_count := subjects.max() + 1) < len(subjects):
        text = f"The {len(subjects):,} samples were grouped into {subject_count:,} subjects."
        reporter.describe_method(MethodsSentence(MethodsStage.PREPROCESSING, text))
    return replace(data, patients=subjects, subject_column=column)


def _is_single_cell_data(data: Dataset) -> bool:
    if len(data.rows) < _MIN_SINGLE_CELL_ROWS:
        return False
    values = data.expression.values[data.rows[:_MIN_SINGLE_CELL_ROWS]]
    return bool((values == 0).mean() > _MIN_SINGLE_CELL_ZERO_FRACTION)


def _encode_cells(cells: Sequence[str]) -> IntArray:
    """Return the index of the first equal cell. A missing value equals no other."""
    first_indices: dict[str | int, int] = {}
    keys = (index if is_missing(cell) else cell.casefold() for index, cell in enumerate(cells))
    return np.array([first_indices.setdefault(key, index) for index, key in enumerate(keys)])


def _connect_samples(edges: IntArray, sample_count: int) -> IntArray:
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), (sample_count, sample_count))
    return pd.factorize(connected_components(graph, directed=False)[1])[0].astype(np.int64)


def _find_replicates(profiles: FloatArray) -> IntArray:
    """Return `find_replicate_pairs` if they form many groups, as subjects do and classes do not."""
    pairs = find_replicate_pairs(profiles)
    sizes = np.bincount(_connect_samples(pairs, len(profiles)))
    is_plausible = len(sizes) >= _MIN_UNLABELLED_SUBJECTS and (sizes > 1).sum() >= _MIN_SUBJECTS
    return pairs if is_plausible else pairs[:0]


def _find_by_name(data: Dataset) -> dict[str, list[str]]:
    """Return the columns named like `donor_id`, but not like `age of donor` or `is_patient`."""
    groupings = {}
    for name in data.expression.annotations:
        if (heading := parse_heading(name)) and heading.role is ColumnRole.SUBJECT:
            cells = data.annotation(name)
            level_count = len({cell for cell in cells if not is_missing(cell)})
            min_count = _MIN_SUBJECTS if heading.qualifier else 2
            if level_count >= min_count and not _ATTRIBUTE_QUALIFIER.search(heading.qualifier):
                groupings[name] = cells
    return groupings


def _find_by_values(data: Dataset, profiles: FloatArray) -> dict[str, list[str]]:
    """Return the column whose small groups of samples are the most alike in expression."""
    candidates = {name: data.annotation(name) for name in data.expression.annotations}
    prefixes = [_ID_SUFFIX.sub("", data.expression.samples[row]) for row in data.rows]
    if len(set(prefixes)) >= _MIN_UNLABELLED_SUBJECTS:
        candidates["sample id prefix"] = prefixes
    scores, unclear = {}, []
    for name, cells in candidates.items():
        codes = _encode_cells(cells)
        sizes = np.unique(codes, return_counts=True)[1]
        if len(sizes) < _MIN_SUBJECTS or sizes.max() == 1:
            continue
        # The size of the median sample's group.
        typical_size = np.median(np.repeat(sizes, sizes))
        is_small = typical_size <= (2 if has_role(name, ColumnRole.BATCH) else _MAX_TYPICAL_SAMPLES)
        is_nested = _is_nested(codes, data.is_positive) and not has_role(name, ColumnRole.BATCH)
        if not (is_small or is_nested):
            continue
        z = compute_group_similarity(profiles, data.is_positive, codes)
        if is_small and z >= _CLEAR_Z:
            scores[name] = z
        elif name in data.expression.annotations and (
            z >= _CLEAR_Z
            or (z >= _UNCLEAR_Z and is_small and typical_size > 1 and not is_annotation_name(name))
        ):
            unclear.append(name)
    if scores:
        best = max(scores, key=lambda name: (scores[name], name in data.expression.annotations))
        return {best: candidates[best]}
    if unclear:
        raise InputError(
            f'samples with the same "{unclear[0]}" are alike, so it may identify subjects.',
            f'If it does, set "group_column={unclear[0]}". Otherwise set group_column=none.',
        )
    return {}


def _is_nested(codes: IntArray, is_positive: BoolArray) -> bool:
    """Return whether each class consists of several groups of its own."""
    groups = [np.unique(codes[mask], return_counts=True) for mask in (is_positive, ~is_positive)]
    is_disjoint = not np.intersect1d(groups[0][0], groups[1][0]).size
    return is_disjoint and all((sizes > 1).sum() > 1 for _, sizes in groups)
