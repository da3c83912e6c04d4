"""Resolves a graph's parameters: those it declares, then those its meta-nodes forward.

Forwarding lets a parameter be declared once, next to the node that it sets.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from cogloom.engine.errors import CogloomError
from cogloom.engine.model.workflow import MAX_NESTING_DEPTH, Graph, NodeSpec, Parameter
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.node import Template
from cogloom.engine.planning.parameters import parse_path
from cogloom.engine.planning.templates import get_template_parameters
from cogloom.engine.plugins.registry import Registry, load_registry
from cogloom.engine.port_types import SCALAR_TYPES

Parameters = Mapping[str, Parameter]


def get_forwarded_parameters(spec: NodeSpec, parameters: Parameters) -> Parameters:
    """Return the scalar `parameters` that a forwarding node neither sets nor wires."""
    return {
        name: parameter
        for name, parameter in parameters.items()
        if spec.forward
        and parameter.type in SCALAR_TYPES
        and name not in spec.settings
        and name not in spec.wires
    }


def get_workflow_parameters(source: WorkflowSource) -> Parameters:
    return ParameterResolver(source).get_parameters(source.workflow, source.directory)


class ParameterResolver:
    def __init__(self, source: WorkflowSource, registry: Registry | None = None) -> None:
        self._source = source
        self._registry = registry or load_registry()
        self._cache: dict[int, Parameters] = {}

    def get_parameters(self, graph: Graph, directory: Path, depth: int = 0) -> Parameters:
        """Return the parameters of a graph whose paths are relative to `directory`."""
        if id(graph) not in self._cache and depth <= MAX_NESTING_DEPTH:
            self._cache[id(graph)] = graph.params  # Ends the recursion if it includes itself.
            parameters = dict(graph.params)
            for name, parameter in self._iter_forwarded(graph, directory, depth + 1):
                parameters.setdefault(name, parameter)
            self._cache[id(graph)] = parameters
        return self._cache.get(id(graph), graph.params)

    def _iter_forwarded(
        self, graph: Graph, directory: Path, depth: int
    ) -> Iterator[tuple[str, Parameter]]:
        for spec in graph.nodes.values():
            node_class = self._registry.nodes.get((spec.type or "").partition("@")[0])
            if node_class and issubclass(node_class, Template):
                yield from get_forwarded_parameters(
                    spec, get_template_parameters(node_class)
                ).items()
            elif spec.type is not None:
                yield from self._iter_forwarded(spec.body, directory, depth) if spec.body else ()
                continue
            if spec.forward:
                # The planner reports an unreadable meta-node, with its location.
                with suppress(CogloomError):
                    parameters = self._get_body_parameters(spec, directory, depth)
                    yield from get_forwarded_parameters(spec, parameters).items()

    def _get_body_parameters(self, spec: NodeSpec, directory: Path, depth: int) -> Parameters:
        if not spec.use:
            return self.get_parameters(spec.body, directory, depth) if spec.body else {}
        _, graph, body_directory = self._source.load_meta_node(spec.use, directory)
        parameters = self.get_parameters(graph, body_directory, depth)
        if body_directory == directory:
            return parameters
        return {name: _resolve_default(p, body_directory) for name, p in parameters.items()}


def _resolve_default(parameter: Parameter, directory: Path) -> Parameter:
    """Resolve a default path against the directory of the file that declares it."""
    if parameter.type != "path" or parameter.default is None:
        return parameter
    return parameter.model_copy(update={"default": str(parse_path(parameter.default, directory))})
