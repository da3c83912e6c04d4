"""Opens a workflow file, a bundled workflow or a bundle as an editable document."""

from pathlib import Path

from cogloom.engine.document.analysis import DocumentLocation
from cogloom.engine.document.file import WorkflowFile
from cogloom.engine.document.json_writer import dump_json
from cogloom.engine.document.meta_nodes import inline_meta_node
from cogloom.engine.document.tree import Json, set_entry, set_key
from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow import MAX_NESTING_DEPTH, WORKFLOW_FORMAT
from cogloom.engine.model.workflow_file import BUNDLE_SUFFIX, WorkflowSource
from cogloom.engine.planning.planner import build_outline
from cogloom.engine.plugins.registry import find_bundled_meta_nodes, find_bundled_workflows
from cogloom.engine.storage.loader import open_workflow


def open_for_editing(path: Path) -> WorkflowFile:
    """Open `path`. A bundled workflow or a bundle opens as an unsaved copy."""
    if path in (*find_bundled_workflows().values(), *find_bundled_meta_nodes().values()):
        return WorkflowFile.open_copy(path)
    if path.suffix.lower() != BUNDLE_SUFFIX:
        return WorkflowFile.open(path)
    bundle = open_workflow(path)
    document = inline_bundled_files(bundle)
    document = DocumentLocation(bundle.directory).relocate_document(document, path.parent)
    return WorkflowFile(
        bundle.name,
        path.parent,
        document,
        dump_json(document),
        allowed_paths=(bundle.directory,),
        migration_notices=tuple(map(str, bundle.notices)),
    )


def inline_bundled_files(source: WorkflowSource) -> Json:
    """Return the document of a bundle, with the bundle's meta-node files inlined."""
    meta_nodes = {key: meta_node.to_json() for key, meta_node in source.meta_nodes.items()}
    build_outline(source)  # Raises if inlining would exceed the node limit.

    def inline_graph(graph: Json, enclosing_uses: tuple[str, ...]) -> Json:
        for node_id, spec in graph.get("nodes", {}).items():
            use = spec.get("use") or ""
            if len(enclosing_uses) > MAX_NESTING_DEPTH or (use and use in enclosing_uses):
                cause = f'"{node_id}" is recursive or nested over {MAX_NESTING_DEPTH} levels deep.'
                raise InputError(cause, "Flatten the workflow and export it again.", source.name)
            spec = inline_meta_node(spec, meta_nodes[use]) if use in meta_nodes else spec
            if spec.get("body"):
                spec = set_key(spec, "body", inline_graph(spec["body"], (*enclosing_uses, use)))
            graph = set_entry(graph, "nodes", node_id, spec)
        return graph

    return inline_graph({"format": WORKFLOW_FORMAT, **source.workflow.to_json()}, ())
