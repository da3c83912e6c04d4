"""File names for the models of a run."""

import re
from collections.abc import Sequence
from itertools import compress

_UNSAFE_CHARACTERS = re.compile(r"[^\w.-]+")


def make_model_file_names(labels: Sequence[Sequence[str]]) -> list[str]:
    """Return one unique name per row of `labels`, from the labels that differ between rows.

    >>> make_model_file_names([["ALL", "cognet"]])
    ['model.json']
    >>> make_model_file_names([["a b", "mate"], ["a:b", "mate"]])
    ['model_a_b.json', 'model_a_b_2.json']
    """
    is_varying = [len(set(column)) > 1 for column in zip(*labels, strict=True)]
    names: dict[str, str] = {}
    for row in labels:
        stem = _UNSAFE_CHARACTERS.sub("_", "_".join(["model", *compress(row, is_varying)]))
        while stem.casefold() in names:
            stem += f"_{len(names) + 1}"
        names[stem.casefold()] = f"{stem}.json"
    return list(names.values())
