"""Enrichment through active subnetworks (Ulgen, Ozisik and Sezerman 2019)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.competitive_test import collect_measured_p, compute_competitive_p
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.significant_genes import match_significant_genes
from cogloom.nodes.enrichment.subnetwork_enrichment import SubnetworkEnrichment
from cogloom.nodes.enrichment.subnetworks import run_searches
from cogloom.nodes.enrichment.term_list import MAX_FDR
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.names import format_mapping_remedy
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.statistics.multiple_testing import adjust_p_values


@dataclass(frozen=True)
class PathfindRResult:
    terms: pd.DataFrame
    groups: GeneSets
    """Each listed term's significant genes."""
    unmatched: pd.DataFrame
    subnetworks: SubnetworkSets


def run_pathfindr(
    table: GeneTable,
    network: Network,
    gene_sets: GeneSets,
    options: PathfindROptions | None = None,
    background: Iterable[str] = (),
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> PathfindRResult:
    """Search for active subnetworks, and test each of them against `gene_sets`.

    `background` adds measured genes that `table` does not list.
    """
    options = options or PathfindROptions()
    genes = match_significant_genes(table, network, options.input_threshold, reporter)
    enrichment = SubnetworkEnrichment(gene_sets, network, genes, options)

    searches = run_searches(network, genes, options, rng, reporter)
    iterations = [enrichment.test_subnetworks(item.members) for item in searches.iterations]
    frame, groups = enrichment.summarise_iterations(iterations)

    counts = (
        f"{searches.format_counts(table, network, genes)}; "
        f"{len(frame):,} of {format_count(len(enrichment.gene_sets.ids), 'term')} found in them."
    )
    if not enrichment.gene_sets.ids:
        sizes = f"{options.min_set_size} to {options.max_set_size}"
        reporter.warn(
            f"no gene set has {sizes} genes: change min_set_size or max_set_size. {counts}"
        )
    elif frame.empty:
        reporter.warn(f"no terms were found: {counts}")
    elif len(genes.input_names) < len(genes.unmatched):
        reporter.warn(
            f"most significant genes are not in the network: {counts} {format_mapping_remedy(None)}"
        )
    else:
        reporter.note(counts)
    if options.calibrate:
        gene_p = collect_measured_p(table, background)
        frame = _add_calibrated_columns(frame, gene_p, enrichment.gene_sets, options, reporter)
    subnetworks = searches.merge_iterations(network, genes, options)
    return PathfindRResult(frame, groups, genes.unmatched, subnetworks)


def _add_calibrated_columns(
    terms: pd.DataFrame,
    gene_p: pd.Series[float],
    gene_sets: GeneSets,
    options: PathfindROptions,
    reporter: Reporter,
) -> pd.DataFrame:
    """Append `p` and `fdr`. The FDR is over all `gene_sets`, since the search selected `terms`."""
    if (gene_p <= options.input_threshold).all():
        reporter.warn(
            f"enrichment was not tested, because all {len(gene_p):,} listed genes are significant. "
            "Include all measured genes in the table, or list them in `background`."
        )
        return terms.assign(p=np.nan, fdr=np.nan)
    p = compute_competitive_p(gene_p, gene_sets)
    indices = pd.Index(gene_sets.ids).get_indexer(pd.Index(terms["ID"]))
    fdr = adjust_p_values(p)[indices]
    reporter.note(
        f"{format_count(int((fdr <= MAX_FDR).sum()), 'term')} enriched at FDR <= {MAX_FDR:g}, "
        f"against {len(gene_p):,} measured genes."
    )
    return terms.assign(p=p[indices], fdr=fdr)
