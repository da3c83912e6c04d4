"""Times annealing, the genetic search and term clustering against references, and the report.

Arguments select the benchmarks to run: searches, clustering, report. The default is all.
"""

import json
import sys
import tempfile
from functools import partial
from itertools import combinations, islice
from pathlib import Path

import measurement
import networkx as nx
import numpy as np
from measurement import (
    COGLOOM,
    EXPRESSION,
    HUMAN_REFERENCES,
    SHARED,
    measure_seconds,
    print_header,
    print_row,
)
from sklearn.metrics import cohen_kappa_score

from cogloom.engine.plugins.registry import find_bundled_workflows
from cogloom.engine.reporter import LOG_REPORTER
from cogloom.nodes.enrichment.clustering import cluster_terms, compute_kappa
from cogloom.nodes.enrichment.options import PathfindROptions, SearchOptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.enrichment.search.annealing import run_annealing_search
from cogloom.nodes.enrichment.search.calibration import calibrate_scores
from cogloom.nodes.enrichment.search.genetic import run_genetic_search
from cogloom.nodes.enrichment.significant_genes import match_significant_genes
from cogloom.nodes.enrichment.term_list import parse_term_list
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.genes.gene_table import parse_gene_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers.results import make_terms as simulated_terms
from reference import clustering as reference_clustering
from reference import stochastic_searches as reference

REFERENCE_STEPS, REFERENCE_PAIRS, ACTIVE_FRACTION = 40, 200, 0.1


def make_rng() -> np.random.Generator:
    return np.random.default_rng(0)


def benchmark_searches() -> None:
    """A step is one annealing flip, or one individual of the genetic search."""
    network = read_network(
        HUMAN_REFERENCES["network"].read_bytes(), HUMAN_REFERENCES["network"].name
    )
    gene_sets = read_gmt(
        HUMAN_REFERENCES["gene_sets"].read_bytes(), HUMAN_REFERENCES["gene_sets"].name
    )
    sources = np.repeat(np.arange(len(network.genes)), np.diff(network.starts))
    graph = nx.Graph(zip(sources.tolist(), network.neighbours.tolist(), strict=True))
    print_header(
        "input", "search", "PathfindR at its defaults", "a step", "a networkx step", "ratio"
    )
    for name, threshold in {"arthritis": 0.05, "head-neck": 0.2}.items():
        path = SHARED / f"reference/pathfindr/{name}.input.tsv"
        table = parse_gene_table(read_table(path.read_bytes(), path.name))
        z = match_significant_genes(table, network, threshold, LOG_REPORTER).z
        for search, (cogloom_time, reference_time) in time_steps(network, graph, z).items():
            options = PathfindROptions(search=search, input_threshold=threshold, calibrate=False)
            total_time = measure_seconds(
                partial(run_pathfindr, table, network, gene_sets, options, rng=make_rng())
            )
            steps = (
                f"{cogloom_time * 1e6:.0f} µs",
                f"{reference_time * 1e3:.0f} ms",
                f"{reference_time / cogloom_time:,.0f}x",
            )
            print_row(name, search, f"{total_time:.1f} s", *steps)


def time_steps(network, graph, z) -> dict[str, tuple[float, float]]:
    """Cogloom's times include calibration and breeding; the reference times exclude both."""
    mean, std = calibrate_scores(z, len(z), 0)

    def score_genes(genes: set[int]) -> float:
        k = len(genes)
        return (z[list(genes)].sum() - mean[k]) / std[k] if k > 1 else 0

    options, short_run, generations = SearchOptions(), SearchOptions(steps=REFERENCE_STEPS), []
    run_genetic_search(network, z, ACTIVE_FRACTION, make_rng(), SearchOptions(generations=1))
    annealing = measurement.measure_median_seconds(
        lambda: run_annealing_search(network, z, ACTIVE_FRACTION, make_rng(), options), 3
    )
    genetic = measure_seconds(
        lambda: run_genetic_search(
            network, z, ACTIVE_FRACTION, make_rng(), options, generations.append
        )
    )
    rng = make_rng()
    states = [reference.draw_genes(graph, ACTIVE_FRACTION, rng) for _ in range(REFERENCE_STEPS)]
    return {
        "annealing": (
            annealing / options.steps,
            measure_seconds(
                lambda: reference.run_annealing_search(graph, score_genes, states[0], 0, short_run)
            )
            / (REFERENCE_STEPS + 1),
        ),
        "genetic": (
            genetic / (len(generations) * options.population),
            measure_seconds(
                lambda: [reference.score_components(graph, score_genes, state) for state in states]
            )
            / REFERENCE_STEPS,
        ),
    }


def benchmark_clustering() -> None:
    print_header("simulated terms", "genes", "method", "Cogloom", "reference, estimated", "ratio")
    for count, genes in ((50, 1000), (500, 12_500), (3000, 15_000)):
        frame = simulated_terms(count, genes)
        terms = parse_term_list(frame)
        membership, similarity = terms.membership[1], compute_kappa(terms)
        pairs = list(islice(combinations(membership, 2), REFERENCE_PAIRS))
        pair_time = (
            measure_seconds(lambda pairs=pairs: [cohen_kappa_score(*p) for p in pairs])
            / REFERENCE_PAIRS
        )
        peers = {
            "hierarchical": partial(
                reference_clustering.find_hierarchical_clusters, 1 - similarity
            ),
            "fuzzy": partial(reference_clustering.find_fuzzy_clusters, similarity, 0.35),
        }
        for method, peer in peers.items():
            cogloom_time = measurement.measure_median_seconds(
                partial(cluster_terms, frame, method=method), 3
            )
            reference_time = (
                pair_time * count * (count - 1) / 2 + measure_seconds(peer)
                if count <= 500
                else None
            )
            cells = (
                (f"{reference_time:.0f} s", f"{reference_time / cogloom_time:,.0f}x")
                if reference_time
                else ("not run", "")
            )
            print_row(count, f"{membership.shape[1]:,}", method, f"{cogloom_time:.2f} s", *cells)


def benchmark_report() -> None:
    """The study is cached, so the time difference between the commands is that of the report."""
    print_header("data set", "the report adds", "on a cached rerun", "figures drawn again", "size")
    for name in ("GDS2520_head_neck", "GSE19420_diabetes", "TCGA_BRCA_counts"):
        with tempfile.TemporaryDirectory() as temporary:
            directory, workflow_text = (
                Path(temporary),
                find_bundled_workflows()["cognet"].read_text(),
            )
            tables_only = json.loads(workflow_text.replace("write-study", "write-tables")) | {
                "out": {}
            }
            (directory / "tables.json").write_text(json.dumps(tables_only))
            parameters = HUMAN_REFERENCES | {"data": EXPRESSION / f"{name}.csv.gz", "splits": 5}
            options = [
                *measurement.format_set_options(parameters),
                "--cache",
                "cache",
                "--out",
                "out",
            ]
            _, tables_time, first_time, rerun_time = (
                measurement.run_process([*COGLOOM, "run", workflow, *options], directory)[0]
                for workflow in ("tables.json", "tables.json", "cognet", "cognet")
            )
            tasks = json.loads((directory / "out/run.json").read_bytes())["tasks"]
            figure_count = sum(
                n["computed"] for node_type, n in tasks.items() if node_type.endswith("Plot")
            )
            size = (directory / "out/report.html").stat().st_size / 1e6
            print_row(
                name,
                f"{first_time - tables_time:.1f} s",
                f"{rerun_time - tables_time:.1f} s",
                figure_count,
                f"{size:.2f} MB",
            )


def main() -> None:
    measurement.use_one_core()
    measurement.print_machine()
    for benchmark in (benchmark_searches, benchmark_clustering, benchmark_report):
        if benchmark.__name__.removeprefix("benchmark_") in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
            print()


if __name__ == "__main__":
    main()
