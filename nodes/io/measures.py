"""Chooses one measure from a table that has several columns for each sample."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.nodes.kernels.arrays import BoolArray
from cogloom.nodes.tables.columns import get_column_names, get_text_column, normalise_name


class Measure(NamedTuple):
    """`label` is a pattern for the words that precede or follow a sample's name."""

    name: str
    label: str
    is_intensity: bool = False

    def get_sample(self, heading: str) -> str | None:
        pattern = rf"(?:{self.label})[\W_]+(.+)|(.+?)[\W_]+(?:{self.label})\)?"
        match = re.fullmatch(pattern, heading, re.IGNORECASE)
        return match and (match[1] or match[2])


# In order of preference. The intensities are those of MaxQuant, FragPipe, Spectronaut and
# Proteome Discoverer.
_MEASURES = (
    Measure("LFQ intensity", r"(?:max)?lfq\W?_?intensity", True),
    Measure("corrected reporter intensity", r"reporter.intensity.corrected", True),
    Measure("reporter intensity", r"reporter.intensity(?!.count)", True),
    Measure("normalised abundance", r"abundances\W+normali[sz]ed", True),
    Measure("intensity", r"(?<!unique.)(?<!total.)intensity|pg.quantity|abundance", True),
    Measure("iBAQ", r"ibaq(?!.peptides)", True),
    Measure("count", r"(?<!normalized.)(?<!norm.)(?:raw.?|read.?|expected.?)?counts?"),
    Measure("normalised count", r"norm(?:ali[sz]ed)?.?counts?"),
    Measure("TPM", "tpm"),
    Measure("FPKM", "[fr]pkm"),
    Measure("CPM", "cpm"),
)
_DECOY_COLUMNS = ("reverse", "potentialcontaminant", "contaminant", "onlyidentifiedbysite")


def find_measure(headings: Sequence[str]) -> tuple[Measure, dict[int, str]] | None:
    """Return the preferred measure among numeric columns, and its samples by heading index."""
    matches = {
        measure: {i: name for i, text in enumerate(headings) if (name := measure.get_sample(text))}
        for measure in _MEASURES
    }
    # A column such as "exon_count" among the samples is not a measure.
    is_majority = 2 * len({i for samples in matches.values() for i in samples}) > len(headings)
    for measure, samples in matches.items():
        if len(samples) > 1 and (measure.is_intensity or is_majority):
            return (
                (measure, samples) if measure.is_intensity or len(samples) < len(headings) else None
            )
    return None


def strip_measure(heading: str) -> str:
    """Return the sample's name in `heading`.

    >>> [strip_measure(heading) for heading in ("LFQ intensity S1", "S1_TPM", "S1")]
    ['S1', 'S1', 'S1']
    """
    return next(filter(None, (measure.get_sample(heading) for measure in _MEASURES)), heading)


def find_decoy_rows(frame: pd.DataFrame) -> BoolArray:
    """Return which rows MaxQuant flags as reversed, contaminant or identified only by a site."""
    is_decoy = np.zeros(len(frame), np.bool_)
    for index, name in enumerate(get_column_names(frame)):
        if normalise_name(name) in _DECOY_COLUMNS:
            is_decoy |= np.array(get_text_column(frame, index), dtype=object) == "+"
    return is_decoy
