"""Operations on gene sets, and selection of genes by p-value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.names import detect_majority_id_type, format_mapping_remedy, get_gene_key
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.tables.columns import find_column, get_numeric_column, get_text_column


def select_best_genes(statistics: pd.DataFrame, gene_count: int) -> list[str]:
    """Return up to `gene_count` genes in ascending order of `p`, omitting those without one."""
    p_values = get_numeric_column(statistics, find_column(statistics, "p"))
    gene_count = min(gene_count, int(np.count_nonzero(~np.isnan(p_values))))
    order = np.argsort(p_values, kind="stable")[:gene_count]
    return statistics.iloc[order, find_column(statistics, "gene")].astype("str").tolist()


def require_gene_overlap(gene_sets: GeneSets, genes: Sequence[str]) -> None:
    """Raise InputError if no member of `gene_sets` is in `genes`: the identifier types differ."""
    keys = {get_gene_key(gene) for gene in genes}
    if not any(get_gene_key(gene) in keys for members in gene_sets.members for gene in members):
        names = sorted(set().union(*gene_sets.members))
        raise InputError(
            f"0 of {format_count(len(names), 'gene')} of the gene sets are in the data. The gene "
            f"sets include {format_list(names, 3)}; the data include {format_list(genes, 3)}.",
            format_mapping_remedy(detect_majority_id_type(genes) or detect_majority_id_type(names)),
        )


def intersect_gene_sets(gene_sets: GeneSets, statistics: pd.DataFrame, gene_count: int) -> GeneSets:
    """Intersect each set with the `gene_count` genes of lowest `p`, dropping empty results."""
    best = {get_gene_key(gene): gene for gene in select_best_genes(statistics, gene_count)}
    members = [
        [best[key] for key in map(get_gene_key, genes) if key in best]
        for genes in gene_sets.members
    ]
    if not any(members):
        require_gene_overlap(
            gene_sets, get_text_column(statistics, find_column(statistics, "gene"))
        )
    groups = GeneSets(gene_sets.ids, gene_sets.names, members, sources=gene_sets.get_sources())
    return groups.take(index for index, genes in enumerate(members) if genes)


def concatenate_gene_sets(first: GeneSets, second: GeneSets) -> GeneSets:
    if shared := sorted(set(first.ids) & set(second.ids)):
        ids = f"{format_count(len(shared), 'id')} in common: {format_list(shared, 4)}"
        raise InputError(f'"first" and "second" have {ids}.', "Use collections with distinct ids.")
    p_values = [p for sets in (first, second) for p in sets.p or [np.nan] * len(sets.ids)]
    ids_and_names = [*first.ids, *second.ids], [*first.names, *second.names]
    sources = [*first.sources, *second.sources]
    return GeneSets(*ids_and_names, [*first.members, *second.members], p_values, sources)


def name_by_top_gene(prefix: str, members: Sequence[Sequence[str]]) -> GeneSets:
    """Use each group's first gene that is not yet an id as its id.

    Data-driven groups are formed anew in each split; these ids let a study count recurrences.
    """
    ids: dict[str, None] = {}
    for number, genes in enumerate(members, 1):
        ids[next((gene for gene in genes if gene not in ids), f"{genes[0]} {number}")] = None
    return GeneSets(list(ids), [f"{prefix} around {gene}" for gene in ids], members)
