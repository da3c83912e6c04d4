"""Assignment of class labels to the positive and negative class. Ambiguity raises InputError."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import escape
from textwrap import shorten

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.expression.annotations import find_gene_columns, get_other_columns
from cogloom.nodes.tables.columns import (
    find_column,
    format_cell_number,
    get_column_names,
    get_text_column,
    normalise_name,
)
from cogloom.nodes.tables.number_syntax import is_missing

_CONVENTIONAL_PAIRS = (("pos", "neg"), ("positive", "negative"), ("case", "control"))
_MAX_CLASSES, _MAX_CANDIDATE_COLUMNS, _MAX_LABEL_LENGTH = 8, 200, 120
_CLASS_SEPARATOR = re.compile(r"([,;|])")


def normalise_class_label(label: str) -> str:
    """Return a key that ignores case, whitespace, apostrophe style and number format (1.0, 1)."""
    with suppress(ValueError):
        if "_" not in label:
            return format_cell_number(float(label))
    return " ".join(label.replace("\u2019", "'").casefold().split())


def _index_labels(labels: Iterable[str]) -> dict[str, str]:
    """Map each normalised key to the first of its labels in sort order."""
    return {normalise_class_label(label): label for label in sorted(set(labels), reverse=True)}


def count_classes(labels: Sequence[str]) -> dict[str, int]:
    """Count the labels, largest class first. "none" is a valid label, as in a treatment column."""
    labels = [x for x in labels if not is_missing(x) or normalise_class_label(x) == "none"]
    counts, labels_by_key = Counter(map(normalise_class_label, labels)), _index_labels(labels)
    keys = sorted(counts, key=lambda key: (-counts[key], key))
    return {labels_by_key[key]: counts[key] for key in keys}


def format_class_counts(counts: Mapping[str, int]) -> str:
    items = (f'"{shorten(x, _MAX_LABEL_LENGTH, placeholder="*")}" {counts[x]}' for x in counts)
    return format_list(items, _MAX_CLASSES)


def find_class_candidates(frame: pd.DataFrame, columns: Sequence[int]) -> dict[str, dict[str, int]]:
    """Return the class counts, by column name, of those `columns` with few distinct values."""
    names, candidates = get_column_names(frame), {}
    for column in columns[:_MAX_CANDIDATE_COLUMNS]:
        counts = count_classes(get_text_column(frame, column))
        if 2 <= len(counts) <= min(_MAX_CLASSES, sum(counts.values()) // 2):
            candidates[names[column]] = counts
    return candidates


def has_column(frame: pd.DataFrame, name: str) -> bool:
    names = get_column_names(frame)
    return name in names or normalise_name(name) in map(normalise_name, names)


def find_class_column(frame: pd.DataFrame, name: str, annotation_columns: Sequence[int]) -> int:
    """Return the index of the column `name`, or raise an InputError that lists candidates."""
    if has_column(frame, name):
        return find_column(frame, name)
    remedy = "Set samples to a sample sheet or a CLS file, or add a column of class labels."
    if candidates := find_class_candidates(frame, annotation_columns).items():
        choices = (f'"{column}" ({format_class_counts(counts)})' for column, counts in candidates)
        remedy = f"Set class_column to one of: {format_list(choices)}."
    raise InputError(f'no column "{name}".', remedy)


def list_class_options(
    frame: pd.DataFrame, annotations: Sequence[str] | None, setting: str, class_column: str
) -> list[str]:
    """Return the editor's choices for `setting`: class labels, or annotation column names."""
    if setting in ("positive", "negative", "classes"):
        if not has_column(frame, class_column):
            return []
        return list(count_classes(get_text_column(frame, find_column(frame, class_column))))
    columns = get_other_columns(frame, find_gene_columns(frame, annotations))
    names = [*find_class_candidates(frame, columns), *frame.columns[columns]]
    return list(dict.fromkeys(names)) + ["none"] * (setting == "group_column")


def parse_class_setting(
    setting: str | None,
    keys: Collection[str],
    summary: str,
    setting_name: str = "positive and negative",
) -> list[str]:
    """Return the `keys` that `setting` lists. Labels may contain separators: longest match wins."""
    tokens, matches = _CLASS_SEPARATOR.split(setting) if setting else [], []
    while tokens:
        for end in range(len(tokens), 0, -2):
            if (key := normalise_class_label("".join(tokens[:end]).strip(' "'))) in keys:
                matches.append(key)
                break
        else:
            pattern = escape(normalise_class_label(tokens[0])).replace("[*]", "*")
            wildcard_matches = [key for key in sorted(keys) if fnmatchcase(key, pattern)]
            if not wildcard_matches and tokens[0].strip():
                remedy = f"Set {setting_name} to labels from that column."
                raise InputError(f'{summary}, but no "{tokens[0].strip()}".', remedy)
            matches += wildcard_matches
        tokens = tokens[end + 1 :]
    return list(dict.fromkeys(matches))


def resolve_classes(
    labels: Sequence[str], column: str, positive: str | None, negative: str | None
) -> tuple[list[str], list[str]]:
    """Return the labels of the positive and of the negative class, as spelled in `labels`."""
    counts = count_classes(labels)
    summary = f'the column "{column}" contains {format_class_counts(counts) or "no class labels"}'
    # A missing-value marker such as "-" or "NA" is a label only if a setting names it.
    requested = {normalise_class_label(setting) for setting in (positive, negative) if setting}
    explicit = (label for label in labels if label and normalise_class_label(label) in requested)
    labels_by_key = _index_labels([*counts, *explicit])
    if len(labels_by_key) < 2:
        raise InputError(f"{summary}.", "Two classes are required: check class_column.")
    positives = parse_class_setting(positive, labels_by_key, summary)
    negatives = parse_class_setting(negative, labels_by_key, summary)
    if overlap := [labels_by_key[key] for key in positives if key in negatives]:
        cause = f'positive and negative are both "{overlap[0]}".'
        raise InputError(cause, "Assign each label to one class only.")

    unassigned = [key for key in labels_by_key if key not in (*positives, *negatives)]
    if len(unassigned) == 1:
        positives, negatives = positives or unassigned, negatives or unassigned
    elif not positives and not negatives:
        for pair in _CONVENTIONAL_PAIRS:
            if set(pair) == labels_by_key.keys():
                positives, negatives = [pair[0]], [pair[1]]
    if not positives or not negatives:
        remedy = "To choose the two classes, set positive (such as the disease) and negative."
        if len(labels_by_key) > 2:
            remedy += " Each accepts a comma-separated list. To study every class, set classes=all."
        raise InputError(f"{summary}.", remedy)
    return [labels_by_key[key] for key in positives], [labels_by_key[key] for key in negatives]
