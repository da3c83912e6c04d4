"""Fitting and application of models with any number of classes."""

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.classification.confusion import PROBABILITY_PREFIX, assign_most_probable_class
from cogloom.nodes.classification.model_file import AnyModel, OneVsRestModel, SavedModel
from cogloom.nodes.classification.models import apply_model, apply_model_to_cohort, fit_model
from cogloom.nodes.classification.novelty import flag_atypical_samples
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.expression.multiclass import align_classes, split_one_vs_rest
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.kernels.arrays import IntArray


def pair_class_selections(train: Dataset, selection: Selection) -> list[tuple[Dataset, Selection]]:
    """Return each class's one-vs-rest data set with its selection."""
    if len(selection.by_class) != len(train.class_names):
        raise InputError(
            f"the training set has {train.class_counts()} samples, but the selection was not made "
            "for each of these classes.",
            "Use the bundled workflow validate or a Study, or set positive and negative.",
        )
    return list(zip(split_one_vs_rest(train), selection.by_class, strict=True))


def fit_any_model(train: Dataset, selection: Selection, *, rng: np.random.Generator) -> AnyModel:
    """Fit a two-class model or, for more classes, one for each class against the rest."""
    if not (pairs := pair_class_selections(train, selection)):
        return fit_model(train, selection, rng=rng)
    return OneVsRestModel(cogloom_model=2, classes=[fit_model(*pair, rng=rng) for pair in pairs])


def predict_samples(
    model: AnyModel,
    expression: Expression,
    rows: IntArray | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the predictions for `rows` of `expression`, and the table of the model's genes."""
    if isinstance(model, SavedModel):
        result = apply_model(model, expression, rows, reporter=reporter)
        return flag_atypical_samples(result.predictions, result.distances), result.genes
    results = [apply_model(member, expression, rows, reporter=reporter) for member in model.classes]
    probabilities = np.array([result.predictions["probability"] for result in results])
    probabilities[:, ~probabilities.any(axis=0)] = 1
    probabilities /= probabilities.sum(axis=0)
    names = (PROBABILITY_PREFIX + name for name in model.class_names)
    columns = {
        "sample": results[0].predictions["sample"],
        "predicted": assign_most_probable_class(probabilities, model.class_names),
        **dict(zip(names, probabilities, strict=True)),
        "genes": sum(result.predictions["genes"] for result in results),
        "similarity": results[0].predictions["similarity"],
    }
    distances = np.array([result.distances[0] for result in results])
    predictions = flag_atypical_samples(pd.DataFrame(columns), distances)
    return predictions, model.stack_tables(result.genes for result in results)


def predict_cohort(
    model: AnyModel, test: Dataset, *, reporter: Reporter = LOG_REPORTER
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Like `predict_samples`, with the true labels: `positive`, or `class` for more classes."""
    if isinstance(model, SavedModel):
        test.require_two_classes()
        result = apply_model_to_cohort(model, test, reporter=reporter)
        return flag_atypical_samples(result.predictions, result.distances), result.genes
    labels = align_classes(test, model.class_names).get_class_labels()
    predictions, genes = predict_samples(model, test.expression, test.rows, reporter=reporter)
    predictions.insert(1, "class", labels)
    return predictions, genes
