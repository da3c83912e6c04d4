"""Where each pathway method ranks a disease's own KEGG pathway, and how often it errs on null data.

Usage: pathway_ranking.py [tests | methods | gsea | pathfindr | speed]
"""

import logging
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import EXPRESSION, HUMAN_REFERENCES, SHARED, print_header, print_row
from threadpoolctl import threadpool_limits

from cogloom.engine.reporter import LOG_REPORTER
from cogloom.nodes.differential.linear_model import build_linear_model, tabulate_contrasts
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.enrichment.gene_set_test import run_gene_set_test
from cogloom.nodes.enrichment.gsea import run_preranked_gsea
from cogloom.nodes.enrichment.options import (
    GeneSetTestOptions,
    OverRepresentationOptions,
    PathfindROptions,
)
from cogloom.nodes.enrichment.over_representation import run_over_representation
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.scaling import assign_scale, log_transform_dataset
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.formats.readers import read_any_table
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.genes.set_members import select_testable_sets
from cogloom.nodes.selection.joint import select_pathways_jointly
from cogloom.nodes.selection.options import JointOptions
from cogloom.nodes.selection.ranking import rank_pathways

COHORTS = SHARED / "data/cohorts"
TARGETS = pd.read_csv(COHORTS / "targets.tsv", sep="\t", index_col="dataset")["target"]
KEGG = read_gmt(HUMAN_REFERENCES["gene_sets"].read_bytes(), "kegg.gmt")
KEGG = KEGG.take(index for index, genes in enumerate(KEGG.members) if 10 <= len(genes) <= 500)
NULL_RUN_COUNT = 10
# A lower bound of PADOG's time: only the refits, without the scoring of the sets.
LIMMA_SCRIPT = """
values <- as.matrix(read.csv(commandArgs(TRUE)[1])); labels <- seq_len(ncol(values)) %% 2
refit <- function() limma::eBayes(limma::lmFit(values, cbind(1, sample(labels))))
invisible(refit()); cat(1000 / 20 * sum(system.time(for (i in 1:20) refit())[1:2]))
"""


def load_cohort(name):
    content = (COHORTS / f"disease/{name}.csv.gz").read_bytes()
    return assign_scale(choose_classes(read_any_table(content, name).frame), "log")


def compute_target_rank(ranked_ids, target):
    """Return the rank in percent. Unlisted pathways tie for last."""
    ranks = pd.Series(np.arange(len(ranked_ids)), list(ranked_ids))
    return 100 * ranks.reindex(list(KEGG.ids)).fillna(np.inf).rank()[target] / len(KEGG.ids)


def permute_labels(model, rng):
    design = model.design.copy()
    for block in np.unique(model.blocks):
        design[model.blocks == block] = rng.permutation(design[model.blocks == block])
    return replace(model, design=design)


def permute_gene_names(model, rng):
    expression = replace(
        model.data.expression, genes=rng.permutation(model.data.expression.genes).tolist()
    )
    return replace(model, data=replace(model.data, expression=expression))


def measure_tests():
    models, rng = (
        {name: build_linear_model(load_cohort(name)) for name in TARGETS.index},
        np.random.default_rng(0),
    )
    print_header(
        "method",
        "data",
        "median rank",
        "mean rank",
        "in the top 10",
        "runs with a finding",
        "median findings",
    )
    scenarios = {
        "real": (lambda model, rng: model, 1),
        "labels permuted": (permute_labels, NULL_RUN_COUNT),
        "gene names permuted": (permute_gene_names, NULL_RUN_COUNT),
    }
    for method in ("cogloom", "padog"):
        for scenario, (transform, run_count) in scenarios.items():
            options, ranks, counts = GeneSetTestOptions(method=method), [], []
            for name in [*TARGETS.index] * (
                run_count if method == "cogloom" else min(run_count, 2)
            ):
                table = run_gene_set_test(transform(models[name], rng), KEGG, options, rng=rng)
                ranks.append(compute_target_rank(table["pathway_id"], TARGETS[name]))
                counts.append((table["fdr"] <= 0.05).sum())
            print_row(
                method,
                scenario,
                *summarise_ranks(ranks),
                f"{np.count_nonzero(counts)} of {len(counts)}",
                np.median(counts),
            )


def load_network():
    return read_network(HUMAN_REFERENCES["network"].read_bytes(), "biogrid.sif.gz")


def rank_by_each_method(data, network):
    """Rank on all samples, with unadjusted t-test p-values and two subnetwork searches."""
    genes, rng = parse_gene_table(run_t_test(data), p_column="p"), np.random.default_rng(0)
    options = PathfindROptions(iterations=2, max_set_size=500)
    terms = run_pathfindr(genes, network, KEGG, options, rng=rng).terms
    thresholds = {"input_threshold": 0.2, "enrichment_threshold": 0.2}
    groups = run_pathfindr(
        genes, network, KEGG, options.model_copy(update=thresholds), rng=rng
    ).groups
    joint_options = JointOptions(max_set_size=500)
    all_terms = OverRepresentationOptions(enrichment_threshold=1, max_set_size=500)
    return {
        "OverRepresentation": run_over_representation(genes, KEGG, all_terms)[0]["ID"],
        "pathfindr, by p": terms.sort_values("p")["ID"],
        "pathfindr, by lowest_p": terms["ID"],
        "cognet": rank_pathways(data, groups, rng=rng).ranked.ids,
        "cognet-joint": select_pathways_jointly(data, KEGG, network, joint_options).ranked.ids,
    }


def measure_methods():
    network, ranks = load_network(), []
    for name, target in TARGETS.items():
        rankings = rank_by_each_method(load_cohort(name), network)
        ranks.append({method: compute_target_rank(ids, target) for method, ids in rankings.items()})
    print_header("method", "median rank", "mean rank", "in the top 10")
    for method, column in pd.DataFrame(ranks).items():
        print_row(method, *summarise_ranks(column))


def measure_gsea():
    ranks = []
    for name, target in TARGETS.items():
        genes = tabulate_contrasts(build_linear_model(load_cohort(name)))
        ranking = genes.assign(score=genes["t"]).sort_values("score", ascending=False)
        members = select_testable_sets(KEGG, ranking["gene"].tolist(), 5, 500, LOG_REPORTER)
        table = run_preranked_gsea(ranking, members, rng=np.random.default_rng(0))
        ranks.append(compute_target_rank(table["pathway_id"], target))
    print_row("RunPrerankedGsea", *summarise_ranks(ranks))


def measure_pathfindr():
    """Count the enriched terms of the head and neck data, with real and permuted gene names."""
    frame = read_any_table((EXPRESSION / "GDS2520_head_neck.csv.gz").read_bytes(), "data").frame
    statistics = run_t_test(log_transform_dataset(choose_classes(frame)))
    genes, network, rng = parse_gene_table(statistics), load_network(), np.random.default_rng(0)

    def count_enriched(table, iterations):
        options = PathfindROptions(iterations=iterations)
        return (run_pathfindr(table, network, KEGG, options, rng=rng).terms["fdr"] <= 0.05).sum()

    print("OverRepresentation:", len(run_over_representation(genes, KEGG)[0]))
    print("pathfindr:", count_enriched(genes, 10), flush=True)
    permuted = (replace(genes, genes=rng.permutation(genes.genes).tolist()) for _ in range(100))
    print(
        "of 100 permutations, with a term:", sum(count_enriched(table, 2) > 0 for table in permuted)
    )


def measure_speed():
    model = build_linear_model(load_cohort("GSE4183"))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "values.csv"
        pd.DataFrame(model.data.expression.values.T).to_csv(path, index=False)
        limma_seconds = float(
            subprocess.check_output(
                ["Rscript", "-e", LIMMA_SCRIPT.replace("\n", ";").strip(";"), path]
            )
        )
    print_header("method", "CPU seconds", "speed-up over 1,000 limma refits")
    for method in ("cogloom", "padog"):
        options, start_time = GeneSetTestOptions(method=method, resamples=1000), time.process_time()
        run_gene_set_test(model, KEGG, options, rng=np.random.default_rng(0))
        seconds = time.process_time() - start_time
        print_row(method, f"{seconds:.2f}", f"{limma_seconds / seconds:.0f}x")


def summarise_ranks(ranks):
    top_count = np.count_nonzero(np.array(ranks) * len(KEGG.ids) / 100 < 10.5)
    return f"{np.median(ranks):.1f}%", f"{np.mean(ranks):.1f}%", top_count


if __name__ == "__main__":
    logging.disable()
    benchmarks = {
        "tests": measure_tests,
        "methods": measure_methods,
        "gsea": measure_gsea,
        "pathfindr": measure_pathfindr,
        "speed": measure_speed,
    }
    with threadpool_limits(1):
        benchmarks[sys.argv[1] if len(sys.argv) > 1 else "tests"]()
