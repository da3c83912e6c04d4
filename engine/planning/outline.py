"""The result of static analysis of a workflow, which may contain errors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from cogloom.engine.errors import Problem
from cogloom.engine.model.workflow import Parameter
from cogloom.engine.node import Node
from cogloom.engine.planning.plan import (
    Feedback,
    LoopItem,
    Output,
    Plan,
    Scope,
    Source,
    Step,
    Unknown,
)

NodePath = tuple[str, ...]


@dataclass
class OutlineEntry:
    """One node, container or meta-node of the workflow, or of a meta-node that it uses."""

    node_class: type[Node] | None = None
    """None for a meta-node, and for a type that is not installed."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """The parameters of a meta-node or body, including forwarded ones."""
    wires: Mapping[str, Source] = field(default_factory=dict)
    outputs: Mapping[str, Source] | None = None
    """None if an error has left the ports unknown."""
    variables: Mapping[str, Source] = field(default_factory=dict)
    """The `$name` variables that are visible in the body."""
    problems: list[Problem] = field(default_factory=list)
    refit: OutlineEntry | None = None
    """For a template and the nodes of its body: the entry of the body's last expansion.

    This entry describes the first. In a Study, these are the fit on all samples and the splits.
    """


@dataclass(frozen=True)
class Outline:
    plan: Plan
    entries: Mapping[NodePath, OutlineEntry]
    """The workflow itself has the empty path. A template's own nodes have no entries."""
    problems: list[Problem]

    def prune_plan(self, targets: Collection[NodePath] = ((),)) -> Plan:
        """Reduce the plan, in place, to the steps at or under `targets` and their dependencies.

        Steps with an error or a missing value are removed, along with their dependents.
        """
        root = self.plan.root
        invalid_paths = {path for path, entry in self.entries.items() if path and entry.problems}
        invalid = _find_invalid_steps(root, invalid_paths)
        target_steps = [s for s in root.iter_steps() if s not in invalid and _is_under(s, targets)]
        target_outputs = [
            Output(step, port, source.type)
            for step in target_steps
            for port, source in (step.body.outputs if step.body else {}).items()
            if not _is_invalid(source, invalid)
        ]
        steps, ports = find_upstream(target_steps, target_outputs)
        for owner, scope in [(None, root), *((s, s.body) for s in root.iter_steps() if s.body)]:
            scope.steps = [step for step in scope.steps if step in steps]
            scope.outputs = {name: s for name, s in scope.outputs.items() if (owner, name) in ports}
        return self.plan


def _is_under(step: Step, paths: Collection[NodePath]) -> bool:
    return any(step.path[:depth] in paths for depth in range(len(step.path) + 1))


def _is_invalid(source: Source, invalid_steps: Collection[Step]) -> bool:
    if not isinstance(source, Output):
        return isinstance(source, Unknown)
    inner = source.step.body.outputs.get(source.port) if source.step.body else None
    return source.step in invalid_steps or (inner is not None and _is_invalid(inner, invalid_steps))


def _find_invalid_steps(root: Scope, invalid_paths: Collection[NodePath]) -> set[Step]:
    invalid: set[Step] = set()
    previous_count = -1
    # Iterate to a fixed point, because a feedback loop depends on its own body.
    while previous_count < len(invalid):
        previous_count = len(invalid)
        for step in root.iter_steps():
            if (
                _is_under(step, invalid_paths)
                or not invalid.isdisjoint(step.loops)
                or any(_is_invalid(source, invalid) for source in _get_dependencies(step))
            ):
                invalid.add(step)
    return invalid


def _get_dependencies(step: Step) -> list[Source]:
    feedback = (Output(step, name, source.type) for name, source in step.feedback.items())
    return [*step.iter_direct_sources(), *feedback]


def find_upstream(
    steps: Collection[Step], sources: Collection[Source] = ()
) -> tuple[set[Step], set[tuple[Step | None, str]]]:
    """Return the steps and output ports upstream of `steps` and `sources`, inclusive."""
    upstream: set[Step] = set()
    ports: set[tuple[Step | None, str]] = set()
    pending: list[Step | Source] = [*steps, *sources]
    while pending:
        match item := pending.pop():
            case Step() if item not in upstream:
                upstream.add(item)
                pending += [*item.loops, *_get_dependencies(item)]
            case Output(step, port) if (step, port) not in ports:
                ports.add((step, port))
                pending.append(step)
                if step.body and port in step.body.outputs:
                    pending.append(step.body.outputs[port])
            case LoopItem(loop) | Feedback(loop):
                pending.append(loop)
    return upstream, ports
