"""How well a study's covariates predict the class, and what expression adds to them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from cogloom.engine.node import MethodsSentence, MethodsStage
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.classification.metrics import compute_auc
from cogloom.nodes.expression.matrices import get_sample_names
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.statistics.inference import estimate_resampled_mean

# A forest's unanimous vote would otherwise have infinite log odds.
_MIN_PROBABILITY = 0.005
# On indicators and z-scores, this ridge penalty only keeps separable data finite.
_PENALTY = 0.1
_METHOD = (
    "A logistic regression on the covariates was evaluated on the same splits, alone and with the "
    "expression model's log odds added."
)


class CovariateComparison(NamedTuple):
    """The fields are columns of `performance.csv`."""

    covariate_auc: float
    combined_auc: float
    added_auc: float
    added_auc_low: float
    added_auc_high: float


def compare_with_covariates(
    data: Dataset, predictions: pd.DataFrame, *, reporter: Reporter = LOG_REPORTER
) -> CovariateComparison:
    """Score a logistic regression on the covariates in each split, alone and with expression.

    `predictions` has `split`, `sample` and `probability`. The combined score is the sum of both
    models' log odds, so no weight is fitted to test samples.
    """
    from sklearn.linear_model import LogisticRegression

    assert data.adjustment is not None
    design, labels = data.adjustment.design[data.rows], data.is_positive
    samples, aucs = pd.Index(get_sample_names(data)), []
    for _, split in predictions.groupby("split"):
        test = samples.get_indexer(pd.Index(split["sample"]))
        train = np.setdiff1d(np.arange(len(samples)), test)
        model = LogisticRegression(alpha=_PENALTY).fit(design[train], labels[train])
        log_odds = model.decision_function(design[test])
        probabilities = split["probability"].clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
        combined = log_odds + logit(probabilities.to_numpy())
        aucs.append([compute_auc(labels[test], scores) for scores in (log_odds, combined)])
    alone, together = np.array(aucs).T
    test_size = len(predictions) / len(aucs)
    added = estimate_resampled_mean(
        together - alone, test_size / (len(samples) - test_size), len(samples)
    )
    interval = f" (95% CI {added.low:+.2f} to {added.high:+.2f})" if len(aucs) > 1 else ""
    reporter.note(
        f"the covariates alone give an AUC of {alone.mean():.2f}, and expression adds "
        f"{added.mean:+.2f}{interval}."
    )
    reporter.describe_method(MethodsSentence(MethodsStage.EVALUATION, _METHOD))
    return CovariateComparison(alone.mean(), together.mean(), added.mean, added.low, added.high)
