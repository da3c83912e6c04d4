"""The state of a run: one frame for the workflow, and one for each active loop iteration."""

from collections.abc import Mapping
from typing import Any

from cogloom.engine.execution.events import Labels
from cogloom.engine.node import Loop, Ports, matches_case
from cogloom.engine.planning.plan import (
    LOOP_COLUMN,
    LOOP_LABELS,
    Constant,
    Feedback,
    LoopItem,
    Output,
    Scope,
    Source,
    Step,
)


class DependencyGraph:
    """Dependencies between the steps of one scope. A loop depends on all that its body reads."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.successors: dict[Step, list[Step]] = {step: [] for step in scope.steps}
        self.predecessors: dict[Step, list[Step]] = {}
        for step in scope.steps:
            upstream = dict.fromkeys(s.step for s in step.iter_sources() if isinstance(s, Output))
            self.predecessors[step] = [other for other in upstream if other in self.successors]
            for predecessor in self.predecessors[step]:
                self.successors[predecessor].append(step)


class Frame:
    def __init__(self, graph: DependencyGraph, loop: LoopState | None = None, index: int = 0):
        self.graph = graph
        self.loop = loop
        self.index = index
        self.pending_counts = {step: len(steps) for step, steps in graph.predecessors.items()}
        # The value is None for a step that failed or was skipped.
        self.outputs: dict[Step, Mapping[str, Any] | None] = {}
        self.labels: Labels = ()
        self.seed_labels: Labels = ()
        if loop:
            label = (loop.labels[index],)
            self.labels = loop.frame.labels + label
            self.seed_labels = loop.frame.seed_labels + (label if loop.node.reseed else ())

    @property
    def is_finished(self) -> bool:
        return len(self.outputs) == len(self.pending_counts)

    def get_scope_outputs(self) -> dict[str, Any] | None:
        """Return the outputs of the finished frame, or None if a step failed or was skipped."""
        return None if None in self.outputs.values() else self.get_values(self.graph.scope.outputs)

    def is_inactive(self, step: Step) -> bool:
        """Return whether `step` is in a branch that is not selected."""
        for case, branch in step.guards:
            if isinstance(case, Output) and self._get_outputs(case.step) is None:
                return False
            if not matches_case(self.get_value(case), branch):
                return True
        return False

    def _get_outputs(self, step: Step) -> Mapping[str, Any] | None:
        return self._get_ancestor(len(step.loops)).outputs[step]

    def get_value(self, source: Source) -> Any:
        if isinstance(source, Output):
            outputs = self._get_outputs(source.step)
            assert outputs is not None
            return outputs[source.port]
        if isinstance(source, LoopItem | Feedback):
            frame = self._get_ancestor(len(source.loop.loops) + 1)
            assert frame.loop
            if isinstance(source, Feedback):
                return frame.loop.feedback[source.name]
            item = frame.loop.items[frame.index]
            return item if source.field_name is None else item[source.field_name]
        assert isinstance(source, Constant)
        return source.value

    def get_values(self, sources: Mapping[str, Source]) -> dict[str, Any]:
        return {name: self.get_value(source) for name, source in sources.items()}

    def _get_ancestor(self, depth: int) -> Frame:
        frame = self
        while frame.loop and len(frame.labels) > depth:
            frame = frame.loop.frame
        return frame


class LoopState:
    """One execution of a loop step within `frame`."""

    def __init__(self, step: Step, frame: Frame, node: Loop, inputs: Ports) -> None:
        assert step.body
        self.step, self.frame, self.node = step, frame, node
        self.labels, self.items = node.get_iterations(inputs)
        self.feedback = frame.get_values(step.feedback)
        self.started_count = self.finished_count = 0
        self.has_failed = False
        ports = [port for port in step.body.outputs if port not in self.feedback]
        self._collected: dict[str, list[Any]] = {port: [None] * len(self.items) for port in ports}

    def collect_outputs(self, index: int, values: Mapping[str, Any] | None) -> None:
        self.finished_count += 1
        if values is None:
            self.has_failed = True
        elif not self.has_failed:
            self.feedback = {name: values[name] for name in self.feedback}
            for port, collected in self._collected.items():
                collected[index] = values[port]

    def get_outputs(self) -> Mapping[str, Any] | None:
        implicit_outputs = {LOOP_LABELS: self.labels, LOOP_COLUMN: self.node.column}
        return None if self.has_failed else {**self._collected, **self.feedback, **implicit_outputs}
