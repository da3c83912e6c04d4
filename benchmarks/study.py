"""Whole studies through the command line: time, scaling, memory and results.

Name the benchmarks to run (startup, workers, memory, all_sets), or none for all of them.
"""

import sys
import tempfile
from pathlib import Path

import measurement
import pandas as pd
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, print_header, print_row


def run_cognet(
    directory: Path, data: str, splits: int, workers: int, cache: str
) -> tuple[float, float]:
    set_options = measurement.format_set_options(
        HUMAN_REFERENCES | {"data": EXPRESSION / data, "splits": splits}
    )
    options = ["--workers", workers, "--cache", cache, "--out", "out"]
    return measurement.run_process([*COGLOOM, "run", "cognet", *set_options, *options], directory)


def print_measurement(job: str, measured: tuple[float, float]) -> float:
    print_row(job, f"{measured[0]:.2f} s", f"{measured[1]:.0f} MB")
    return measured[0]


def measure_startup(directory: Path) -> None:
    for arguments in (["--help"], ["check", "cognet"]):
        runs = sorted(measurement.run_process([*COGLOOM, *arguments], directory) for _ in range(5))
        print_measurement(" ".join(arguments), runs[2])
    demo = [*COGLOOM, "run", "demo", "--cache"]
    uncompiled = ["env", f"NUMBA_CACHE_DIR={directory / 'kernels'}", *demo, "first"]
    print_measurement("demo, compiling the kernels", measurement.run_process(uncompiled, directory))
    runs = sorted(measurement.run_process([*demo, f"demo{n}"], directory) for n in range(5))
    print_measurement("demo, on an empty cache", runs[2])


def measure_speedup(directory: Path) -> None:
    data = "GDS2520_head_neck.csv.gz"
    serial_seconds = print_measurement(
        "head and neck, 40 splits, 1 worker", run_cognet(directory, data, 40, 1, "one")
    )
    parallel_seconds = print_measurement(
        "head and neck, 40 splits, 2 workers", run_cognet(directory, data, 40, 2, "two")
    )
    print_row("speed-up", f"{serial_seconds / parallel_seconds:.2f}x", "")
    print_measurement("cached rerun", run_cognet(directory, data, 40, 2, "two"))


def measure_memory(directory: Path) -> None:
    for splits, cache in [(5, "few"), (50, "many")]:
        measured = run_cognet(directory, "TCGA_BRCA_counts.csv.gz", splits, 2, cache)
        print_measurement(f"TCGA, {splits} splits", measured)
    print_measurement(
        "cached rerun", run_cognet(directory, "TCGA_BRCA_counts.csv.gz", 50, 2, "many")
    )


def measure_all_datasets(directory: Path) -> None:
    print_measurement("all 12 sets, 10 splits", run_cognet(directory, "", 10, 2, "all"))
    print_measurement("cached rerun", run_cognet(directory, "", 10, 2, "all"))
    last = pd.read_csv(directory / "out/performance.csv").groupby("dataset").last()
    top_pathways = (
        pd.read_csv(directory / "out/pathways.csv").groupby("dataset")["pathway_name"].first()
    )
    print()
    print_header("data set", "genes", "AUC", "SD", "top pathway")
    for name, row in last.iterrows():
        cells = f"{row['genes']:.0f}", f"{row['auc']:.2f}", f"{row['auc_sd']:.2f}"
        print_row(name, *cells, top_pathways[str(name)])


def main() -> None:
    benchmarks = {
        "startup": measure_startup,
        "workers": measure_speedup,
        "memory": measure_memory,
        "all_sets": measure_all_datasets,
    }
    measurement.print_machine()
    with tempfile.TemporaryDirectory() as directory:
        # Compiles the kernels, if this is the first run since installing.
        measurement.run_process([*COGLOOM, "run", "demo", "--cache", "warm"], Path(directory))
        print_header("job", "time", "peak memory")
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(directory))


if __name__ == "__main__":
    main()
