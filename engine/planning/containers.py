"""Determines the variables and outputs of loops and switches."""

from collections.abc import Mapping
from typing import Any

from cogloom.engine.node import Loop, Marker, Stack
from cogloom.engine.planning.plan import (
    LOOP_COLUMN,
    LOOP_LABELS,
    Constant,
    LoopItem,
    Output,
    Scope,
    Source,
    Sources,
    Step,
    Unknown,
)
from cogloom.engine.port_types import PortType, get_item_type, is_assignable, make_list_type
from cogloom.engine.values import Stackable


def get_loop_variables(node_class: type[Loop], step: Step) -> Sources:
    """Return the variables through which a loop body reads the current item."""
    fields: Sources = {name: LoopItem(step, Any, name) for name in node_class.item_fields}
    return {node_class.variable: LoopItem(step, _infer_item_type(node_class, step))} | fields


def _infer_item_type(node_class: type[Loop], step: Step) -> PortType:
    if not (names := node_class.get_marked_settings(Marker.LOOP_ITEMS)):
        return int if node_class.is_counting else Any
    items = step.settings.get(names[0], Unknown())
    if isinstance(items, Constant) and isinstance(items.value, list):
        types = {type(item) for item in items.value}
        return float if types == {int, float} else types.pop() if len(types) == 1 else Any
    return get_item_type(items.type)


def add_loop_output(loop: Step, port: str, port_type: PortType, outer_scope: Scope) -> Source:
    """Expose a body output as the last feedback value, a stacked value or a list."""
    if port_type is Any or port in loop.feedback:
        return Output(loop, port, port_type)
    parts = Output(loop, port, make_list_type(port_type))
    if not (isinstance(port_type, type) and issubclass(port_type, Stackable)):
        return parts
    settings: Sources = {
        "value_type": Constant(port_type.get_type_id()),
        "column": Output(loop, LOOP_COLUMN, str),
        "labels": Output(loop, LOOP_LABELS, Any),
    }
    stack = Step(loop.path, loop.loops, Stack, settings, {"parts": parts}, loop.guards)
    outer_scope.steps.append(stack)
    return Output(stack, "stacked", port_type)


def bind_branches(switch: Step, branches: Mapping[str, Sources | None]) -> Sources:
    """Fill `switch.branches`, and return the outputs that all branches have with one type."""
    valid = [outputs for outputs in branches.values() if outputs is not None]
    common = {
        port: source.type
        for port, source in (valid[0] if valid else {}).items()
        if all(port in other and is_assignable(source.type, other[port].type) for other in valid)
    }
    for branch, outputs in branches.items():
        switch.branches[branch] = {port: outputs[port] if outputs else Unknown() for port in common}
    return {port: Output(switch, port, port_type) for port, port_type in common.items()}
