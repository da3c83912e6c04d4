"""Markdown descriptions of nodes and workflows, generated from their classes and files."""

import inspect
import json
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic.fields import FieldInfo

from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.node import Conditional, Loop, Node, Ports
from cogloom.engine.planning.forwarding import get_workflow_parameters
from cogloom.engine.plugins.registry import Registry
from cogloom.engine.port_types import format_type, get_choices, get_port_type

_BOUND_OPERATORS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_TABLE_HEADER = ["", "| setting | type | default | meaning |", "|---|---|---|---|"]
_INTERNAL_NOTE = "Internal: bundled meta-nodes use this node, and the palette omits it."


def _format_table(rows: Iterable[Sequence[str]]) -> list[str]:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return [*_TABLE_HEADER, *lines] if lines else []


def _format_bullets(rows: Iterable[Sequence[str]]) -> list[str]:
    """Format rows as a list, since a terminal is too narrow for the table."""
    return ["", *(f"- {name} ({type_}; {default}): {text}" for name, type_, default, text in rows)]


def _format_default(is_required: bool, value: Any) -> str:
    return "required" if is_required else "none" if value is None else f"`{json.dumps(value)}`"


def _format_choices(choices: Iterable[object]) -> str:
    return ", ".join(f"`{choice}`" for choice in choices)


def _format_setting(name: str, field: FieldInfo) -> list[str]:
    bounds = [
        f"{operator} {getattr(constraint, attribute):,}"
        for constraint in field.metadata
        for attribute, operator in _BOUND_OPERATORS.items()
        if hasattr(constraint, attribute)
    ]
    type_text = ", ".join([format_type(get_port_type(field.annotation)), *bounds])
    type_text = _format_choices(get_choices(field.annotation)) or type_text
    default = _format_default(field.is_required(), field.default)
    return [f"`{name}`", type_text, default, field.description or ""]


def _format_ports(ports: type[Ports]) -> str:
    descriptions = [
        f"`{name}` ({format_type(port.type)}{'' if port.required else ', optional'})"
        for name, port in ports.get_ports().items()
    ]
    return ", ".join(descriptions) or "none"


def describe_node(node_class: type[Node], heading: str = "#", as_table: bool = True) -> str:
    docstring = inspect.cleandoc(node_class.__doc__ or "")
    lines = [f"{heading} {node_class.get_type_tag()}", "", docstring]
    lines += ["", _INTERNAL_NOTE] if node_class.internal else []
    if not issubclass(node_class, Loop | Conditional):
        exception = f", except `{node_class.applies_to}`" if node_class.applies_to else ""
        randomness = " Draws random numbers." if node_class.stochastic else ""
        lines += [
            "",
            f"- Inputs: {_format_ports(node_class.Inputs)}",
            f"- Outputs: {_format_ports(node_class.Outputs)}",
            f"- It {node_class.role.value}{exception}.{randomness}",
        ]
    rows = [_format_setting(name, field) for name, field in node_class.model_fields.items()]
    return "\n".join(lines + (_format_table(rows) if as_table else _format_bullets(rows)))


def describe_workflow(source: WorkflowSource) -> str:
    rows = []
    for name, parameter in get_workflow_parameters(source).items():
        type_text = _format_choices(parameter.choices) or parameter.type
        default = _format_default(parameter.required, parameter.default)
        rows.append([f"`{name}`", type_text, default, parameter.help])
    summary = f"{source.workflow.title}. {source.workflow.help}".strip(". ") + "."
    return "\n".join([f"# {source.name}", "", summary, *_format_bullets(rows)])


def group_nodes_by_title(registry: Registry) -> dict[str, list[type[Node]]]:
    """Return the node classes by family title, in palette order and with internal nodes last."""
    groups: dict[str, list[type[Node]]] = {}
    for name in sorted(registry.families, key=lambda name: registry.get_family(name).order):
        classes = sorted(registry.families[name], key=lambda node_class: node_class.internal)
        groups.setdefault(registry.get_family(name).title, []).extend(classes)
    return groups


def format_node_reference(registry: Registry) -> str:
    sections = ["# Nodes", "Generated from the classes by `cogloom nodes --markdown`."]
    for title, classes in group_nodes_by_title(registry).items():
        sections += [f"## {title}", *(describe_node(node_class, "###") for node_class in classes)]
    return "\n\n".join(sections)
