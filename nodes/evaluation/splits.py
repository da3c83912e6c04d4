"""Planning of a study's splits, and recording of their results."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.values import Selection
from cogloom.nodes.evaluation.values import SplitContext, SplitResults, StudyDesign
from cogloom.nodes.expression.strata import make_strata
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.sampling.permutations import draw_permutations, make_permutation_scheme
from cogloom.nodes.tables.values import Table


def plan_study(
    data: Dataset,
    checks: Table,
    split_count: int,
    permutation_count: int,
    baseline_permutation_count: int,
    rng: np.random.Generator,
) -> StudyDesign:
    """Draw the permutations, within the levels of the covariates and of those in `checks`."""
    issues = checks.frame
    confounders = data.covariate_names + issues["subject"][issues["check"] == "annotation"].tolist()
    scheme = make_permutation_scheme(data, make_strata(data, confounders))
    # Separate generators make each set of permutations independent of the other's size.
    baseline_rng, exact_rng = rng.spawn(2)
    labels = draw_permutations(scheme, baseline_permutation_count, baseline_rng)
    baseline = np.zeros((len(labels), len(data.expression.samples)), np.bool_)
    baseline[:, data.rows] = labels
    permutations = draw_permutations(scheme, permutation_count, exact_rng)
    context = SplitContext(True, baseline)
    return StudyDesign(data, split_count, context, permutations, checks, confounders)


def start_split(design: StudyDesign, number: int) -> tuple[Dataset, SplitContext]:
    """Return the data for the 1-based split `number`. Splits past `split_count` are permuted."""
    permutation = (number - 1) // design.split_count
    if permutation > len(design.permutations):
        remedy = 'Wire the "rounds" output of PlanStudy to the loop count.'
        raise InputError(f"number ({number}) exceeds the study's split count.", remedy)
    if not permutation:
        return design.data, design.observed_context
    permuted = replace(design.data, is_positive=design.permutations[permutation - 1])
    return permuted, SplitContext(False, design.observed_context.baseline_permutations[:0])


def get_evaluated_tops(selection: Selection, context: SplitContext) -> list[int]:
    """Return every `top` for observed labels. The permutation test needs only the primary one."""
    return list(selection.tops) if context.has_observed_labels else [selection.top]


def record_permuted_split(selection: Selection, scores: pd.DataFrame) -> SplitResults:
    """Keep only the AUC and the selected pathways, since there may be 10,000 such splits."""
    pathways = selection.get_genes(selection.top).frame[["pathway_id"]].drop_duplicates()
    tables = {"shuffled_scores": Table(scores[["auc"]]), "shuffled_pathways": Table(pathways)}
    return SplitResults(tables)


def record_observed_split(
    selection: Selection,
    scores: pd.DataFrame,
    predictions: pd.DataFrame,
    baseline_scores: pd.DataFrame,
    baseline_predictions: pd.DataFrame,
    extra_tables: dict[str, Table],
) -> SplitResults:
    """The first column of `scores` and of `predictions` is the 1-based model number."""

    def label_by_top(frame: pd.DataFrame) -> pd.DataFrame:
        tops = np.array(selection.tops)[frame.iloc[:, 0].to_numpy() - 1]
        return frame.rename(columns={frame.columns[0]: "top"}).assign(top=tops)

    def filter_primary(frame: pd.DataFrame) -> pd.DataFrame:
        return frame[frame["top"] == selection.top]

    baseline = filter_primary(baseline_predictions)["probability"].to_numpy()
    predictions = filter_primary(label_by_top(predictions)).drop(columns="genes")
    tables = {
        "scores": Table(
            label_by_top(scores).assign(baseline_auc=baseline_scores["auc"].to_numpy())
        ),
        "predictions": Table(predictions.assign(baseline_probability=baseline)),
        "rankings": selection.ranking,
        "members": selection.members,
    }
    return SplitResults(tables | extra_tables)
