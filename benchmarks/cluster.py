"""CPU time of a CogNet study in each component of a Dask cluster, on loopback.

The scheduler and the workers are started separately, by Dask's own commands. The cost of a split is
the difference between a long and a short study, which excludes start-up and the report.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import measurement
import numpy as np
import psutil
from distributed import Client
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, print_header, print_row

SHORT_SPLIT_COUNT, WORKER_COUNT = 4, 2
LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The settings that docs/cluster.md recommends.
DASK_VARIABLES = {
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "5s",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}


@contextmanager
def start_cluster(directory: Path) -> Iterator[tuple[str, list[psutil.Process]]]:
    """Yield the scheduler's address, and the processes of the scheduler and then the workers."""
    scheduler_file = str(directory / "scheduler.json")
    options = ["--scheduler-file", scheduler_file, *LOOPBACK_OPTIONS]
    worker_arguments = ["worker", "--no-nanny", "--nthreads", "1"]
    with ExitStack() as stack:
        processes = []
        for arguments in (["scheduler", "--port", "0"], *[worker_arguments] * WORKER_COUNT):
            command = [sys.executable, "-m", "dask", *arguments, *options]
            process = subprocess.Popen(
                command, cwd=directory, env=os.environ | DASK_VARIABLES, stderr=subprocess.DEVNULL
            )
            stack.callback(stack.enter_context(process).kill)
            processes.append(psutil.Process(process.pid))
        with Client(scheduler_file=scheduler_file) as client:
            client.wait_for_workers(WORKER_COUNT, timeout=120)
            address = client.scheduler.address
        yield address, processes


def get_seconds(processes: Sequence[psutil.Process]) -> np.ndarray:
    """Return the wall time, and the CPU time of workers, scheduler and terminated coordinators."""
    scheduler, *workers = (sum(process.cpu_times()[:2]) for process in processes)
    coordinators = os.times().children_user + os.times().children_system
    return np.array([time.perf_counter(), sum(workers), scheduler, coordinators])


def measure_study(address: str, processes: Sequence[psutil.Process], splits: int) -> np.ndarray:
    data = EXPRESSION / "GDS2520_head_neck.csv.gz"
    parameters = HUMAN_REFERENCES | {"data": data, "splits": splits}
    options = ["--cluster", address, "--cache", "cache", "--seed", splits]
    before = get_seconds(processes)
    with tempfile.TemporaryDirectory() as directory:
        command = [*COGLOOM, "run", "cognet", *measurement.format_set_options(parameters), *options]
        measurement.run_process(command, Path(directory))
    return get_seconds(processes) - before


def print_costs(title: str, seconds: np.ndarray) -> None:
    wall, workers, *overheads = seconds
    cells = (f"{overhead:.3f} s ({overhead / workers:.1%})" for overhead in overheads)
    print_row(title, f"{wall:.2f} s", f"{workers:.2f} s", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=100, help="splits of the long study")
    split_count = parser.parse_args().splits
    measurement.print_machine()
    with tempfile.TemporaryDirectory() as directory, start_cluster(Path(directory)) as cluster:
        _warm_up, short_run, long_run = (
            measure_study(*cluster, splits) for splits in (2, SHORT_SPLIT_COUNT, split_count)
        )
        before = get_seconds(cluster[1])
        time.sleep(10)
        idle_wall, _, idle_scheduler, _ = get_seconds(cluster[1]) - before
    print_header("head and neck", "wall time", "workers", "Dask scheduler", "coordinator")
    print_costs(f"a study of {split_count} splits", long_run)
    print_costs("one more split", (long_run - short_run) / (split_count - SHORT_SPLIT_COUNT))
    print(f"\nThe idle scheduler uses {idle_scheduler / idle_wall:.1%} of a core.")


if __name__ == "__main__":
    main()
