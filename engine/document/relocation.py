"""Rewrites the paths stored in a graph, for when the graph moves to another directory."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from cogloom.engine.document.tree import Json
from cogloom.engine.errors import CogloomError
from cogloom.engine.model.workflow import Graph
from cogloom.engine.model.workflow_file import WorkflowSource, is_file_reference, to_absolute_path
from cogloom.engine.planning.forwarding import ParameterResolver
from cogloom.engine.planning.parameters import parse_path
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.bundle_data import BundleDataRelocator


def format_stored_path(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory` if it is inside, so that the directory can move."""
    if not path.is_relative_to(directory):
        return str(path)
    text = path.relative_to(directory).as_posix()
    # Without the prefix, "kegg" could be read as a catalogue name and "~x" as a home directory.
    return text if parse_path(text, directory) == path else f"./{text}"


def create_bundle_relocator(directory: Path) -> BundleDataRelocator:
    """Return a relocator of bundle data for a workflow that is saved in `directory`."""
    return BundleDataRelocator(directory, partial(format_stored_path, directory=directory))


def relocate_graph(source: WorkflowSource, graph: Json, directory: Path, target: Path) -> Json:
    """Rewrite `graph`, whose paths are relative to `directory`, for a file in `target`."""

    def format_path(text: str, path: Path) -> str:
        return text if text.startswith("~") else format_stored_path(path, target)

    def format_use(use: str) -> str:
        return format_path(use, to_absolute_path(use, directory)) if is_file_reference(use) else use

    if directory == target:
        return graph
    return rewrite_paths(source, graph, directory, format_path, format_use)


def rewrite_paths(
    source: WorkflowSource,
    graph: Json,
    directory: Path,
    format_path: Callable[[str, Path], str],
    format_use: Callable[[str], str],
) -> Json:
    """Replace every path default, path setting and `use` in `graph` and in its inline bodies.

    `format_path` receives the stored text and the path resolved against `directory`.
    Catalogue names and invalid values are left unchanged.
    """

    def rewrite_value(value: Any) -> Any:
        try:
            path = parse_path(value, directory)
        except CogloomError:
            return value
        return format_path(value, path) if path.is_absolute() else value

    def rewrite_parameter(parameter: Json) -> Json:
        if parameter["type"] != "path" or "default" not in parameter:
            return parameter
        return parameter | {"default": rewrite_value(parameter["default"])}

    def rewrite_node(spec: Json) -> Json:
        changes: Json = {"body": rewrite_graph(spec["body"])} if spec.get("body") else {}
        if spec.get("use"):
            changes["use"] = format_use(spec["use"])
        if settings := spec.get("settings"):
            names = _find_path_settings(source, spec, directory)
            paths = {name: rewrite_value(settings[name]) for name in settings if name in names}
            changes["settings"] = settings | paths
        return spec | changes

    def rewrite_graph(graph: Json) -> Json:
        sections = {
            "params": {name: rewrite_parameter(p) for name, p in graph.get("params", {}).items()},
            "nodes": {name: rewrite_node(spec) for name, spec in graph.get("nodes", {}).items()},
        }
        return graph | {key: section for key, section in sections.items() if section}

    return rewrite_graph(graph)


def _find_path_settings(source: WorkflowSource, spec: Json, directory: Path) -> set[str]:
    names: set[str] = set()
    # The planner reports an unknown node type or an unreadable meta-node.
    with suppress(CogloomError):
        if spec.get("type"):
            setting_types = load_registry().resolve_type_tag(spec["type"]).get_setting_types()
            names |= {name for name, port_type in setting_types.items() if port_type is Path}
        body = Graph.model_validate(spec.get("body") or {})
        if spec.get("use"):
            _, body, directory = source.load_meta_node(spec["use"], directory)
        parameters = ParameterResolver(source).get_parameters(body, directory)
        names |= {name for name, parameter in parameters.items() if parameter.type == "path"}
    return names
