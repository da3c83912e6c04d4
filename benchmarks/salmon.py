"""Reads a directory of simulated Salmon samples, against a plain pandas loop over its files.

python benchmarks/salmon.py [SAMPLE_COUNT]

Cogloom's figures are those of a whole `cogloom run` with an empty cache, which also hashes every
file and stores the table.
"""

import json
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import print_header, print_machine, print_row, run_process

TRANSCRIPT_COUNT, GENE_COUNT, DISTINCT_FILE_COUNT = 200_000, 60_000, 5
PANDAS_LOOP = """
import sys, pathlib, pandas as pd
files = sorted(pathlib.Path(sys.argv[1]).glob("*/quant.sf"))
pd.DataFrame({f.parent.name: pd.read_csv(f, sep="\\t")["NumReads"] for f in files})
"""


def write_sources(directory: Path) -> None:
    rng = np.random.default_rng(0)
    names = [f"ENST{index:011}.1" for index in range(TRANSCRIPT_COUNT)]
    genes = [f"G{index % GENE_COUNT}" for index in range(TRANSCRIPT_COUNT)]
    pd.DataFrame({"transcript": names, "gene": genes}).to_csv(directory / "genes.csv", index=False)
    lengths = rng.integers(200, 9000, TRANSCRIPT_COUNT)
    for index in range(DISTINCT_FILE_COUNT):
        reads = rng.lognormal(3, 2, TRANSCRIPT_COUNT) * (rng.random(TRANSCRIPT_COUNT) < 0.5)
        columns = {"Name": names, "Length": lengths, "EffectiveLength": lengths * 0.9}
        frame = pd.DataFrame(columns | {"TPM": reads / 7, "NumReads": reads})
        frame.to_csv(directory / f"{index}.sf", sep="\t", index=False, float_format="%.3f")


def link_samples(directory: Path, sample_count: int) -> Path:
    for index in range(sample_count):
        (sample := directory / f"salmon{sample_count}/S{index}").mkdir(parents=True)
        (sample / "quant.sf").hardlink_to(directory / f"{index % DISTINCT_FILE_COUNT}.sf")
    return sample.parent


def measure_process(command: list[object], directory: Path) -> tuple[float, float]:
    """Return the CPU time in seconds, and the peak memory in MB."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    _, megabytes = run_process(command, directory)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start, megabytes


def measure_cogloom(samples: Path, **settings: str) -> tuple[float, float]:
    node = {"type": "TableReader@2", "settings": {"path": f"./{samples.name}", **settings}}
    (workflow := samples.parent / "read.json").write_text(
        json.dumps({"format": 2, "nodes": {"read": node}})
    )
    with tempfile.TemporaryDirectory() as output:
        options = "--cache", f"{output}/cache", "--out", f"{output}/out"
        return measure_process(["cogloom", "run", workflow, *options], samples.parent)


def main(directory: Path, max_sample_count: int) -> None:
    write_sources(directory)
    print_header("samples", "reader", "CPU, s", "MB", "time relative to pandas")
    for sample_count in (max_sample_count // 10, max_sample_count):
        samples = link_samples(directory, sample_count)
        results = {
            "pandas": measure_process([sys.executable, "-c", PANDAS_LOOP, samples], directory),
            "summed to genes": measure_cogloom(samples, transcript_genes="./genes.csv"),
            "transcripts": measure_cogloom(samples),
        }
        for name, (seconds, megabytes) in results.items():
            ratio = f"{seconds / results['pandas'][0]:.2f}"
            print_row(sample_count, name, f"{seconds:.1f}", f"{megabytes:.0f}", ratio)


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory), int(sys.argv[1]) if sys.argv[1:] else 500)
