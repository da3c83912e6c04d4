"""Parses stored JSON documents within size and depth limits, and checks their format number."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from cogloom.engine.errors import InputError, InvalidWorkflowError, NewerReleaseError, Problem

MAX_JSON_BYTES = 20_000_000
MAX_JSON_DEPTH = 100


def read_json(path: Path, problems: list[Problem]) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_JSON_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.", "Check the path.") from error
    return parse_json(content, path.name, problems)


def parse_json(content: bytes, name: str, problems: list[Problem]) -> Any:
    """Duplicate keys are appended to `problems`, so that the rest can still be validated."""

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, key_count in Counter(key for key, _ in pairs).items():
            if key_count > 1:
                cause = f'the key "{key}" appears {key_count} times in one object.'
                problems.append(Problem(cause, "Rename or remove all but one.", name))
        return dict(pairs)

    if len(content) > MAX_JSON_BYTES:
        cause = f"is over {MAX_JSON_BYTES // 10**6} MB."
        raise InputError(cause, "Check that this is a workflow.", name)
    depth_error = InputError(f"nests over {MAX_JSON_DEPTH} levels.", "Flatten it.", name)
    try:
        document = json.loads(content, object_pairs_hook=build_object)
    except RecursionError:
        raise depth_error from None
    except ValueError as error:
        remedy = "Correct it, and save it as UTF-8."
        raise InputError(f"is not valid JSON: {error}.", remedy, name) from error
    if _compute_depth(document) > MAX_JSON_DEPTH:
        raise depth_error
    return document


def _compute_depth(document: Any) -> int:
    level, depth = [document], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [x for item in level for x in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth


def check_format(stored_format: int, current_format: int, name: str) -> None:
    """Refuse the file `name` if a newer release wrote it."""
    if stored_format > current_format:
        cause = (
            f"was written by a newer release: it has format {stored_format}, "
            f"and this release reads up to {current_format}."
        )
        raise NewerReleaseError(cause, "Upgrade Cogloom.", name)


def validate_document[Model: BaseModel](
    model: type[Model], document: Any, current_format: int, name: str
) -> Model:
    """Validate a document that has a top-level "format" number."""
    stored_format = document.get("format") if isinstance(document, dict) else None
    if type(stored_format) is not int or stored_format < 1:
        cause = 'has no valid "format" number, so it is not a workflow.'
        raise InputError(cause, f'Begin the file with {{"format": {current_format}, ...', name)
    check_format(stored_format, current_format, name)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        remedy = "See docs/workflow-format.md."
        raise InvalidWorkflowError(
            Problem(f'at "{".".join(map(str, detail["loc"]))}": {detail["msg"]}.', remedy, name)
            for detail in error.errors()
        ) from error
