"""Loops and switches."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from cogloom.engine.node import MAX_ITERATIONS, Conditional, Loop, Marker, Node, Ports, Role
from cogloom.engine.planning.parameters import split_names


class CountingLoop(Loop):
    """Repeat a body, with `$counter` running from 1 to `count`.

    Tables that the body outputs are stacked into one; other outputs become lists.
    """

    variable = "counter"
    is_counting = True

    count: int = Field(ge=0, le=MAX_ITERATIONS, description="Number of iterations.")

    def get_iterations(self, inputs: Ports) -> tuple[Sequence[int], Sequence[int]]:
        counters = range(1, self.count + 1)
        return counters, counters


class FeedbackLoop(CountingLoop):
    """Repeat a body in order, feeding each iteration's outputs into the next.

    An output of the body that is named like a value passed in replaces that value in the next
    iteration, and the loop outputs its final value. Other outputs are collected as in CountingLoop.
    """

    has_feedback = True


class ForEach(Loop):
    """Run a body once for each item of a list, which it sees as `$item`.

    An iteration is named after its item, and a file by its name without extensions, so adding an
    item changes no other's result. Outputs are collected as in CountingLoop.
    """

    variable = "item"

    items: Annotated[list[Any], Marker.LOOP_ITEMS] = Field(
        max_length=MAX_ITERATIONS, description="A list, wired or typed."
    )

    def get_iterations(self, inputs: Ports) -> tuple[Sequence[str], Sequence[Any]]:
        labels = [_make_label(item, index) for index, item in enumerate(self.items)]
        label_counts = Counter(labels)
        return [
            item.name if label_counts[label] > 1 and isinstance(item, Path) else label
            for label, item in zip(labels, self.items, strict=True)
        ], self.items


class Switch(Conditional):
    """Run one branch only. Each node of the body is a branch, usually a meta-node.

    The switch has the outputs that all its branches have. It adds nothing to seeds, so branches
    use the same splits.
    """


class SplitText(Node):
    """Split comma-separated text into a list of distinct items, for a ForEach loop."""

    role = Role.PASSES

    text: str = Field(description="The items, separated by commas.")

    class Outputs(Ports):
        items: list[str]

    def run(self, inputs: Ports, ctx: object) -> Outputs:
        return self.Outputs(items=split_names(self.text))


def _make_label(item: object, index: int) -> str:
    if isinstance(item, Path):
        stem = Path(item.stem).stem if item.suffix.lower() == ".gz" else item.stem
        # A file name need not be valid Unicode, but a table's cell must.
        return stem.encode(errors="replace").decode()
    return str(item if isinstance(item, str | int | float) else index + 1)
