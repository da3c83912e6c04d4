"""Compiles a workflow into a plan, and reports every error that is detectable without running."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cogloom.engine.errors import InputError, Problem, create_validation_error
from cogloom.engine.model.workflow import MAX_NESTING_DEPTH, Graph, NodeSpec
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.node import BODY_SLOT, Conditional, Loop, Marker, Template
from cogloom.engine.planning.binding import (
    apply_fallbacks,
    bind_parameters,
    bind_workflow_parameters,
)
from cogloom.engine.planning.bypass import pass_inputs_through
from cogloom.engine.planning.containers import add_loop_output, bind_branches, get_loop_variables
from cogloom.engine.planning.forwarding import (
    ParameterResolver,
    Parameters,
    get_forwarded_parameters,
)
from cogloom.engine.planning.leakage import check_leakage
from cogloom.engine.planning.outline import NodePath, Outline, OutlineEntry
from cogloom.engine.planning.output_names import find_output_name_conflicts
from cogloom.engine.planning.plan import (
    Constant,
    Feedback,
    Output,
    Plan,
    Scope,
    Sources,
    Unknown,
)
from cogloom.engine.planning.site import Site
from cogloom.engine.planning.step_builder import StepBuilder, get_field_names, select_keys
from cogloom.engine.planning.templates import (
    bind_template,
    check_body_outputs,
    get_template_parameters,
    load_template_graph,
)
from cogloom.engine.planning.validation import check_source_type
from cogloom.engine.planning.wires import resolve_wires, sort_nodes
from cogloom.engine.plugins.registry import Registry, load_registry
from cogloom.engine.utils.formatting import suggest_name

MAX_NODES = 20_000
_VALID_NAME = re.compile(r"[\w-]+")


def make_plan(
    source: WorkflowSource,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Plan:
    """Compile a workflow, or raise one error that lists all its problems.

    `overrides` holds parameter values by name, and setting values by `path/to/node.setting`.
    """
    outline = build_outline(source, overrides, registry)
    if outline.problems:
        raise create_validation_error(outline.problems)
    return outline.plan


def build_outline(
    source: WorkflowSource,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Outline:
    """Compile a workflow as far as possible, collecting its problems instead of raising them."""
    return _Planner(source, overrides or {}, registry or load_registry()).build_outline()


class _NodeLimitError(Exception):
    pass


class _Planner:
    def __init__(self, source: WorkflowSource, overrides: Mapping[str, Any], registry: Registry):
        self.source = source
        self.registry = registry
        self.builder = StepBuilder(source, overrides)
        self.resolver = ParameterResolver(source, registry)
        self.entries: dict[NodePath, OutlineEntry] = {(): OutlineEntry()}
        self.node_count = 0

    def build_outline(self) -> Outline:
        source, builder, root, entry = self.source, self.builder, Scope(), self.entries[()]
        site = Site(source.name, list(source.problems), entry, root, source.directory)
        entry.problems += source.problems
        parameters = self.resolver.get_parameters(source.workflow, source.directory)
        arguments = {name: value for name, value in builder.overrides.items() if "." not in name}
        variables = bind_workflow_parameters(parameters, arguments, self.registry.types, site)
        for name, variable in variables.items():
            if isinstance(variable, Constant):
                builder.record_value(name, variable.value)
        variables = apply_fallbacks(parameters, variables, site)
        site = replace(site, variables=variables, parameters=variables)
        try:
            entry.outputs = root.outputs = self.add_graph(source.workflow, site)
        except _NodeLimitError:
            cause = f"has over {MAX_NODES:,} nodes, counting each use of a meta-node."
            raise InputError(cause, "Replace repeated nodes by a loop.", source.name) from None

        for name in sorted(builder.setting_overrides.keys() - builder.values.keys()):
            node_path = name.rpartition(".")[0]
            remedy = suggest_name(node_path, ("/".join(path) for path in self.entries if path))
            site.report(Problem(f'there is no node "{node_path}" with settings.', remedy, name))
        leaks = check_leakage(root, self.registry.nodes.values())
        for step, problem in [*find_output_name_conflicts(root), *leaks.items()]:
            replace(site, path=step.path, entry=self.entries[step.visible_path]).report(problem)
        # Each expansion of a template's body reports the same problems.
        for problems in (site.problems, *(entry.problems for entry in self.entries.values())):
            problems[:] = dict.fromkeys(problems)

        missing = {n: p for n, p in parameters.items() if p.required and n not in builder.values}
        override_names = [
            name for name in builder.values if builder.overrides.get(name) is not None
        ]
        explicit_values = {str(builder.values.get(name)) for name in builder.explicit_names}
        pinned = [pin for pin in source.pinned_references if pin.name not in explicit_values]
        plan = Plan(source, root, builder.values, override_names, missing, builder.access, pinned)
        return Outline(plan, self.entries, site.problems)

    def add_graph(self, graph: Graph, site: Site) -> Sources:
        """Add a graph's steps to `site.scope`, and return the graph's outputs."""
        return resolve_wires(graph.out, self.add_nodes(graph, site), site)

    def add_nodes(self, graph: Graph, site: Site) -> dict[str, Sources | None]:
        """Return each node's outputs, or None if an error has left its ports unknown."""
        for model in (graph, *graph.params.values(), *graph.notes.values()):
            site.report_unknown_keys(model)
        for name in (*graph.params, *graph.nodes, *graph.out):
            if not (site.expand_body or _VALID_NAME.fullmatch(name)):
                site.report(Problem(f'"{name}" cannot be a name.', "Use letters, digits, - and _."))
        outputs: dict[str, Sources | None] = dict.fromkeys(graph.nodes)
        order, cycle_problems = sort_nodes(graph)
        for problem in cycle_problems:
            site.report(problem)
        for node_id in order:
            spec = graph.nodes[node_id]
            node_site = self.enter_node(node_id, spec, site)
            node_site.report_unknown_keys(spec)
            # Only one branch of a switch runs, so a branch cannot read another's outputs.
            wires = resolve_wires(spec.wires, {} if site.case else outputs, node_site)
            node_site.entry.wires = wires
            with node_site.report_errors():
                add = self.add_bypassed_node if spec.bypass else self.add_node
                node_site.entry.outputs = outputs[node_id] = add(spec, wires, node_site)
        return outputs

    def add_bypassed_node(self, spec: NodeSpec, wires: Sources, site: Site) -> Sources:
        """Plan the node only to learn its ports. Its steps and problems are discarded."""
        entry, problem_count = site.entry, len(site.entry.problems)
        outputs = self.add_node(spec, wires, replace(site, scope=Scope(), problems=[]))
        del entry.problems[problem_count:]
        for path, inner_entry in self.entries.items():
            if path[: len(site.path)] == site.path != path:
                inner_entry.problems.clear()
        ports = entry.node_class.Inputs.get_ports() if entry.node_class else {}
        return pass_inputs_through(outputs, wires, [*ports, *entry.parameters, *wires])

    def enter_node(self, node_id: str, spec: NodeSpec, site: Site) -> Site:
        self.node_count += 1
        if self.node_count > MAX_NODES:
            raise _NodeLimitError
        # A template's loop takes the container's path, so that its counter is shown there.
        path = site.path if site.expand_body and spec.body else (*site.path, node_id)
        entry = (
            OutlineEntry(problems=site.entry.problems) if site.is_hidden else self.add_entry(path)
        )
        guards = (*site.guards, (site.case, node_id)) if site.case else site.guards
        return replace(site, path=path, entry=entry, guards=guards, case=None)

    def add_entry(self, path: NodePath) -> OutlineEntry:
        if (first := self.entries.get(path)) is None:
            return self.entries.setdefault(path, OutlineEntry())
        first.refit = OutlineEntry(problems=first.problems)
        return first.refit

    def add_node(self, spec: NodeSpec, wires: Sources, site: Site) -> Sources:
        if site.expand_body and spec.use == BODY_SLOT:
            return site.expand_body(wires, site)
        for name in spec.settings:
            if name in wires:
                site.report(Problem(f'"{name}" is both set and wired.', "Remove one."))
        if len(site.path) > MAX_NESTING_DEPTH:
            cause = f"is nested over {MAX_NESTING_DEPTH} levels deep."
            raise InputError(cause, "Flatten the workflow.")
        if spec.type is None:
            graph, body_site = self.load_body(spec, site)
            if spec.use is not None:
                parameters = self.resolver.get_parameters(graph, body_site.directory)
                site.report_unknown_parameters(wires, parameters)
            return self.add_meta_node(graph, spec, wires, site, body_site)

        site.entry.node_class = node_class = self.registry.resolve_type_tag(spec.type)
        get_marked = node_class.get_marked_settings
        if static_names := wires.keys() & {
            *get_marked(Marker.CODE),
            *get_marked(Marker.STRUCTURAL),
        }:
            raise InputError(f'"{min(static_names)}" cannot be wired.', 'Set it under "settings".')
        node_class = node_class.specialize_class(spec.settings, self.registry.types)
        site.entry.node_class = node_class
        if issubclass(node_class, Template):
            return self.add_template(node_class, spec, wires, site)
        if spec.use is not None:
            raise InputError(f'{spec.type} cannot have a "use".', 'Remove "type" or "use".')
        if spec.forward:
            site.report(Problem(f'{spec.type} cannot have "forward".', "Remove it."))
        if issubclass(node_class, Conditional):
            return self.add_switch(node_class, spec, wires, site)
        if issubclass(node_class, Loop):
            return self.add_loop(node_class, spec, wires, site)
        if spec.body is not None:
            site.report(Problem(f"{spec.type} is not a loop.", 'Remove its "body".'))
        if site.is_hidden:
            wires = wires | site.template_settings.get(site.path[-1], {})
        step = self.builder.create_step(node_class, spec.settings, wires, site)
        site.scope.steps.append(step)
        ports = node_class.Outputs.get_ports()
        return {name: Output(step, name, port.type) for name, port in ports.items()}

    def load_body(self, spec: NodeSpec, site: Site) -> tuple[Graph, Site]:
        """Return the inline `body` or the graph that `use` names, and the site inside it."""
        if spec.use is None and spec.body is not None:
            return spec.body, site
        if spec.use is None or spec.body is not None:
            keys = 'a "use" or a "body"' if spec.type else 'a "type", a "use" or a "body"'
            raise InputError(f"needs either {keys}.", "Give exactly one of them.")
        key, graph, directory = self.source.load_meta_node(spec.use, site.directory)
        stack = (*site.meta_node_stack, key)
        if key in site.meta_node_stack:
            cause = f"a meta-node includes itself: {' -> '.join(stack)}."
            raise InputError(cause, "Remove one use.")
        site = replace(site, directory=directory, variables={}, expand_body=None)
        return graph, replace(site, meta_node_stack=stack)

    def add_meta_node(
        self, graph: Graph, spec: NodeSpec, wires: Sources, site: Site, body_site: Site
    ) -> Sources:
        parameters = self.resolver.get_parameters(graph, body_site.directory)
        wires = _get_forwarded_sources(spec, parameters, site) | wires
        types = self.registry.types
        variables = bind_parameters(parameters, spec.settings, wires, types, site, body_site)
        return self.add_graph(graph, replace(body_site, variables=variables, parameters=variables))

    def add_template(
        self, node_class: type[Template], spec: NodeSpec, wires: Sources, site: Site
    ) -> Sources:
        """Plan the class's graph, with one expansion of the user's body in each of its slots."""
        site.entry.parameters = own_parameters = get_template_parameters(node_class)
        body, body_site = self.load_body(spec, site)
        body_parameters = self.resolver.get_parameters(body, body_site.directory)
        body_inputs = node_class.BodyInputs.get_ports()
        passable = {name: p for name, p in body_parameters.items() if name not in body_inputs}
        own_names = get_field_names(node_class)
        for name in body_inputs:
            if name in wires or name in spec.settings:
                cause = f'"{name}" is supplied by {node_class.__name__} itself.'
                raise InputError(cause, "Remove that wire or setting.")
        names = [*spec.settings, *(wires if spec.use else ())]
        site.report_unknown_parameters(names, [*own_names, *passable])

        own_wires = _get_forwarded_sources(spec, own_parameters, site) | select_keys(
            wires, own_names
        )
        step = self.builder.create_step(
            node_class, select_keys(spec.settings, own_names), own_wires, site
        )
        body_spec = spec.model_copy(update={"settings": select_keys(spec.settings, passable)})
        body_wires = {n: wire for n, wire in wires.items() if n in passable or n not in own_names}

        def expand_body(inputs: Sources, slot: Site) -> Sources:
            entry = self.add_entry(site.path) if site.entry.variables else site.entry
            position: dict[str, Any] = {"entry": entry, "scope": slot.scope, "loops": slot.loops}
            outer, inner = (replace(s, guards=slot.guards, **position) for s in (site, body_site))
            outputs = self.add_meta_node(body, body_spec, body_wires | inputs, outer, inner)
            entry.node_class, entry.parameters = node_class, own_parameters | passable
            return check_body_outputs(node_class, outputs, site)

        variables, settings = bind_template(step, {p.setting for p in site.entry.problems})
        template_site = replace(site, variables=variables, template_settings=settings)
        template_site = replace(template_site, is_hidden=True, expand_body=expand_body)
        return self.add_graph(load_template_graph(node_class), template_site)

    def bind_body(self, body: Graph, wires: Sources, site: Site) -> Site:
        variables = bind_parameters(body.params, {}, wires, self.registry.types, site, site)
        return replace(site, variables=variables)

    def add_loop(
        self, node_class: type[Loop], spec: NodeSpec, wires: Sources, site: Site
    ) -> Sources:
        step, body, body_wires = self.builder.create_container(node_class, spec, wires, site)
        site.scope.steps.append(step)
        loop_variables = get_loop_variables(node_class, step)
        for name in sorted(loop_variables.keys() & body_wires.keys()):
            cause = f'"{name}" is the name of the loop variable.'
            site.report(Problem(cause, "Pass the value in under another name."))
        if node_class.has_feedback:
            step.feedback = select_keys(body_wires, body.out)
        body_wires |= {name: Feedback(step, name, s.type) for name, s in step.feedback.items()}
        step.body = Scope()
        body_site = replace(site, scope=step.body, loops=(*site.loops, step), guards=())
        body_site = self.bind_body(body, body_wires | loop_variables, body_site)
        step.body.outputs = outputs = self.add_graph(body, body_site)
        for name, initial in step.feedback.items():
            if problem := check_source_type(name, initial.type, outputs[name]):
                site.report(problem)
        return {
            name: add_loop_output(step, name, s.type, site.scope) for name, s in outputs.items()
        }

    def add_switch(
        self, node_class: type[Conditional], spec: NodeSpec, wires: Sources, site: Site
    ) -> Sources:
        step, body, body_wires = self.builder.create_container(node_class, spec, wires, site)
        case = step.settings.get("case", Unknown())
        branches = self.add_nodes(body, replace(self.bind_body(body, body_wires, site), case=case))
        site.scope.steps.append(step)
        if body.out:
            site.report(Problem("a switch has its branches' outputs.", 'Remove its "out".'))
        outputs = bind_branches(step, branches)
        if isinstance(case, Constant):
            with site.report_errors():
                node_class.model_construct(case=str(case.value)).select_branch(step.branches)
        return outputs


def _get_forwarded_sources(spec: NodeSpec, parameters: Parameters, site: Site) -> Sources:
    names = get_forwarded_parameters(spec, parameters)
    return {name: site.parameters.get(name, Unknown()) for name in names}
