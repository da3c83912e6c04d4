"""Fitting of a study's final model, and its application to new samples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.classification.fitted import (
    FittedClassifier,
    LinearModel,
    get_decision_threshold,
    shift_log_odds,
)
from cogloom.nodes.classification.model_adjustment import adjust_new_samples, make_model_covariates
from cogloom.nodes.classification.model_file import ModelGene, SavedModel
from cogloom.nodes.classification.model_normalisation import make_reference, normalise_new_samples
from cogloom.nodes.classification.novelty import compute_class_distances
from cogloom.nodes.classification.prediction import check_class_orientation
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.expression.matrices import get_gene_rows
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray, IntArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.statistics.transforms import impute_means

# A single-class cohort lies about 1 SD from the pooled mean of two well-separated classes.
_MAX_MEDIAN_SHIFT = 1.5
_MIN_SIMILARITY = 0.5
# With 100 trees, a probability varies by 0.05 between seeds: too much for a single patient.
_MIN_TREES = 1000


class ModelPredictions(NamedTuple):
    predictions: pd.DataFrame
    genes: pd.DataFrame
    distances: FloatArray
    """The result of `compute_class_distances`."""


def fit_model(train: Dataset, selection: Selection, *, rng: np.random.Generator) -> SavedModel:
    """Fit the primary model of `selection`. A model without genes predicts a constant."""
    selected = selection.get_genes(selection.top).frame
    pathways_by_column: dict[int, list[str]] = {}
    for gene, pathway in zip(selected["gene"], selected["pathway_id"], strict=True):
        if (column := train.column_of(gene)) is None:
            cause = f'the selected gene {gene} is not in "train".'
            raise InputError(cause, "Fit on the data set that the selection was made from.")
        pathways_by_column.setdefault(column, []).append(pathway)
    columns = sorted(pathways_by_column)

    values = get_gene_rows(train, columns)
    values, labels, learner = impute_means(values, values), train.is_positive, selection.learner
    if learner.method == "forest":
        learner = replace(learner, trees=max(learner.trees, _MIN_TREES))
    classifier: FittedClassifier = LinearModel(weights=[], intercept=0)
    if columns:
        classifier = learner.fit(values, labels, draw_seed(rng))
    ranking = selection.ranking.frame.head(selection.top)
    return SavedModel(
        cogloom_model=2,
        method=learner.method,
        positive=train.positive,
        negative=train.negative,
        positives=int(labels.sum()),
        negatives=int((~labels).sum()),
        pathways=dict(zip(ranking["pathway_id"], ranking["pathway_name"], strict=True)),
        genes=[
            ModelGene(
                name=train.expression.genes[column],
                mean=row.mean(),
                sd=row.std(),
                log_fc=row[labels].mean() - row[~labels].mean(),
                pathways=pathways_by_column[column],
            )
            for column, row in zip(columns, values, strict=True)
        ],
        classifier=classifier,
        reference=make_reference(train),
        covariates=make_model_covariates(train, columns),
        log_odds_correction=train.log_odds_correction,
    )


def apply_model(
    model: SavedModel,
    expression: Expression,
    rows: IntArray | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> ModelPredictions:
    """Predict `rows` of `expression` (default: all). Each sample is predicted independently."""
    rows = np.arange(len(expression.samples)) if rows is None else rows
    samples = [expression.samples[row] for row in rows]
    names = [gene.name for gene in model.genes]
    values, similarities = normalise_new_samples(
        model.reference, names, expression, rows, reporter=reporter
    )
    values = adjust_new_samples(model.covariates, values, expression, rows, reporter=reporter)
    is_missing = np.isnan(values)
    _check_missing_genes(model, is_missing, samples, expression, reporter)
    if outliers := [samples[index] for index in np.flatnonzero(similarities < _MIN_SIMILARITY)]:
        reporter.warn(
            f"{format_count(len(outliers), 'sample')} with a correlation below {_MIN_SIMILARITY} "
            f"to the training data: {format_list(outliers, 4)}. Check that tissue and assay match."
        )

    means, sds = np.array([g.mean for g in model.genes]), np.array([g.sd for g in model.genes])
    shifts = (pd.DataFrame(values).mean(axis=1).to_numpy() - means) / np.where(sds > 0, sds, np.nan)
    if not np.isnan(shifts).all() and (shift := np.nanmedian(np.abs(shifts))) > _MAX_MEDIAN_SHIFT:
        reporter.warn(
            f"the model's genes are a median of {shift:.1f} SDs from their training means. The "
            "ranking of samples may hold, but predicted classes may be biased to one class."
        )
    imputed = np.where(is_missing, means[:, None], values)
    probabilities = model.classifier.predict_probabilities(imputed)
    probabilities = shift_log_odds(probabilities, model.log_odds_correction)
    threshold = get_decision_threshold(model.log_odds_correction)
    class_names = [model.negative, "undecided", model.positive]
    predictions = {
        "sample": samples,
        "probability": probabilities,
        "predicted": [class_names[int(sign) + 1] for sign in np.sign(probabilities - threshold)],
        "genes": (~is_missing).sum(axis=0),
        "similarity": similarities,
        "threshold": threshold,
    }
    genes = model.make_gene_table().assign(measured=~is_missing.all(axis=1), shift=shifts)
    return ModelPredictions(
        pd.DataFrame(predictions), genes, compute_class_distances(model, values)
    )


def apply_model_to_cohort(
    model: SavedModel, test: Dataset, *, reporter: Reporter = LOG_REPORTER
) -> ModelPredictions:
    """Call `apply_model`, and add the true labels as the column `positive`."""
    check_class_orientation(model.positive, model.negative, test)
    result = apply_model(model, test.expression, test.rows, reporter=reporter)
    result.predictions.insert(1, "positive", test.is_positive)
    return result


def _check_missing_genes(
    model: SavedModel,
    is_missing: BoolArray,
    samples: list[str],
    expression: Expression,
    reporter: Reporter,
) -> None:
    """Warn of missing genes, and raise if over half are. `is_missing` is genes by samples."""
    gene_count = len(model.genes)
    if not gene_count:
        reporter.warn(
            "the model has no genes, since none was selected: all probabilities are equal."
        )
    absent = [gene.name for gene, row in zip(model.genes, is_missing, strict=True) if row.all()]
    message = f"{len(absent):,} of the model's {format_count(gene_count, 'gene')} missing: "
    message += format_list(absent, 4)
    if 2 * len(absent) > gene_count:
        raise InputError(
            f"{message}; the new data's genes include {format_list(expression.genes, 3)}.",
            "Use the same type of gene identifier in both, or train on the shared genes.",
        )
    if absent:
        reporter.warn(f"{message}. Their training means are imputed.")
    if sparse := [samples[i] for i in np.flatnonzero(2 * is_missing.sum(axis=0) > gene_count)]:
        reporter.warn(
            f"predictions are unreliable for {format_count(len(sparse), 'sample')} lacking over "
            f"half of the model's genes: {format_list(sparse, 4)}"
        )
