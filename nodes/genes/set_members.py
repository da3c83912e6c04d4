"""Matching of gene sets to a list of measured genes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.names import detect_majority_id_type, format_mapping_remedy, get_gene_key
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import IntArray


class SetMembers(NamedTuple):
    gene_sets: GeneSets
    indices: list[IntArray]
    """For each set, the ascending indices of its genes in the gene list."""


def find_set_members(gene_sets: GeneSets, genes: Sequence[str]) -> list[IntArray]:
    """Return, for each set, the ascending indices of its members in `genes`."""
    indices = {get_gene_key(gene): index for index, gene in enumerate(genes)}
    keys = (indices.keys() & map(get_gene_key, members) for members in gene_sets.members)
    return [np.array(sorted(indices[key] for key in found), np.int64) for found in keys]


def select_testable_sets(
    gene_sets: GeneSets, genes: Sequence[str], min_size: int, max_size: int, reporter: Reporter
) -> SetMembers:
    """Keep the sets that hold `min_size` to `max_size` of `genes`, but not all of them."""
    members = find_set_members(gene_sets, genes)
    sizes = np.array([len(indices) for indices in members], np.int64)
    kept = np.flatnonzero((sizes >= min_size) & (sizes <= min(max_size, len(genes) - 1))).tolist()
    limits = f"{min_size:,} to {max_size:,} of the {format_count(len(genes), 'gene')}"
    if not kept:
        names = sorted(set().union(*gene_sets.members))
        id_types = detect_majority_id_type(genes), detect_majority_id_type(names)
        remedy = "Change min_set_size or max_set_size."
        if id_types[0] != id_types[1] or not sizes.any():
            remedy = format_mapping_remedy(id_types[0] or id_types[1])
        raise InputError(
            f"no gene set holds {limits}. The gene sets include {format_list(names, 3)}; the data "
            f"include {format_list(genes, 3)}.",
            remedy,
        )
    reporter.note(f"{len(kept):,} of {format_count(len(sizes), 'gene set')} hold {limits}.")
    return SetMembers(gene_sets.take(kept), [members[index] for index in kept])
