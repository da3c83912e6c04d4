"""The design of a linear model: groups, replicates, pairs, covariates and contrasts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.differential.contrasts import build_contrasts
from cogloom.nodes.expression.covariates import drop_incomplete_samples, encode_cells, fit_coding
from cogloom.nodes.expression.values import CovariateCoding, Dataset
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.moderated import fit_contrasts

CLASS_FACTOR = "class"


class Design(NamedTuple):
    """The fields from `matrix` on have a row per profile: the samples of a subject and group."""

    samples: Dataset
    profiles: IntArray
    """The profile of each of `samples`."""
    covariates: list[CovariateCoding]
    term_names: list[str]
    contrast_names: list[str]
    contrasts: FloatArray
    matrix: FloatArray
    blocks: IntArray


def build_design(
    data: Dataset,
    covariates: Sequence[str],
    factors: Sequence[str],
    contrasts: Sequence[str],
    reporter: Reporter,
) -> Design:
    """Return a design of full rank, or raise InputError if a contrast cannot be estimated.

    The covariates of `data.adjustment` are added to `covariates`, and `samples` is unadjusted.
    """
    covariates = [*data.covariate_names, *(x for x in covariates if not data.get_coding(x))]
    annotations = [name for name in (*factors, *covariates) if name.casefold() != CLASS_FACTOR]
    data = drop_incomplete_samples(data, annotations, reporter)
    labels, groups = _get_groups(data, factors)
    named_contrasts = build_contrasts(contrasts, groups)
    codings = [data.get_coding(x) or fit_coding(x, _get_cells(data, x)) for x in covariates]
    columns, term_names = [labels[:, None] == np.array(groups[:-1])], groups[:-1]
    for coding in codings:
        # The first level is the reference.
        terms = encode_cells(coding, _get_cells(data, coding.name))[0][:, bool(coding.levels) :]
        columns.append(terms)
        term_names += [coding.name] * terms.shape[1]

    profiles, keys = pd.MultiIndex.from_arrays([data.patients, labels]).factorize()
    if len(keys) < len(profiles):
        reporter.note(f"{len(profiles)} samples merged into {len(keys)}, by subject and group.")
    matrix = pd.DataFrame(np.hstack(columns).astype(float)).groupby(profiles).mean().to_numpy()
    blocks = _choose_blocks(np.array([subject for subject, _ in keys]), reporter)
    vectors = np.zeros((len(named_contrasts), len(term_names)))
    vectors[:, : len(groups) - 1] = [contrast[:-1] for contrast in named_contrasts.values()]
    samples = replace(data, adjustment=None)
    design = Design(
        samples, profiles, codings, term_names, list(named_contrasts), vectors, matrix, blocks
    )
    _check_estimability(design)
    return _drop_redundant_terms(design)


def _get_cells(data: Dataset, name: str) -> list[str]:
    if name.casefold() == CLASS_FACTOR:
        return data.get_class_labels()
    return data.annotation(name)


def _get_groups(data: Dataset, factors: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Return each sample's group, and the distinct groups. They follow the classes' order."""
    cells = zip(*(_get_cells(data, name) for name in factors), strict=True)
    labels = [".".join(levels) for levels in cells]
    class_indices = map(list(data.count_classes()).index, data.get_class_labels())
    ordered = sorted(zip(class_indices, labels, strict=True))
    groups = list(dict.fromkeys(label for _, label in ordered))
    if len(groups) < 2:
        cause = f"the samples form {format_count(len(groups), 'group')}, so there is no contrast."
        raise InputError(cause, "Check the values of the factors and covariates.")
    return np.array(labels), groups


def _choose_blocks(subjects: IntArray, reporter: Reporter) -> IntArray:
    """Block by subject if most subjects are in several groups.

    Blocking discards the other subjects. Not blocking is conservative, because a subject's samples
    are positively correlated.
    """
    _, codes, counts = np.unique(subjects, return_inverse=True, return_counts=True)
    paired_count = int((counts > 1).sum())
    if paired_count < 2 or 2 * paired_count <= len(counts):
        if paired_count:
            reporter.note(
                f"unpaired test: only {paired_count} of {len(counts)} subjects are paired."
            )
        return np.zeros(len(subjects), np.int64)
    if unpaired_count := len(counts) - paired_count:
        unpaired = format_count(unpaired_count, "subject")
        reporter.warn(f"the paired test does not use {unpaired} with samples of only one group.")
    return codes


def _check_estimability(design: Design) -> None:
    fit = fit_contrasts(
        np.zeros((len(design.matrix), 1)), design.matrix, design.blocks, design.contrasts
    )
    names = [f'"{covariate.name}"' for covariate in design.covariates]
    terms = format_list([*names, *["the pairs"] * bool(design.blocks.any())])
    remedy = "Remove a covariate." if names else "Compare groups within subjects."
    for name, estimate in zip(design.contrast_names, fit.estimates[:, 0], strict=True):
        if np.isnan(estimate):
            raise InputError(f'the contrast "{name}" is confounded with {terms}.', remedy)
    if not fit.degrees_of_freedom[0]:
        samples = format_count(len(design.matrix), "independent sample")
        raise InputError(
            f"{samples} leave no residual degrees of freedom{f' after {terms}' * bool(terms)}.",
            remedy if names else "Each group needs two replicates, from different subjects.",
        )


def _drop_redundant_terms(design: Design) -> Design:
    """Drop terms that earlier ones or the blocks determine, such as sex in a paired design."""
    centred = design.matrix - pd.DataFrame(design.matrix).groupby(design.blocks).transform("mean")
    kept: list[int] = []
    for index in range(centred.shape[1]):
        if np.linalg.matrix_rank(centred[[*kept, index]], tol=1e-6) > len(kept):
            kept.append(index)
    return design._replace(
        term_names=[design.term_names[index] for index in kept],
        contrasts=design.contrasts[:, kept],
        matrix=design.matrix[:, kept],
    )
