"""Compares the CPU time of a CogNet split with that of another installation of Cogloom.

Usage: python benchmarks/split.py OTHER_PYTHON

A split's time is the difference between a study of 2 splits and a longer one, over the additional
splits. That includes the engine and the cache, and excludes imports, reading and reports.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measurement import EXPRESSION, HUMAN_REFERENCES, print_header, print_machine, print_row

DATASETS = ["GDS2520_head_neck", "GSE4107_colorectal_mucosa"]
BASE_SPLITS = 2


def measure_split(dataset: str, split_count: int, cache: Path) -> tuple[float, float]:
    """Return CPU seconds per split and peak memory in MB, through the API of every release."""
    from cogloom.workflows.api import Flow

    def measure_study(splits: int, seed: int) -> float:
        flow = Flow("A CogNet study", seed=seed)
        data = flow.add("read-data", path=EXPRESSION / f"{dataset}.csv.gz")["data"]
        references = flow.add("read-references", None, **HUMAN_REFERENCES)
        network, gene_sets = references["network"], references["gene_sets"]
        study = flow.add(
            "cognet-study",
            data=data,
            network=network,
            gene_sets=gene_sets,
            splits=splits,
            max_set_size=300,
        )
        flow.output(findings=study["findings"])
        start_time = time.process_time()
        flow.run(workers=1, cache=cache, progress=False)
        return time.process_time() - start_time

    measure_study(BASE_SPLITS, seed=0)  # Imports, compiles and reads the files.
    base_seconds = measure_study(BASE_SPLITS, seed=1)
    seconds = measure_study(BASE_SPLITS + split_count, seed=2) - base_seconds
    return seconds / split_count, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_measurement(python: str, dataset: str, split_count: int) -> list[float]:
    command = [python, __file__, "--measure", dataset, "--splits", str(split_count), python]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return list(json.loads(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other_python", help="the interpreter of the other installation")
    parser.add_argument("--splits", type=int, default=10, help="additional splits to time")
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        with tempfile.TemporaryDirectory() as cache:
            print(json.dumps(measure_split(arguments.measure, arguments.splits, Path(cache))))
        return

    print_machine()
    print_header("data set", "a split", "other version", "ratio", "peak memory", "other version")
    for dataset in arguments.datasets:
        # The two versions run at the same time, so that a drift in machine speed affects both.
        with ThreadPoolExecutor() as pool:
            measure = partial(run_measurement, dataset=dataset, split_count=arguments.splits)
            results = pool.map(measure, (sys.executable, arguments.other_python))
        (seconds, memory), (other_seconds, other_memory) = results
        times = f"{seconds:.2f} s", f"{other_seconds:.2f} s", f"{other_seconds / seconds:.1f}x"
        print_row(dataset, *times, f"{memory:.0f} MB", f"{other_memory:.0f} MB")


if __name__ == "__main__":
    main()
