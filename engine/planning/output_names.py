"""Validation of output file names."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator

from cogloom.engine.errors import Problem
from cogloom.engine.planning.plan import Constant, Scope, Step

RUN_RECORD_NAME = "run.json"
UNSAFE_CHARACTERS = re.compile(r'[\x00-\x1f/\\:*?"<>|]')
_MAX_NAME_BYTES = 200


def is_valid_output_name(name: str) -> bool:
    """Return whether `name` is a portable file name other than `RUN_RECORD_NAME`."""
    if name != name.strip(". ") or not 0 < len(name.encode(errors="replace")) <= _MAX_NAME_BYTES:
        return False
    return not UNSAFE_CHARACTERS.search(name) and name.casefold() != RUN_RECORD_NAME


def _validate_output_name(name: str) -> str:
    if not is_valid_output_name(name):
        raise ValueError(f"Use a plain file name without a directory, other than {RUN_RECORD_NAME}")
    return name


_OUTPUT_NAME_VALIDATOR = AfterValidator(_validate_output_name)
OutputFileName = Annotated[str, _OUTPUT_NAME_VALIDATOR]
"""The type of a setting that names a file in the output directory."""


def iter_planned_files(root: Scope) -> Iterator[tuple[Step, str]]:
    """Yield each unconditional top-level writer whose file name is a constant, with that name."""
    for step in (step for step in root.steps if not step.guards):
        for name, field in step.node_class.model_fields.items():
            source = step.settings.get(name)
            if _OUTPUT_NAME_VALIDATOR in field.metadata and isinstance(source, Constant):
                yield step, str(source.value)


def find_output_name_conflicts(root: Scope) -> Iterator[tuple[Step, Problem]]:
    writers: dict[str, Step] = {}
    for step, name in iter_planned_files(root):
        if (first := writers.setdefault(name.casefold(), step)) is not step:
            yield step, Problem(f"{first.format_location()} writes {name} too.", "Rename one.")
