"""Compares a study's AUC with its saved model's, and its Brier score with a constant's.

The cohorts are simulated, and the method is that of cognet-joint. In training, a technical
difference coincides with the class. In the new samples it is independent of the class.
"""

import sys
from collections.abc import Callable

import numpy as np
from measurement import print_header, print_row

from cogloom.nodes.classification.metrics import compute_metrics
from cogloom.nodes.classification.models import apply_model, fit_model
from cogloom.nodes.classification.prediction import fit_predict
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.expression.scaling import log_transform_dataset, log_transform_expression
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.preprocessing.filters import drop_low_counts
from cogloom.nodes.sampling.resampling import split_dataset, undersample
from cogloom.nodes.selection.joint import select_pathways_jointly
from cogloom.nodes.selection.options import JointOptions
from cogloom.nodes.selection.ranking import select_top
from cogloom.nodes.simulation.planted_pathways import simulate_study

GENE_COUNT, SPLIT_COUNT, NEW_SAMPLE_COUNT, TOP = 1000, 10, 100, 10
RNG = np.random.default_rng(0)
STUDY = simulate_study(samples=4, genes=GENE_COUNT, pathways=30, planted=0, effect=0, rng=RNG)
GENES = STUDY.table.select_dtypes("number").columns.tolist()
LEVELS = RNG.normal(8, 2, GENE_COUNT)
IS_PLANTED = np.isin(GENES, STUDY.gene_sets.members[0][:15])
IS_ABUNDANT = ~np.isin(GENES, np.concatenate(STUDY.gene_sets.members)) & (LEVELS > 11)

Assay = Callable[[FloatArray, BoolArray], FloatArray]
"""Maps true log2 levels and a mask of the affected samples, as a column, to measured values."""


def sequence_reads(levels: FloatArray, depths: FloatArray | float) -> FloatArray:
    abundances, depths = 2**levels, depths * RNG.lognormal(0, 0.3, (len(levels), 1))
    return RNG.poisson(1e5 * depths * abundances / abundances.sum(axis=1, keepdims=True)) * 1.0


ASSAYS: dict[str, Assay] = {
    "depth": lambda levels, mask: sequence_reads(levels, 1.0 + 2 * mask),
    "offset": lambda levels, mask: levels + 0.5 * mask,
    # A few abundant genes outside every pathway take a larger fraction of the reads.
    "composition": lambda levels, mask: sequence_reads(levels + 2 * mask * IS_ABUNDANT, 3),
}


def simulate_samples(
    labels: BoolArray, is_affected: BoolArray, assay: Assay, effect: float
) -> Expression:
    levels = RNG.normal(LEVELS, 0.5, (len(labels), GENE_COUNT))
    levels += effect * np.outer(labels, IS_PLANTED)
    names = [f"simulated {row}" for row in range(len(labels))]
    return Expression(assay(levels, is_affected[:, None]), names, GENES)


def select_genes(data: Dataset) -> tuple[Dataset, Selection]:
    train = drop_low_counts(undersample(data, 2, RNG))
    ranking = select_pathways_jointly(train, STUDY.gene_sets, STUDY.network, JointOptions(top=TOP))
    return train, select_top(*ranking, TOP, Learner("lda"))


def run_study(labels: BoolArray, assay: Assay, effect: float) -> tuple[Dataset, FloatArray]:
    """Return the data, and the mean AUC, Brier score and probability over the splits."""
    rows, scores = np.arange(len(labels)), []
    samples = simulate_samples(labels, labels, assay, effect)
    data = log_transform_dataset(Dataset(samples, rows, labels, rows, "pos", "neg"))
    for _ in range(SPLIT_COUNT):
        train, test = split_dataset(data, 0.1, RNG)
        train, selection = select_genes(train)
        genes = selection.get_genes(TOP).frame["gene"]
        predictions = fit_predict(train, test, genes, selection.learner, rng=RNG)
        probabilities = predictions["probability"].to_numpy()
        metrics = compute_metrics(test.is_positive, probabilities)
        scores.append([metrics["auc"], metrics["brier"], probabilities.mean()])
    return data, np.mean(scores, axis=0)


def compare_aucs(assay: Assay, effect: float) -> tuple[float, float]:
    data, (reported_auc, *_) = run_study(np.arange(40) < 20, assay, effect)
    model = fit_model(*select_genes(data), rng=RNG)
    labels, is_affected = np.arange(NEW_SAMPLE_COUNT) % 2 == 0, RNG.random(NEW_SAMPLE_COUNT) < 0.5
    samples = log_transform_expression(simulate_samples(labels, is_affected, assay, effect))
    probabilities = apply_model(model, samples).predictions["probability"].to_numpy()
    return reported_auc, float(compute_metrics(labels, probabilities)["auc"])


def main(study_count: int = 20) -> None:
    print_header("difference", "effect", "reported AUC", "AUC on new samples")
    for name, assay in ASSAYS.items():
        for effect in (0, 0.5):
            aucs = np.mean([compare_aucs(assay, effect) for _ in range(study_count)], axis=0)
            print_row(name, effect, *(f"{auc:.3f}" for auc in aucs))

    labels, effects = np.arange(200) < 20, np.linspace(0.2, 0.7, 2 * study_count)
    scores = np.array([run_study(labels, ASSAYS["offset"], effect)[1] for effect in effects])
    _, briers, probabilities = scores[scores[:, 0] > 0.8].T
    print_header("at 10% prevalence", "value")
    print_row("studies with an AUC over 0.8", len(briers))
    print_row("of those, with a Brier score under a constant's 0.09", int((briers < 0.09).sum()))
    print_row("highest Brier score", f"{briers.max():.3f}")
    print_row("mean probability", f"{probabilities.mean():.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
