"""Builds the form fields of a node or of the workflow, and applies edits made in them."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from cogloom.engine.document import edits, parameters, tree
from cogloom.engine.document.analysis import get_parameter_type, is_plain_type
from cogloom.engine.document.names import (
    capitalize_first,
    format_label,
    get_field_term,
    make_unique_name,
)
from cogloom.engine.document.parameters import SettingRef
from cogloom.engine.document.relocation import format_stored_path
from cogloom.engine.document.tree import Json
from cogloom.engine.errors import Problem
from cogloom.engine.model.workflow import Parameter
from cogloom.engine.model.workflow_file import to_absolute_path
from cogloom.engine.planning.outline import NodePath
from cogloom.engine.port_types import (
    PortType,
    format_type,
    get_choices,
    get_item_type,
    is_assignable,
)
from cogloom.gui.state.parameter_groups import (
    MAIN_GROUP,
    assign_groups,
    get_default_group,
    get_group_order,
)
from cogloom.gui.state.session import Session

MenuAction = tuple[str, Callable[[], object]]
SEED_SETTING = SettingRef((), "#seed")
_MAX_MENU_VARIABLES = 12


@dataclass(frozen=True)
class FormField:
    setting: SettingRef
    type: PortType
    help: str = ""
    default: Any = None
    required: bool = False
    choices: Sequence[Any] = ()
    value: Any = None
    edit_target: SettingRef | None = None
    """The setting or parameter that stores the value. None if the value comes from a wire."""
    origin: str = ""
    problem: str = ""
    is_multiline: bool = False
    is_name_list: bool = False
    """Whether the text is a comma-separated list of names."""
    group: str = ""

    @property
    def label(self) -> str:
        return format_label(get_field_term(self.setting.name.lstrip("#")))

    @property
    def effective_value(self) -> Any:
        return self.default if self.value is None else self.value

    @property
    def widget_key(self) -> object:
        """Fields with equal keys can reuse the same widgets."""
        layout = self.is_multiline, self.group
        return self.setting, self.type, tuple(self.choices), self.edit_target, layout


def format_value(value: Any) -> str:
    if isinstance(value, list) and not any(
        isinstance(item, dict | list) or set(str(item)) & set(",[") for item in value
    ):
        return ", ".join(map(format_value, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def parse_value(text: str, value_type: PortType) -> Any:
    """Parse a field's text. Invalid text is returned unchanged, for the planner to report."""
    if not text.strip():
        return None
    if value_type in (str, Path):
        return text
    item_type = get_item_type(value_type)
    if item_type is not value_type and not text.lstrip().startswith("["):
        return [parse_value(item.strip(), item_type) for item in text.split(",") if item.strip()]
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Rejects NaN and infinity.
        return value
    return text


def _make_parameter_field(setting: SettingRef, parameter: Parameter) -> FormField:
    field = FormField(setting, get_parameter_type(parameter), parameter.help, parameter.default)
    return replace(field, required=parameter.required, choices=parameter.choices)


def _format_first_problem(problems: Sequence[Problem]) -> str:
    return f"{capitalize_first(problems[0].cause)} {problems[0].remedy}" if problems else ""


class Forms:
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_workflow_fields(self) -> list[FormField]:
        """Return the fields of the parameters and the seed, sorted by group."""
        analysis = self._session.analysis
        declared = analysis.get_node_info(()).parameters
        declared = {
            name: analysis.forwarded_parameters.get(name) or declared[name]
            for name in parameters.get_parameter_order(analysis)
            if is_plain_type(get_parameter_type(declared[name]))
        } | {name: parameter for name, parameter in declared.items() if parameter.group}
        groups = assign_groups(declared)
        fields = [
            replace(self._make_stored_field(SettingRef((), name)), group=group)
            for name, group in groups.items()
        ]
        seed_field = FormField(SEED_SETTING, int, "The same seed gives the same results.", 0)
        is_short = set(groups.values()) <= {MAIN_GROUP}
        group = MAIN_GROUP if is_short else get_default_group(SEED_SETTING.name)
        seed = self._session.document.get("seed")
        fields.append(replace(seed_field, value=seed, edit_target=SEED_SETTING, group=group))
        return sorted(fields, key=lambda field: get_group_order(field.group))

    def get_node_fields(self, path: NodePath) -> list[FormField]:
        names = self._session.analysis.get_setting_types(path)
        return [self._make_node_field(SettingRef(path, name)) for name in names]

    def _make_empty_field(self, setting: SettingRef) -> FormField:
        info = self._session.analysis.get_node_info(setting.node_path)
        if info.node_class is None or setting.name not in info.node_class.model_fields:
            return _make_parameter_field(setting, info.parameters[setting.name])
        field = info.node_class.model_fields[setting.name]
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        hints = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        return FormField(
            setting,
            info.node_class.get_setting_types()[setting.name],
            field.description or "",
            to_jsonable_python(default),
            field.is_required(),
            get_choices(field.annotation),
            is_multiline=bool(hints.get("multiline")),
            is_name_list=bool(hints.get("several")),
        )

    def _make_stored_field(self, setting: SettingRef) -> FormField:
        """Return the field of a setting or parameter that stores its own value."""
        analysis, (path, name) = self._session.analysis, setting
        field = self._make_empty_field(setting)
        problems = [p for p in analysis.get_node_info(path).problems if p.setting == name]
        if path:
            value = analysis.get_spec(path).get("settings", {}).get(name)
            problems = [] if value is None else problems
        else:
            value = analysis.document.get("params", {}).get(name, {}).get("default")
            problems[:0] = [p for p in analysis.problems if p.location == f'parameter "{name}"']
            field = replace(field, default=None)
            if forwarded := analysis.forwarded_parameters.get(name):
                field = replace(field, default=forwarded.default, required=forwarded.required)
        problem = _format_first_problem(problems)
        return replace(field, value=value, edit_target=setting, problem=problem)

    def _make_node_field(self, setting: SettingRef) -> FormField:
        analysis, field = self._session.analysis, self._make_empty_field(setting)
        path, name = target = parameters.trace_setting(analysis, setting)[-1]
        wire = path and analysis.get_spec(path).get("in", {}).get(name)
        if wire or (path and name not in analysis.get_setting_types(path)):
            return replace(field, origin=f"Wired to {wire or name}")
        stored = self._make_stored_field(target)
        if target == setting:
            return stored
        has_own_default = stored.default is not None or stored.required
        owner = f"{path[-1]}'s setting" if path else "the workflow parameter"
        return replace(
            stored,
            setting=setting,
            is_name_list=field.is_name_list,
            help=field.help or stored.help,
            choices=stored.choices or field.choices,
            default=stored.default if has_own_default else field.default,
            origin=f'Set by {owner} "{name}".',
        )

    def set_value(self, field: FormField, value: Any) -> None:
        assert field.edit_target
        session, (path, name) = self._session, field.edit_target
        if field.type is Path and isinstance(value, str):
            session.typed_paths[field.edit_target] = to_absolute_path(value, session.file.directory)
        if field.edit_target == SEED_SETTING:
            document = tree.set_key(session.document, "seed", value if type(value) is int else 0)
        elif path:
            document = self._edit_node(path, lambda g: edits.set_setting(g, path[-1], name, value))
        else:
            saved = session.file.document
            document = parameters.set_parameter_default(session.analysis, name, value, saved)
        session.commit(f"Set {field.label.lower()}", document, field.edit_target)

    def set_path(self, field: FormField, path: Path) -> None:
        file = self._session.file
        self.set_value(field, format_stored_path(path, file.directory) if file.path else str(path))

    def get_start_directory(self, field: FormField) -> Path:
        directory, text = self._session.file.directory, field.value
        return to_absolute_path(text, directory).parent if isinstance(text, str) else directory

    def iter_menu_actions(self, field: FormField) -> Iterator[MenuAction]:
        session, (path, name) = self._session, field.setting
        if field.edit_target and field.value is not None:
            label = "Clear" if field.default is None else "Restore default"
            yield label, partial(self.set_value, field, None)
        if not path:
            is_unused = parameters.is_parameter_unused(session.analysis, name)
            if is_unused and field.setting != SEED_SETTING:
                document = tree.remove_entries(session.document, "params", [name])
                yield "Remove parameter", partial(session.commit, f"Remove {name}", document)
        elif field.edit_target != field.setting:
            yield "Set on this node", partial(self._detach_setting, field)
        else:
            if is_plain_type(field.type):
                yield "Convert to workflow parameter", partial(self._promote_setting, field)
            variables = session.analysis.get_node_info(path[:-1]).variables
            names = [n for n, source in variables.items() if is_assignable(field.type, source.type)]
            for variable in names[:_MAX_MENU_VARIABLES]:
                yield f"Connect to ${variable}", partial(self._wire_setting, field, variable)

    def _edit_node(self, path: NodePath, transform: Callable[[Json], Json]) -> Json:
        """Return the document with `transform` applied to the graph that contains `path`."""
        document, parent_path = self._session.get_editable_document(path[:-1]), path[:-1]
        graph = transform(tree.get_graph(document, parent_path))
        return tree.replace_graph(document, parent_path, graph)

    def _detach_setting(self, field: FormField) -> None:
        (path, name), value = field.setting, field.effective_value
        document = self._edit_node(path, lambda g: edits.set_setting(g, path[-1], name, value))
        self._session.commit(f"Disconnect {name}", document)

    def _wire_setting(self, field: FormField, variable: str, parameter: Json | None = None) -> None:
        (path, name), wire = field.setting, f"${variable}"
        document = self._edit_node(path, lambda g: edits.connect_port(g, wire, path[-1], name))
        if parameter:
            document = tree.set_entry(document, "params", variable, parameter)
        self._session.commit(f"Connect {name} to {wire}", document)

    def _promote_setting(self, field: FormField) -> None:
        analysis, path, value = (
            self._session.analysis,
            field.setting.node_path,
            field.effective_value,
        )
        scopes = (analysis.get_node_info(path[:depth]).variables for depth in range(len(path)))
        name = make_unique_name(field.setting.name, {name for scope in scopes for name in scope})
        parameter: Json = {"type": format_type(field.type)}
        parameter |= {} if value is None and field.required else {"default": value}
        parameter |= {"choices": list(field.choices)} if field.choices else {}
        self._wire_setting(field, name, parameter | ({"help": field.help} if field.help else {}))
        self._session.log_message(
            f'"{name}" is now a parameter. Click the empty canvas to edit it.'
        )
