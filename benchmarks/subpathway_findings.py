"""Measures the false positive rate, power and real-data results of the seven pathway methods.

Arguments select the parts to run: calibration, power, permutations, diseases, accuracy. The default
is all.
"""

import logging
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import EXPRESSION, SHARED, print_header, print_row
from pathway_simulation import SampleDesign, draw_planted_path, has_plantable_path, simulate_dataset
from threadpoolctl import threadpool_limits

from cogloom.engine.execution.runner import run_plan
from cogloom.engine.planning.planner import make_plan
from cogloom.engine.storage.loader import open_workflow
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.scaling import log_transform_dataset
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.pathways.edge_table import read_edge_table
from cogloom.nodes.genes.pathways import SignedPathways
from cogloom.nodes.sampling.permutations import permute_labels
from cogloom.nodes.signalling.comparators.hipathia import run_hipathia
from cogloom.nodes.signalling.comparators.minepath import run_minepath
from cogloom.nodes.signalling.comparators.pssubpathway import run_pssubpathway
from cogloom.nodes.signalling.comparators.spia import run_spia
from cogloom.nodes.signalling.comparators.subspia import run_subspia
from cogloom.nodes.signalling.options import SearchOptions, SpiaOptions, SubSpiaOptions
from cogloom.nodes.signalling.search.analysis import search_subpathways

PATHWAYS = SHARED / "data/pathways"
HEAD_AND_NECK = "GDS2520_head_neck"
IDEAP_PAPER_PATHWAYS = ("P00045", "P00052", "P04393", "P00038")
# Selected by name before any method was run on these data.
DISEASES = {
    "GSE4183_colorectal": "WP4216",
    "GDS2545_prostate": "WP2263",
    "TCGA_BRCA_counts": "WP4262",
}
DESIGNS = {
    "10 pairs": SampleDesign(10, 10, paired=True),
    "10 vs 10": SampleDesign(10, 10),
    "8 vs 24, twice the SD in the 8": SampleDesign(8, 24, case_sd_ratio=2),
    "8 vs 24, twice the SD in the 24": SampleDesign(8, 24, case_sd_ratio=0.5),
    "3 vs 3": SampleDesign(3, 3),
}
ALPHA, NULL_SETS, PLANTED_SETS, PERMUTATIONS, SHIFTS = 0.05, 1000, 500, 200, (0.5, 1.0)
FAST_DRAWS = 999

Method = Callable[[Dataset, SignedPathways], pd.DataFrame]


def load_pathways(name: str) -> SignedPathways:
    return SignedPathways(read_edge_table((PATHWAYS / f"{name}.tsv").read_bytes(), name))


def load_dataset(name: str) -> Dataset:
    file = EXPRESSION / f"{name}.csv.gz"
    return log_transform_dataset(choose_classes(read_table(file.read_bytes(), file.name)))


def build_methods(rng: np.random.Generator, draws: int) -> dict[str, Method]:
    def run_search(method: str, data: Dataset, pathways: SignedPathways) -> pd.DataFrame:
        options = SearchOptions(method=method, draws=draws, specific=False)
        return search_subpathways(data, pathways, options, rng=rng).pathways

    by_p = {"significant_by": "p"}
    return {
        "iDEAP": partial(run_search, "ideap"),
        "DEAP": partial(run_search, "deap"),
        "SPIA": partial(run_spia, rng=rng),
        "SPIA, genes by p": partial(run_spia, options=SpiaOptions(**by_p), rng=rng),
        "SubSPIA": lambda *args: run_subspia(*args, rng=rng).pathways,
        "SubSPIA, genes by p": lambda *args: (
            run_subspia(*args, SubSpiaOptions(**by_p), rng=rng).pathways
        ),
        "HiPathia": lambda *args: run_hipathia(*args).pathways,
        "MinePath": lambda *args: run_minepath(*args).pathways,
        "PsSubpathway": lambda *args: run_pssubpathway(*args, rng=rng).pathways,
    }


def measure_calibration(rng: np.random.Generator) -> None:
    pathways = SignedPathways(
        [p for p in load_pathways("panther").pathways if p.id in IDEAP_PAPER_PATHWAYS]
    )
    methods = build_methods(rng, FAST_DRAWS)
    print_header("simulated null data", "DEAP (each pathway)", "iDEAP (each pathway)")
    for title, design in DESIGNS.items():
        results: dict[str, list[pd.DataFrame]] = {"DEAP": [], "iDEAP": []}
        for _ in range(NULL_SETS):
            data = simulate_dataset(pathways, design, rng)
            for name, tables in results.items():
                tables.append(methods[name](data, pathways))
        p = (pd.concat(tables).set_index("pathway_id")["p"] for tables in results.values())
        rates = ((values <= ALPHA).groupby(level=0).mean() for values in p)
        print_row(title, *(f"{r.mean():.1%} ({r.min():.1%} to {r.max():.1%})" for r in rates))


def measure_power(rng: np.random.Generator) -> None:
    """Each data set is simulated for one KEGG pathway. An untested pathway counts as a miss."""
    graphs = [pathway for pathway in load_pathways("kegg").pathways if has_plantable_path(pathway)]
    methods = build_methods(rng, FAST_DRAWS)

    def simulate_p_values(shift: float, set_count: int) -> pd.DataFrame:
        rows = []
        for number in range(set_count):
            single = SignedPathways([graphs[number % len(graphs)]])
            shifts = draw_planted_path(single.pathways[0], shift, rng)
            data = simulate_dataset(single, SampleDesign(15, 15), rng, shifts)
            rows.append({name: method(data, single)["p"][0] for name, method in methods.items()})
        return pd.DataFrame(rows).fillna(1)

    null, planted = (
        simulate_p_values(0, NULL_SETS),
        [simulate_p_values(s, PLANTED_SETS) for s in SHIFTS],
    )
    print(f"{len(graphs)} pathways")
    print_header(
        "method", "false positives", "its cut-off for 5%", *(f"power, {s} SD" for s in SHIFTS)
    )
    for name in methods:
        # The false positive rate below the cutoff is 5%, or less if p-values tie at the cutoff.
        cutoff = np.sort(null[name])[int(ALPHA * len(null))]
        powers = (f"{(results[name] < cutoff).mean():.0%}" for results in planted)
        cutoff_cell = f"p < {cutoff:.3g} ({(null[name] < cutoff).mean():.1%})"
        print_row(name, f"{(null[name] <= ALPHA).mean():.1%}", cutoff_cell, *powers)


def measure_permutations(rng: np.random.Generator) -> None:
    panther, sets = (
        load_pathways("panther"),
        [HEAD_AND_NECK, "GDS2545_prostate", "TCGA_BRCA_counts"],
    )
    print_header("method", "permuted labels of", "pathways with p <= 0.05")
    for name, method in build_methods(rng, FAST_DRAWS).items():
        for data_name in sets if name.endswith("DEAP") else sets[:1]:
            data = load_dataset(data_name)
            p = pd.concat(
                method(permute_labels(data, rng), panther)["p"] for _ in range(PERMUTATIONS)
            )
            print_row(name, data_name, f"{(p <= ALPHA).mean():.1%}")


def measure_diseases(rng: np.random.Generator) -> None:
    wikipathways = load_pathways("wikipathways")
    print_header("method", "data", "the disease's rank", "its p", "tested", "FDR <= 0.05")
    for data_name, target in DISEASES.items():
        data = load_dataset(data_name)
        for name, method in build_methods(rng, SearchOptions().draws).items():
            table = method(data, wikipathways).dropna(subset="p")
            indices = table.index[table["pathway_id"] == target]
            rank_cells = (
                (indices[0] + 1, f"{table['p'][indices[0]]:.2g}") if len(indices) else ("none", "")
            )
            print_row(name, data_name, *rank_cells, len(table), (table["fdr"] <= ALPHA).sum())


def measure_accuracy(_: np.random.Generator) -> None:
    print_header("method", "data", "accuracy", "AUC", "genes", "Notch, TGF-beta, Ras, JAK/STAT")
    with tempfile.TemporaryDirectory() as directory:
        for data in (HEAD_AND_NECK, *DISEASES):
            for method in ("ideap", "deap"):
                files = {
                    "data": EXPRESSION / f"{data}.csv.gz",
                    "pathways": PATHWAYS / "panther.tsv",
                }
                plan = make_plan(open_workflow("ideap"), files | {"method": method})
                run_plan(
                    plan,
                    out := Path(directory, "out"),
                    worker_count=1,
                    cache_directory=Path(directory, "cache"),
                )
                scores = pd.read_csv(out / "performance.csv").iloc[0]
                table = pd.read_csv(out / "pathways.csv")
                table = table.assign(rank=table.index + 1).set_index("pathway_id")
                ranks = (
                    f"{r['rank']} (p {r.p:.2g})"
                    for _, r in table.loc[[*IDEAP_PAPER_PATHWAYS]].iterrows()
                )
                numbers = f"{scores.accuracy:.1%}", f"{scores.auc:.3f}", f"{scores.genes:.0f}"
                print_row(method, data, *numbers, ", ".join(ranks))


def main() -> None:
    logging.disable()
    functions = measure_calibration, measure_power, measure_permutations, measure_diseases
    parts = {f.__name__.removeprefix("measure_"): f for f in (*functions, measure_accuracy)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name](np.random.default_rng(1))
            print()


if __name__ == "__main__":
    main()
