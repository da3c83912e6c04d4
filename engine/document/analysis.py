"""Static analysis of a document: its ports, types, steps and problems, by node path."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from cogloom.engine.document.fingerprints import compute_fingerprints
from cogloom.engine.document.refit import RefitIndex
from cogloom.engine.document.relocation import relocate_graph
from cogloom.engine.document.tree import INPUTS_ID, Json, omit_keys, split_wire
from cogloom.engine.errors import CogloomError, Problem
from cogloom.engine.model.file_access import FileAccess
from cogloom.engine.model.workflow import NodeSpec, Parameter
from cogloom.engine.model.workflow_file import (
    WorkflowSource,
    is_file_reference,
    to_absolute_path,
    validate_workflow,
)
from cogloom.engine.node import Conditional, Template
from cogloom.engine.planning.forwarding import (
    Parameters,
    get_forwarded_parameters,
    get_workflow_parameters,
)
from cogloom.engine.planning.outline import NodePath, OutlineEntry
from cogloom.engine.planning.plan import Constant, LoopItem, Source, Step, Unknown
from cogloom.engine.planning.planner import build_outline
from cogloom.engine.planning.trust import find_untrusted_scripts
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.port_types import SCALAR_TYPES, PortType


@dataclass(frozen=True)
class DocumentLocation:
    """A document's base directory and file, and the other paths that it may read."""

    directory: Path
    name: str = "workflow"
    file: Path | None = None
    allowed_paths: Sequence[Path] = ()

    def make_source(self, document: Json) -> WorkflowSource:
        source = WorkflowSource(self.name, self.directory, validate_workflow(document, self.name))
        return replace(source, file=self.file, allowed_paths=list(self.allowed_paths))

    def relocate_document(self, document: Json, target: Path) -> Json:
        """Return `document` with its paths rewritten for a file in the directory `target`."""
        return relocate_graph(self.make_source(document), document, self.directory, target)


def get_parameter_type(parameter: Parameter) -> PortType:
    return load_registry().types.get(parameter.type, Any)


def is_plain_type(port_type: PortType) -> bool:
    return port_type in SCALAR_TYPES.values()


class WorkflowAnalysis:
    """The planner's results for a document, which may contain errors."""

    def __init__(self, document: Json, location: DocumentLocation) -> None:
        self.document, self.location = document, location
        self.source = location.make_source(document)
        outline = build_outline(self.source)
        self.node_infos, self.problems = outline.entries, outline.problems
        self.missing_parameters = outline.plan.missing_parameters
        self.access = outline.plan.access
        self.find_untrusted_scripts = partial(find_untrusted_scripts, outline.plan)
        self.fingerprints = compute_fingerprints(outline.plan)
        self.runnable_steps = set(outline.prune_plan().root.iter_steps())
        self.steps_under: dict[NodePath, list[Step]] = defaultdict(list)
        self.problems_under: dict[NodePath, list[tuple[NodePath, Problem]]] = defaultdict(list)
        for step in self.fingerprints:
            for depth in range(len(step.path) + 1):
                self.steps_under[step.path[:depth]].append(step)
        for path, info in self.node_infos.items():
            for depth in range(len(path) + 1) if info.problems else ():
                self.problems_under[path[:depth]] += [(path, problem) for problem in info.problems]
        self._meta_node_documents: dict[str, Json] = {}

    def get_node_info(self, path: NodePath) -> OutlineEntry:
        """Return an empty entry for a node inside a container that cannot be planned."""
        return self.node_infos.get(path) or OutlineEntry()

    def locate_graph(self, path: NodePath) -> tuple[Json, Path]:
        """Return the graph at `path`, following each `use`, and its base directory."""
        graph, directory = self.document, self.source.directory
        for node_id in path:
            spec = graph["nodes"][node_id]
            if spec.get("use") is None:
                graph = spec["body"]
            else:
                key, meta_node, directory = self.source.load_meta_node(spec["use"], directory)
                if key not in self._meta_node_documents:
                    self._meta_node_documents[key] = meta_node.to_json()
                graph = self._meta_node_documents[key]
        return graph, directory

    def get_graph(self, path: NodePath) -> Json:
        return self.locate_graph(path)[0]

    def relocate_graph(self, path: NodePath, target: Path) -> Json:
        """Return the graph at `path`, with its paths rewritten for a file in `target`."""
        return relocate_graph(self.source, *self.locate_graph(path), target)

    def get_spec(self, path: NodePath) -> Json:
        spec: Json = self.get_graph(path[:-1])["nodes"][path[-1]]
        return spec

    def has_body(self, path: NodePath) -> bool:
        try:
            return self.get_graph(path) is not None
        except KeyError, TypeError, CogloomError:
            return False

    def find_shared_meta_node(self, path: NodePath) -> str | None:
        """Return the outermost `use` on `path`, or None if the graph is part of the document."""
        specs = (self.get_spec(path[: depth + 1]) for depth in range(len(path)))
        return next((spec["use"] for spec in specs if spec.get("use")), None)

    def is_switch(self, path: NodePath) -> bool:
        node_class = self.get_node_info(path).node_class
        return node_class is not None and issubclass(node_class, Conditional)

    def get_template_class(self, path: NodePath) -> type[Template] | None:
        node_class = self.get_node_info(path).node_class
        return node_class if node_class and issubclass(node_class, Template) else None

    def get_required_outputs(self, path: NodePath) -> dict[str, PortType]:
        """Return the outputs that the graph at `path` must declare, as a Study's body must."""
        template = self.get_template_class(path)
        ports = template.BodyOutputs.get_ports() if template else {}
        return {name: port.type for name, port in ports.items()}

    def get_enclosing_loops(self, path: NodePath) -> list[Step]:
        """Return the loops that repeat the graph at `path`, outermost first."""
        paths = (path[: depth + 1] for depth in range(len(path)))
        steps = (step for p in paths for step in self.steps_under[p] if step.body_path == p)
        # A Study's body is planned twice. Only its first expansion is displayed.
        first_steps: dict[NodePath, Step] = {}
        for step in steps:
            first_steps.setdefault(step.path, step)
        return [step for step in first_steps.values() if step.body]

    def get_step(self, path: NodePath) -> Step | None:
        return next((step for step in self.steps_under[path] if step.path == path), None)

    def get_inputs(self, path: NodePath) -> dict[str, tuple[PortType, bool]]:
        """Return `(type, is_required)` for each input port and setting of a node."""
        info = self.get_node_info(path)
        parameters = {n: (get_parameter_type(p), p.required) for n, p in info.parameters.items()}
        if (node_class := info.node_class) is None:
            return parameters
        fields, types = node_class.model_fields, node_class.get_setting_types()
        settings = {name: (types[name], fields[name].is_required()) for name in types}
        inputs = {**node_class.Inputs.get_ports(), **settings}
        return inputs | omit_keys(parameters, inputs) if self.get_template_class(path) else inputs

    def get_setting_types(self, path: NodePath) -> dict[str, PortType]:
        """Return the types of those inputs of a node that accept a literal value."""
        info = self.get_node_info(path)
        types = dict(info.node_class.get_setting_types()) if info.node_class else {}
        inputs = self.get_inputs(path).items()
        return types | {n: t for n, (t, _) in inputs if n in info.parameters and is_plain_type(t)}

    def get_forwarded_names(self, path: NodePath) -> list[str]:
        if not (spec := self.get_spec(path)).get("forward"):
            return []
        model = NodeSpec.model_validate(omit_keys(spec, ["body"]))
        return list(get_forwarded_parameters(model, self.get_node_info(path).parameters))

    def find_parameter_scope(self, path: NodePath) -> NodePath:
        """Return the innermost meta-node, template or workflow at or above `path`."""
        while path and self.get_node_info(path).node_class and not self.get_template_class(path):
            path = path[:-1]
        return path

    def get_bound_names(self, path: NodePath) -> set[str]:
        """Return the `$name`s that a container defines for its body."""
        info = self.get_node_info(path)
        passed_names = omit_keys(self.get_spec(path).get("in", {}), self.get_inputs(path))
        variables = info.variables.items()
        loop_names = (n for n, s in variables if isinstance(s, LoopItem) and s.loop.path == path)
        template = self.get_template_class(path)
        body_inputs = template.BodyInputs.get_ports() if template else {}
        return {*passed_names, *info.parameters, *loop_names, *body_inputs}

    def iter_input_paths(self, path: NodePath) -> Iterator[Path]:
        """Yield the files and directories that the nodes at or under `path` read."""
        for step in self.steps_under[path]:
            values = (s.value for s in step.settings.values() if isinstance(s, Constant))
            yield from (v for v in values if isinstance(v, Path) and v.is_absolute())
        for node_path in self.node_infos:
            if node_path and node_path[: len(path)] == path:
                use = self.get_spec(node_path).get("use") or ""
                if is_file_reference(use):
                    yield to_absolute_path(use, self.locate_graph(node_path[:-1])[1])

    def find_paths_to_grant(self, target: Path) -> set[Path]:
        """Return the readable input paths that a file in `target` could not read by default."""
        readable = filter(self.access.is_allowed, self.iter_input_paths(()))
        return {path for path in readable if not FileAccess(target).is_allowed(path)}

    def get_sources(self, path: NodePath) -> dict[str, Source]:
        """Return the sources of a node's wired inputs and forwarded parameters."""
        variables = self.get_node_info(self.find_parameter_scope(path[:-1])).variables
        forwarded = {n: variables[n] for n in self.get_forwarded_names(path) if n in variables}
        return forwarded | dict(self.get_node_info(path).wires)

    def resolve_wire(self, graph_path: NodePath, wire: str) -> Source:
        node_id, port = split_wire(wire)
        if node_id == INPUTS_ID:
            return self.get_node_info(graph_path).variables.get(port, Unknown())
        return (self.get_node_info((*graph_path, node_id)).outputs or {}).get(port, Unknown())

    def get_missing_inputs(self, path: NodePath) -> list[str]:
        """Return a node's required inputs and settings that have no wire and no value."""
        settings = self.get_spec(path).get("settings", {})
        provided = {*self.get_sources(path), *(n for n, v in settings.items() if v is not None)}
        inputs = self.get_inputs(path).items()
        return [name for name, (_, is_required) in inputs if is_required and name not in provided]

    def get_parameter_name(self, source: Source | None) -> str | None:
        return self._parameter_names.get(id(source))

    def get_missing_parameters(self, path: NodePath) -> list[str]:
        """Return the workflow parameters that a node reads and that have no value."""
        steps = self.steps_under[path] if self.missing_parameters else ()
        names = (self.get_parameter_name(s) for step in steps for s in step.iter_direct_sources())
        return [name for name in dict.fromkeys(names) if name in self.missing_parameters]

    @cached_property
    def refit_index(self) -> RefitIndex:
        return RefitIndex(self.node_infos, self.fingerprints)

    @cached_property
    def _parameter_names(self) -> Mapping[int, str]:
        return {id(source): name for name, source in self.node_infos[()].variables.items()}

    @cached_property
    def forwarded_parameters(self) -> Parameters:
        """The parameters forwarded to the workflow, as its meta-nodes declare them."""
        workflow = self.source.workflow.model_copy(update={"params": {}})
        return get_workflow_parameters(replace(self.source, workflow=workflow))
