"""The ranked pathways of a report's table, for the editor's results page."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cogloom.engine.views import RankingView, View
from cogloom.nodes.expression.values import Dataset
from cogloom.nodes.plots.study_tables import get_numbers, get_optional_numbers, get_texts

_NAME_COLUMNS = ("pathway_name", "Term_Description")
_GENE_COLUMNS = ("genes", "leading_genes", "Up_regulated", "Down_regulated")
_SCORE_COLUMNS = ("fdr", "frequency", "lowest_p", "adjusted_p", "p", "rank")
_MAX_GROUPS, _MAX_HEAT_MAP_GENES = 50, 60


def make_ranking(
    title: str, frame: pd.DataFrame, headings: Mapping[str, str], data: Dataset | None
) -> RankingView | None:
    """Return the first rows of `frame`, or None if it is not a table of pathways."""
    frame = frame.head(_MAX_GROUPS)
    name_column = next((name for name in _NAME_COLUMNS if name in frame), None)
    score_columns = (name for name in _SCORE_COLUMNS if name_column and name in headings)
    score_column = next(
        (name for name in score_columns if np.isfinite(get_optional_numbers(frame, name)).any()),
        None,
    )
    if not (name_column and score_column):
        return None
    names = get_texts(frame, name_column)
    members: list[list[str]] = [[] for _ in names]
    for name in _GENE_COLUMNS:
        if name in frame and frame[name].dtype.kind not in "iuf":
            for genes, text in zip(members, get_texts(frame, name), strict=True):
                genes += filter(None, map(str.strip, text.split(",")))

    def plot_members(index: int) -> View:
        from cogloom.nodes.plots.heat_maps import plot_expression_heat_map

        assert data
        figure = plot_expression_heat_map(data, members[index], _MAX_HEAT_MAP_GENES)
        return figure.make_view(names[index])

    scores = [
        "" if np.isnan(score) else f"{score:.2g}" for score in get_numbers(frame, score_column)
    ]
    plot = plot_members if data else None
    return RankingView(title, names, headings[score_column], scores, "gene", members, plot)
