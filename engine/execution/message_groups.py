"""Merges the messages that a step repeats in the iterations of a counting loop."""

from collections.abc import Hashable, Iterator

from cogloom.engine.execution.events import Labels
from cogloom.engine.node import Loop
from cogloom.engine.planning.plan import Step


def get_item_labels(step: Step, labels: Labels) -> tuple[int | str | None, ...]:
    """Return `labels`, with None for each counting loop."""
    return tuple(
        label if issubclass(loop.node_class, Loop) and not loop.node_class.is_counting else None
        for loop, label in zip(step.loops, labels, strict=True)
    )


class MessageGroups[T]:
    """Keeps each group's size and its message with the lowest labels, in any completion order."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, tuple[Step, Labels, T, int]] = {}

    def add_message(self, step: Step, labels: Labels, message: T, index: int) -> None:
        """Add `message`, which is at `index` among the messages of its task."""
        key = (step, get_item_labels(step, labels), index)
        _, first_labels, first_message, count = self._groups.get(key, (step, labels, message, 0))
        if labels < first_labels:
            first_labels, first_message = labels, message
        self._groups[key] = (step, first_labels, first_message, count + 1)

    def __iter__(self) -> Iterator[tuple[Step, Labels, T, int]]:
        """Yield (step, labels, message, count), sorted by item labels and then by insertion."""

        def get_sort_key(group: tuple[Step, Labels, T, int]) -> list[str]:
            return [str(label) for label in get_item_labels(*group[:2]) if label is not None]

        return iter(sorted(self._groups.values(), key=get_sort_key))
