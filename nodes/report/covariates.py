"""The paragraph that compares expression with a study's covariates."""

import math
from collections.abc import Sequence

from cogloom.nodes.evaluation.conclusions import Row
from cogloom.nodes.report.phrases import format_interval, format_series, quote_label


def describe_covariates(row: Row, names: Sequence[str]) -> str:
    """`row` has the fields of `CovariateComparison`."""
    text = (
        f"Expression was adjusted for {format_series([quote_label(name) for name in names])}. "
        f"{'Those covariates alone give' if len(names) > 1 else 'That covariate alone gives'} an "
        f"AUC of {row['covariate_auc']:.2f}, and {row['combined_auc']:.2f} together with expression"
    )
    low, high = row["added_auc_low"], row["added_auc_high"]
    if math.isnan(low):
        return f"{text}. The difference cannot be tested with one split."
    verdict = "a significant gain" if low > 0 else "no significant gain"
    interval = format_interval(low, high, "+")
    return f"{text}: {verdict} ({row['added_auc']:+.2f}, 95% CI {interval})."
