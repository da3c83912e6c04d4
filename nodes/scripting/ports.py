"""Parses a script's port declarations, such as `genes: Table, top: int`."""

from collections.abc import Mapping
from functools import cache
from keyword import iskeyword

from cogloom.engine.errors import InputError
from cogloom.engine.node import Ports
from cogloom.engine.planning.parameters import split_names
from cogloom.engine.port_types import PortType
from cogloom.engine.utils.formatting import suggest_name

_RESERVED_NAMES = {"code", "inputs", "outputs", "learns", "rng", "declared", "self"}


def parse_ports(setting: str, text: str, types: Mapping[str, PortType]) -> type[Ports]:
    # A script's cache key does not cover file contents, so a path port could give stale results.
    allowed_types = {name: port_type for name, port_type in types.items() if name != "path"}
    ports = {}
    for entry in split_names(text):
        name, _, port_type = (part.strip() for part in entry.partition(":"))
        is_identifier = name.isascii() and name.isidentifier() and not name.startswith("_")
        if not is_identifier or iskeyword(name) or name in _RESERVED_NAMES or name in ports:
            remedy = 'Use distinct Python identifiers, such as "genes: Table".'
            raise InputError(f'"{name:.40}" is not a valid port name in `{setting}`.', remedy)
        if port_type not in allowed_types:
            raise InputError(
                f'port "{name}" has the unknown type "{port_type}".',
                suggest_name(port_type, allowed_types),
            )
        ports[name] = allowed_types[port_type]
    return _make_ports_class(tuple(ports.items()))


@cache
def _make_ports_class(ports: tuple[tuple[str, PortType], ...]) -> type[Ports]:
    return type("ScriptPorts", (Ports,), {"__annotations__": dict(ports)})
