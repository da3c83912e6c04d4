"""Traces a setting to the parameter that supplies its value, and edits workflow parameters."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.meta_nodes import find_referenced_names
from cogloom.engine.document.tree import Json, omit_keys, remove_entries, set_entry, set_key
from cogloom.engine.node import Node
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Step


class SettingRef(NamedTuple):
    """A setting of the node at `node_path`, or a workflow parameter if `node_path` is empty."""

    node_path: NodePath
    name: str


def trace_setting(analysis: WorkflowAnalysis, setting: SettingRef) -> list[SettingRef]:
    """Return `setting`, then each outer setting or parameter that supplies the previous one."""
    path, name = setting
    if not path:
        return [setting]
    wire, scope_path = analysis.get_spec(path).get("in", {}).get(name, ""), path[:-1]
    if name in analysis.get_forwarded_names(path):
        scope_path = analysis.find_parameter_scope(scope_path)
    elif wire.startswith("$"):
        name = wire[1:]
        while scope_path and name not in analysis.get_bound_names(scope_path):
            scope_path = scope_path[:-1]
    else:
        return [setting]
    is_wired = scope_path and name in analysis.get_spec(scope_path).get("in", {})
    if is_wired or name in analysis.get_node_info(scope_path).parameters:
        return [setting, *trace_setting(analysis, SettingRef(scope_path, name))]
    return [setting]


def find_option_providers(
    analysis: WorkflowAnalysis, setting: SettingRef
) -> Iterator[tuple[Step, str]]:
    """Yield the steps that implement `options`, each with its setting that `setting` supplies."""
    for step in analysis.steps_under[setting.node_path]:
        if step.node_class.options is not Node.options and step.path == step.visible_path:
            for name in step.node_class.model_fields:
                if setting in trace_setting(analysis, SettingRef(step.path, name)):
                    yield step, name


def get_parameter_order(analysis: WorkflowAnalysis) -> list[str]:
    """Return parameter names in an order that does not change when a forwarded one is set."""
    forwarded = analysis.forwarded_parameters
    return [*omit_keys(analysis.node_infos[()].parameters, forwarded), *forwarded]


def set_parameter_default(
    analysis: WorkflowAnalysis, name: str, value: Any, saved_document: Json
) -> Json:
    """Set a parameter's default. None removes it, unless it is null in `saved_document`."""
    document, forwarded = analysis.document, analysis.forwarded_parameters
    parameter = document.get("params", {}).get(name) or forwarded[name].to_json()
    if value is None and name in forwarded:
        return remove_entries(document, "params", [name])
    saved_default = saved_document.get("params", {}).get(name, {}).get("default", "")
    if value is None and saved_default is not None:
        return set_entry(document, "params", name, omit_keys(parameter, ["default"]))
    return set_entry(document, "params", name, set_key(parameter, "default", value))


def is_parameter_unused(analysis: WorkflowAnalysis, name: str) -> bool:
    referenced_names = find_referenced_names(analysis, (), analysis.document)
    return name not in analysis.forwarded_parameters and name not in referenced_names
