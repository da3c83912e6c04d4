"""Data sets of more than two classes: the `classes` setting, and one-vs-rest contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.planning.parameters import split_names
from cogloom.engine.utils.formatting import format_list, suggest_name
from cogloom.nodes.expression.class_labels import (
    count_classes,
    format_class_counts,
    normalise_class_label,
    parse_class_setting,
    resolve_classes,
)
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import IntArray

REST = "rest"
_ALL, _MAX_CLASSES = "all", 30


def resolve_class_labels(
    labels: Sequence[str],
    column: str,
    classes: str | None,
    positive: str | None,
    negative: str | None,
) -> list[tuple[str, list[str]]]:
    """Return each class's name and its labels. Of two classes, the first is positive.

    >>> resolve_class_labels(["a", "b1", "b2", "c", "d"], "class", "a, B=b*, c", None, None)
    [('a', ['a']), ('B', ['b1', 'b2']), ('c', ['c'])]
    """
    counts, setting = count_classes(labels), (classes or "").strip()
    # "ALL" can also be a label, but one label alone is no valid list of classes.
    is_all = setting.casefold() == _ALL
    if not setting or (is_all and len(counts) <= 2):
        sides = resolve_classes(labels, column, positive, negative)
        return [
            (_format_class_name(side, text), side)
            for side, text in zip(sides, (positive, negative), strict=True)
        ]
    if positive or negative:
        cause = f'classes is "{setting}", but positive or negative is set too.'
        raise InputError(cause, "Set either classes, or positive and negative.")

    summary = f'the column "{column}" contains {format_class_counts(counts) or "no class labels"}'
    if is_all:
        resolved = [(label, [label]) for label in sorted(counts, key=normalise_class_label)]
    else:
        labels_by_key = {normalise_class_label(label): label for label in counts}
        resolved = [_resolve_item(item, labels_by_key, summary) for item in split_names(setting)]
    if not 2 <= len(resolved) <= _MAX_CLASSES:
        remedy = f"List 2 to {_MAX_CLASSES} of them in classes."
        raise InputError(f"{summary}, and classes selects {len(resolved):,}.", remedy)
    for texts in ([name for name, _ in resolved], [x for _, group in resolved for x in group]):
        keys = list(map(normalise_class_label, texts))
        if repeated := [text for text, key in zip(texts, keys, strict=True) if keys.count(key) > 1]:
            cause = f'"{repeated[0]}" occurs in two items of classes.'
            raise InputError(cause, "Give each class its own name and labels.")
    return resolved


def _format_class_name(labels: Sequence[str], setting: str | None) -> str:
    return setting.strip() if setting and "*" in setting else " + ".join(labels)


def _resolve_item(
    item: str, labels_by_key: Mapping[str, str], summary: str
) -> tuple[str, list[str]]:
    """Resolve `label`, `label|label`, `prefix*`, or any of these after `name=`."""
    name, separator, pattern = item.partition("=")
    if not separator or normalise_class_label(item) in labels_by_key:
        name, pattern = "", item
    keys = parse_class_setting(pattern, labels_by_key, summary, "classes")
    if not keys:
        raise InputError(f'the item "{item}" of classes has no label.', "Write it as name=label.")
    labels = [labels_by_key[key] for key in keys]
    return name.strip() or _format_class_name(labels, pattern), labels


def list_contrasts(data: Dataset) -> list[str]:
    """Return the name of each class's contrast. A two-class data set has one, with no name."""
    return [f"{name} vs {REST}" for name in data.class_names] or [""]


def select_contrast(data: Dataset, contrast: str) -> Dataset:
    """Return the two-class data set of `contrast`, an item of `list_contrasts`."""
    contrasts = list_contrasts(data)
    if contrast not in contrasts:
        raise InputError(f'unknown contrast "{contrast}".', suggest_name(contrast, contrasts))
    return split_one_vs_rest(data)[contrasts.index(contrast)] if contrast else data


def split_one_vs_rest(data: Dataset) -> list[Dataset]:
    """Return a two-class data set for each of `data.class_names`. All have the same samples."""
    return [
        replace(data, is_positive=np.equal(data.get_strata(), index), positive=name, class_names=())
        for index, name in enumerate(data.class_names)
    ]


def align_classes(data: Dataset, class_names: Sequence[str]) -> Dataset:
    """Return `data` with its classes in the order and spelling of a model's `class_names`."""
    keys = list(map(normalise_class_label, class_names))
    own_keys = list(map(normalise_class_label, data.class_names))
    if sorted(keys) != sorted(own_keys):
        raise InputError(
            f"the model's classes are {format_list(class_names, _MAX_CLASSES)}, but the test "
            f"data's are {format_list(data.count_classes(), _MAX_CLASSES)}.",
            "List the same classes for both cohorts (classes and validation_classes). An item "
            "name=label renames a class.",
        )
    indices = np.array([keys.index(key) for key in own_keys])[data.get_strata()]
    return assign_classes(data, class_names, indices)


def assign_classes(
    data: Dataset, class_names: Sequence[str], indices: Sequence[int] | IntArray
) -> Dataset:
    """Return `data` with the class `class_names[indices[i]]` for sample i."""
    return replace(
        data,
        is_positive=np.equal(indices, 0),
        positive=class_names[0],
        negative=REST,
        class_names=list(class_names),
        class_indices=np.asarray(indices, np.int64),
    )
