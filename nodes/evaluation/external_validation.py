"""A model's metrics on an independent cohort, with confidence intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.classification.confusion import get_class_names, select_class_predictions
from cogloom.nodes.classification.metrics import compute_auc, compute_metrics, get_thresholds
from cogloom.nodes.evaluation.conclusions import draw_conclusion, report_conclusion
from cogloom.nodes.evaluation.confounders import find_confounders
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.multiclass import align_classes, list_contrasts, split_one_vs_rest
from cogloom.nodes.expression.strata import make_strata
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.kernels.arrays import BoolArray, FloatArray
from cogloom.nodes.sampling.permutations import make_permutation_scheme
from cogloom.nodes.statistics.inference import (
    CI_QUANTILES,
    compute_auc_interval,
    compute_permutation_p,
    compute_wilson_interval,
)
from cogloom.nodes.tables.columns import find_column, get_numeric_column, get_text_column
from cogloom.nodes.tables.stacking import stack_frames


def score_cohort(
    test: Dataset,
    predictions: pd.DataFrame,
    baseline: pd.DataFrame,
    draw_count: int,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the headline, the metrics, and `predictions` with the baseline's probabilities."""
    model_rows, baseline_rows = (get_cohort_predictions(x, test) for x in (predictions, baseline))
    metrics = compute_cohort_metrics(test, model_rows, baseline_rows, draw_count, rng=rng)
    headline = summarise_cohort(test, predictions, metrics, draw_count, rng=rng, reporter=reporter)
    return headline, metrics, predictions.assign(baseline_probability=baseline_rows[0])


def score_classes(
    test: Dataset,
    predictions: pd.DataFrame,
    baseline: pd.DataFrame,
    draw_count: int,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Apply `score_cohort` to each class against the rest, and add `contrast` and `macro_auc`."""
    test, headlines, metrics = align_classes(test, get_class_names(predictions)), [], []
    for data in split_one_vs_rest(test):
        model, other = (select_class_predictions(x, data.positive) for x in (predictions, baseline))
        class_headline, class_metrics, _ = score_cohort(data, model, other, draw_count, rng=rng)
        headlines.append(class_headline)
        metrics.append(class_metrics)
    headline = stack_frames(headlines, list_contrasts(test), "contrast")
    headline["macro_auc"] = headline["auc"].mean()
    reporter.note(f"the macro AUC is {headline['auc'].mean():.2f}.")
    return headline, stack_frames(metrics, list_contrasts(test), "contrast"), predictions


def get_cohort_predictions(predictions: pd.DataFrame, test: Dataset) -> FloatArray:
    """Return the probabilities and the thresholds as two rows, if `sample` matches `test`."""
    if get_text_column(predictions, find_column(predictions, "sample")) != get_sample_names(test):
        remedy = "Wire the same cohort to this node and to the predicting node."
        raise InputError('the predicted samples differ from those of "test".', remedy)
    probabilities = get_numeric_column(predictions, find_column(predictions, "probability"))
    return np.stack((probabilities, get_thresholds(predictions)))


def compute_cohort_metrics(
    test: Dataset,
    predictions: FloatArray,
    baseline: FloatArray,
    resample_count: int,
    *,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return the columns `metric`, `value`, `low`, `high` and `baseline`.

    `predictions` and `baseline` are results of `get_cohort_predictions`.
    The intervals come from a bootstrap over patients. That has zero width for perfect predictions,
    so each interval is widened to the score interval; the Brier score's only in that case.
    """
    labels, patients = test.is_positive, test.patients
    values = {name: float(value) for name, value in compute_metrics(labels, *predictions).items()}
    patient_rows = [np.flatnonzero(patients == patient) for patient in np.unique(patients)]
    resampled = []
    for _ in range(resample_count):
        indices = rng.integers(len(patient_rows), size=len(patient_rows))
        rows = np.concatenate([patient_rows[index] for index in indices])
        if labels[rows].any() and not labels[rows].all():
            resampled.append(list(compute_metrics(labels[rows], *predictions[:, rows]).values()))
    low, high = np.quantile(resampled, CI_QUANTILES, axis=0)

    intervals = _compute_score_intervals(values, test, np.greater(*predictions))
    if np.isclose(low[index := list(values).index("brier")], high[index]):
        intervals["brier"] = compute_wilson_interval(values["brier"], len(patient_rows))
    score_low, score_high = np.transpose([intervals.get(name, (np.nan, np.nan)) for name in values])
    columns = {
        "metric": list(values),
        "value": list(values.values()),
        "low": np.fmin(low, score_low),
        "high": np.fmax(high, score_high),
        "baseline": [float(value) for value in compute_metrics(labels, *baseline).values()],
    }
    return pd.DataFrame(columns)


def _compute_score_intervals(
    values: Mapping[str, float], test: Dataset, predicted: BoolArray
) -> dict[str, tuple[float, ...]]:
    """Return an interval by metric name, counting each patient as one observation."""

    def count_patients(mask: BoolArray) -> int:
        return len(np.unique(test.patients[mask]))

    labels = test.is_positive
    positive_count, negative_count = count_patients(labels), count_patients(~labels)
    expected = predicted.mean() * labels.mean() + (1 - predicted.mean()) * (1 - labels.mean())
    accuracy = compute_wilson_interval(values["accuracy"], len(np.unique(test.patients)))
    # The F-measure is monotonic in the Jaccard index, which is a binomial proportion.
    jaccard = values["f_measure"] / (2 - values["f_measure"])
    jaccard_limits = compute_wilson_interval(jaccard, count_patients(predicted | labels))
    return {
        "auc": compute_auc_interval(values["auc"], positive_count, negative_count),
        "accuracy": accuracy,
        "sensitivity": compute_wilson_interval(values["sensitivity"], positive_count),
        "specificity": compute_wilson_interval(values["specificity"], negative_count),
        "precision": compute_wilson_interval(values["precision"], count_patients(predicted)),
        "f_measure": tuple(2 * limit / (1 + limit) for limit in jaccard_limits),
        "kappa": tuple(max((limit - expected) / (1 - expected), -1) for limit in accuracy),
    }


def summarise_cohort(
    test: Dataset,
    predictions: pd.DataFrame,
    metrics: pd.DataFrame,
    permutation_count: int,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Return the main `metrics` in one row, with the AUC's permutation `p` and the conclusion."""
    probabilities, by_name = predictions["probability"].to_numpy(), metrics.set_index("metric").T
    confounders = test.covariate_names + [confounder.name for confounder in find_confounders(test)]
    scheme = make_permutation_scheme(test, make_strata(test, confounders))
    permutations = (scheme.draw_labels(rng) for _ in range(permutation_count))
    null_aucs = np.array([compute_auc(labels, probabilities) for labels in permutations])
    row = {
        "genes": predictions["genes"].max(),
        "auc": by_name["auc"]["value"],
        "auc_low": by_name["auc"]["low"],
        "auc_high": by_name["auc"]["high"],
        "sensitivity": by_name["sensitivity"]["value"],
        "specificity": by_name["specificity"]["value"],
        "baseline_auc": by_name["auc"]["baseline"],
        "p": compute_permutation_p(by_name["auc"]["value"], null_aucs),
    }
    conclusion = draw_conclusion(
        p=row["p"],
        min_p=1 / scheme.count_labellings(),
        unstratified_min_p=1 / make_permutation_scheme(test).count_labellings(),
        confounders=confounders,
        auc_low=row["auc_low"],
    )
    report_conclusion(row | conclusion, reporter)
    return pd.DataFrame([row | conclusion])
