"""`cogloom pack`, `cogloom verify` and `cogloom schema`."""

import json
from argparse import Namespace
from pathlib import Path

from cogloom.engine.cli.commands.check import load_plan
from cogloom.engine.console.progress_display import ProgressDisplay
from cogloom.engine.console.terminal import print_message, print_result
from cogloom.engine.errors import CogloomError
from cogloom.engine.execution.executor import get_default_worker_count
from cogloom.engine.execution.progress_estimator import ProgressEstimator
from cogloom.engine.planning.output_names import RUN_RECORD_NAME
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.sharing.json_schema import build_workflow_schema
from cogloom.engine.sharing.packing import pack_bundle
from cogloom.engine.sharing.verification import find_changed_files, verify_results
from cogloom.engine.storage.output_directory import OutputDirectory
from cogloom.engine.storage.run_history import follow_archived_inputs
from cogloom.engine.storage.run_record import read_run_record
from cogloom.engine.utils.formatting import format_count, format_list


def pack_workflow(arguments: Namespace) -> None:
    result = pack_bundle(load_plan(arguments), arguments.output, with_data=arguments.with_data)
    meta_nodes = format_count(len(result.manifest.meta_nodes), "meta-node")
    data_files = format_count(len(result.manifest.data), "data file")
    print_result(f"Wrote {arguments.output}, with {meta_nodes} and {data_files}.")
    if result.backup_path:
        print_result(f"Kept the previous bundle as {result.backup_path}")
    if references := [f"{r.name} {r.release}".strip() for r in result.manifest.references]:
        print_result(f"Referenced by name, not included: {format_list(references)}.")
    if omitted := format_list(result.omitted_paths):
        print_result(f"Not included; put beside the bundle, or pass with --set: {omitted}.")


def verify_directory(arguments: Namespace) -> None:
    path: Path = arguments.directory.absolute()
    arguments.workflow = record_path = path if path.is_file() else path / RUN_RECORD_NAME
    OutputDirectory(record_path.parent).complete_publication()
    record = follow_archived_inputs(read_run_record(record_path))
    try:
        plan = load_plan(arguments)
    except CogloomError as error:
        inputs = {Path(name): digest for name, digest in record.inputs.items()}
        raise CogloomError([*find_changed_files(inputs, "input"), *error.problems]) from error
    worker_count = arguments.workers or get_default_worker_count()
    with ProgressDisplay(ProgressEstimator(plan.root, worker_count)) as display:
        result = verify_results(
            plan,
            record,
            record_path.parent,
            worker_count=worker_count,
            trust_scripts=arguments.trust_scripts,
            observer=display,
        )
    if result.differences:
        raise CogloomError(result.differences)
    if not result.recomputed_files:
        print_message("warning: the run wrote no results to compare.")
    print_result(f"Verified, identical byte for byte: {', '.join(result.recomputed_files)}.")


def print_schema(arguments: Namespace) -> None:
    print(json.dumps(build_workflow_schema(load_registry()), indent=2))
