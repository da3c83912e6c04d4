"""Binds the parameters of a workflow, meta-node or body to the sources of their values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cogloom.engine.errors import InputError
from cogloom.engine.planning.forwarding import Parameters
from cogloom.engine.planning.parameters import convert_value, get_declared_type
from cogloom.engine.planning.plan import Constant, Sources, Unknown, is_unset
from cogloom.engine.planning.site import Site
from cogloom.engine.planning.validation import check_source_type
from cogloom.engine.planning.wires import resolve_wire
from cogloom.engine.port_types import PortType


def bind_workflow_parameters(
    parameters: Parameters, arguments: Mapping[str, Any], types: Mapping[str, PortType], site: Site
) -> Sources:
    """Bind top-level parameters. Paths in `arguments` are relative to the working directory."""
    site.report_unknown_parameters(arguments, parameters)
    variables: Sources = dict.fromkeys(parameters, Unknown())
    for name, parameter in parameters.items():
        with site.report_errors(f'the parameter "{name}"', name):
            value_type = get_declared_type(parameter, types)
            if arguments.get(name) is not None:
                value = convert_value(arguments[name], value_type, parameter, Path.cwd())
            elif parameter.required:
                variables[name] = Unknown(value_type)
                continue
            else:
                value = convert_value(parameter.default, value_type, parameter, site.directory)
            variables[name] = Constant(value, value_type, name)
    return variables


def bind_parameters(
    parameters: Parameters,
    settings: Mapping[str, Any],
    wires: Sources,
    types: Mapping[str, PortType],
    site: Site,
    body_site: Site,
) -> Sources:
    """Return the variables of a meta-node or body, and record them in its outline entry."""
    site.report_unknown_parameters(settings, parameters)
    variables = body_site.variables | dict.fromkeys(parameters, Unknown()) | wires
    for name, parameter in parameters.items():
        with site.report_errors(f'"{name}"', name):
            value_type = get_declared_type(parameter, types)
            if name in wires and not is_unset(wires[name]):
                if problem := check_source_type(name, value_type, wires[name]):
                    site.report(problem)
                    variables[name] = Unknown()
            elif settings.get(name) is not None:
                value = convert_value(settings[name], value_type, parameter, site.directory)
                variables[name] = Constant(value, value_type)
            elif parameter.required:
                raise InputError("has no value.", 'Wire it under "in", or set it.')
            else:
                value = convert_value(parameter.default, value_type, parameter, body_site.directory)
                variables[name] = Constant(value, value_type)
    return apply_fallbacks(parameters, variables, site)


def apply_fallbacks(parameters: Parameters, variables: Sources, site: Site) -> Sources:
    """Replace each unset parameter by its fallback, and record the result in the outline entry."""
    resolved = dict(variables)
    for name, parameter in parameters.items():
        if parameter.fallback and is_unset(variables[name]):
            with site.report_errors(f'"{name}" has the fallback "{parameter.fallback}", but'):
                resolved[name] = resolve_wire(f"${parameter.fallback}", {}, variables)
    site.entry.parameters, site.entry.variables = parameters, resolved
    return resolved
