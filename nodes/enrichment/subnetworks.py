"""Repeated subnetwork searches, and filtering of their results."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_count
from cogloom.nodes.enrichment.options import SearchOptions, SubnetworkOptions
from cogloom.nodes.enrichment.search.annealing import run_annealing_search
from cogloom.nodes.enrichment.search.genetic import run_genetic_search
from cogloom.nodes.enrichment.search.graph import Subnetworks
from cogloom.nodes.enrichment.search.greedy import GreedySearch
from cogloom.nodes.enrichment.search.overlap_filter import select_distinct_subnetworks
from cogloom.nodes.enrichment.significant_genes import SignificantGenes, match_significant_genes
from cogloom.nodes.enrichment.values import SubnetworkSets
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.values import Network
from cogloom.nodes.kernels.arrays import BoolArray
from cogloom.nodes.kernels.random import draw_seed
from cogloom.nodes.tables.values import Table


@dataclass(frozen=True)
class SearchResults:
    iterations: list[Subnetworks]
    """The filtered subnetworks of each iteration."""
    unfiltered_count: int

    def format_counts(self, table: GeneTable, network: Network, genes: SignificantGenes) -> str:
        match_count = len(genes.input_names)
        return (
            f"{format_count(len(table.genes), 'gene')}, {match_count + len(genes.unmatched):,} "
            f"significant, {match_count:,} of those in the network of {len(network.genes):,}; "
            f"{format_count(self.unfiltered_count, 'subnetwork')} in "
            f"{format_count(len(self.iterations), 'iteration')}, "
            f"{sum(len(item.scores) for item in self.iterations):,} kept"
        )

    def merge_iterations(
        self, network: Network, genes: SignificantGenes, options: SearchOptions
    ) -> SubnetworkSets:
        """Pool the iterations, and keep the best subnetworks within the overlap limit."""
        scores, members = Subnetworks.concatenate(self.iterations)
        selected = select_distinct_subnetworks(
            scores, members, len(genes.z), options.overlap, options.max_subnetworks
        )
        members, numbers = members.take(selected), range(1, len(selected) + 1)
        indices = np.unique(members.items)
        names = {
            gene: genes.input_names.get(gene, network.genes[gene]) for gene in indices.tolist()
        }
        indices = indices[genes.mask[indices]]
        symbols = pd.array([names[gene] for gene in indices.tolist()], dtype="str")
        columns = {"gene": symbols, "change": genes.change[indices], "p": genes.p[indices]}
        return SubnetworkSets(
            [f"subnetwork-{number}" for number in numbers],
            [f"Subnetwork {number}" for number in numbers],
            [[names[gene] for gene in sorted(members.get_row(n - 1).tolist())] for n in numbers],
            scores=scores[selected].tolist(),
            significant=Table(pd.DataFrame(columns)),
        )


def find_active_subnetworks(
    table: GeneTable,
    network: Network,
    options: SubnetworkOptions | None = None,
    *,
    rng: np.random.Generator,
    reporter: Reporter = LOG_REPORTER,
) -> SubnetworkSets:
    options = options or SubnetworkOptions()
    genes = match_significant_genes(table, network, options.input_threshold, reporter)
    searches = run_searches(network, genes, options, rng, reporter)
    subnetworks = searches.merge_iterations(network, genes, options)
    counts = searches.format_counts(table, network, genes)
    if subnetworks.ids:
        reporter.note(f"{counts}, {len(subnetworks.ids):,} of them distinct.")
    else:
        reporter.warn(f"no subnetworks were found: {counts}.")
    return subnetworks


def run_searches(
    network: Network,
    genes: SignificantGenes,
    options: SearchOptions,
    rng: np.random.Generator,
    reporter: Reporter,
) -> SearchResults:
    def report_progress(iteration: int, fraction: float) -> None:
        reporter.progress((iteration + fraction) / options.search_count)

    search_count = options.search_count
    active_rates = np.linspace(0.01, 0.2, search_count).tolist() if search_count > 1 else [0.1]
    greedy = GreedySearch(network, genes.z, options) if options.search == "greedy" else None
    iterations, unfiltered_count = [], 0
    for iteration, active_rate in enumerate(active_rates):
        progress = partial(report_progress, iteration)
        if greedy:
            order = rng.permutation(len(genes.z))
            result, count = greedy.run_iteration(order, draw_seed(rng), progress)
        else:
            search = run_annealing_search if options.search == "annealing" else run_genetic_search
            result = search(network, genes.z, active_rate, rng, options, progress)
            count = len(result.scores)
        iterations.append(filter_subnetworks(result, genes.mask, options, count))
        unfiltered_count += count
    return SearchResults(iterations, unfiltered_count)


def filter_subnetworks(
    subnetworks: Subnetworks,
    is_significant: BoolArray,
    options: SearchOptions,
    total_count: int = 0,
) -> Subnetworks:
    """Keep subnetworks above `options.score_quantile` that hold enough significant genes.

    `is_significant` has shape (network_gene_count,). If `subnetworks` are only the best of
    `total_count`, they must extend below the quantile.
    """
    if not len(subnetworks.scores):
        return subnetworks
    all_scores = np.pad(subnetworks.scores, (0, max(total_count - len(subnetworks.scores), 0)))
    is_high_scoring = subnetworks.scores > np.quantile(all_scores, options.score_quantile)
    # Annealing and the genetic search may return a single subnetwork, which never exceeds a
    # quantile of itself.
    is_high_scoring[0] |= options.search != "greedy"
    min_gene_count = max(2, options.significant_share * int(is_significant.sum()))
    has_enough_genes = subnetworks.members.count_selected(is_significant) >= min_gene_count
    return subnetworks.take(np.flatnonzero(is_high_scoring & has_enough_genes))
