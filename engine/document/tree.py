"""Accessors and copy-on-write updates for a document, which is a workflow file's parsed JSON.

A document is never mutated. An update copies the dicts on the path to the change.
"""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from cogloom.engine.planning.outline import NodePath

Json = dict[str, Any]

INPUTS_ID, OUTPUTS_ID = "$in", "$out"
"""Pseudo node ids of a graph's inputs and outputs, used as keys of its `layout`."""

_KEY_ORDER = [
    *("format", "type", "use", "forward", "bypass", "title", "default", "choices", "help", "group"),
    *("seed", "params", "settings", "in", "body", "nodes", "out", "notes", "layout"),
]


def omit_keys(mapping: Mapping[str, Any], keys: Container[str]) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}


def set_key(parent: Mapping[str, Any], key: str, value: Any) -> Json:
    """Set `key` in a workflow, node or parameter. A new key is inserted in canonical order."""
    if key in parent:
        return {**parent, key: value}
    later_keys = _KEY_ORDER[_KEY_ORDER.index(key) :]
    items = list(parent.items())
    index = next((i for i, (other, _) in enumerate(items) if other in later_keys), len(items))
    return dict([*items[:index], (key, value), *items[index:]])


def set_or_omit_key(parent: Mapping[str, Any], key: str, value: Json | str) -> Json:
    """Like `set_key`, but remove `key` if its value becomes empty. `nodes` is never removed."""
    if value == parent.get(key, value) and not value:
        return dict(parent)
    return set_key(parent, key, value) if value or key == "nodes" else omit_keys(parent, [key])


def set_entry(parent: Mapping[str, Any], section: str, name: str, value: Any) -> Json:
    return set_key(parent, section, {**parent.get(section, {}), name: value})


def remove_entries(parent: Mapping[str, Any], section: str, names: Container[str]) -> Json:
    return set_or_omit_key(parent, section, omit_keys(parent.get(section, {}), names))


def get_node(graph: Json, node_path: NodePath) -> Json:
    spec: Json = get_graph(graph, node_path[:-1])["nodes"][node_path[-1]]
    return spec


def get_graph(graph: Json, graph_path: NodePath) -> Json:
    for node_id in graph_path:
        graph = graph["nodes"][node_id]["body"]
    return graph


def replace_graph(graph: Json, graph_path: NodePath, replacement: Json) -> Json:
    if not graph_path:
        return replacement
    spec = graph["nodes"][graph_path[0]]
    body = replace_graph(spec["body"], graph_path[1:], replacement)
    return set_entry(graph, "nodes", graph_path[0], set_key(spec, "body", body))


def replace_node(graph: Json, node_path: NodePath, spec: Json) -> Json:
    parent = set_entry(get_graph(graph, node_path[:-1]), "nodes", node_path[-1], spec)
    return replace_graph(graph, node_path[:-1], parent)


def walk_nodes(graph: Json) -> Iterator[Json]:
    """Yield the spec of every node in `graph` and in its inline bodies, depth first."""
    for spec in graph.get("nodes", {}).values():
        yield spec
        yield from walk_nodes(spec.get("body") or {})


def split_wire(wire: str) -> tuple[str, str]:
    """Return a wire's source node id and port. The source node of `$name` is `INPUTS_ID`."""
    node_id, _, port = wire.partition(".")
    return (INPUTS_ID, wire[1:]) if wire.startswith("$") else (node_id, port)


def join_wire(node_id: str, port: str) -> str:
    return f"${port}" if node_id == INPUTS_ID else f"{node_id}.{port}"
