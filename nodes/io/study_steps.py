"""Runs a study's input nodes on a table. They import this module, so they are found by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cogloom.engine.context import Context
from cogloom.engine.errors import CogloomError, InputError
from cogloom.engine.model.catalogue import get_catalogue
from cogloom.engine.model.nested_files import get_nested_files, list_directory
from cogloom.engine.node import Node
from cogloom.engine.planning.parameters import parse_path
from cogloom.engine.planning.validation import convert_validation_error
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.utils.hashing import compute_file_digest
from cogloom.nodes.expression.conversion import make_expression
from cogloom.nodes.expression.scaling import detect_scale
from cogloom.nodes.expression.values import Expression
from cogloom.nodes.formats.values import FileTable
from cogloom.nodes.io import table_inspection as inspection
from cogloom.nodes.io.file_listing import drop_hidden_files
from cogloom.nodes.io.table_inspection import Inspection
from cogloom.nodes.reference_data.management import DownloadDisplay

type Settings = Mapping[str, str | None]

_MIN_CLASS_SIZE = 3
_STEPS = {
    inspection.EXPRESSION: ["ArrangeSamples", "MapGenes"],
    inspection.RESULTS: ["MapGeneColumn"],
}


def inspect_table(table: FileTable, settings: Settings | None = None) -> Inspection:
    """Run the nodes that follow TableReader in a study, and describe their results."""
    settings = settings or {}
    class_column = vars(create_node(get_node_class("ChooseClasses"), settings))["class_column"]
    content_type = inspection.create_inspection(table, class_column).kind
    if settings.get("samples") or settings.get("layout"):
        content_type = inspection.EXPRESSION
    errors = Inspection(table.file_name, table.file_format)
    nodes = {x: create_node(get_node_class(x), settings) for x in _STEPS.get(content_type, ())}
    with errors.collect_errors():
        for name, node in nodes.items():
            # Without a mapping, MapGenes only warns of what `needs` will list anyway.
            if name != "MapGenes" or any(vars(node).values()) or table.symbols:
                table = run_node(node, table=table)[0].table
    result = inspection.create_inspection(table, class_column)
    result.kind, result.needs = content_type, errors.needs
    inspection.describe_table(table, result, {k: value for k, value in settings.items() if value})
    if result.genes and content_type == inspection.EXPRESSION:
        _prepare_samples(table, settings, result)
    return result


def get_node_class(name: str) -> type[Node]:
    return load_registry().nodes[name]


def _prepare_samples(table: FileTable, settings: Settings, result: Inspection) -> None:
    """Add the scale, and the notes and errors of building a data set."""
    choose_classes = create_node(get_node_class("ChooseClasses"), settings)
    log_scale = create_node(get_node_class("LogScale"), settings)

    def set_scale(expression: Expression) -> None:
        scale = vars(log_scale)["scale"].replace("auto", "")
        result.scale = scale or table.scale or detect_scale(expression.values)

    if result.classes is not None:
        with result.collect_errors():
            outputs, ctx = run_node(choose_classes, table=table)
            result.add_notes(ctx.notes)
            set_scale((data := outputs.data).expression)
            result.add_notes(run_node(log_scale, data=data)[1].notes)
            if min(data.is_positive.sum(), (~data.is_positive).sum()) < _MIN_CLASS_SIZE:
                raise InputError(f"at least {_MIN_CLASS_SIZE} samples of each class.")
    if not result.scale:
        with result.collect_errors():
            set_scale(make_expression(table.frame, table.annotations, result))


def create_node[N: Node](node_class: type[N], settings: Settings) -> N:
    values: dict[str, Any] = {
        name: _resolve_path(node_class, name, value) if setting_type is Path else value
        for name, setting_type in node_class.get_setting_types().items()
        if (value := settings.get(name)) is not None
    }
    try:
        return node_class(**values)
    except ValidationError as error:
        raise CogloomError(problem for _, problem in convert_validation_error(error)) from error


def _resolve_path(node_class: type[Node], setting: str, value: str) -> Path:
    path, catalogue = parse_path(value, Path.cwd()), get_catalogue(node_class, setting)
    if path.is_absolute() or not catalogue:
        if not path.exists():
            raise InputError(f"there is no file or directory {path}.", "Check the path.")
        return path
    if problem := catalogue.check_name(value):
        raise CogloomError([problem])
    with DownloadDisplay() as display:
        return (catalogue.find_release(value) or catalogue.fetch_release(value, display)).path


def run_node(node: Node, **inputs: Any) -> tuple[Any, Context]:
    files = []
    for setting, path in vars(node).items():
        if isinstance(path, Path) and node.is_directory_input(path):
            files += drop_hidden_files(list_directory(path, get_nested_files(type(node), setting)))
        elif isinstance(path, Path):
            files.append(path)
    ctx = Context(None, {file: compute_file_digest(file) for file in files}, lambda _: None)
    return node.run(node.Inputs(**inputs), ctx), ctx
