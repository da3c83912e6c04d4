"""Over-representation analysis of a gene list, without a network."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.enrichment.competitive_test import collect_measured_p
from cogloom.nodes.enrichment.hypergeometric import HypergeometricTest
from cogloom.nodes.enrichment.options import OverRepresentationOptions
from cogloom.nodes.enrichment.significant_genes import find_significant_rows
from cogloom.nodes.enrichment.term_list import tabulate_directions
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.names import get_gene_key, warn_about_dates
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import RaggedArray
from cogloom.nodes.statistics.multiple_testing import adjust_p_values


def run_over_representation(
    table: GeneTable,
    gene_sets: GeneSets,
    options: OverRepresentationOptions | None = None,
    background: Iterable[str] | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> tuple[pd.DataFrame, GeneSets]:
    """Return the enriched terms and each term's significant genes, restricted to the background."""
    options = options or OverRepresentationOptions()
    rows = find_significant_rows(table, options.input_threshold)
    members = [set(map(get_gene_key, genes)) for genes in gene_sets.members]
    annotated = set().union(*members)
    if table.genes and annotated and annotated.isdisjoint(map(get_gene_key, table.genes)):
        raise InputError(
            f"0 of {len(table.genes):,} genes match the gene sets. Input identifiers: "
            f"{format_list(table.genes, 3)}; gene set identifiers: "
            f"{format_list(sorted(annotated), 3)}.",
            "Use the same identifier type and species in all files.",
        )
    keys, source = _select_background(table, annotated, options, background)
    key_indices = {key: index for index, key in enumerate(sorted(keys))}
    query_keys = rows.keys() & key_indices.keys()
    if rows and not query_keys and background is not None:
        raise InputError(
            f"no significant gene is in `background`, which has {format_list(key_indices, 3)}.",
            "List all measured genes in `background`, with the table's identifiers.",
        )
    if query_keys and len(query_keys) == len(key_indices):
        raise InputError(
            f"all {len(key_indices):,} genes of the background ({source}) are significant.",
            "Include all measured genes in the table, or connect them to `background`.",
        )
    warn_about_dates((table.genes[rows[key]] for key in rows if key not in annotated), reporter)

    members = [genes & keys for genes in members]
    size_range = range(options.min_set_size, options.max_set_size + 1)
    tested = [index for index, genes in enumerate(members) if len(genes) in size_range]
    terms = RaggedArray.from_lists([[key_indices[key] for key in members[i]] for i in tested])
    query = RaggedArray.from_lists([[key_indices[key] for key in query_keys]])
    p = HypergeometricTest(terms, len(key_indices)).compute_p_values(query)[0]
    adjusted_p = adjust_p_values(p, options.adjustment)
    order = np.lexsort(([gene_sets.ids[index] for index in tested], p))
    order = order[(adjusted_p[order] <= options.enrichment_threshold) & (p[order] < 1)]
    enriched = gene_sets.take(tested[index] for index in order)
    hits = [[rows[key] for key in sorted(members[tested[index]] & query_keys)] for index in order]
    overlap, sizes = np.array([len(hit_rows) for hit_rows in hits], np.int64), terms.sizes[order]
    changes = [[(table.genes[row], float(table.change[row])) for row in hit] for hit in hits]
    frame = pd.DataFrame(
        {
            "ID": pd.array(enriched.ids, dtype="str"),
            "Term_Description": pd.array(enriched.names, dtype="str"),
            "Fold_Enrichment": overlap * len(key_indices) / (sizes * len(query_keys)),
            "overlap": overlap,
            "set_size": sizes,
            "significant": len(query_keys),
            "background": len(key_indices),
            "p": p[order],
            "adjusted_p": adjusted_p[order],
            **tabulate_directions(changes),
        }
    )
    (reporter.note if len(frame) else reporter.warn)(
        f"{format_count(len(rows), 'significant gene')}, {len(query_keys):,} of those in the "
        f"background of {len(key_indices):,} ({source}); {len(frame):,} of "
        f"{format_count(len(tested), 'term')} enriched."
    )
    groups = [[table.genes[row] for row in hit_rows] for hit_rows in hits]
    return frame, GeneSets(enriched.ids, enriched.names, groups, adjusted_p[order].tolist())


def _select_background(
    table: GeneTable,
    annotated: Collection[str],
    options: OverRepresentationOptions,
    background: Iterable[str] | None,
) -> tuple[set[str], str]:
    if background is not None:
        return set(map(get_gene_key, background)) - {""}, "the `background` input"
    if options.background_from == "gene_sets":
        return set(annotated), "all genes of the gene sets"
    return set(collect_measured_p(table).index), "the table's genes"
