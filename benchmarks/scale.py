"""Large studies, many tasks, and input past the limits. The expression values are simulated.

Name the benchmarks to run (large, growth, tasks, limits), or none for all.
"""

import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import measurement
import numpy as np
from measurement import COGLOOM, HUMAN_REFERENCES, print_header, print_row

from cogloom.nodes.formats.network_files import read_network


def write_study(path: Path, sample_count: int, gene_count: int, seed: int = 0) -> Path:
    """Write a simulated study with BioGRID's gene names, in which 5% of genes differ by class."""
    rng = np.random.default_rng(seed)
    network_genes = rng.permutation(
        read_network(HUMAN_REFERENCES["network"].read_bytes(), "network").genes
    ).tolist()
    names = [*network_genes, *(f"NONCODING{index}" for index in range(gene_count))][:gene_count]
    shift = 0.5 * (rng.random(gene_count) < 0.05)
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        print("sample,class", *(f'"{name}"' for name in names), sep=",", file=file)
        for index in range(sample_count):
            values = rng.normal(7 + shift * (index % 2)).round(3).tolist()
            print(f"S{index}", ("neg", "pos")[index % 2], *values, sep=",", file=file)
    return path


def run_cognet(data: Path, splits: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        options = measurement.format_set_options(
            HUMAN_REFERENCES | {"data": data, "splits": splits}
        )
        command = [*COGLOOM, "run", "cognet", *options, "--cache", "cache"]
        return measurement.run_process(command, Path(directory))


def measure_large_study(directory: Path) -> None:
    seconds, memory = run_cognet(write_study(directory / "large.csv", 1000, 55_000), 4)
    print_header("cognet, 4 splits", "time", "peak memory")
    print_row("1,000 x 55,000", f"{seconds:.0f} s", f"{memory:.0f} MB")


def measure_scaling(directory: Path) -> None:
    for seed in range(10):
        base = write_study(directory / f"ten/{seed}.csv", 40, 5500, seed)
    jobs = {
        "40 x 5,500, 4 splits": (base, 4),
        "ten times the splits": (base, 40),
        "ten times the files": (base.parent, 4),
        "ten times the genes": (write_study(directory / "wide.csv", 40, 55_000), 4),
    }
    print_header("cognet", "time", "ratio to the first", "peak memory")
    measurements = {name: run_cognet(*job) for name, job in jobs.items()}
    base_seconds = next(iter(measurements.values()))[0]
    for name, (seconds, memory) in measurements.items():
        print_row(name, f"{seconds:.0f} s", f"{seconds / base_seconds:.1f}", f"{memory:.0f} MB")


def measure_task_overhead(_: Path) -> None:
    script = Path(__file__).resolve().parent / "trivial/with_cogloom.py"
    print_header("trivial tasks", "time", "a task", "peak memory")
    for count in (10_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as directory:
            seconds, memory = measurement.run_process(
                [sys.executable, script, count], Path(directory)
            )
        print_row(
            f"{count:,}", f"{seconds:.1f} s", f"{seconds / count * 1e6:.0f} µs", f"{memory:.0f} MB"
        )


def write_oversized_inputs(directory: Path) -> dict[str, list[str]]:
    """Write the files, and return the command that opens each."""
    payload = b"1," * 2**20
    with gzip.open(directory / "bomb.csv.gz", "wb") as file:
        file.writelines([payload] * 1500)
    for name, entries in {
        "bomb.cogloom": ["bundle.json"],
        "bomb.table": ["data.bin", "spec.xml", "meta.xml"],
    }.items():
        with zipfile.ZipFile(directory / name, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open(entries[0], "w", force_zip64=True) as entry:
                entry.writelines([payload] * 1500)
            for other in entries[1:]:
                archive.writestr(other, "<config/>")
    for name in ("huge.csv", "huge.json"):
        with (directory / name).open("wb") as file:
            file.truncate(3 * 10**9)
    long_loop = {"type": "CountingLoop@1", "settings": {"count": 10**12}, "body": {"nodes": {}}}
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    reader = {"type": "PathwayReader@1", "settings": {"path": "laughs.xml"}}
    for name, text in {
        "deep.json": "[" * 100_000,
        "loop.json": json.dumps({"format": 1, "nodes": {"loop": long_loop}}),
        "declared.gct": "#1.2\n1000000000\t1000000\nName\tDescription\tS1\nA\tna\t1\n",
        "laughs.xml": f'<!DOCTYPE p [<!ENTITY e0 "ha">{entities}]><pathway>&e12;</pathway>',
        "laughs.json": json.dumps({"format": 1, "nodes": {"read": reader}}),
    }.items():
        (directory / name).write_text(text)
    return {
        "a file of 3 GB": ["inspect", "huge.csv"],
        "a gzip file that expands to 3 GB": ["inspect", "bomb.csv.gz"],
        "a KNIME table that expands to 3 GB": ["inspect", "bomb.table"],
        "a bundle that expands to 3 GB": ["check", "bomb.cogloom"],
        "a GCT file that declares 10^15 cells": ["inspect", "declared.gct"],
        "a workflow of 3 GB": ["check", "huge.json"],
        "a workflow nested 100,000 deep": ["check", "deep.json"],
        "a loop of 10^12 iterations": ["run", "loop.json", "--cache", "cache"],
        "XML whose entities grow to 2 TB": ["run", "laughs.json", "--cache", "cache"],
    }


def measure_limits(directory: Path) -> None:
    def limit_memory() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    print_header("under a 1 GB cap", "refused after", "message")
    for name, arguments in write_oversized_inputs(directory).items():
        start_time = time.perf_counter()
        process = subprocess.run(
            [*COGLOOM, *arguments],
            cwd=directory,
            capture_output=True,
            text=True,
            preexec_fn=limit_memory,
        )
        seconds = time.perf_counter() - start_time
        outcome = f"{seconds:.1f} s" if process.returncode == 1 else "not refused"
        print_row(name, outcome, process.stderr.partition("\n")[0][:120])


if __name__ == "__main__":
    measurement.print_machine()
    benchmarks = {
        "large": measure_large_study,
        "growth": measure_scaling,
        "tasks": measure_task_overhead,
        "limits": measure_limits,
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as directory:
            benchmarks[name](Path(directory))
        print()
