"""Compare the forest with ranger and scikit-learn on simulated data and one core. Requires R."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import measure_median_seconds, print_header, print_machine, print_row, use_one_core
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from cogloom.nodes.classification.prediction import make_predictor
from cogloom.nodes.classification.values import Learner
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, RaggedArray

SHAPES = [(24, 20), (40, 250), (86, 30), (150, 100), (400, 60)]
DATASET_COUNT, TEST_SIZE = 20, 500


def simulate_data(sample_count: int, gene_count: int, seed: int) -> tuple[FloatArray, BoolArray]:
    labels = np.arange(sample_count) % 2 == 0
    effects = 0.8 * labels[:, None] * (np.arange(gene_count) < 5)
    return np.random.default_rng(seed).normal(size=effects.shape) + effects, labels


def run_cogloom(x: FloatArray, y: BoolArray, train_size: int) -> FloatArray:
    """Includes ranking the genes, which a study does once for thousands of forests."""
    train, test = np.split(np.arange(len(y), dtype=np.uint32), [train_size])
    predict = make_predictor(Learner(), np.ascontiguousarray(x.T), y)
    return np.asarray(predict(train, test, RaggedArray.from_lists([range(x.shape[1])]), 0)[0])


def run_scikit_learn(x: FloatArray, y: BoolArray, train_size: int) -> FloatArray:
    model = RandomForestClassifier(100, random_state=0).fit(x[:train_size], y[:train_size])
    return np.asarray(model.predict_proba(x[train_size:])[:, 1])


def time_ranger(x: FloatArray, y: BoolArray, train_size: int) -> float:
    with tempfile.TemporaryDirectory() as directory:
        table = pd.DataFrame(np.column_stack((y, x))).add_prefix("x")
        table[:train_size].to_csv(Path(directory, "train.csv"), index=False)
        table[train_size:].to_csv(Path(directory, "test.csv"), index=False)
        command = ["Rscript", str(Path(__file__).resolve().with_name("ranger.R"))]
        return float(subprocess.check_output([*command, "train.csv", "test.csv"], cwd=directory))


def compare_forests(train_size: int, gene_count: int) -> None:
    arguments = *simulate_data(train_size + train_size // 4, gene_count, 0), train_size
    seconds = measure_median_seconds(lambda: run_cogloom(*arguments), 101)
    peers = time_ranger(*arguments), measure_median_seconds(lambda: run_scikit_learn(*arguments), 5)
    datasets = [simulate_data(train_size + TEST_SIZE, gene_count, i) for i in range(DATASET_COUNT)]
    aucs = (
        np.mean([roc_auc_score(y[train_size:], run(x, y, train_size)) for x, y in datasets])
        for run in (run_cogloom, run_scikit_learn)
    )
    cells = [*(f"{peer / seconds:.1f}x" for peer in peers), *(f"{auc:.3f}" for auc in aucs)]
    print_row(f"{train_size} x {gene_count}", f"{1000 * seconds:.2f} ms", *cells)


def main() -> None:
    use_one_core()
    print_machine()
    print_header("samples x genes", "Cogloom", "ranger", "scikit-learn", "AUC", "scikit-learn AUC")
    for shape in SHAPES:
        compare_forests(*shape)


if __name__ == "__main__":
    main()
