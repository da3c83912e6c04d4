"""Validates a step's settings and wires against its node class."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.catalogue import get_catalogue
from cogloom.engine.model.file_access import FileAccess
from cogloom.engine.planning.plan import Constant, Source, Step
from cogloom.engine.port_types import PortType, format_type, is_assignable
from cogloom.engine.utils.formatting import suggest_name


def convert_validation_error(error: ValidationError) -> Iterator[tuple[str, Problem]]:
    """Yield the setting name and a problem for each of pydantic's errors."""
    for detail in error.errors():
        name = str(detail["loc"][0]) if detail["loc"] else ""
        rule = detail["msg"].removeprefix("Value error, ").replace("Input should", "It should")
        if detail["type"] == "missing":
            yield name, Problem(f'the setting "{name}" has no value.', "Set it or wire it.")
        elif name:
            yield name, Problem(f'"{name}" cannot be {detail["input"]!r:.80}.', f"{rule}.")
        else:
            yield name, Problem("the settings are inconsistent.", f"{rule}.")


def check_source_type(name: str, expected: PortType, source: Source) -> Problem | None:
    if is_assignable(expected, source.type):
        return None
    cause = f'"{name}" takes {format_type(expected)}, but is wired to {format_type(source.type)}.'
    return Problem(cause, f"Wire it to an output of type {format_type(expected)}.", setting=name)


def validate_step(step: Step, access: FileAccess) -> Iterator[Problem]:
    """Yield the step's problems. Only those caused by a workflow parameter have a location."""
    ports, setting_types = step.node_class.Inputs.get_ports(), step.node_class.get_setting_types()
    for name, port in ports.items():
        if name in step.inputs:
            yield from filter(None, [check_source_type(name, port.type, step.inputs[name])])
        elif port.required:
            remedy = f'Wire an output of type {format_type(port.type)} to it under "in".'
            yield Problem(f'the input "{name}" is not wired.', remedy, setting=name)

    constants: dict[str, Constant] = {}
    for name, source in step.settings.items():
        if name not in setting_types:
            cause = f'{step.node_class.__name__} has no setting or input "{name}".'
            yield Problem(cause, suggest_name(name, [*setting_types, *ports]), setting=name)
        elif problem := check_source_type(name, setting_types[name], source):
            yield problem
        elif isinstance(source, Constant):
            constants[name] = source
    for name, problem in _validate_constants(step, constants, access):
        if name in constants and (parameter := constants[name].parameter):
            cause = problem.cause.removeprefix(f'"{name}" ')
            problem = replace(problem, cause=cause, location=f'parameter "{parameter}"')
        yield replace(problem, setting=name)


def _validate_constants(
    step: Step, constants: Mapping[str, Constant], access: FileAccess
) -> Iterator[tuple[str, Problem]]:
    values = {name: constant.value for name, constant in constants.items()}
    try:
        step.node_class.model_validate(values)
    except ValidationError as error:
        computed_names = step.settings.keys() - constants.keys()
        yield from (
            pair for pair in convert_validation_error(error) if pair[0] not in computed_names
        )
    for name, value in values.items():
        if isinstance(value, Path) and (problem := _check_path(step, name, value, access)):
            yield name, problem


def _check_path(step: Step, setting: str, path: Path, access: FileAccess) -> Problem | None:
    if path.is_absolute():
        try:
            access.check_path(path)
        except InputError as error:
            return error.problems[0]
        if os.path.exists(path):  # noqa: PTH110 - never raises
            return None
    elif catalogue := get_catalogue(step.node_class, setting):
        return catalogue.check_name(str(path))
    return Problem(f"there is no file or directory {path}.", "Check the path.")
