"""Counts the conclusions of cognet-joint on simulated designs, and the coverage of the AUC's CI.

Usage: false_findings.py [SEEDS_PER_DESIGN [NULL_STUDY_COUNT]]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import study_designs as designs
from measurement import print_header, print_row

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.evaluation.conclusions import CONCLUSION_LABELS

SPLITS, PERMUTATIONS, TOP = 10, 99, 5


def write_workflow(directory: Path) -> None:
    """Write the references, and a copy of cognet-joint that writes no report."""
    (directory / "sets.gmt").write_text(designs.format_gene_sets())
    (directory / "network.sif").write_text(designs.format_network())
    document = json.loads((Path(__file__).parents[1] / "workflows/cognet-joint.json").read_text())
    document["nodes"]["save"]["use"] = "write-tables"
    (directory / "flow.json").write_text(json.dumps(document | {"out": {}}))


def run_study(directory: Path, simulate, seed: int, permutation_count: int, **settings) -> dict:
    """Return the primary row of `performance.csv`, with the most frequent pathway."""
    simulate(np.random.default_rng(seed)).to_csv(directory / "study.csv", index=False)
    files = {"data": "study.csv", "gene_sets": "sets.gmt", "network": "network.sif"}
    overrides = {name: directory / file for name, file in files.items()}
    overrides |= {"splits": SPLITS, "top": TOP, "chance_shuffles": permutation_count} | settings
    plan = make_plan(open_workflow(directory / "flow.json"), overrides)
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "out")
        run_plan(plan, output, seed=seed, worker_count=1, cache_directory=Path(name, "cache"))
        row = pd.read_csv(output / "performance.csv").iloc[-1].to_dict()
        return row | {"pathway": pd.read_csv(output / "pathways.csv")["pathway_id"][0]}


def main(seed_count: int = 20, null_count: int = 400) -> None:
    with tempfile.TemporaryDirectory() as name:
        write_workflow(directory := Path(name))
        print_header(f"of {seed_count}", *CONCLUSION_LABELS, "mean AUC", "planted set is first")
        for design, simulate in (designs.NULL_DESIGNS | designs.PLANTED_DESIGNS).items():
            rows = (
                run_study(directory, simulate, seed, PERMUTATIONS) for seed in range(seed_count)
            )
            if seed_count:
                table = pd.DataFrame(rows)
                counts = ((table["conclusion"] == value).sum() for value in CONCLUSION_LABELS)
                first_count = (table["pathway"] == designs.PLANTED_SET).sum()
                print_row(design, *counts, f"{table['auc'].mean():.2f}", first_count)
        if null_count:
            seeds = range(null_count)
            table = pd.DataFrame(run_study(directory, designs.simulate_null, s, 0) for s in seeds)
            print_header(f"of {null_count} null studies, 12 against 12", "fraction")
            print_row("95% CI above 0.5", f"{(table['auc_low'] > 0.5).mean():.3f}")
            print_row("95% CI below 0.5", f"{(table['auc_high'] < 0.5).mean():.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
