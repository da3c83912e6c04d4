"""`run.json`: the inputs and outputs of a run. Running the file repeats the run."""

import json
import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from cogloom.engine.errors import InputError, Problem
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.model.embedded_migration import create_embedded_source, migrate_references
from cogloom.engine.model.json_parsing import read_json, validate_document
from cogloom.engine.model.workflow_file import WorkflowSource
from cogloom.engine.planning.output_names import (
    RUN_RECORD_NAME,
    OutputFileName,
    is_valid_output_name,
)
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.engine.values import Preview, Value

RECORD_FORMAT = 1
_PREVIEW_ROWS = 15
_MAX_CELL_LENGTH = 200


class RunRecord(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: int
    name: str
    folder: str
    """The base directory of the workflow's relative paths."""
    seed: int
    parameters: dict[str, Any]
    versions: dict[str, str]
    inputs: dict[str, str]
    references: list[DataReference]
    outputs: dict[OutputFileName, str]
    reports: list[str]
    """The outputs that contain run metadata, and so differ between identical runs."""
    previews: dict[str, Preview] = {}
    """The first rows of each table that the workflow declares under "out"."""
    notes: list[str]
    tasks: dict[str, dict[str, int]]
    seconds: float
    workflow: dict[str, Any]
    meta_nodes: dict[str, dict[str, Any]]

    def to_bytes(self) -> bytes:
        """Serialize the record, with a checksum by which an edit of the file is detected."""
        document = self.model_dump()
        document["checksum"] = compute_sha256(json.dumps(document, default=str).encode())[:16]
        return json.dumps(document, indent=2, default=str).encode() + b"\n"


def create_previews(outputs: dict[str, Any]) -> dict[str, Preview]:
    """Return the previews of a workflow's tabular outputs, with cells that JSON can represent."""
    previews = {}
    for name, value in outputs.items():
        if isinstance(value, Value) and (preview := value.get_preview(_PREVIEW_ROWS)):
            rows = [[_convert_cell(cell) for cell in row] for row in preview.rows]
            previews[name] = Preview([*map(str, preview.columns)], rows, preview.total_row_count)
    return previews


def _convert_cell(cell: object) -> object:
    if isinstance(cell, float) and not math.isinf(cell):
        return None if math.isnan(cell) else float(cell)
    return cell if isinstance(cell, int) else str(cell)[:_MAX_CELL_LENGTH]


def is_repetition(stored_content: bytes, new_content: bytes) -> bool:
    """Return whether replacing one `run.json` and its outputs by another loses nothing."""
    try:
        stored = RunRecord.model_validate(json.loads(stored_content))
    except ValueError:
        return False
    new = RunRecord.model_validate(json.loads(new_content))
    if stored.to_bytes() != stored_content or stored.previews != new.previews:
        return False
    if stored.outputs == new.outputs:
        return True
    # A report also states how the run was started, such as the name of the workflow's file.
    # Running a record copies its `seed` into its workflow.
    excluded: Any = {"tasks": ..., "seconds": ..., "outputs": {*new.reports}, "workflow": {"seed"}}
    is_same_run = stored.model_dump(exclude=excluded) == new.model_dump(exclude=excluded)
    return is_same_run and bool(new.outputs.keys() - new.reports)


def read_output_digests(directory: Path) -> dict[str, str] | None:
    """Return the digests that `directory`'s `run.json` lists, or None if it has no such file.

    The rest of the file is not validated, so that a record of any release is recognised.
    """
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        record = json.loads((directory / RUN_RECORD_NAME).read_bytes())
        if "cogloom" in record["versions"]:
            outputs = record["outputs"].items()
            return {name: digest for name, digest in outputs if is_valid_output_name(name)}
    return None


def is_run_record(document: Any) -> bool:
    return isinstance(document, dict) and "workflow" in document and "versions" in document


def validate_run_record(document: Any, name: str) -> RunRecord:
    return validate_document(RunRecord, document, RECORD_FORMAT, name)


def read_run_record(path: Path) -> RunRecord:
    if not path.is_file() or not is_run_record(document := read_json(path, [])):
        raise InputError(f"{path} is not a run record.", "Name the output directory of a run.")
    return validate_run_record(document, path.name)


def create_recorded_source(
    record: RunRecord, path: Path, problems: list[Problem]
) -> WorkflowSource:
    directory, workflow = path.parent / record.folder, record.workflow | {"seed": record.seed}
    return replace(
        create_embedded_source(
            record.name, path, directory, workflow, record.meta_nodes, record.parameters
        ),
        problems=problems,
        pinned_references=migrate_references(record.references),
        recorded_versions=record.versions,
        recorded_inputs={Path(name): digest for name, digest in record.inputs.items()},
    )
