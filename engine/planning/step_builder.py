"""Creates validated steps from the settings in a workflow file and the caller's overrides."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.workflow import Graph, NodeSpec
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.node import Loop, Node
from cogloom.engine.planning.parameters import parse_path
from cogloom.engine.planning.plan import (
    ITEM_LOOP_ID,
    Constant,
    Source,
    Sources,
    Step,
    Unknown,
    is_unset,
)
from cogloom.engine.planning.site import Site
from cogloom.engine.planning.validation import validate_step


class StepBuilder:
    def __init__(self, source: WorkflowSource, overrides: Mapping[str, Any]) -> None:
        self.explicit_names = {name for name, value in overrides.items() if value is not None}
        self.overrides = {**(source.recorded_parameters or {}), **overrides}
        self.setting_overrides = {name: v for name, v in self.overrides.items() if "." in name}
        self.access = source.get_file_access()
        self.values: dict[str, Any] = {}

    def record_value(self, name: str, value: Any) -> None:
        """Record a parameter or override. A path that the user passed becomes readable."""
        self.values[name] = value
        if name in self.explicit_names and isinstance(value, Path) and value.is_absolute():
            self.access = self.access.allow_paths([value])

    def create_step(
        self, node_class: type[Node], literals: Mapping[str, Any], wires: Sources, site: Site
    ) -> Step:
        """Create and validate a step. Overrides take precedence over `literals` and `wires`."""
        ports = node_class.Inputs.get_ports()
        wires = {name: source for name, source in wires.items() if not is_unset(source)}
        settings = {name: source for name, source in wires.items() if name not in ports}
        for name, value in literals.items():
            if name in ports:
                site.report(Problem(f'"{name}" is an input.', 'Wire it under "in".'))
            else:
                settings[name] = _parse_literal(node_class, name, value, site, site.directory)
        # Overrides at a container's path are the container's, not those of its template's loop.
        for override, value in () if site.expand_body else self.setting_overrides.items():
            node_path, _, name = override.rpartition(".")
            if node_path == "/".join(site.path):
                settings[name] = source = _parse_literal(node_class, name, value, site, Path.cwd())
                self.record_value(override, source.value if isinstance(source, Constant) else value)
        step = Step(
            site.path, site.loops, node_class, settings, select_keys(wires, ports), site.guards
        )
        for problem in validate_step(step, self.access):
            site.report(problem)
        return step

    def create_container(
        self, node_class: type[Node], spec: NodeSpec, wires: Sources, site: Site
    ) -> tuple[Step, Graph, Sources]:
        """Return a loop's or switch's step, its body, and the wires that it passes to the body."""
        own_wires = select_keys(wires, get_field_names(node_class))
        if site.expand_body and issubclass(node_class, Loop) and not node_class.is_counting:
            # A template's counting loop has the container's path, so its item loop needs another.
            site = replace(site, path=(*site.path, ITEM_LOOP_ID))
        step = self.create_step(node_class, spec.settings, own_wires, site)
        if spec.body is None:
            raise InputError(f'is a {node_class.__name__} without a "body".', "Add its nodes.")
        return (
            step,
            spec.body,
            {name: wire for name, wire in wires.items() if name not in own_wires},
        )


def select_keys[T](mapping: Mapping[str, T], names: Collection[str]) -> dict[str, T]:
    return {name: value for name, value in mapping.items() if name in names}


def get_field_names(node_class: type[Node]) -> list[str]:
    return [*node_class.model_fields, *node_class.Inputs.get_ports()]


def _parse_literal(
    node_class: type[Node], name: str, value: Any, site: Site, base_directory: Path
) -> Source:
    if value is None or node_class.get_setting_types().get(name) is not Path:
        return Constant(value)
    with site.report_errors(f'"{name}":', name):
        return Constant(parse_path(value, base_directory), Path)
    return Unknown()
