"""`cogloom run`."""

import re
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from cogloom.engine.cli.commands.check import load_plan
from cogloom.engine.console.progress_display import ProgressDisplay
from cogloom.engine.console.terminal import print_message, print_result
from cogloom.engine.console.value_preview import print_preview
from cogloom.engine.execution.executor import get_default_worker_count
from cogloom.engine.execution.progress_estimator import ProgressEstimator
from cogloom.engine.execution.runner import run_plan
from cogloom.engine.node import Node
from cogloom.engine.planning.output_names import RUN_RECORD_NAME
from cogloom.engine.planning.plan import Output, Plan
from cogloom.engine.plugins.registry import load_registry
from cogloom.engine.port_types import PortType, format_type
from cogloom.engine.utils.formatting import format_count, format_duration, format_list


def run_workflow(arguments: Namespace) -> None:
    plan = load_plan(arguments)
    output_directory = arguments.out or Path("results", re.sub(r"[^\w-]", "_", plan.source.name))
    worker_count = arguments.workers or get_default_worker_count()
    with ProgressDisplay(ProgressEstimator(plan.root, worker_count)) as display:
        result = run_plan(
            plan,
            output_directory,
            seed=arguments.seed,
            worker_count=worker_count,
            cache_directory=arguments.cache,
            observer=display,
            cluster=arguments.cluster,
            trust_scripts=arguments.trust_scripts,
        )
    record = result.record
    for note in result.notes:
        print_message(f"warning: {note.text}" if note.level == "warning" else note.text)
    for path, digest in plan.source.recorded_inputs.items():
        if record.inputs.get(str(path), digest) != digest:
            print_message(f"warning: {path} has changed since the recorded run.")
    for name, value in result.outputs.items():
        print_preview(name, value)
    computed_count = sum(counts["computed"] for counts in record.tasks.values())
    cached_count = sum(counts["cached"] for counts in record.tasks.values())
    if not record.outputs:
        _warn_of_missing_writers(plan)
    print_result(f"\nWrote {', '.join([*record.outputs, RUN_RECORD_NAME])} to {output_directory}")
    if result.archive_directory:
        print_result(f"Moved the previous results to {result.archive_directory}")
    summary = f"{format_count(computed_count, 'task')} computed and {cached_count:,} cached"
    print_result(f"{summary} in {format_duration(record.seconds)}, with seed {record.seed}.")


def _warn_of_missing_writers(plan: Plan) -> None:
    """Name a writer for each output of the nodes that no other node reads from."""
    steps = list(plan.root.iter_steps())
    sources = (source for step in steps for source in step.inputs.values())
    upstream = {source.step for source in sources if isinstance(source, Output)}
    writers = [node for node in load_registry().nodes.values() if node.is_writer()]
    suggestions = [
        f"{writer.__name__} to {step.format_location()}.{name}"
        for step in steps
        if step not in upstream
        for name, port in step.node_class.Outputs.get_ports().items()
        if (writer := _find_writer(writers, port.type))
    ]
    remedy = f" To save one, connect {format_list(suggestions, 4)}." if suggestions else ""
    print_message(f"warning: no result file is written.{remedy}")


def _find_writer(writers: Iterable[type[Node]], port_type: PortType) -> type[Node] | None:
    """Return the writer whose only required input has `port_type`, preferring `TYPEWriter`."""
    matches = [
        writer
        for writer in writers
        if [port.type for port in writer.Inputs.get_ports().values() if port.required]
        == [port_type]
    ]
    preferred_name = f"{format_type(port_type)}Writer"
    return min(matches, key=lambda writer: writer.__name__ != preferred_name, default=None)
