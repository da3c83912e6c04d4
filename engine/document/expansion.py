"""Replaces an inline meta-node with the nodes of its body, without changing any result."""

from collections.abc import Collection, Mapping

from cogloom.engine.document import edits, tree
from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.meta_nodes import find_captured_names
from cogloom.engine.document.names import make_unique_name
from cogloom.engine.document.tree import Json, remove_entries, set_entry, set_key, set_or_omit_key
from cogloom.engine.errors import InputError
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Constant


def expand_meta_node(
    analysis: WorkflowAnalysis, path: NodePath, positions: Mapping[str, edits.Coordinates]
) -> tuple[Json, list[str]]:
    """Return the document with the meta-node at `path` expanded, and the new node ids."""
    document, meta_node = analysis.document, analysis.get_spec(path)
    parent_path, meta_node_id = path[:-1], path[-1]
    if analysis.is_switch(parent_path):
        raise InputError(f'"{meta_node_id}" is a branch of a switch.', "Open it to edit it.")
    forwarded_names = analysis.get_forwarded_names(path)
    body = _wire_forwarded_parameters(analysis, path, meta_node["body"], forwarded_names)
    # Each `$name` of the body is replaced by an outer wire or by a constant.
    outer_wires, constants = dict(meta_node.get("in", {})), dict[str, Json]()
    for name, parameter in analysis.get_node_info(path).parameters.items():
        source = analysis.get_sources(path).get(name)
        is_null = isinstance(source, Constant) and source.value is None
        if source is None or (is_null and parameter.default is not None):
            outer_wires.pop(name, None)
            setting = meta_node.get("settings", {}).get(name)
            value = parameter.default if setting is None else setting
            constants[name] = {"type": parameter.type, "default": value}
        elif name in forwarded_names and name in body.get("params", {}):
            document = _declare_parameter(analysis, document, parent_path, name)

    graph = tree.get_graph(document, parent_path)
    used_ids, new_ids = set(graph["nodes"]) - {meta_node_id}, dict[str, str]()
    # Seeds derive from node ids, so ids that do not collide are assigned first and kept.
    for node_id in sorted(body.get("nodes", {}), key=used_ids.__contains__):
        used_ids.add(new_ids.setdefault(node_id, make_unique_name(node_id, used_ids)))

    def translate_wire(wire: str) -> str:
        source_id, port = tree.split_wire(wire)
        if source_id == tree.INPUTS_ID:
            return str(outer_wires.get(port, wire))
        return f"{new_ids.get(source_id, source_id)}.{port}"

    outputs = {f"{meta_node_id}.{n}": translate_wire(w) for n, w in body.get("out", {}).items()}
    graph = remove_entries(edits.replace_wires(graph, outputs), "nodes", [meta_node_id])
    graph = remove_entries(graph, "layout", [meta_node_id])
    for node_id, spec in body.get("nodes", {}).items():
        node_path = (*path, node_id)
        captured_names = find_captured_names(analysis, node_path, spec)
        wires = {name: f"${name}" for name in sorted(captured_names & outer_wires.keys())}
        if conflicts := wires.keys() & analysis.get_setting_types(node_path).keys():
            cause = f'"${min(conflicts)}" conflicts with a setting of "{node_id}".'
            raise InputError(cause, "Keep the meta-node collapsed.")
        spec = set_or_omit_key(spec, "in", spec.get("in", {}) | wires)
        input_names = analysis.get_inputs(node_path) if spec.get("body") else spec.get("in", {})
        spec = _substitute_constants(spec, constants, captured_names, input_names)
        wires = {port: translate_wire(wire) for port, wire in spec.get("in", {}).items()}
        spec = set_or_omit_key(spec, "in", wires)
        graph = edits.add_node(graph, new_ids[node_id], spec, positions[node_id])
    for note_id, note in body.get("notes", {}).items():
        graph = set_entry(graph, "notes", make_unique_name(note_id, graph.get("notes", {})), note)
    return tree.replace_graph(document, parent_path, graph), list(new_ids.values())


def _wire_forwarded_parameters(
    analysis: WorkflowAnalysis, path: NodePath, graph: Json, excluded_names: Collection[str]
) -> Json:
    """Replace parameter forwarding in `graph` with explicit wires, except for `excluded_names`."""
    for node_id, spec in graph.get("nodes", {}).items():
        node_path = (*path, node_id)
        if spec.get("body") and analysis.find_parameter_scope(node_path) != node_path:
            body = _wire_forwarded_parameters(analysis, node_path, spec["body"], excluded_names)
            spec = set_key(spec, "body", body)
        for name in analysis.get_forwarded_names(node_path):
            spec = spec if name in excluded_names else set_entry(spec, "in", name, f"${name}")
        graph = set_entry(graph, "nodes", node_id, spec)
    return graph


def _substitute_constants(
    spec: Json, constants: Mapping[str, Json], captured: set[str], input_names: Collection[str]
) -> Json:
    """Replace `$name`s with `constants`: settings for `input_names`, else body parameters."""
    body_parameters = {name: constants[name] for name in sorted(captured & constants.keys())}
    for port, wire in spec.get("in", {}).items():
        if wire.startswith("$") and (constant := constants.get(wire[1:])):
            spec = remove_entries(spec, "in", [port])
            if port not in input_names:
                body_parameters[port] = constant
            elif constant["default"] is not None or spec.get("forward"):
                spec = set_entry(spec, "settings", port, constant["default"])
    for name, parameter in body_parameters.items():
        spec = set_key(spec, "body", set_entry(spec["body"], "params", name, parameter))
        if spec.get("forward"):
            spec = set_entry(spec, "settings", name, parameter["default"])
    return spec


def _declare_parameter(
    analysis: WorkflowAnalysis, document: Json, path: NodePath, name: str
) -> Json:
    """Declare the forwarded parameter `name` in the parameter scope of `path`."""
    scope_path = analysis.find_parameter_scope(path)
    graph = tree.get_graph(document, scope_path)
    if name in graph.get("params", {}):
        return document
    parameter = analysis.get_node_info(scope_path).parameters[name].to_json()
    return tree.replace_graph(document, scope_path, set_entry(graph, "params", name, parameter))
