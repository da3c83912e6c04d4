"""Time maTE, PriPath and SVM-RCE against scikit-learn implementations, on one core.

Cogloom's time is that of the whole command with an empty cache, including evaluation and report,
divided by the split count. The scikit-learn version runs only the method, on one split. The
arguments are the methods to time (default: all).
"""

import sys
import tempfile
from pathlib import Path

import measurement
import numpy as np
import pandas as pd
from measurement import COGLOOM, EXPRESSION, HUMAN_REFERENCES, SHARED, measure_seconds, print_row
from scipy.stats import ttest_ind
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import LinearSVC

DATA = EXPRESSION / "GDS2520_head_neck.csv.gz"
GENE_SET_PARAMETERS = {
    "mate": {"targets": SHARED / "data/gene-sets/mirna-targets.gmt"},
    "pripath": {"gene_sets": HUMAN_REFERENCES["gene_sets"]},
    "svm-rce": {},
}
SPLIT_COUNT = 10
# Ranking all groups takes scikit-learn minutes per split, so a sample of them is timed.
TIMED_GROUP_COUNT = 12


class ReferenceSplit:
    def __init__(self, table: pd.DataFrame) -> None:
        x, y = np.log2(table.drop(columns=["sample", "class"]) + 1), table["class"] == "pos"
        arrays = train_test_split(x, y.to_numpy(), test_size=4, stratify=y, random_state=0)
        self.x_train, self.x_test, self.y_train, self.y_test = arrays
        p_values = ttest_ind(self.x_train[self.y_train], self.x_train[~self.y_train]).pvalue
        self.best_genes = list(x.columns[np.argsort(p_values)[:1000]])

    def compute_inner_accuracy(self, model: object, genes: list[str]) -> float:
        splits = StratifiedShuffleSplit(10, test_size=0.2, random_state=0)
        return cross_val_score(
            model, self.x_train[genes].to_numpy(), self.y_train, cv=splits
        ).mean()

    def compute_auc(self, model, groups: list[list[str]]) -> float:
        genes = sorted(set().union(*groups))
        model.fit(self.x_train[genes].to_numpy(), self.y_train)
        score = getattr(model, "decision_function", lambda x: model.predict_proba(x)[:, 1])
        return roc_auc_score(self.y_test, score(self.x_test[genes].to_numpy()))


def time_reference_ranking(split: ReferenceSplit, gmt: Path) -> float:
    best_genes, forest = set(split.best_genes), RandomForestClassifier(100)
    gene_sets = (line.split("\t")[2:] for line in gmt.read_text().splitlines())
    groups = [group for genes in gene_sets if (group := sorted(best_genes.intersection(genes)))]
    sample = [
        groups[i] for i in np.random.default_rng(0).choice(len(groups), TIMED_GROUP_COUNT, False)
    ]
    ranking = measure_seconds(lambda: [split.compute_inner_accuracy(forest, g) for g in sample])
    testing = measure_seconds(lambda: [split.compute_auc(forest, sample[:i]) for i in range(1, 11)])
    return ranking * len(groups) / len(sample) + testing


def run_reference_elimination(split: ReferenceSplit) -> None:
    svm = make_pipeline(StandardScaler(), LinearSVC(loss="hinge", tol=1e-2, max_iter=100_000))
    genes, level = np.array(split.best_genes), 100
    while level:
        labels = KMeans(min(level, len(genes)), n_init=1).fit_predict(scale(split.x_train[genes]).T)
        clusters = [list(genes[labels == label]) for label in np.unique(labels)]
        clusters.sort(key=lambda cluster: -split.compute_inner_accuracy(svm, cluster))
        split.compute_auc(svm, clusters)
        level -= max(1, level // 10)
        genes = np.array([gene for cluster in clusters[:level] for gene in cluster])


def time_cogloom(method: str, directory: Path, split_count: int) -> float:
    parameters = GENE_SET_PARAMETERS[method] | {"data": DATA, "splits": split_count}
    options = [*measurement.format_set_options(parameters), "--cache", f"{method}{split_count}"]
    return measurement.run_process([*COGLOOM, "run", method, *options], directory)[0] / split_count


def main() -> None:
    measurement.use_one_core()
    measurement.print_machine()
    split = ReferenceSplit(pd.read_csv(DATA))
    measurement.print_header("method", "Cogloom, per split", "scikit-learn, per split", "ratio")
    with tempfile.TemporaryDirectory() as directory:
        for method in sys.argv[1:] or GENE_SET_PARAMETERS:
            # A warm-up run compiles the kernels.
            time_cogloom(method, Path(directory), 1)
            seconds = time_cogloom(method, Path(directory), SPLIT_COUNT)
            if GENE_SET_PARAMETERS[method]:
                reference = time_reference_ranking(split, *GENE_SET_PARAMETERS[method].values())
            else:
                reference = measure_seconds(lambda: run_reference_elimination(split))
            print_row(
                method, f"{seconds:.2f} s", f"{reference:.0f} s", f"{reference / seconds:.0f}x"
            )


if __name__ == "__main__":
    main()
