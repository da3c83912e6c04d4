"""Adds the steps that compare samples at run time, where the graph leaves their overlap open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cogloom.engine.node import SampleCheck
from cogloom.engine.planning.plan import Constant, Output, Scope, Sources, Step

_CHECK_ID = "#independence"


@dataclass(frozen=True)
class PendingCheck:
    """Samples that `fit` learned from, and samples that its result was applied to in `loops`."""

    fit: Step
    fitted: Output
    tested: Output
    has_same_origin: bool
    loops: tuple[Step, ...]


def is_readable(output: Output, loops: tuple[Step, ...]) -> bool:
    """Return whether a step in `loops` can read `output`. A loop cannot collect from a branch."""
    inner_loops = [loop for loop in output.step.loops if loop not in loops]
    return not inner_loops or not any(step.guards for step in (output.step, *inner_loops[1:]))


def add_sample_checks(
    root: Scope, checks: Mapping[Step, Iterable[PendingCheck]], check_class: type[SampleCheck]
) -> None:
    """Add a step for each pair of outputs in `checks`, as a prerequisite of the testing steps."""
    order = {step: index for index, step in enumerate(_list_steps_by_completion(root))}
    steps: dict[tuple[Output, Output], Step] = {}
    for test, pending_checks in checks.items():
        # The first check of a pair becomes its step, and one origin is the stricter case.
        for check in sorted(pending_checks, key=lambda c: (not c.has_same_origin, order[c.fit])):
            fitted, tested = (_collect_output(o, check.loops) for o in (check.fitted, check.tested))
            last = max(tested.step, fitted.step, key=order.__getitem__)
            if (fitted, tested) not in steps:
                steps[fitted, tested] = step = _create_step(check, fitted, tested, check_class)
                _insert_step(root, step, last)
            result = Output(steps[fitted, tested], "is_independent", bool)
            # Feedback can carry a fit to an earlier step. A failed check still fails that loop.
            if order[last] < order[test] and is_readable(result, test.loops):
                test.prerequisites.append(_collect_output(result, test.loops))


def _list_steps_by_completion(scope: Scope) -> list[Step]:
    steps = []
    for step in scope.steps:
        steps += [*(_list_steps_by_completion(step.body) if step.body else ()), step]
    return steps


def _collect_output(output: Output, loops: tuple[Step, ...]) -> Output:
    """Return `output`, collected as a list by each of its loops that is not in `loops`."""
    for loop in reversed(output.step.loops):
        if loop.body and loop not in loops:
            outputs = loop.body.outputs
            port = next((name for name in outputs if outputs[name] == output), None)
            if port is None or port in loop.feedback:
                outputs[port := f"{_CHECK_ID}{len(outputs)}"] = output
            output = Output(loop, port, Any)
    return output


def _create_step(
    check: PendingCheck, fitted: Output, tested: Output, check_class: type[SampleCheck]
) -> Step:
    owner = max(tested.step, fitted.step, key=lambda step: len(step.loops))
    settings: Sources = {
        "fit_location": Constant(check.fit.format_location()),
        "has_same_origin": Constant(check.has_same_origin),
    }
    inputs: Sources = {"fitted": fitted, "tested": tested}
    guards = (*fitted.step.guards, *tested.step.guards)
    return Step((*owner.path, _CHECK_ID), owner.loops, check_class, settings, inputs, guards)


def _insert_step(root: Scope, step: Step, predecessor: Step) -> None:
    scope = (step.loops[-1].body if step.loops else None) or root
    scope.steps.insert(scope.steps.index(predecessor) + 1, step)
