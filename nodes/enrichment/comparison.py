"""Comparison of two tables of enriched terms."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from cogloom.nodes.enrichment.term_list import parse_term_list, select_reported_terms
from cogloom.nodes.tables.columns import find_column


def compare_terms(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Join the enriched terms on `ID` with suffixes `_A` and `_B`, and combine their p."""
    tables, names, p = [], [], []
    for frame, suffix in zip(
        map(select_reported_terms, (first, second)), ("_A", "_B"), strict=True
    ):
        terms = parse_term_list(frame)
        ids = pd.Index(terms.ids, dtype="str", name="ID")
        keys = frame.columns[[find_column(frame, name) for name in ("ID", "Term_Description")]]
        tables.append(frame.iloc[terms.rows].drop(columns=keys).set_index(ids).add_suffix(suffix))
        names.append(pd.Series(terms.names, ids, "str"))
        p.append(pd.Series(terms.p, ids))
    table = tables[0].join(tables[1], how="outer")
    table.insert(0, "Term_Description", names[0].combine_first(names[1]))
    in_first, in_second = (table.index.isin(indexed.index) for indexed in tables)
    product = p[0].mul(p[1], fill_value=1).reindex(table.index).to_numpy(np.float64)
    # Closed form of Fisher's method for two p-values.
    table["combined_p"] = np.where(in_first & in_second, product - xlogy(product, product), product)
    status = np.select([~in_second, ~in_first], ["first only", "second only"], "both")
    table["status"] = pd.array(status, dtype="str")
    return table.reset_index().sort_values(["combined_p", "ID"], ignore_index=True)
