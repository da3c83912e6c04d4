"""Inlines meta-nodes, and collapses nodes into a meta-node. Neither changes any result."""

from collections.abc import Collection

import networkx as nx

from cogloom.engine.document import edits, tree
from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.names import get_node_title, make_unique_name
from cogloom.engine.document.relocation import relocate_graph
from cogloom.engine.document.tree import Json, omit_keys, set_entry, set_key, set_or_omit_key
from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.port_types import PortType, format_type
from cogloom.engine.utils.formatting import format_list

FILE_KEYS = ("$schema", "format", "version", "title", "seed")
"""Top-level keys of a workflow file that are not valid in an inline body."""


def inline_meta_node(spec: Json, workflow: Json) -> Json:
    """Replace the `use` of `spec` with `workflow` as an inline body."""
    spec = set_key(omit_keys(spec, ["use"]), "title", get_node_title(spec))
    return set_key(spec, "body", omit_keys(workflow, FILE_KEYS))


def inline_along_path(source: WorkflowSource, document: Json, path: NodePath) -> Json:
    """Inline every `use` on `path`, so that the graph at `path` can be edited."""
    for depth in range(1, len(path) + 1):
        spec = tree.get_node(document, path[:depth])
        if spec.get("use") is not None:
            _, meta_node, directory = source.load_meta_node(spec["use"], source.directory)
            graph = relocate_graph(source, meta_node.to_json(), directory, source.directory)
            document = tree.replace_node(document, path[:depth], inline_meta_node(spec, graph))
    return document


def make_parameter(port_type: PortType) -> Json:
    """Return a parameter declaration, or `{}` if the format has no name for `port_type`."""
    type_name = format_type(port_type)
    return {"type": type_name} if type_name in load_registry().types else {}


def find_referenced_names(analysis: WorkflowAnalysis, path: NodePath, graph: Json) -> set[str]:
    """Return the `$name`s of `graph` that its wires and its inline bodies refer to."""
    names = {wire[1:] for wire, _, _ in edits.iter_wires(graph) if wire.startswith("$")}
    for node_id, spec in graph.get("nodes", {}).items():
        names |= find_captured_names(analysis, (*path, node_id), spec)
    return names


def find_captured_names(analysis: WorkflowAnalysis, path: NodePath, spec: Json) -> set[str]:
    """Return the `$name`s that a node's inline body reads from the enclosing scope."""
    if not spec.get("body"):
        return set()
    return find_referenced_names(analysis, path, spec["body"]) - analysis.get_bound_names(path)


def collapse_nodes(
    analysis: WorkflowAnalysis, path: NodePath, graph: Json, node_ids: Collection[str], new_id: str
) -> Json:
    """Replace `node_ids` in `graph`, which is at `path`, with the inline meta-node `new_id`."""
    dependencies = edits.build_dependency_graph(graph)
    downstream = {n for node_id in node_ids for n in nx.descendants(dependencies, node_id)}
    upstream = {n for node_id in node_ids for n in nx.ancestors(dependencies, node_id)}
    if between := sorted((downstream & upstream) - set(node_ids)):
        cause = f"{format_list(between)} would be both upstream and downstream of the meta-node."
        raise InputError(cause, "Add the listed nodes to the selection.")
    if analysis.is_switch(path) and len(node_ids) > 1:
        raise InputError("each node in a switch is a branch.", "Collapse one node at a time.")

    variables = analysis.get_node_info(path).variables
    inputs: dict[str, str] = {}  # The meta-node's port names, by wire.
    outputs: dict[str, str] = {}
    for wire, target, _ in edits.iter_wires(graph):
        source, port = tree.split_wire(wire)
        if target in node_ids and source not in (*node_ids, tree.INPUTS_ID) and wire not in inputs:
            inputs[wire] = make_unique_name(port, {*variables, *inputs.values()})
        elif target not in node_ids and source in node_ids and wire not in outputs:
            outputs[wire] = make_unique_name(port, outputs.values())
    nodes = {node_id: spec for node_id, spec in graph["nodes"].items() if node_id in node_ids}
    if not outputs:
        # Export the outputs of the sink nodes, which would otherwise be inaccessible.
        for node_id in (n for n in nodes if not dependencies.out_degree(n)):
            for port in analysis.get_node_info((*path, node_id)).outputs or {}:
                outputs[f"{node_id}.{port}"] = make_unique_name(port, outputs.values())

    body = edits.replace_wires({"nodes": nodes}, {w: f"${name}" for w, name in inputs.items()})
    body = set_or_omit_key(body, "out", {name: wire for wire, name in outputs.items()})
    for wire, name in inputs.items():
        if parameter := make_parameter(analysis.resolve_wire(path, wire).type):
            body = set_entry(body, "params", name, parameter)
    positions = {node_id: graph["layout"][node_id] for node_id in nodes}
    spec: Json = {"body": set_key(body, "layout", positions)}
    spec = set_or_omit_key(spec, "in", {name: wire for wire, name in inputs.items()})
    if any(node.get("forward") for node in tree.walk_nodes(body)):
        spec = set_key(spec, "forward", True)
    graph = edits.replace_wires(graph, {w: f"{new_id}.{name}" for w, name in outputs.items()})
    top_left = [min(axis) for axis in zip(*positions.values(), strict=True)]
    return edits.add_node(edits.remove_nodes(graph, node_ids), new_id, spec, top_left)
