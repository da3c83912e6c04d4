"""Builds a workflow document through method calls. It is validated when it is checked or run."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Literal

from cogloom.engine.document import edits, tree
from cogloom.engine.document.meta_nodes import inline_along_path
from cogloom.engine.document.names import make_unique_name
from cogloom.engine.document.tree import Json, remove_entries, set_entry
from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow_file import WorkflowSource, is_file_reference, to_absolute_path
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.plugins.registry import (
    find_bundled_meta_nodes,
    format_meta_node_tag,
    load_registry,
)
from cogloom.engine.utils.formatting import suggest_name
from cogloom.workflows._objects import is_input_object, write_object

# Keeps a wire passed into a container apart from the container's own settings and variables.
_PASSED_PREFIX = "outer_"


class _Required:
    def __repr__(self) -> str:
        return "<required>"


_REQUIRED = _Required()


def _replace_text(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replace_text(item, old, new) for key, item in value.items()}
    return new if isinstance(value, str) and value == old else value


@dataclass(eq=False)
class Draft:
    """The mutable state that a `Flow` shares with its bodies."""

    document: Json
    origin: WorkflowSource
    allowed_paths: list[Path] = field(default_factory=list)
    object_files: list[Path] = field(default_factory=list)
    """The temporary files of the settings that were given as objects."""

    def add_object(self, value: Any, name: str) -> Path:
        directory = Path(tempfile.mkdtemp()).resolve()
        weakref.finalize(self, shutil.rmtree, directory, ignore_errors=True)
        self.object_files.append(path := write_object(value, directory, name))
        return path

    def store_objects(self, directory: Path) -> None:
        """Copy the files of objects into new subdirectories of `directory`, and refer to those."""
        for path in self.object_files:
            if _replace_text(self.document, str(path), "") != self.document:
                target = next(x for n in count(1) if not (x := directory / str(n)).exists())
                try:
                    shutil.copytree(path.parent, target)
                except OSError as error:
                    raise InputError(
                        f"cannot write {target}: {error}", "Save it elsewhere."
                    ) from error
                self.document = _replace_text(self.document, str(path), str(target / path.name))

    def copy_origin(self) -> WorkflowSource:
        """Return a copy of `origin`, so that meta-node files are read again on each use."""
        meta_nodes, problems = dict(self.origin.meta_nodes), list(self.origin.problems)
        source = replace(self.origin, meta_nodes=meta_nodes, problems=problems)
        return replace(source, allowed_paths=self.allowed_paths)


@dataclass(frozen=True)
class Wire:
    """A reference to a node's output or to a `$name`.

    Get one from `step["port"]`, `Graph.name` or `Graph.parameter`. It is valid in its own
    graph and in every body nested in that graph.
    """

    graph: Graph
    text: str


@dataclass(frozen=True)
class Step:
    """A node in a graph, as returned by `Graph.add` or `graph["id"]`.

    `step["port"]` is a `Wire` from one of its outputs.

    Attributes
    ----------
    graph : Graph
        The graph that contains the node.
    id : str
        The node's id, unique in `graph`.
    """

    graph: Graph
    id: str

    def __getitem__(self, port: str) -> Wire:
        return Wire(self.graph, tree.join_wire(self.id, port))

    @property
    def body(self) -> Graph:
        """The graph inside a loop, a switch, a study or a meta-node.

        Editing the body of a bundled meta-node, or of one in another file, edits a copy that is
        stored in this workflow.

        Raises
        ------
        InputError
            If the node has no body.
        """
        if self.graph._get_json()["nodes"][self.id].keys().isdisjoint(("body", "use")):
            remedy = "Only loops, switches, studies and meta-nodes have one."
            raise InputError(f'the node "{self.id}" has no body.', remedy)
        return Graph(self.graph._draft, (*self.graph._path, self.id))

    def set(self, /, **values: Any) -> None:
        """Set or wire the node's settings and inputs, replacing their previous values.

        Parameters
        ----------
        **values : Wire, Path or JSON-compatible value
            By setting or input name. A `Wire` is connected, and any other value is stored as a
            setting. A `Path` is made absolute, and the workflow is allowed to read it. A path
            setting also accepts the objects that `Flow.run` does.

        Raises
        ------
        InputError
            If a wire comes from a graph that does not enclose the node.
        """
        for name, value in values.items():
            section, other = ("in", "settings") if isinstance(value, Wire) else ("settings", "in")
            if is_input_object(value) and self._accepts_path(name):
                stored_value = self.graph._serialize_value(
                    self.graph._draft.add_object(value, self.id)
                )
            else:
                stored_value = self.graph._serialize_value(value)
            spec = remove_entries(self.graph._get_json()["nodes"][self.id], other, [name])
            self.graph._set_entry("nodes", self.id, set_entry(spec, section, name, stored_value))

    def _accepts_path(self, setting: str) -> bool:
        """A meta-node has no parameter that takes a dict or a series, other than a path."""
        tag = self.graph._get_json()["nodes"][self.id].get("type", "")
        node_class = load_registry().nodes.get(tag.partition("@")[0])
        return not node_class or node_class.get_setting_types().get(setting, Path) is Path


class Graph:
    """The nodes of a workflow or of a container's body.

    Get one from `Step.body`; a `Flow` is also a `Graph`. `graph["id"]` is an existing `Step`.
    """

    def __init__(self, draft: Draft, path: NodePath = ()) -> None:
        self._draft, self._path = draft, path

    def add(self, kind: str, id: str | None = None, **values: Any) -> Step:
        """Add a node.

        Parameters
        ----------
        kind : str
            A node type such as "TTest", the name of a bundled meta-node such as "read-data", or
            the path of a meta-node's `.json` file. The parameters of a meta-node or a study that
            `values` does not set become parameters of the workflow.
        id : str, optional
            The node's id. The default is `kind` in lower case, numbered if it is already in use.
        **values
            Settings and wires, as for `Step.set`.

        Returns
        -------
        Step

        Raises
        ------
        InputError
            If `kind` is unknown or `id` is already in use.
        """
        if kind in find_bundled_meta_nodes():
            spec: Json = {"use": format_meta_node_tag(kind), "forward": True}
        elif is_file_reference(kind):
            spec = {"use": kind, "forward": True}
        else:
            spec = edits.make_node_spec(load_registry().get_node_class(kind))
        if id in (nodes := self._get_json().get("nodes", {})):
            raise InputError(f'the id "{id}" is already in use.', "Pass another `id`.")
        step = Step(self, id or make_unique_name(Path(kind).stem.lower(), nodes))
        self._set_entry("nodes", step.id, spec)
        step.set(**values)
        return step

    def __getitem__(self, id: str) -> Step:
        if id not in (nodes := self._get_json().get("nodes", {})):
            raise InputError(f'there is no node "{id}".', suggest_name(id, nodes))
        return Step(self, id)

    def name(self, name: str) -> Wire:
        """Return a wire from a `$name` that is visible in this graph.

        Parameters
        ----------
        name : str
            A parameter, a loop's "item" or "counter", or a study's "train".

        Returns
        -------
        Wire
        """
        return Wire(self, f"${name}")

    def parameter(
        self,
        name: str,
        type: Literal["bool", "float", "int", "path", "text"],
        default: Any = _REQUIRED,
        *,
        choices: Sequence[Any] = (),
        help: str = "",
    ) -> Wire:
        """Declare a parameter of this graph.

        Parameters
        ----------
        name : str
            The name that `Flow.run` and `--set` accept.
        type : {"bool", "float", "int", "path", "text"}
            The type of its values.
        default : optional
            If it is omitted, the parameter is required. None leaves each wired setting at its
            own default.
        choices : sequence, optional
            The allowed values.
        help : str, optional
            The description shown in forms and in `Flow.parameters`.

        Returns
        -------
        Wire
            The parameter's value.
        """
        parameter: Json = {"type": type}
        if type == "path" and is_input_object(default):
            default = self._draft.add_object(default, name)
        if default is not _REQUIRED:
            parameter["default"] = self._serialize_value(default)
        parameter |= {key: v for key, v in [("choices", list(choices)), ("help", help)] if v}
        self._set_entry("params", name, parameter)
        return self.name(name)

    def output(self, /, **wires: Wire) -> None:
        """Declare outputs of this graph.

        Parameters
        ----------
        **wires : Wire
            By output name. A body's outputs become ports of its container, and a workflow's
            become keys of its `Results`. A study's body must declare `selection`.

        Raises
        ------
        InputError
            If a wire comes from a graph that does not enclose this one.
        """
        for name, wire in wires.items():
            self._set_entry("out", name, self._serialize_value(wire))

    def _get_editable_document(self) -> Json:
        return inline_along_path(self._draft.copy_origin(), self._draft.document, self._path)

    def _get_json(self) -> Json:
        return tree.get_graph(self._get_editable_document(), self._path)

    def _set_entry(self, section: str, name: str, value: Any) -> None:
        document = self._get_editable_document()
        graph = set_entry(tree.get_graph(document, self._path), section, name, value)
        self._draft.document = tree.replace_graph(document, self._path, graph)

    def _serialize_value(self, value: Any) -> Any:
        if isinstance(value, Wire):
            return self._import_wire(value)
        if isinstance(value, Path):
            self._draft.allowed_paths.append(path := to_absolute_path(value, Path.cwd()))
            return str(path)
        return value.tolist() if hasattr(value, "tolist") else value

    def _import_wire(self, wire: Wire) -> str:
        """Return the text of `wire` in this graph, passing it in through each container."""
        if (wire.graph._draft, wire.graph._path) == (self._draft, self._path):
            return wire.text
        if not self._path:
            remedy = "Make it an output of its body, and use the container's port."
            raise InputError(f'the wire "{wire.text}" is not in scope in this graph.', remedy)
        parent, container_id = Graph(self._draft, self._path[:-1]), self._path[-1]
        outer_text = parent._import_wire(wire)
        self._draft.document = self._get_editable_document()
        spec = parent._get_json()["nodes"][container_id]
        passed = spec.get("in", {})
        new_name = make_unique_name(
            _PASSED_PREFIX + wire.text.lstrip("$").replace(".", "_"), passed
        )
        existing = (n for n in passed if passed[n] == outer_text and n.startswith(_PASSED_PREFIX))
        name = next(existing, new_name)
        parent._set_entry("nodes", container_id, set_entry(spec, "in", name, outer_text))
        return f"${name}"
