"""Finds the contrasts in a result table: in blocks of rows, or in columns with a suffix."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from cogloom.nodes.kernels.arrays import IntArray
from cogloom.nodes.tables.columns import get_column_names, get_text_column, normalise_name
from cogloom.nodes.tables.roles import (
    CHANGE_ROLES,
    P_ROLES,
    ColumnRole,
    find_role_columns,
    parse_heading,
)

_MAX_CONTRASTS, _MAX_LABEL_COLUMNS = 200, 8
_MIN_REPEAT_FRACTION, _MAX_RESIDUAL_FRACTION = 0.2, 0.1
_OUTCOME_LABEL = re.compile(r"(?i)(sig\w*\W*)?(up|down)([\W_].*|reg.*)?|true|false|significant")


@dataclass(frozen=True)
class Contrast:
    """One comparison. `name` is empty if the table has no other."""

    name: str
    rows: IntArray
    p_columns: list[int]
    change_columns: list[int]
    """Both lists hold candidates, from most to least preferred."""
    source: str = ""
    """What distinguishes the table's contrasts, for messages."""


def get_qualifier(frame: pd.DataFrame, index: int) -> str:
    heading = parse_heading(str(frame.columns[index]))
    return heading.qualifier if heading else ""


def find_contrasts(
    frame: pd.DataFrame, gene_index: int, p_index: int | None, change_index: int | None
) -> list[Contrast]:
    """Return at least one contrast. A given `p_index` or `change_index` selects its own."""
    column_groups = _group_columns(frame, p_index, change_index)
    label_columns = _find_label_columns(frame, gene_index)
    row_groups = {"": np.arange(len(frame))}
    sources = ["the suffixes of its columns"] * (len(column_groups) > 1)
    if label_columns:
        labels = _join_labels(frame, label_columns)
        row_groups = {label: np.flatnonzero(labels == label) for label in labels.unique() if label}
        sources += [f'the column "{frame.columns[index]}"' for index in label_columns]
    return [
        Contrast(f"{label} {suffix}".strip(), rows, *columns, " and ".join(sources))
        for label, rows in row_groups.items()
        for suffix, columns in column_groups.items()
    ]


def _group_columns(
    frame: pd.DataFrame, p_index: int | None, change_index: int | None
) -> dict[str, tuple[list[int], list[int]]]:
    """Return the candidates for p and for the fold change, by the suffix of each contrast."""
    p_columns = find_role_columns(frame, *P_ROLES) if p_index is None else [p_index]
    changes = find_role_columns(frame, *CHANGE_ROLES) if change_index is None else [change_index]
    keys = {index: normalise_name(get_qualifier(frame, index)) for index in (*p_columns, *changes)}

    def select_columns(indices: list[int], *accepted_keys: str) -> list[int]:
        return [index for index in indices if keys[index] in accepted_keys]

    suffixes = {keys[index]: get_qualifier(frame, index) for index in sorted(p_columns)}
    paired = [key for key in suffixes if select_columns(changes, key)]
    if not paired and p_columns:
        # "padj_BH" and "pvalue_Wald" are one contrast, but "padj_A" and "padj_B" are two.
        roles = {i: getattr(parse_heading(str(frame.columns[i])), "role", None) for i in p_columns}
        paired = [*{keys[i]: None for i in sorted(p_columns) if roles[i] == roles[p_columns[0]]}]
    if len(paired) > 1 and "" not in paired:
        return {
            suffixes[key]: (
                select_columns(p_columns, key),
                select_columns(changes, key) or select_columns(changes, ""),
            )
            for key in paired
        }
    key = min(paired, default="")
    if len(set(suffixes) - {""}) > 1:
        p_columns = select_columns(p_columns, key, "")
    return {"": (p_columns, select_columns(changes, key) or select_columns(changes, "") or changes)}


def _join_labels(frame: pd.DataFrame, indices: list[int]) -> pd.Series:
    cells = zip(*(get_text_column(frame, index) for index in indices), strict=True)
    return pd.Series([" ".join(row).strip() for row in cells], dtype="str")


def _find_label_columns(frame: pd.DataFrame, gene_index: int) -> list[int]:
    """Return the columns whose labels divide the rows into contrasts."""
    genes = frame.iloc[:, gene_index]
    frame = frame[genes.notna()]

    def count_repeats(*indices: int) -> int:
        columns = frame.iloc[:, [gene_index, *indices]]
        return int(columns.set_axis(range(columns.shape[1]), axis=1).duplicated().sum())

    named = [i for i in find_role_columns(frame, ColumnRole.CONTRAST) if _has_labels(frame, i)]
    repeat_count = count_repeats() if named or not genes.is_unique else 0
    # Marker tables list only significant genes, so a gene need not occur in two contrasts.
    named = [i for i in named if count_repeats(i) < repeat_count or _forms_blocks(frame, i)]
    if named or repeat_count <= _MIN_REPEAT_FRACTION * len(frame):
        return sorted(named)
    headings = enumerate(map(parse_heading, get_column_names(frame)))
    others = [i for i, heading in headings if not heading and i != gene_index]
    others = [index for index in others if _has_labels(frame, index)][:_MAX_LABEL_COLUMNS]
    for indices in (*combinations(others, 1), *combinations(others, 2)):
        if count_repeats(*indices) <= _MAX_RESIDUAL_FRACTION * repeat_count:
            return list(indices)
    return []


def _has_labels(frame: pd.DataFrame, index: int) -> bool:
    """Return whether a column has a few repeated labels, other than "up" and "down"."""
    labels = frame.iloc[:, index].dropna().unique()
    if not 2 <= len(labels) <= min(_MAX_CONTRASTS, len(frame) // 2):
        return False
    return not any(_OUTCOME_LABEL.fullmatch(str(label)) for label in labels)


def _forms_blocks(frame: pd.DataFrame, index: int) -> bool:
    codes, labels = frame.iloc[:, index].factorize()
    return int(np.count_nonzero(np.diff(codes))) < len(labels)
