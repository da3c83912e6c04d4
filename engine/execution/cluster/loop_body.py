"""Detaches the body of a loop, so that one iteration can run without the enclosing frames."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from cogloom.engine.execution.frames import Frame
from cogloom.engine.node import Loop, Node, Stack
from cogloom.engine.planning.plan import (
    Constant,
    Feedback,
    LoopItem,
    Output,
    Scope,
    Source,
    Sources,
    Step,
    is_unset,
)
from cogloom.engine.plugins.registry import load_registry


@lru_cache
def can_send_iterations(loop: Step) -> bool:
    """Return whether the iterations of `loop` are independent, small and free of file access.

    A replicate, such as a split, may contain one level of loops. Any other loop with nested loops
    stays on the coordinator, so that those are distributed instead.
    """
    assert loop.body
    assert issubclass(loop.node_class, Loop)
    max_depth = len(loop.loops) + (2 if loop.node_class.is_counting else 1)
    return not loop.feedback and all(
        len(step.loops) <= max_depth and _can_run_remotely(step) for step in loop.body.iter_steps()
    )


def _can_run_remotely(step: Step) -> bool:
    node_class = step.node_class
    is_installed = node_class is Stack or node_class.__name__ in load_registry().nodes
    if node_class.accesses_filesystem or not is_installed:
        return False
    return all(
        is_unset(step.settings.get(name, Constant(info.default)))
        for name, info in node_class.model_fields.items()
        if _contains_path_type(info.annotation)
    )


def _contains_path_type(annotation: Any) -> bool:
    return annotation is Path or any(map(_contains_path_type, get_args(annotation)))


def detach_body(frame: Frame) -> Scope:
    """Return a copy of `frame`'s scope as a root scope, with every outer value as a constant."""
    copies = {step: replace(step) for step in frame.graph.scope.iter_steps()}

    # Port types are dropped: only the planner reads them, and not all of them can be serialized.
    def copy_source(source: Source) -> Source:
        match source:
            case Output(step, port) if step in copies:
                return Output(copies[step], port, Any)
            case LoopItem(loop, _, field_name) if loop in copies:
                return LoopItem(copies[loop], Any, field_name)
            case Feedback(loop, name) if loop in copies:
                return Feedback(copies[loop], name, Any)
        try:
            return Constant(frame.get_value(source))
        except KeyError:  # An output of an unselected branch, which only inactive steps read.
            return Constant(None)

    def copy_sources(sources: Sources) -> Sources:
        return {name: copy_source(source) for name, source in sources.items()}

    def copy_scope(scope: Scope) -> Scope:
        return Scope([copies[step] for step in scope.steps], copy_sources(scope.outputs))

    for step, copy in copies.items():
        copy.loops = tuple(copies[loop] for loop in step.loops if loop in copies)
        copy.settings, copy.inputs = copy_sources(step.settings), copy_sources(step.inputs)
        copy.guards = tuple((copy_source(case), branch) for case, branch in step.guards)
        copy.body = step.body and copy_scope(step.body)
        copy.feedback = copy_sources(step.feedback)
        copy.branches = {name: copy_sources(outputs) for name, outputs in step.branches.items()}
        copy.prerequisites = [copy_source(source) for source in step.prerequisites]
    return copy_scope(frame.graph.scope)


def get_constants(scope: Scope) -> list[Any]:
    sources = [*scope.outputs.values(), *(s for step in scope.steps for s in step.iter_sources())]
    return [source.value for source in sources if isinstance(source, Constant)]


def remove_node_classes(scope: Scope) -> list[str]:
    """Remove each step's class, and return their names: a specialized class has no import path."""
    node_types = [step.node_class.__name__ for step in scope.iter_steps()]
    for step in scope.iter_steps():
        step.node_class = Node
    return node_types


def restore_node_classes(scope: Scope, node_types: Sequence[str]) -> None:
    for step, node_type in zip(scope.iter_steps(), node_types, strict=True):
        settings = {name: s.value for name, s in step.settings.items() if isinstance(s, Constant)}
        step.node_class = load_node_class(node_type, settings)


def load_node_class(node_type: str, settings: Mapping[str, Any]) -> type[Node]:
    if node_type == Stack.__name__:  # The planner adds it, and it is not in the registry.
        return Stack
    registry = load_registry()
    return registry.get_node_class(node_type).specialize_class(settings, registry.types)
