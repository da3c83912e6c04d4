"""Maps the outputs of a bypassed node to its inputs."""

from collections.abc import Collection

from cogloom.engine.planning.plan import Sources, is_unset
from cogloom.engine.port_types import SCALAR_TYPES, is_assignable


def pass_inputs_through(outputs: Sources, wires: Sources, input_names: Collection[str]) -> Sources:
    """Replace each output by the input of the same name, or else the first input of its type.

    An output without such an input is omitted, so that a wire from it is an error.
    """
    passed: Sources = {}
    values = [name for name in input_names if name in wires and not is_unset(wires[name])]
    for port, output in outputs.items():
        is_scalar = output.type in SCALAR_TYPES.values()
        names = [n for n in values if n == port] if port in input_names or is_scalar else values
        matches = (wires[name] for name in names if is_assignable(output.type, wires[name].type))
        if source := next(matches, None):
            passed[port] = source
    return passed
