"""The types of ports, settings and parameters, and the rule for wiring one to another."""

from enum import Enum
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

# One of `SCALAR_TYPES`, a subclass of Value, a list of such a type, or Any.
type PortType = Any

SCALAR_TYPES: dict[str, type] = {
    "bool": bool,
    "float": float,
    "int": int,
    "path": Path,
    "text": str,
}


def get_port_type(annotation: Any) -> PortType:
    """Strip the constraints and `| None` from an annotation."""
    if isinstance(annotation, TypeAliasType):
        return get_port_type(annotation.__value__)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return get_port_type(arguments[0])
    if origin is Literal:
        return type(arguments[0])
    if origin is Union:
        members = [member for member in arguments if member is not NoneType]
        return get_port_type(members[0]) if len(members) == 1 else Any
    return annotation


def get_choices(annotation: Any) -> list[Any]:
    """Return the allowed values of a Literal or Enum annotation, or else an empty list."""
    if isinstance(annotation, TypeAliasType):
        return get_choices(annotation.__value__)
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    if _is_list(annotation):
        return []
    return [choice for argument in get_args(annotation) for choice in get_choices(argument)]


def make_list_type(item_type: PortType) -> PortType:
    return list.__class_getitem__(item_type)


def _is_list(port_type: object) -> bool:
    return get_origin(port_type) is list


def get_item_type(port_type: PortType) -> PortType:
    """Return the item type of a list type, and any other type unchanged."""
    return get_args(port_type)[0] if _is_list(port_type) else port_type


def is_assignable(target: PortType, source: PortType) -> bool:
    if target is Any or source is Any:
        return True
    if _is_list(target) or _is_list(source):
        are_lists = _is_list(target) and _is_list(source)
        return are_lists and is_assignable(get_item_type(target), get_item_type(source))
    return (target, source) == (float, int) or issubclass(source, target)


def format_type(port_type: PortType) -> str:
    if port_type is Any:
        return "anything"
    if _is_list(port_type):
        return f"list of {format_type(get_item_type(port_type))}"
    return next(
        (n for n, scalar in SCALAR_TYPES.items() if scalar is port_type), port_type.__name__
    )
