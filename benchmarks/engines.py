"""1,000 trivial tasks, each result kept on disk, on one core. Needs the `bench` extra.

Pass another Python as the argument if the peers are installed there.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import measurement
from measurement import print_header, print_row

TASK_COUNT = 1000
SCRIPTS = Path(__file__).resolve().parent / "trivial"
# The peers would otherwise send telemetry or check for updates.
OFFLINE_VARIABLES = {"DO_NOT_TRACK": "1", "KEDRO_DISABLE_TELEMETRY": "1", "NO_ET": "1"}


def measure_command(command: Sequence[object]) -> float:
    with tempfile.TemporaryDirectory() as directory:
        return measurement.run_process(command, Path(directory))[0]


def main() -> None:
    measurement.use_one_core()
    measurement.print_machine()
    os.environ.update(OFFLINE_VARIABLES)
    peer_python = sys.argv[1] if len(sys.argv) > 1 else sys.executable
    snakemake = [
        peer_python,
        "-m",
        "snakemake",
        "-s",
        SCRIPTS / "Snakefile",
        "-c1",
        "--scheduler=greedy",
    ]
    commands: dict[str, tuple[list[object], int]] = {
        "Cogloom": ([sys.executable, SCRIPTS / "with_cogloom.py", TASK_COUNT], 7),
        "Kedro": ([peer_python, SCRIPTS / "with_kedro.py", TASK_COUNT], 7),
        "Pydra": ([peer_python, SCRIPTS / "with_pydra.py", TASK_COUNT], 3),
        "Snakemake": ([*snakemake, "--quiet", "all", "--config", f"tasks={TASK_COUNT}"], 1),
    }
    print_header("engine", "whole process", "ratio to Cogloom")
    seconds: dict[str, float] = {}
    for name, (command, repeat_count) in commands.items():
        seconds[name] = statistics.median(measure_command(command) for _ in range(repeat_count))
        print_row(name, f"{seconds[name]:.2f} s", f"{seconds[name] / seconds['Cogloom']:.1f}")


if __name__ == "__main__":
    main()
