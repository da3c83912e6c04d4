"""Comparison of the pathway tables of several methods."""

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.signalling.results import summarise_pathway_table

_KEY_COLUMNS = ["pathway_id", "pathway_name"]


def compare_pathway_methods(
    tables: pd.DataFrame, threshold: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a summary per method and the ranks per pathway. Input rows must be sorted by p."""
    if missing := [name for name in ("method", *_KEY_COLUMNS, "p", "fdr") if name not in tables]:
        raise InputError(
            f'"pathways" lacks {format_list(missing)}.',
            'Connect the output of a loop over the methods, and set its "column" to method.',
        )
    rows, ranks = [], {}
    for method, table in tables.groupby("method", sort=False):
        tested = table.dropna(subset="p")
        rows.append({"method": method} | summarise_pathway_table(table, threshold))
        # Pathways with p = 1 are tied at the last rank.
        rank = pd.Series(range(len(tested)), tested.index).where(tested["p"] < 1, len(tested))
        keys = table.set_index(_KEY_COLUMNS).index
        ranks[method] = rank.rank(method="max").reindex(table.index).set_axis(keys)
    wide = pd.DataFrame(ranks)
    untested_ranks = (wide.count() + 1 + len(wide)) / 2
    wide.insert(0, "mean_rank", wide.fillna(untested_ranks).mean(axis=1))
    summary = pd.DataFrame(rows)
    return summary, wide.reset_index().sort_values(["mean_rank", "pathway_id"], ignore_index=True)
