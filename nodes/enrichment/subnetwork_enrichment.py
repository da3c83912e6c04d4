"""Enrichment tests of subnetworks, summarised over iterations in pathfindR's table format."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogloom.nodes.enrichment.hypergeometric import HypergeometricTest
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.significant_genes import SignificantGenes
from cogloom.nodes.enrichment.term_list import tabulate_directions
from cogloom.nodes.genes.names import check_network_match, get_gene_key
from cogloom.nodes.genes.values import GeneSets, Network
from cogloom.nodes.kernels.arrays import FloatArray, IntArray, RaggedArray
from cogloom.nodes.statistics.multiple_testing import adjust_p_values


class IterationEnrichment(NamedTuple):
    """Per-term results of one iteration. `lowest_p` and `support` are NaN if not enriched."""

    lowest_p: FloatArray
    support: FloatArray
    subnetworks: RaggedArray
    best_subnetworks: IntArray
    """The index of the subnetwork with the lowest p-value, for each term."""


class SubnetworkEnrichment:
    """Tests subnetworks against the gene sets whose size is within the configured limits."""

    def __init__(
        self,
        gene_sets: GeneSets,
        network: Network,
        genes: SignificantGenes,
        options: PathfindROptions,
    ) -> None:
        size_range = range(options.min_set_size, options.max_set_size + 1)
        sizes = enumerate(map(len, gene_sets.members))
        self.gene_sets = gene_sets.take(index for index, size in sizes if size in size_range)
        indices = network.positions
        term_keys = (indices.keys() & map(get_gene_key, term) for term in self.gene_sets.members)
        rows = [sorted(indices[key] for key in keys) for keys in term_keys]
        self._members = RaggedArray.from_lists(rows)
        if 2 * len(self._members.items) < sum(map(len, self.gene_sets.members)):
            names = sorted({gene for members in self.gene_sets.members for gene in members})
            check_network_match(names, "genes of the gene sets", indices)
        self._genes = genes
        self._keys = network.genes
        self._options = options
        self._test = HypergeometricTest(self._members, len(network.genes))

    def test_subnetworks(self, subnetworks: RaggedArray) -> IterationEnrichment:
        p = adjust_p_values(self._test.compute_p_values(subnetworks), self._options.adjustment)
        hit_counts = (p <= self._options.enrichment_threshold).sum(axis=0)
        lowest_p, support = p.min(axis=0, initial=1), hit_counts / max(len(p), 1)
        best = p.argmin(axis=0) if len(p) else hit_counts
        lowest_p, support = np.where(hit_counts, (lowest_p, support), np.nan)
        return IterationEnrichment(lowest_p, support, subnetworks, best)

    def summarise_iterations(
        self, iterations: Sequence[IterationEnrichment]
    ) -> tuple[pd.DataFrame, GeneSets]:
        """Return the table of enriched terms, and their non-empty sets of significant genes."""
        p = np.array([result.lowest_p for result in iterations])
        support = np.array([result.support for result in iterations])
        enriched = np.flatnonzero(~np.isnan(p).all(axis=0))
        ids = np.array(self.gene_sets.ids, dtype=str)[enriched]
        enriched = enriched[np.lexsort((ids, np.fmin.reduce(p[:, enriched])))]
        p, support = p[:, enriched], support[:, enriched]
        sets, members = self.gene_sets.take(enriched), self._members.take(enriched)
        genes = self._genes

        rows = (members.get_row(term) for term in range(len(enriched)))
        hits = [row[genes.mask[row]].tolist() for row in rows]
        names = [[genes.input_names[gene] for gene in hit] for hit in hits]
        changes = [[(genes.input_names[i], float(genes.change[i])) for i in hit] for hit in hits]
        expected = np.maximum(members.sizes, 1) * max(int(genes.mask.sum()), 1) / len(genes.mask)
        table = pd.DataFrame(
            {
                "ID": pd.array(sets.ids, dtype="str"),
                "Term_Description": pd.array(sets.names, dtype="str"),
                "Fold_Enrichment": members.count_selected(genes.mask) / expected,
                "occurrence": (~np.isnan(p)).sum(axis=0),
                "support": np.nanmedian(support, axis=0) if len(enriched) else np.empty(0),
                "lowest_p": np.fmin.reduce(p),
                "highest_p": np.fmax.reduce(p),
                **tabulate_directions(changes),
            }
        )
        if self._options.list_other_genes:
            other_genes = [self._format_other_genes(term, iterations) for term in enriched.tolist()]
            table["non_Signif_Snw_Genes"] = pd.array(other_genes, dtype="str")
        groups = GeneSets(sets.ids, sets.names, names, table["lowest_p"].tolist())
        return table, groups.take(index for index, group in enumerate(groups.members) if group)

    def _format_other_genes(self, term: int, iterations: Sequence[IterationEnrichment]) -> str:
        result = iterations[int(np.nanargmin([result.lowest_p[term] for result in iterations]))]
        subnetwork = result.subnetworks.get_row(result.best_subnetworks[term])
        overlap = np.intersect1d(self._members.get_row(term), subnetwork)
        return ", ".join(self._keys[gene] for gene in overlap[~self._genes.mask[overlap]].tolist())
