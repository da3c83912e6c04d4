"""Executes a trusted script, and reports errors with the script's line number."""

import traceback
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.port_types import PortType, format_type
from cogloom.engine.reporter import Reporter
from cogloom.nodes.figures.values import Figure
from cogloom.nodes.tables.frames import normalise_frame
from cogloom.nodes.tables.values import Table

_SCRIPT_FILENAME = "<script>"


def run_script(
    code: str, inputs: Mapping[str, Any], outputs: Mapping[str, PortType], reporter: Reporter
) -> dict[str, Any]:
    def print_note(*parts: object, sep: str = " ", **_: object) -> None:
        reporter.note(sep.join(map(str, parts)))

    # Other tasks share the inputs, and a script may modify its variables in place.
    namespace = {
        name: deepcopy(value.frame if isinstance(value, Table) else value)
        for name, value in inputs.items()
    }
    namespace |= {"__name__": "__main__", "print": print_note}
    try:
        exec(compile(code, _SCRIPT_FILENAME, "exec"), namespace)
    except (Exception, SystemExit) as error:
        raise _make_script_error(error, code) from error
    if missing_outputs := [name for name in outputs if name not in namespace]:
        raise InputError(
            f'the script does not assign the output "{missing_outputs[0]}".',
            "Assign it, or remove it from `outputs`.",
        )
    return {
        name: _convert_output(name, namespace[name], port_type)
        for name, port_type in outputs.items()
    }


def _make_script_error(error: BaseException, code: str) -> InputError:
    script_lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == _SCRIPT_FILENAME
    ]
    line_number, message = script_lines[-1] if script_lines else None, str(error)
    if isinstance(error, SyntaxError) and error.filename == _SCRIPT_FILENAME:
        line_number, message = error.lineno, error.msg
    lines = code.replace("\r\n", "\n").split("\n")
    location = (
        f"line {line_number} (`{lines[line_number - 1].strip()}`)"
        if line_number and line_number <= len(lines)
        else "the script"
    )
    return InputError(
        f"{location} failed with {type(error).__name__}: {message}.", "Correct the script."
    )


def _convert_output(name: str, value: Any, port_type: PortType) -> Any:
    if port_type is Table and isinstance(value, pd.DataFrame | pd.Series):
        return Table(normalise_frame(pd.DataFrame(value)))
    if port_type is Figure and hasattr(value, "savefig"):
        from cogloom.nodes.figures.rendering import render_canvas

        return render_canvas(value)
    converted = value.item() if isinstance(value, np.generic) else value
    if isinstance(converted, port_type) or (port_type is float and isinstance(converted, int)):
        return converted
    cause = (
        f'"{name}" is declared as {format_type(port_type)}, but has type {type(value).__name__}.'
    )
    raise InputError(cause, "Change the script or the declaration.")
