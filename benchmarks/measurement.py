"""Data paths, timers and table output that the benchmarks share."""

import os
import platform
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
EXPRESSION = SHARED / "data/expression"
HUMAN_REFERENCES = {
    "network": SHARED / "data/networks/biogrid.sif.gz",
    "gene_sets": SHARED / "data/gene-sets/kegg.gmt",
}
COGLOOM = [sys.executable, "-m", "cogloom.engine.cli"]
# The time of the forest in `measure_relative_slowdown`, on the machine that timed pathfindR.
_REFERENCE_FOREST_SECONDS = 0.063


def use_one_core() -> None:
    """Pin this process and its children to one core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def print_machine() -> None:
    core_count = len(os.sched_getaffinity(0))
    print(f"{platform.machine()}, {core_count} core(s), Python {platform.python_version()}\n")


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def measure_median_seconds(function: Callable[[], object], repeat_count: int) -> float:
    """Return the median duration, after one warm-up call."""
    function()
    return statistics.median(measure_seconds(function) for _ in range(repeat_count))


def measure_relative_slowdown() -> float:
    """Return this machine's run time relative to the machine that timed pathfindR."""
    import numpy as np
    from sklearn.ensemble import RandomForestClassifier

    x, y = np.random.default_rng(0).normal(size=(24, 20)), np.arange(24) % 2
    forest_seconds = measure_median_seconds(
        lambda: RandomForestClassifier(100).fit(x, y).predict_proba(x), 21
    )
    return forest_seconds / _REFERENCE_FOREST_SECONDS


def format_set_options(parameters: Mapping[str, object]) -> list[str]:
    return [part for name, value in parameters.items() for part in ("--set", f"{name}={value}")]


def measure_usage(command: Sequence[object], directory: Path) -> resource.struct_rusage:
    """Run `command` in `directory`, and return its resource usage."""
    log_path = directory / "log.txt"
    with log_path.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=directory, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed:\n{log_path.read_text()}")
    return usage


def run_process(command: Sequence[object], directory: Path) -> tuple[float, float]:
    """Return the duration of `command` in seconds, and its peak memory in MB."""
    start_time = time.perf_counter()
    usage = measure_usage(command, directory)
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
