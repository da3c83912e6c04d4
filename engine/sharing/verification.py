"""Recomputes an output directory from its `run.json`, and reports the differences."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from cogloom.engine.errors import CogloomError, Problem
from cogloom.engine.execution.events import Observer
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.plan import Plan
from cogloom.engine.storage.run_record import RunRecord
from cogloom.engine.utils.hashing import MAX_STREAMED_FILE_BYTES, compute_file_digest

_RERUN_REMEDY = "Run the workflow again to get results that match."


@dataclass(frozen=True)
class VerificationResult:
    differences: list[Problem]
    """Changed inputs and results. The directory is verified if there are none."""
    recomputed_files: list[str]


def find_changed_files(digests: Mapping[Path, str], noun: str) -> Iterator[Problem]:
    for path, digest in digests.items():
        if not path.is_file():
            yield Problem(f"the {noun} {path} is missing.", "Restore it.")
        elif compute_file_digest(path, MAX_STREAMED_FILE_BYTES) != digest:
            yield Problem(f"the {noun} {path} has changed since the run.", _RERUN_REMEDY)


def verify_results(
    plan: Plan,
    record: RunRecord,
    output_directory: Path,
    *,
    worker_count: int | None = None,
    trust_scripts: bool = False,
    observer: Observer | None = None,
) -> VerificationResult:
    """`plan` is built from `record`, with overrides for any inputs that have moved."""
    results = {output_directory / name: digest for name, digest in record.outputs.items()}
    differences = list(find_changed_files(results, "result"))
    inputs = {Path(path): digest for path, digest in record.inputs.items()}
    changed_inputs = [] if plan.access.allowed_paths else list(find_changed_files(inputs, "input"))
    try:
        with tempfile.TemporaryDirectory() as cache_directory:
            rerun = run_plan(
                plan,
                output_directory,
                worker_count=worker_count,
                cache_directory=Path(cache_directory),
                observer=observer,
                mode="compute",
                trust_scripts=trust_scripts,
            ).record
    except CogloomError as error:
        return VerificationResult(differences + (changed_inputs or list(error.problems)), [])

    input_digests = set(record.inputs.values())
    differences += changed_inputs or [
        Problem(f"the input {path} is not the recorded one.", _RERUN_REMEDY)
        for path, digest in rerun.inputs.items()
        if digest not in input_digests
    ]
    differences += [
        Problem(f"the stored {reference.name} is not the recorded one.", _RERUN_REMEDY)
        for reference in sorted(set(rerun.references) - set(plan.source.pinned_references))
    ]
    # Reports contain run metadata such as versions, so they are not expected to be identical.
    compared = sorted((record.outputs.keys() | rerun.outputs.keys()) - set(rerun.reports))
    changed = [name for name in compared if rerun.outputs.get(name) != record.outputs.get(name)]
    differences += [Problem(f"{name} differs when recomputed.", _RERUN_REMEDY) for name in changed]
    if changed:
        differences += [Problem(f"likely cause: {notice}") for notice in plan.source.notices]
    return VerificationResult(differences, compared)
