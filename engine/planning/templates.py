"""Derives a template's graph, parameters and variables from its node class."""

from functools import cache

from cogloom.engine.errors import Problem
from cogloom.engine.model.workflow import Graph, Parameter
from cogloom.engine.node import Template, TemplateSetting
from cogloom.engine.planning.plan import Constant, Sources, Step, Unknown
from cogloom.engine.planning.site import Site
from cogloom.engine.planning.validation import check_source_type
from cogloom.engine.port_types import format_type


@cache
def load_template_graph(node_class: type[Template]) -> Graph:
    return Graph.model_validate(node_class.graph)


@cache
def get_template_parameters(node_class: type[Template]) -> dict[str, Parameter]:
    """Return the settings that `"forward": true` turns into parameters of the enclosing graph."""
    types = node_class.get_setting_types()
    return {
        name: Parameter(type=format_type(types[name]), default=info.default, help=info.description)
        for name, info in node_class.model_fields.items()
        if info.description and not any(isinstance(m, TemplateSetting) for m in info.metadata)
    }


def bind_template(step: Step, invalid_names: set[str]) -> tuple[Sources, dict[str, Sources]]:
    """Return the template graph's variables, and the settings of its leaf nodes by node id.

    `invalid_names` become Unknown, so that the template's nodes do not report them again.
    """
    fields = step.node_class.model_fields
    variables: Sources = {name: Constant(info.default) for name, info in fields.items()}
    variables |= step.settings | step.inputs | dict.fromkeys(invalid_names, Unknown())
    leaf_settings: dict[str, Sources] = {}
    for name, info in fields.items():
        for marker in info.metadata:
            if isinstance(marker, TemplateSetting):
                leaf_settings.setdefault(marker.node_id, {})[marker.setting] = variables[name]
    return variables, leaf_settings


def check_body_outputs(node_class: type[Template], outputs: Sources, site: Site) -> Sources:
    """Return the outputs that the template reads. A missing or mistyped one becomes Unknown."""
    checked = dict(outputs)
    for name, port in node_class.BodyOutputs.get_ports().items():
        remedy = f'Add a {format_type(port.type)} of that name to the body\'s "out".'
        missing = Problem(f'its body has no output "{name}".', remedy)
        problem = check_source_type(name, port.type, outputs[name]) if name in outputs else missing
        if problem:
            site.report(problem)
            checked[name] = Unknown()
    return checked
