"""Recursive elimination: group the remaining genes, rank the groups, and remove the lowest."""

from collections.abc import Sequence

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.nodes.classification.values import Learner, Selection
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.selection.gene_sets import select_best_genes
from cogloom.nodes.selection.ranking import select_levels
from cogloom.nodes.tables.columns import find_column


def plan_levels(group_count: int, drop_fraction: float) -> list[int]:
    """Return the group count of each iteration. Each iteration removes at least one group.

    >>> plan_levels(30, 0.3)
    [30, 21, 15, 11, 8, 6, 5, 4, 3, 2, 1]
    """
    levels = [group_count]
    while levels[-1] > 1:
        levels.append(levels[-1] - max(1, int(round(levels[-1] * drop_fraction, 9))))
    return levels


def filter_gene_rows(statistics: pd.DataFrame, genes: Sequence[str]) -> pd.DataFrame:
    """Return the rows of `statistics` for `genes`, sorted by ascending `p`."""
    gene, p = (statistics.columns[find_column(statistics, name)] for name in ("gene", "p"))
    return statistics[statistics[gene].isin(genes)].sort_values(p, kind="stable")


def select_best_rows(statistics: pd.DataFrame, gene_count: int) -> pd.DataFrame:
    return filter_gene_rows(statistics, select_best_genes(statistics, gene_count))


def select_elimination_levels(
    levels: Sequence[int],
    ranked: Sequence[GeneSets],
    rankings: pd.DataFrame,
    top: int,
    learner: Learner,
) -> Selection:
    """Define one model per level. The first column of `rankings` is the 1-based iteration."""
    if len(ranked) != len(levels):
        cause = f'"levels" has {len(levels)} entries, but "ranked" has {len(ranked)}.'
        raise InputError(cause, 'Wire the "rounds" output of StartElimination to the loop count.')
    primary_top = max(level for level in levels if level <= top)
    ranking = rankings[rankings.iloc[:, 0] == list(levels).index(primary_top) + 1].iloc[:, 1:]
    return select_levels(ranking, dict(zip(levels, ranked, strict=True)), primary_top, learner)
