"""Converts literal values of parameters and settings to their declared types."""

import csv
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from cogloom.engine.errors import InputError
from cogloom.engine.model.workflow import Parameter
from cogloom.engine.model.workflow_file import to_absolute_path
from cogloom.engine.port_types import SCALAR_TYPES, PortType, format_type
from cogloom.engine.utils.formatting import format_list, suggest_name

_CATALOGUE_NAME = re.compile(r"\w[\w-]+(:[\w.-]+)*")
_TYPE_DESCRIPTIONS = {
    bool: "true or false",
    int: "an integer",
    float: "a number, with a decimal point",
    str: "text",
}


@cache
def _get_adapter(value_type: PortType) -> TypeAdapter[Any]:
    config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)
    return TypeAdapter(value_type, config=config)


def split_names(text: str) -> list[str]:
    """Split comma-separated text into unique items. Double quotes protect a comma.

    >>> split_names('a, "b, c",, a')
    ['a', 'b, c']
    """
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return list(dict.fromkeys(item.strip() for row in rows for item in row if item.strip()))


def parse_path(value: Any, base_directory: Path) -> Path:
    """Return an absolute path, or a relative one for a catalogue name that matches no file."""
    if not isinstance(value, str | Path) or not str(value).strip() or "\0" in str(value):
        raise InputError(f"{value!r} is not a path.", "Name a file or a directory.")
    path = to_absolute_path(value, base_directory)
    is_name = isinstance(value, str) and _CATALOGUE_NAME.fullmatch(value)
    return Path(value) if is_name and not _exists_with_exact_name(path) else path


def _exists_with_exact_name(path: Path) -> bool:
    """On macOS and Windows, `kegg` would otherwise name a directory `KEGG`."""
    if not os.path.lexists(path):
        return False
    with suppress(OSError):
        names = (unicodedata.normalize("NFC", entry.name) for entry in path.parent.iterdir())
        return unicodedata.normalize("NFC", path.name) in names
    return True


def convert_value(
    value: Any, value_type: PortType, parameter: Parameter, base_directory: Path
) -> Any:
    """Convert a literal to `value_type`. None is kept: wired settings then use their defaults."""
    if value is None:
        return None
    if value_type not in SCALAR_TYPES.values():
        raise InputError(f"takes a {format_type(value_type)}.", 'Wire it under "in".')
    if value_type is Path:
        return parse_path(value, base_directory)
    try:
        value = _get_adapter(value_type).validate_python(value)
    except ValidationError as error:
        remedy = f"Give {_TYPE_DESCRIPTIONS[value_type]}."
        raise InputError(f"cannot be {value!r}.", remedy) from error
    if not parameter.choices:
        return value
    for choice in parameter.choices:
        if choice == value or str(choice).casefold() == str(value).casefold():
            return choice
    raise InputError(f"cannot be {value!r}.", f"Choose from: {format_list(parameter.choices, 16)}.")


def get_declared_type(parameter: Parameter, types: Mapping[str, PortType]) -> PortType:
    if (name := parameter.type) not in types:
        raise InputError(f'has the unknown type "{name}".', suggest_name(name, types))
    return types[name]
