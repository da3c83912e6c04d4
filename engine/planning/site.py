"""The planner's position in a workflow, and the reporting of problems at that position."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from cogloom.engine.errors import CogloomError, Problem
from cogloom.engine.model.workflow import DocumentModel
from cogloom.engine.planning.outline import NodePath, OutlineEntry
from cogloom.engine.planning.plan import Guards, Scope, Source, Sources, Step
from cogloom.engine.utils.formatting import suggest_name


@dataclass(frozen=True)
class Site:
    workflow_name: str
    problems: list[Problem]
    """The problems of the whole workflow. All sites share this list."""
    entry: OutlineEntry
    scope: Scope
    directory: Path
    """The base directory of relative paths."""
    variables: Sources = field(default_factory=dict)
    parameters: Sources = field(default_factory=dict)
    """The parameters of the enclosing workflow or meta-node, not shadowed by loop variables."""
    path: NodePath = ()
    loops: tuple[Step, ...] = ()
    meta_node_stack: tuple[str, ...] = ()
    guards: Guards = ()
    case: Source | None = None
    """The switch's case, if the nodes at this site are its branches."""
    is_hidden: bool = False
    """Whether the site is inside a template, whose nodes have no outline entries."""
    expand_body: Callable[[Sources, Site], Sources] | None = None
    """Set in a template's own graph: plans the user's body in one of its slots."""
    template_settings: Mapping[str, Sources] = field(default_factory=dict)
    """Settings of the template's leaf nodes, by node id."""

    def report(self, problem: Problem) -> None:
        location = problem.location or "/".join(self.path) or self.workflow_name
        problem = replace(problem, location=location)
        self.problems.append(problem)
        self.entry.problems.append(problem)

    @contextmanager
    def report_errors(self, prefix: str = "", setting: str = "") -> Iterator[None]:
        """Report a CogloomError raised in the block, and continue after the block."""
        try:
            yield
        except CogloomError as error:
            for problem in error.problems:
                cause = f"{prefix} {problem.cause}".lstrip()
                self.report(replace(problem, cause=cause, setting=setting))

    def report_unknown_parameters(self, names: Iterable[str], declared: Collection[str]) -> None:
        for name in names:
            if name not in declared:
                self.report(Problem(f'has no parameter "{name}".', suggest_name(name, declared)))

    def report_unknown_keys(self, model: DocumentModel) -> None:
        for key in model.model_extra or {}:
            keys = [info.alias or name for name, info in type(model).model_fields.items()]
            self.report(Problem(f'has the unknown key "{key}".', suggest_name(key, keys)))
