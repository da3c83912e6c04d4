"""Conversion of ranked gene sets to a table of genes."""

import numpy as np
import pandas as pd

from cogloom.nodes.genes.values import GeneSets


def tabulate_top_genes(ranked: GeneSets, top: int) -> pd.DataFrame:
    """Return `gene`, `pathway_id` and `rank` for each member of the first `top` gene sets."""
    members = ranked.members[:top]
    sizes = np.array([len(genes) for genes in members], int)
    columns = {
        "gene": pd.array([gene for genes in members for gene in genes], dtype="str"),
        "pathway_id": pd.array(ranked.ids[:top], dtype="str").repeat(sizes),
        "rank": np.repeat(np.arange(1, len(members) + 1), sizes),
    }
    return pd.DataFrame(columns)
