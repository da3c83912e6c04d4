"""Identifies a stored graph by what it computes, ignoring titles, help text, notes and layout."""

import json
from collections.abc import Collection

from cogloom.engine.migrations import JsonObject, parse_tag
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.utils.hashing import compute_sha256


def compute_graph_digest(graph: JsonObject, embedded: Collection[str] = ()) -> str:
    """The digests of released meta-nodes are stored, so this definition must never change.

    `embedded` lists `use` values that refer to stored copies, not to bundled meta-nodes.
    """
    parameters = {
        name: {key: value for key, value in parameter.items() if key != "help"}
        for name, parameter in graph.get("params", {}).items()
    }
    nodes = {
        node_id: [
            parse_tag(spec.get("type") or ""),
            compute_content_digest(spec, embedded),
            spec.get("forward", False),
            spec.get("settings", {}),
            spec.get("in", {}),
            *(["bypass"] if spec.get("bypass") else []),
        ]
        for node_id, spec in graph.get("nodes", {}).items()
    }
    text = json.dumps([parameters, nodes, graph.get("out", {})], sort_keys=True)
    return compute_sha256(text.encode())[:16]


def compute_content_digest(spec: JsonObject, embedded: Collection[str] = ()) -> str:
    """Digest a node's `body` or `use`. A released meta-node matches its unedited inline copy."""
    if spec.get("body") is not None:
        return compute_graph_digest(spec["body"], embedded)
    use = spec.get("use") or ""
    released = load_registry().migrations.released_digests
    return released.get(parse_tag(use), use) if use not in embedded else use
