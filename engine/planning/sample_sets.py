"""Symbolic sets of samples, and what the graph alone proves about their overlap."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from cogloom.engine.planning.plan import Output, Step


class Overlap(Enum):
    CERTAIN = auto()
    IMPOSSIBLE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """A data-dependent subset of `parent`. Equal selections are interned, and so identical."""

    parent: Selection | None = None
    depth: int = 0
    jump: Selection | None = None

    def create_subset(self) -> Selection:
        # Skew-binary jump pointers (Myers 1983) reach any ancestor in O(log depth) steps.
        near, far = self.jump, self.jump and self.jump.jump
        is_even = near and far and self.depth - near.depth == near.depth - far.depth
        return Selection(self, self.depth + 1, far if is_even else self)

    def contains(self, other: Selection) -> bool:
        """Return whether `other` is this selection, or was selected from it."""
        while other.parent and other.jump and other.depth > self.depth:
            other = other.jump if other.jump.depth >= self.depth else other.parent
        return other is self


ALL_SAMPLES = Selection()


@dataclass(frozen=True)
class SampleSet:
    origin: tuple[object, ...]
    """The parts of a path, or the identity of a node that generates samples."""
    section: str = ""
    """The settings with which the origin was read, such as a workbook's sheet."""
    partitions: frozenset[tuple[Step, str]] = frozenset()
    """The output port by which the samples left each partitioning step."""
    selection: Selection = ALL_SAMPLES
    selected_by: Step | None = None
    aggregated_by: Step | None = None
    witness: Output | None = None
    """An output whose value identifies these samples, or a superset of them, at run time."""

    def has_origin_of(self, other: SampleSet) -> bool:
        # The origin of a directory is a prefix of the origins of its files.
        is_prefix = all(a == b for a, b in zip(self.origin, other.origin, strict=False))
        return is_prefix and self.section == other.section

    def compare(self, other: SampleSet) -> Overlap:
        other_ports = dict(other.partitions)
        if any(other_ports.get(step, port) != port for step, port in self.partitions):
            return Overlap.IMPOSSIBLE
        left, right = self.selection, other.selection
        is_nested = left.contains(right) or right.contains(left)
        return Overlap.CERTAIN if is_nested and self.has_origin_of(other) else Overlap.UNKNOWN

    def covers(self, other: SampleSet) -> bool:
        """Return whether `other` is a subset whose witness identifies its samples no better."""
        left, right = ((s.origin, s.section, s.witness and s.witness.type) for s in (self, other))
        is_subset = self.partitions <= other.partitions and self.selection.contains(other.selection)
        return left == right and is_subset

    def merge_iterations(self, loop: Step) -> SampleSet:
        """Drop the partitions inside `loop`, since the splits of its iterations overlap."""
        partitions = frozenset(pair for pair in self.partitions if loop not in pair[0].loops)
        return replace(self, partitions=partitions)

    def forget_iteration(self, loop: Step) -> SampleSet:
        """Drop the selection and witness made inside `loop`, which the next iteration replaces."""
        samples = self
        if self.selected_by and loop in self.selected_by.loops:
            samples = replace(samples, selection=ALL_SAMPLES, selected_by=None)
        if self.witness and loop in self.witness.step.loops:
            samples = replace(samples, witness=None)
        return samples
