"""A validated workflow, with meta-nodes inlined and every wire resolved to its source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from cogloom.engine.errors import InvalidWorkflowError, Problem
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.file_access import FileAccess
from cogloom.engine.model.workflow import Parameter
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.node import Node
from cogloom.engine.port_types import PortType

# Names that start with "#" are invalid in a workflow file, so the planner can reserve them.
ITEM_LOOP_ID = "#items"
"""The last path element of a template's loop over items. Its body has the container's path."""
LOOP_LABELS = "#labels"
LOOP_COLUMN = "#column"


@dataclass(frozen=True)
class Constant:
    value: Any
    type: PortType = Any
    parameter: str = ""
    """The workflow parameter that supplied the value, for error messages."""


@dataclass(frozen=True)
class Output:
    step: Step
    port: str
    type: PortType


@dataclass(frozen=True)
class LoopItem:
    """The current item or counter of a loop."""

    loop: Step
    type: PortType
    field_name: str | None = None
    """If the item is a table row, the column to read."""


@dataclass(frozen=True)
class Feedback:
    """The previous iteration's output `name`, or its initial value in the first iteration."""

    loop: Step
    name: str
    type: PortType


@dataclass(frozen=True)
class Unknown:
    """A parameter without a value, or the output of a node whose error is already reported."""

    type: PortType = Any


Source = Constant | Output | LoopItem | Feedback | Unknown
Sources = dict[str, Source]
Guards = tuple[tuple[Source, str], ...]


def is_unset(source: Source) -> bool:
    return isinstance(source, Constant) and source.value is None


@dataclass(eq=False)
class Step:
    path: tuple[str, ...]
    """The ids of the enclosing containers and meta-nodes, then the node's id.

    It is not unique: the expansions of a template's body share their paths.
    """
    loops: tuple[Step, ...]
    node_class: type[Node]
    settings: Sources
    inputs: Sources
    guards: Guards = ()
    """For each enclosing switch in the step's scope, its case and the branch of this step."""
    body: Scope | None = None
    feedback: Sources = field(default_factory=dict)
    """For a loop, the initial values of its feedback variables."""
    branches: dict[str, Sources] = field(default_factory=dict)
    """For a switch, each branch's outputs."""
    prerequisites: list[Source] = field(default_factory=list)
    """Outputs that must exist before the step runs, but that it does not read."""

    def __repr__(self) -> str:
        # The generated method expands every upstream path, which takes exponential time.
        return f"Step({self.format_location()!r})"

    @property
    def visible_path(self) -> tuple[str, ...]:
        """The path of the node that represents this step: for a template's step, the container."""
        return tuple(takewhile(lambda node_id: not node_id.startswith("#"), self.path))

    @property
    def body_path(self) -> tuple[str, ...]:
        """For a loop, the path under which the steps of its body lie."""
        return self.path[:-1] if self.path[-1] == ITEM_LOOP_ID else self.path

    def format_location(self, labels: Sequence[int | str | None] = ()) -> str:
        """Return the path with iteration labels, such as `each[ALL]/study[3]/ttest`."""
        names = list(self.path)
        for loop, label in zip(self.loops, labels, strict=False):
            if label not in (None, ""):
                names[len(loop.body_path) - 1] += f"[{label}]"
        return "/".join(names)

    def iter_direct_sources(self) -> Iterator[Source]:
        yield from (case for case, _ in self.guards)
        for sources in (self.settings, self.inputs, self.feedback, *self.branches.values()):
            yield from sources.values()
        yield from self.prerequisites

    def iter_sources(self) -> Iterator[Source]:
        """Yield the sources of the step and, recursively, of its body."""
        yield from self.iter_direct_sources()
        if self.body:
            yield from self.body.outputs.values()
            for step in self.body.steps:
                yield from step.iter_sources()


@dataclass(eq=False)
class Scope:
    """The steps of the workflow or of one loop body, in topological order."""

    steps: list[Step] = field(default_factory=list)
    outputs: Sources = field(default_factory=dict)

    def iter_steps(self) -> Iterator[Step]:
        """Yield the steps of this scope and of nested scopes, depth first."""
        for step in self.steps:
            yield step
            if step.body:
                yield from step.body.iter_steps()


@dataclass(frozen=True)
class Plan:
    source: WorkflowSource
    root: Scope
    parameters: dict[str, Any]
    """The value of each bound parameter, and of each overridden setting by `node/path.setting`."""
    override_names: list[str]
    """The keys of `parameters` whose values did not come from the workflow file."""
    missing_parameters: dict[str, Parameter]
    """Required parameters without a value. The plan can be validated without them, but not run."""
    access: FileAccess
    pinned_references: Sequence[DataReference]
    """Reference data releases that a run record or bundle has pinned."""

    def require_parameters(self, remedy: str = "Add --set {name}={type}.") -> None:
        problems = []
        for name, parameter in self.missing_parameters.items():
            text = f"{remedy.format(name=name, type=parameter.type.upper())} {parameter.help}"
            cause = f'the parameter "{name}" has no value.'
            problems.append(Problem(cause, text.strip(), self.source.name))
        if problems:
            raise InvalidWorkflowError(problems)
