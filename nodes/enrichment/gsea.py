"""Preranked GSEA and GSVA, computed by gseapy.

Its compiled functions are called directly. Their wrappers log to the terminal, match gene names by
other rules than Cogloom's, and keep every set's running score as Python objects.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import pandas as pd
from gseapy.gse import fgsea_rs, gsva_rs

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.nodes.enrichment.running_score import find_leading_edge
from cogloom.nodes.genes.set_members import SetMembers
from cogloom.nodes.kernels.arrays import FloatArray, IntArray
from cogloom.nodes.statistics.multiple_testing import adjust_p_values

# gseapy returns a running score for each set of a call, so this bounds the memory.
_SETS_PER_CALL = 500
_NORMALISING_PERMUTATIONS, _MIN_P = 1000, 1e-30


def _name_by_index(
    gene_count: int, members: Sequence[IntArray]
) -> tuple[list[str], dict[str, list[str]]]:
    sets = {str(index): list(map(str, genes.tolist())) for index, genes in enumerate(members)}
    return list(map(str, range(gene_count))), sets


def run_preranked_gsea(
    ranking: pd.DataFrame,
    members: SetMembers,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> pd.DataFrame:
    """Return a row for each set, by ascending `p`. `ranking` has `gene` and descending `score`."""
    scores, genes = ranking["score"].to_numpy(), ranking["gene"].to_numpy()
    results: list[tuple[float, float, float]] = []
    for batch in batched(members.indices, _SETS_PER_CALL, strict=False):
        reporter.progress(len(results) / len(members.indices))
        names, sets = _name_by_index(len(scores), batch)
        output = fgsea_rs(
            names,
            scores.tolist(),
            sets,
            min_size=1,
            max_size=len(scores),
            nperm=_NORMALISING_PERMUTATIONS,
            eps=_MIN_P,
            threads=1,
            seed=int(rng.integers(2**31)),
        )
        by_name = {item.term: (item.es, item.nes, item.pval) for item in output.summaries}
        results += [by_name[name] for name in sets]
    raw_scores, normalised_scores, p_values = np.array(results).T
    leading_edges = (
        find_leading_edge(scores, hits, is_up)
        for hits, is_up in zip(members.indices, raw_scores >= 0, strict=True)
    )
    table = pd.DataFrame(
        {
            "pathway_id": members.gene_sets.ids,
            "pathway_name": members.gene_sets.names,
            "gene_count": [len(hits) for hits in members.indices],
            "enrichment_score": raw_scores,
            "score": normalised_scores,
            "direction": np.where(raw_scores >= 0, "up", "down"),
            "p": p_values,
            "fdr": adjust_p_values(p_values),
            "leading_genes": [", ".join(genes[edge]) for edge in leading_edges],
        }
    )
    table = table.iloc[np.lexsort((-np.abs(normalised_scores), p_values))].reset_index(drop=True)
    table.insert(0, "rank", table.index + 1)
    return table


def compute_gsva(values: FloatArray, members: Sequence[IntArray]) -> FloatArray:
    """Return GSVA scores (Hänzelmann et al. 2013) of shape (sample_count, set_count).

    `values` has shape (sample_count, gene_count). Each score depends on all the samples.
    """
    names, sets = _name_by_index(values.shape[1], members)
    options = {"kcdf": True, "rnaseq": False, "mx_diff": True, "abs_rnk": False, "tau": 1}
    output = gsva_rs(
        names, values.T.tolist(), sets, **options, min_size=1, max_size=len(names), threads=1
    )
    scores = np.empty((len(values), len(members)))
    for item in output.summaries:
        scores[item.index, int(item.term)] = item.es
    return scores
