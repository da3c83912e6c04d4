"""Components: meta-nodes that the user saved to the palette."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cogloom.engine.document import meta_nodes
from cogloom.engine.document.analysis import WorkflowAnalysis
from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.json_writer import dump_json
from cogloom.engine.document.relocation import create_bundle_relocator
from cogloom.engine.document.tree import Json, omit_keys, set_entry
from cogloom.engine.errors import CogloomError, InputError
from cogloom.engine.model.workflow import WORKFLOW_FORMAT
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.planning.plan import Constant
from cogloom.engine.utils.atomic_write import write_atomically
from cogloom.engine.utils.user_directories import get_config_directory, open_config_subdirectory

_SUBDIRECTORY = "meta-nodes"


def get_component_path(title: str) -> Path:
    stem = re.sub(r"\W+", "-", title.lower()).strip("-")[:80]
    if not stem:
        raise InputError(f'"{title}" is not a valid component name.', "Use letters or digits.")
    return get_config_directory() / _SUBDIRECTORY / f"{stem}.json"


def save_component(analysis: WorkflowAnalysis, node_path: NodePath, title: str) -> None:
    """Save a meta-node. The `$name`s that it reads from outer scopes become its parameters."""
    info, path = analysis.get_node_info(node_path), get_component_path(title)
    graph = omit_keys(analysis.relocate_graph(node_path, path.parent), meta_nodes.FILE_KEYS)
    referenced_names = meta_nodes.find_referenced_names(analysis, node_path, graph)
    for name in sorted(referenced_names & info.variables.keys() - {*info.parameters}):
        source = info.variables[name]
        if parameter := meta_nodes.make_parameter(source.type):
            if isinstance(source, Constant) and not isinstance(source.value, Path):
                parameter["default"] = source.value
            graph = set_entry(graph, "params", name, parameter)
    relocator = create_bundle_relocator(path.parent)
    graph = relocator.rewrite_paths(graph)
    with open_config_subdirectory(_SUBDIRECTORY):
        relocator.copy_files()
        write_atomically(path, dump_json({"format": WORKFLOW_FORMAT, "title": title, **graph}))


def load_components() -> Iterator[tuple[Json, tuple[str, ...]]]:
    """Yield each component as an inline meta-node, with its migration notices."""
    for path in sorted((get_config_directory() / _SUBDIRECTORY).glob("*.json")):
        with suppress(CogloomError):
            file = WorkflowFile.open(path)
            spec = {"title": file.document.get("title") or path.stem}
            yield meta_nodes.inline_meta_node(spec, file.document), file.migration_notices
