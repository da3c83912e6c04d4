"""Measures the false positive rate of cognet-joint on simulated null studies."""

import sys
import tempfile
from pathlib import Path

import measurement
import numpy as np
import pandas as pd
from measurement import COGLOOM, print_header, print_row

from cogloom.nodes.formats.gene_set_files import serialize_gmt
from cogloom.nodes.simulation.planted_pathways import simulate_study

SIZES = {"splits": 3, "permutations": 19, "top": 3}


def main(study_count: int = 100) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "data").mkdir()
        for seed in range(study_count):
            rng = np.random.default_rng(seed)
            study = simulate_study(samples=12, genes=300, pathways=12, planted=0, effect=0, rng=rng)
            study.table.to_csv(directory / f"data/{seed}.csv", index=False)
        # Under the null, one study's gene sets and network can be used for all studies.
        (directory / "sets.gmt").write_bytes(serialize_gmt(study.gene_sets))
        network = study.network
        edges = (
            np.repeat(network.genes, np.diff(network.starts)),
            np.take(network.genes, network.neighbours),
        )
        (directory / "network.txt").write_text("\n".join(map("\t".join, zip(*edges, strict=True))))
        parameters = SIZES | {"data": "data", "network": "network.txt", "gene_sets": "sets.gmt"}
        options = ["--cache", "cache", "--out", "out", "--workers", 1]
        measurement.run_process(
            [
                *COGLOOM,
                "run",
                "cognet-joint",
                *measurement.format_set_options(parameters),
                *options,
            ],
            directory,
        )
        performance = pd.read_csv(directory / "out/performance.csv").dropna(subset="p")

    print_header(f"of {len(performance)} simulated studies", "fraction", "expected")
    for column in ("p", "chance_p"):
        for level in (0.05, 0.2, 0.5):
            print_row(
                f"{column} <= {level}",
                f"{(performance[column] <= level).mean():.2f}",
                f"{level} at most",
            )
    covered = (performance["auc_low"] <= 0.5) & (performance["auc_high"] >= 0.5)
    print_row("95% CI of the AUC covers 0.5", f"{covered.mean():.2f}", "0.95")
    print_row("mean AUC", f"{performance['auc'].mean():.3f}", "0.5")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
