"""Times PathfindR and a CogNet study on one core, against pathfindR's recorded times."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measurement
import numpy as np
import pandas as pd
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, SHARED, print_header, print_row

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.genes.gene_table import parse_gene_table

REFERENCE = SHARED / "reference/pathfindr"
# Per input: the p-value threshold, and the run time of pathfindR 2.6.0 in seconds.
RECORDED = {"arthritis": (0.05, 276), "head-neck": (0.2, 777)}
SEEDS, SPLITS = range(1, 6), 10


def compare_times(function: Callable[[int], object], recorded: float) -> list[str]:
    """Return Cogloom's seconds, pathfindR's seconds and their ratio, as medians over the seeds.

    Machine speed drifts, so the recorded time is scaled by calibration runs before and after each
    measurement.
    """
    times, reference_times, before = [], [], measurement.measure_relative_slowdown()
    for seed in SEEDS:
        times.append(measurement.measure_seconds(partial(function, seed)))
        after = measurement.measure_relative_slowdown()
        reference_times.append(recorded * (before + after) / 2)
        before = after
    ratios = np.divide(reference_times, times)
    spread = f"{np.median(ratios):,.0f}x ({ratios.min():,.0f} to {ratios.max():,.0f})"
    return [f"{np.median(times):.2f} s", f"{np.median(reference_times):,.0f} s", spread]


def benchmark_enrichment(name: str, directory: Path) -> None:
    threshold, recorded = RECORDED[name]
    thresholds = {"input_threshold": threshold, "enrichment_threshold": threshold}
    genes = REFERENCE / f"{name}.input.tsv"
    network = read_network(
        HUMAN_REFERENCES["network"].read_bytes(), HUMAN_REFERENCES["network"].name
    )
    gene_sets = read_gmt(
        HUMAN_REFERENCES["gene_sets"].read_bytes(), HUMAN_REFERENCES["gene_sets"].name
    )
    options = PathfindROptions.model_validate(thresholds)

    def run_method(seed: int) -> None:
        table = parse_gene_table(read_table(genes.read_bytes(), genes.name))
        run_pathfindr(table, network, gene_sets, options, rng=np.random.default_rng(seed))

    def run_command(seed: int) -> None:
        parameters = measurement.format_set_options(
            HUMAN_REFERENCES | thresholds | {"genes": genes}
        )
        arguments = ["--seed", seed, "--cache", f"cache-{name}{seed}", "--out", f"{name}{seed}"]
        measurement.run_process([*COGLOOM, "run", "pathfindr", *parameters, *arguments], directory)

    run_method(0)
    method_cells, command_cells = (
        compare_times(run_method, recorded),
        compare_times(run_command, recorded),
    )
    expected = set(pd.read_csv(REFERENCE / f"{name}.terms.tsv", sep="\t")["ID"])
    term_sets = [set(pd.read_csv(directory / f"{name}{seed}/terms.csv")["ID"]) for seed in SEEDS]
    agreement = [len(actual & expected) / len(actual | expected) for actual in term_sets]
    jaccard = f"{np.median(agreement):.2f} ({min(agreement):.2f} to {max(agreement):.2f})"
    print_row(f"{name}: the method", *method_cells, jaccard)
    print_row(f"{name}: the command, on an empty cache", *command_cells, "")


def benchmark_study(directory: Path) -> None:
    def run_study(seed: int, splits: int = SPLITS) -> None:
        parameters = HUMAN_REFERENCES | {
            "data": EXPRESSION / "GDS2520_head_neck.csv.gz",
            "splits": splits,
        }
        plan = make_plan(open_workflow("cognet"), parameters)
        run_plan(
            plan,
            directory / "study",
            seed=seed,
            worker_count=1,
            cache_directory=directory / "cache",
        )

    run_study(0, splits=1)
    recorded = SPLITS * RECORDED["head-neck"][1]
    print_row(
        f"head-neck: a CogNet study of {SPLITS} splits", *compare_times(run_study, recorded), ""
    )


def main() -> None:
    measurement.use_one_core()
    measurement.print_machine()
    print_header("job", "Cogloom", "pathfindR, estimated", "ratio, estimated", "Jaccard of terms")
    with tempfile.TemporaryDirectory() as directory:
        for name in RECORDED:
            benchmark_enrichment(name, Path(directory))
        benchmark_study(Path(directory))


if __name__ == "__main__":
    main()
