"""CPU time and peak memory of whole commands, against another installed version of Cogloom.

Each run has an empty cache and writes its report. The two versions alternate. Run
`cogloom run demo` with each of them first, which compiles the kernels.
"""

import argparse
import shlex
import statistics
import tempfile
from pathlib import Path

import measurement
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, SHARED, print_header, print_row

# Settings whose defaults differ between versions are explicit.
_STUDY = {"permutations": 0, "max_set_size": 300}
_JOINT_STUDY = HUMAN_REFERENCES | _STUDY | {"splits": 10}
_GENE_LISTS = SHARED / "reference/pathfindr"
JOBS = {
    "pathfindr:arthritis": HUMAN_REFERENCES | {"genes": _GENE_LISTS / "arthritis.input.tsv"},
    "pathfindr:head-neck": HUMAN_REFERENCES | {"genes": _GENE_LISTS / "head-neck.input.tsv"},
    "demo": _STUDY,
    "cognet-joint:head-neck": _JOINT_STUDY | {"data": EXPRESSION / "GDS2520_head_neck.csv.gz"},
    "cognet-joint:GSE4107": _JOINT_STUDY
    | {"data": EXPRESSION / "GSE4107_colorectal_mucosa.csv.gz"},
}


def measure_job(command: list[str], job: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak memory in MB of one run of `job`."""
    workflow = job.partition(":")[0]
    options = [*measurement.format_set_options(JOBS[job]), "--cache", "cache", "--workers", 2]
    with tempfile.TemporaryDirectory() as directory:
        usage = measurement.measure_usage([*command, "run", workflow, *options], Path(directory))
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare_versions(other_command: list[str], job: str, repeat_count: int) -> None:
    commands = (COGLOOM, other_command)
    pairs = [[measure_job(command, job) for command in commands] for _ in range(repeat_count)]
    ratios = [other[0] / own[0] for own, other in pairs]
    runs_by_version = list(zip(*pairs, strict=True))
    print_row(
        job,
        *(f"{statistics.median(run[0] for run in runs):.2f} s" for runs in runs_by_version),
        f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        *(f"{max(run[1] for run in runs):.0f} MB" for runs in runs_by_version),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other_command", type=shlex.split, help="the other version's `cogloom`")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    measurement.print_machine()
    print_header("job", "CPU time", "other version", "ratio", "peak memory", "other version")
    for job in arguments.jobs:
        compare_versions(arguments.other_command, job, arguments.repeats)


if __name__ == "__main__":
    main()
