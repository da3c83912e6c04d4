"""Queries on stored graphs, for migrations that restructure a workflow."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count

from cogloom.engine.migrations import JsonObject, parse_tag
from cogloom.engine.model.graph_digest import compute_graph_digest
from cogloom.engine.model.json_parsing import read_json
from cogloom.engine.model.migration import migrate_workflow
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, load_registry

# Edited inline copies have the structure of format 1, so they are compared with that structure.
_FORMAT_1_PARTS = {"cognet-selection": ["pathway-groups", "rank-groups"]}


def get_source_node(wire: str) -> str:
    return wire.partition(".")[0]


def get_unused_name(name: str, used_names: Collection[str]) -> str:
    candidates = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


def find_upstream(graph: JsonObject, wires: Iterable[str], stop: Collection[str] = ()) -> list[str]:
    """Return the nodes that `wires` depend on, in file order, without entering those in `stop`."""
    nodes, visited, pending = graph["nodes"], set(), list(wires)
    while pending:
        node_id = get_source_node(pending.pop())
        if node_id in nodes and node_id not in visited and node_id not in stop:
            visited.add(node_id)
            pending += nodes[node_id].get("in", {}).values()
    return [node_id for node_id in nodes if node_id in visited]


def find_consumers(graph: JsonObject, node_ids: Collection[str]) -> set[str]:
    """Return the nodes wired to any of `node_ids`. An empty id stands for the graph's outputs."""
    inputs = {node_id: spec.get("in", {}) for node_id, spec in graph["nodes"].items()}
    return {
        consumer
        for consumer, wires in (inputs | {"": graph.get("out", {})}).items()
        if any(get_source_node(wire) in node_ids for wire in wires.values())
    }


def remove_unused_nodes(graph: JsonObject, node_ids: Collection[str]) -> None:
    """Remove those of `node_ids` that no remaining node or graph output depends on."""
    retained = [spec.get("in", {}) for n, spec in graph["nodes"].items() if n not in node_ids]
    wires = [wire for wires in (*retained, graph.get("out", {})) for wire in wires.values()]
    for node_id in set(node_ids).difference(find_upstream(graph, wires)):
        del graph["nodes"][node_id]
        graph.get("layout", {}).pop(node_id, None)


def find_free_names(specs: Iterable[JsonObject]) -> set[str]:
    """Return the `$name`s that nodes, or the bodies in them, read from the enclosing graph."""
    names = set()
    for spec in specs:
        names |= {wire[1:] for wire in spec.get("in", {}).values() if wire.startswith("$")}
        if body := spec.get("body"):
            node_class = load_registry().nodes.get(parse_tag(spec.get("type") or "")[0])
            bound = {*body.get("params", {}), *spec.get("in", {})}
            bound.add(getattr(node_class, "variable", ""))
            inner = [*body.get("nodes", {}).values(), {"in": body.get("out", {})}]
            names |= find_free_names(inner) - bound
    return names


def describe_difference(validated: JsonObject, final: JsonObject) -> str:
    """Describe how two copies of a method differ. Return an empty string if they are equal."""
    if compute_graph_digest(validated) == compute_graph_digest(final):
        return ""
    first, second = (
        set(_iter_properties(migrate_workflow({"format": WORKFLOW_FORMAT, **graph}, "").document))
        for graph in (validated, final)
    )
    sentences = [
        f"{label}: {', '.join(sorted(properties))}."
        for label, properties in (("Kept", first - second), ("Discarded", second - first))
        if properties
    ]
    return " ".join(sentences) or "The copies differed in their wiring."


def _iter_properties(graph: JsonObject) -> Iterator[str]:
    """Yield a graph's nodes, settings and parameter defaults, at every depth."""
    for name, parameter in graph.get("params", {}).items():
        if "default" in parameter:
            yield f"{name} = {json.dumps(parameter['default'])}"
    for node_id, spec in graph.get("nodes", {}).items():
        if spec.get("type"):
            yield f'{parse_tag(spec["type"])[0]} "{node_id}"'
        for name, value in spec.get("settings", {}).items():
            yield f"{node_id}.{name} = {json.dumps(value)}"
        use = spec.get("use") or ""
        for name in _FORMAT_1_PARTS.get(parse_tag(use)[0], [use] if use else []):
            path = find_bundled_meta_nodes().get(parse_tag(name)[0])
            yield from _iter_properties(read_json(path, [])) if path else [f'meta-node "{name}"']
        yield from _iter_properties(spec.get("body") or {})
