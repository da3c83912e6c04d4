"""Grouping of ranked gene sets that owe their result to the same genes."""

from collections.abc import Iterable

_MIN_OVERLAP = 0.5


def group_similar_sets(leading_genes: Iterable[str], members: Iterable[str]) -> list[list[int]]:
    """Group the indices of sets that are ordered best first. Each text is a comma-separated list.

    A set joins the first group whose first set has at least half of its leading genes as members.

    >>> group_similar_sets(["A, B", "D, E", "C, F", "", "A"], ["A, B, C", "D, E", "C, F", "", "A"])
    [[0, 2, 4], [1], [3]]
    """
    groups: dict[int, list[int]] = {}
    member_sets = [set(text.split(", ")) - {""} for text in members]
    for index, text in enumerate(leading_genes):
        genes = text.split(", ")
        min_count = _MIN_OVERLAP * len(genes)
        similar = (i for i in groups if len(member_sets[i].intersection(genes)) >= min_count)
        groups.setdefault(next(similar, index), []).append(index)
    return list(groups.values())
