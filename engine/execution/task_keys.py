"""Derives the seed and the cache key of a task."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cogloom.engine.context import Context
from cogloom.engine.node import Marker, Node
from cogloom.engine.plugins.dependencies import compute_class_digest, compute_script_digest
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.storage.serialization import SerializedValue, encode_json_item
from cogloom.engine.utils.hashing import compute_sha256

_encode_json = json.JSONEncoder(default=encode_json_item, sort_keys=True).encode


def _hash_items(*items: Any) -> str:
    return compute_sha256(_encode_json(items).encode())


def derive_seed(workflow_seed: int, labels: Sequence[int | str], node_id: str) -> int:
    """Return a task's seed. It omits container ids, so regrouping nodes changes no result."""
    return int(_hash_items(workflow_seed, labels, node_id)[:32], 16)


def compute_task_key(
    node: Node, inputs: Mapping[str, Any], file_digests: Mapping[Path, str], seed: int | None
) -> str:
    """Hash everything that the task's result depends on."""
    settings = {
        name: _identify_path(value, file_digests) if isinstance(value, Path) else value
        for name, value in vars(node).items()
    }
    scripts = (getattr(node, name) for name in node.get_marked_settings(Marker.CODE))
    code_digests = [_compute_code_digest(type(node)), *map(compute_script_digest, scripts)]
    return _hash_items(node.get_type_tag(), code_digests, settings, inputs, seed)


def _identify_path(path: Path, file_digests: Mapping[Path, str]) -> list[object]:
    """Identify `path` by name and content, so that moving its parent keeps the cache valid."""
    files = (file for file in file_digests if path in file.parents)
    children = {file.relative_to(path).as_posix(): file_digests[file] for file in files}
    return [path.name, file_digests.get(path, children)]


@cache
def _compute_code_digest(node_class: type[Node]) -> str:
    """Hash the node's dependencies, and those of the engine code that every result passes."""
    plugin = load_registry().plugins.get(node_class.__name__)
    return _hash_items(plugin, *map(compute_class_digest, (node_class, Context, SerializedValue)))
