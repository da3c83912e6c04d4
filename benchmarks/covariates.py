"""Runs cognet-joint on simulated studies with a confounded batch, adjusted by batch_column.

Usage: covariates.py [SEED_COUNT]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import study_designs as designs
from false_findings import run_study, write_workflow
from measurement import print_header, print_row

PERMUTATIONS = 19
EFFECTS = 0.0, 0.6


def simulate_study(rng, effect):
    table = designs.simulate_confounded_batch(rng)
    genes = designs.GENES[: designs.SET_SIZE]
    table.loc[table["class"] == "pos", genes] += rng.choice([-effect, effect], len(genes))
    return table


def main(seed_count: int = 20) -> None:
    with tempfile.TemporaryDirectory() as name:
        write_workflow(directory := Path(name))
        counts = "p <= 0.05", "added AUC's CI above 0", "planted set is first"
        print_header("effect", "mean AUC", "range", *counts)
        for effect in EFFECTS:
            simulate = partial(simulate_study, effect=effect)
            table = pd.DataFrame(
                run_study(directory, simulate, seed, PERMUTATIONS, batch_column="batch")
                for seed in range(seed_count)
            )
            print_row(
                effect,
                f"{table['auc'].mean():.2f}",
                f"{table['auc'].min():.2f} to {table['auc'].max():.2f}",
                (table["conclusion_p"] <= 0.05).sum(),
                (table["added_auc_low"] > 0).sum(),
                (table["pathway"] == designs.PLANTED_SET).sum(),
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
