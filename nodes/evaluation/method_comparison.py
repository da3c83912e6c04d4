"""Paired comparison of methods that were evaluated on the same splits."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.evaluation.significance import estimate_auc_difference

_FIRST_COLUMNS = ["dataset", "method", "top", "auc", "genes", "stability"]


def tabulate_methods(performance: pd.DataFrame) -> pd.DataFrame:
    """Return `performance` with the identifying columns and the main metrics first."""
    if not {"dataset", "method"} <= set(performance.columns):
        remedy = 'Collect it with a loop whose "column" is method, inside one whose is dataset.'
        raise InputError('"findings" lacks the column "dataset" or "method".', remedy)
    return performance[[*_FIRST_COLUMNS, *performance.columns.drop(_FIRST_COLUMNS)]]


def compute_auc_differences(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Estimate each method's paired AUC difference from every later method and its baseline."""
    primary = tables["splits"].merge(tables["headline"][["dataset", "method", "top"]])
    rows = []
    for dataset, dataset_scores in primary.groupby("dataset", sort=False):
        groups = dataset_scores.set_index("split").groupby("method", sort=False)
        scores = {str(method): frame for method, frame in groups}
        pairs = [(method, other, scores[other]["auc"]) for method, other in combinations(scores, 2)]
        pairs += [(method, "baseline", frame["baseline_auc"]) for method, frame in scores.items()]
        for method, other, other_aucs in pairs:
            frame = scores[method]
            estimate = estimate_auc_difference(frame, other_aucs)
            rows.append((dataset, frame["top"].iloc[0], method, other, *estimate))
    columns = ["dataset", "top", "method", "other", "difference", "low", "high", "p"]
    return pd.DataFrame(rows, columns=columns)
