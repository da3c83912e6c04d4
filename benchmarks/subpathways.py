"""Times iDEAP against its reference implementation, SPIA against R, and each method (one core).

Arguments select the parts to run: ideap, spia, methods, study. The default is all.
"""

import importlib
import logging
import operator
import random
import subprocess
import sys
import tempfile
from functools import partial
from math import sqrt
from pathlib import Path

import measurement
import numpy as np
import pandas as pd
from measurement import (
    COGLOOM,
    EXPRESSION,
    measure_median_seconds,
    measure_seconds,
    print_header,
    print_row,
)
from subpathway_findings import HEAD_AND_NECK, PATHWAYS, build_methods, load_dataset, load_pathways
from threadpoolctl import threadpool_limits

from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.genes.pathways import SignedPathways
from cogloom.nodes.signalling.comparators import spia
from cogloom.nodes.signalling.design import PatientDesign, build_design
from cogloom.nodes.signalling.options import SearchOptions, SpiaOptions
from cogloom.nodes.signalling.search.analysis import search_subpathways

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
reference = importlib.import_module("reference.ideap")
DRAWS, REFERENCE_DRAWS, SPIA_PATHWAYS = 9999, 199, 20


def run_reference(design: PatientDesign, pathways: SignedPathways, draws: int) -> None:
    """Rotate, search and score in pure Python."""
    graphs = [(p.edges, [design.get_rows(node) for node in p.nodes]) for p in pathways.pathways]
    centred = design.values - design.values.mean(axis=1, keepdims=True)
    values = {row: centred[row].tolist() for _, nodes in graphs for node in nodes for row in node}
    scale = sqrt(1 / design.case_count + 1 / design.controls.shape[1])
    for _ in range(draws):
        normal = [random.gauss() for _ in range(centred.shape[1])]
        mean = sum(normal) / len(normal)
        length = sqrt(sum((x - mean) ** 2 for x in normal))
        unit = [(x - mean) / length for x in normal]
        genes = {
            row: reference.project_gene(gene_values, unit, scale)
            for row, gene_values in values.items()
        }
        for edges, nodes in graphs:
            effects = [sum(genes[row][0] for row in node) for node in nodes]
            weights = [max((abs(genes[row][1]) for row in node), default=0) for node in nodes]
            if any(weights):
                reference.compute_ideap_score(edges, effects, weights, 8, ratio=operator.truediv)


def benchmark_ideap() -> None:
    data = load_dataset(HEAD_AND_NECK)
    options = SearchOptions(null="rotation", draws=DRAWS, specific=False)
    print_header(
        f"iDEAP, {DRAWS:,} draws", "Cogloom", f"pure Python, from {REFERENCE_DRAWS}", "ratio"
    )
    for name in ("panther", "kegg"):
        pathways, rng = load_pathways(name), np.random.default_rng(0)
        cogloom_time = measure_median_seconds(
            partial(search_subpathways, data, pathways, options, rng=rng), 3
        )
        reference_time = measure_seconds(
            partial(run_reference, build_design(data), pathways, REFERENCE_DRAWS)
        )
        reference_time *= DRAWS / REFERENCE_DRAWS
        print_row(
            name,
            f"{cogloom_time:.2f} s",
            f"{reference_time:.0f} s",
            f"{reference_time / cogloom_time:.0f}x",
        )


def benchmark_spia() -> None:
    """Requires R with Bioconductor's SPIA. Only Cogloom's time includes the per-gene t-test."""
    data, all_pathways = load_dataset(HEAD_AND_NECK), load_pathways("kegg").pathways
    pathways = SignedPathways(all_pathways[:: len(all_pathways) // SPIA_PATHWAYS])
    genes = run_t_test(data)
    links = {
        (pathway.id, a, b, sign)
        for pathway in pathways.pathways
        for source, target, sign in pathway.edges
        for a in pathway.nodes[source]
        for b in pathway.nodes[target]
        if a != b
    }

    def run_spia() -> pd.DataFrame:
        spia.compute_influences.cache_clear()
        options, rng = SpiaOptions(normalise=False), np.random.default_rng(0)
        return spia.run_spia(data, pathways, options, rng=rng)

    with tempfile.TemporaryDirectory() as directory:
        table = pd.DataFrame(sorted(links), columns=["pathway", "source", "target", "sign"])
        table.to_csv(Path(directory, "links.csv"))
        genes.assign(significant=1 * (genes["fdr"] <= 0.05)).to_csv(Path(directory, "genes.csv"))
        r_time = float(subprocess.check_output(["Rscript", HERE / "spia.R", directory]))
        merged = run_spia().merge(
            pd.read_csv(Path(directory, "results.csv")), left_on="pathway_id", right_on="ID"
        )
    cogloom_time = measure_median_seconds(run_spia, 5)
    print_header(
        "SPIA, 2,000 draws", "Cogloom", "R", "ratio", "largest difference in pNDE, in pPERT"
    )
    differences = (
        (merged[a] - merged[b]).abs().max() for a, b in (("p_nde", "pNDE"), ("p_pert", "pPERT"))
    )
    job = f"{len(pathways.pathways)} of KEGG, {len(merged)} tested"
    print_row(
        job,
        f"{cogloom_time:.3f} s",
        f"{r_time:.1f} s",
        f"{r_time / cogloom_time:.0f}x",
        "{:.1g}, {:.2f}".format(*differences),
    )


def benchmark_methods() -> None:
    data, names = load_dataset(HEAD_AND_NECK), ("panther", "kegg", "wikipathways")
    collections = [load_pathways(name) for name in names]
    print_header("method (DEAP and iDEAP: 999 draws)", *names)
    for name, method in build_methods(np.random.default_rng(0), 999).items():
        if "," not in name:
            method(data, load_pathways("signor"))
            print_row(
                name, *(f"{measure_seconds(partial(method, data, c)):.2f} s" for c in collections)
            )


def benchmark_study() -> None:
    files = {"data": EXPRESSION / f"{HEAD_AND_NECK}.csv.gz", "pathways": PATHWAYS / "panther.tsv"}
    print_header("the command, on an empty cache", "seconds", "peak memory")
    for name in ("ideap", "compare-subpathways"):
        with tempfile.TemporaryDirectory() as directory:
            command = [
                *COGLOOM,
                "run",
                name,
                *measurement.format_set_options(files),
                "--cache",
                "cache",
            ]
            elapsed, memory = measurement.run_process(command, Path(directory))
        print_row(name, f"{elapsed:.0f} s", f"{memory:.0f} MB")


def main() -> None:
    logging.disable()
    measurement.use_one_core()
    measurement.print_machine()
    parts = {
        "ideap": benchmark_ideap,
        "spia": benchmark_spia,
        "methods": benchmark_methods,
        "study": benchmark_study,
    }
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
            print()


if __name__ == "__main__":
    main()
