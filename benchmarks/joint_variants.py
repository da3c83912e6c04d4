"""An ablation study of cognet-joint on the 20 development cohorts, with t-test baselines.

All variants use the same 20 splits of 80% to 20%.
"""

import logging
from itertools import combinations

import numpy as np
import pandas as pd
from measurement import print_header, print_row
from pathway_ranking import COHORTS, HUMAN_REFERENCES, TARGETS, load_network
from threadpoolctl import threadpool_limits

from cogloom.nodes.classification.metrics import compute_auc
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.normalisation import normalise_dataset
from cogloom.nodes.expression.scaling import log_transform_dataset
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.readers import read_any_table
from cogloom.nodes.sampling.resampling import split_dataset, undersample
from cogloom.nodes.selection.gene_sets import select_best_genes
from cogloom.nodes.selection.joint import select_pathways_jointly
from cogloom.nodes.selection.options import JointOptions

SPLIT_COUNT = 20
VARIANTS = {
    "default": {},
    "`smoothing=0`": {"smoothing": 0},
    "`redundancy=0.35`": {"redundancy": 0.35},
    "`floor=0.5`": {"floor": 0.5},
    "`damping=0.5`": {"damping": 0.5},
}


def evaluate_variants(path, network, gene_sets):
    """Yield a row for each variant: its name, both AUCs, the genes, stability and target count."""
    frame, name = read_any_table(path.read_bytes(), path.name).frame, path.name.partition(".")[0]
    data = normalise_dataset(log_transform_dataset(choose_classes(frame)))

    def select(train):
        for variant, settings in VARIANTS.items():
            options = JointOptions(max_set_size=600, **settings)
            yield variant, select_pathways_jointly(train, gene_sets, network, options).ranked

    has_target = {variant: TARGETS.get(name) in ranked.ids for variant, ranked in select(data)}
    results = {variant: [] for variant in [*VARIANTS, "t-test alone"]}
    for seed in range(SPLIT_COUNT):
        train, test = split_dataset(data, 0.2, rng := np.random.default_rng(seed))
        train = undersample(train, 2, rng)
        selected = {variant: set().union(*ranked.members) for variant, ranked in select(train)}
        baseline = select_best_genes(run_t_test(train), len(selected["default"]))
        for variant, genes in (selected | {"t-test alone": set(baseline)}).items():
            aucs = [score_genes(train, test, genes, method, seed) for method in ("lda", "forest")]
            results[variant].append((aucs, genes))
    for variant, splits in results.items():
        aucs, gene_lists = zip(*splits, strict=True)
        stability = np.mean([len(a & b) / len(a | b) for a, b in combinations(gene_lists, 2)])
        gene_count = np.mean(list(map(len, gene_lists)))
        yield variant, *np.mean(aucs, axis=0), gene_count, stability, has_target.get(variant, False)


def score_genes(train, test, genes, method, seed):
    rng = np.random.default_rng(seed)
    predictions = fit_predict(train, test, sorted(genes), Learner(method), rng=rng)
    return compute_auc(test.is_positive, predictions["probability"].to_numpy())


def main() -> None:
    logging.disable()
    references = load_network(), read_gmt(HUMAN_REFERENCES["gene_sets"].read_bytes(), "kegg.gmt")
    paths = sorted(COHORTS.glob("*/*.csv.gz"))
    rows = [row for path in paths for row in evaluate_variants(path, *references)]
    table = pd.DataFrame(rows, columns=["variant", "lda", "forest", "genes", "stability", "target"])
    print_header("variant", "AUC", "AUC with a forest", "genes", "stability", "target selected")
    for variant, cohorts in table.groupby("variant", sort=False):
        means = cohorts.mean(numeric_only=True)
        cells = "{lda:.3f} {forest:.3f} {genes:.0f} {stability:.2f}".format(**means).split()
        print_row(variant, *cells, cohorts["target"].sum())
    aucs = table.groupby("variant")["lda"].agg(list)
    gains = np.subtract(aucs["default"], aucs["t-test alone"])
    print(
        f"\nGain over the t-test: {gains.mean():.3f}, standard error {pd.Series(gains).sem():.3f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
