"""The conclusion of a study or a validation: its derivation and its wording.

This module imports no numerical library.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from cogloom.engine.reporter import Reporter

type Conclusion = Literal["separable", "borderline", "no_evidence", "confounded", "too_few_samples"]
type Row = Mapping[str, Any]

SIGNIFICANCE_LEVEL = 0.05
MIN_PERMUTATIONS = 19
CONCLUSION_COLUMNS = ("conclusion", "conclusion_p", "min_p", "confounders")
CONCLUSION_LABELS: Mapping[Conclusion, str] = {
    "separable": "Separable",
    "borderline": "Borderline",
    "no_evidence": "No evidence",
    "confounded": "Confounded",
    "too_few_samples": "Too few samples",
}
CONCLUSION_TONES: Mapping[Conclusion, Literal["positive", "inconclusive", "negative"]] = {
    "separable": "positive",
    "borderline": "inconclusive",
    "no_evidence": "negative",
    "confounded": "negative",
    "too_few_samples": "inconclusive",
}


def draw_conclusion(
    *,
    p: float,
    min_p: float,
    unstratified_min_p: float,
    confounders: Sequence[str],
    auc_low: float,
    is_marginal: bool = False,
) -> dict[str, Any]:
    """Return the values of `CONCLUSION_COLUMNS`.

    `p` and its smallest attainable value `min_p` come from permutation within the confounders'
    levels; `p` is NaN if there was no test. `is_marginal` limits the conclusion to `borderline`.
    """
    conclusion: Conclusion
    if unstratified_min_p > SIGNIFICANCE_LEVEL:
        conclusion, p, min_p = "too_few_samples", math.nan, unstratified_min_p
    elif min_p > SIGNIFICANCE_LEVEL:
        conclusion, p = "confounded", math.nan
    elif p <= SIGNIFICANCE_LEVEL:
        conclusion = "borderline" if is_marginal else "separable"
    elif auc_low > 0.5 and confounders:
        conclusion = "confounded"
    elif auc_low > 0.5 and math.isnan(p):
        conclusion = "borderline"
    else:
        conclusion = "no_evidence"
    return dict(
        zip(CONCLUSION_COLUMNS, (conclusion, p, min_p, "; ".join(confounders)), strict=True)
    )


def has_evidence(row: Row) -> bool:
    """Return whether the selected pathways and genes may be reported as findings."""
    return row["conclusion"] in ("separable", "borderline")


def get_confounders(row: Row) -> str:
    """Return the quoted names of the annotations within whose levels labels were permuted."""
    names = row.get("confounders")
    return f"“{names.replace('; ', '” and “')}”" if isinstance(names, str) and names else ""


def describe_conclusion(row: Row, classes: str = "the classes") -> str:
    """Word the `conclusion` of a row of `performance.csv` or of a headline table as one sentence.

    >>> describe_conclusion({"conclusion": "separable", "auc": 0.95})
    'The classes can be discriminated well.'
    >>> describe_conclusion({"conclusion": "confounded", "confounders": "batch"}, "A and B")
    'Any difference between A and B may be an effect of “batch”.'
    """
    confounders = get_confounders(row)
    match row["conclusion"]:
        case "separable":
            auc = row["auc"]
            degree = "well" if auc >= 0.9 else "fairly well" if auc >= 0.75 else "only weakly"
            adjustment = f", beyond the effect of {confounders}" if confounders else ""
            return f"{classes[0].upper()}{classes[1:]} can be discriminated {degree}{adjustment}."
        case "borderline":
            return f"There is only borderline evidence that {classes} can be discriminated."
        case "confounded":
            return f"Any difference between {classes} may be an effect of {confounders}."
        case "too_few_samples":
            return (
                f"There are too few samples to test a classifier of {classes}: the smallest "
                f"attainable p-value is {row['min_p']:.3g}."
            )
        case _:
            return f"This study found no evidence that {classes} can be discriminated."


def describe_next_step(row: Row) -> str:
    """Return what the user can do about the row's `conclusion`, or "" if nothing is needed."""
    confounders = get_confounders(row)
    return {
        "too_few_samples": "To test single genes, run the workflow differential-expression.",
        "confounded": f"Separating the two effects requires more samples of both classes at the "
        f"same level of {confounders}.",
        "no_evidence": "A small effect may exist that requires more samples to detect.",
    }.get(row["conclusion"], "")


def report_conclusion(row: Row, reporter: Reporter) -> None:
    sentence = describe_conclusion(row)
    reporter.note(f"{sentence[0].lower()}{sentence[1:]} {describe_next_step(row)}".strip())
