import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.kernels.arrays import RaggedArray
from cogloom.nodes.selection.clusters import cluster_genes
from cogloom.nodes.selection.elimination import plan_levels, select_best_rows
from cogloom.nodes.selection.gene_sets import concatenate_gene_sets, intersect_gene_sets
from cogloom.nodes.selection.joint import select_pathways_jointly
from cogloom.nodes.selection.options import JointOptions
from cogloom.nodes.selection.subnetworks import find_subnetwork_groups

from helpers.data import make_dataset, make_gene_sets, make_rng, simulate_small_study
from reference.joint import select_pathways

STATISTICS = pd.DataFrame({"gene": ["Aa", "Bb", "Cc", "Dd"], "p": [0.3, np.nan, 0.01, 0.2]})


def test_intersection_keeps_the_best_genes_with_their_names_in_the_data():
    groups = intersect_gene_sets(make_gene_sets(x="AA CC", y="bb aa", z="dd cc"), STATISTICS, 2)
    assert (groups.ids, groups.members) == (["x", "z"], [["Cc"], ["Dd", "Cc"]])


def test_empty_intersection_is_valid_but_another_identifier_type_raises():
    assert not intersect_gene_sets(make_gene_sets(x="Bb"), STATISTICS, 4).ids
    with pytest.raises(InputError, match="7157"):
        intersect_gene_sets(make_gene_sets(x="7157"), STATISTICS, 4)


def test_concatenation_keeps_p_values_and_requires_distinct_ids():
    groups = concatenate_gene_sets(make_gene_sets([0.1], x="A"), make_gene_sets(y="B"))
    assert_equal((groups.ids, groups.p), (["x", "y"], [0.1, np.nan]))
    with pytest.raises(InputError, match="1 id in common: x"):
        concatenate_gene_sets(make_gene_sets(x="A"), make_gene_sets(x="B"))


def test_elimination_drops_a_tenth_per_iteration_and_includes_levels_1_to_10():
    levels = plan_levels(100, 0.1)
    assert (levels[:4], levels[-10:]) == ([100, 90, 81, 73], list(range(10, 0, -1)))


def test_clustering_is_scale_invariant_and_handles_duplicate_genes():
    first, second = make_rng().normal(size=(2, 20))
    data = make_dataset(
        np.arange(20) < 10, np.transpose([first, second, 9 * first + 5, second / 7])
    )
    groups = cluster_genes(data, ["G3", "G0", "G1", "G2"], 4, rng=make_rng())
    assert (groups.ids, groups.members) == (["G3", "G0"], [["G3", "G1"], ["G0", "G2"]])


def test_subnetworks_are_connected_and_contain_only_input_genes():
    table, network, _ = simulate_small_study()
    best = select_best_rows(run_t_test(choose_classes(table)), 60)
    groups = find_subnetwork_groups(
        parse_gene_table(best, p_column="p"), network, 5, rng=make_rng()
    )
    adjacency = RaggedArray(network.starts, network.neighbours)
    assert len(set(groups.ids)) == 5
    for genes in groups.members:
        assert set(genes) <= set(best["gene"])
        indices = {network.positions[gene] for gene in genes}
        assert any(indices - {seed} <= set(adjacency.get_row(seed).tolist()) for seed in indices)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from([0, 0.7, 1]), st.integers(1, 10))
def test_joint_selection_matches_the_reference_implementation(seed, genes_per_pathway, floor, top):
    rng, labels = make_rng(seed), np.arange(14) < 6
    x = rng.normal(size=(14, 40)) + rng.normal(size=(14, 1)) + np.outer(labels, range(40)) / 20
    pathways = [sorted(rng.choice(40, rng.integers(8, 15), False).tolist()) for _ in range(9)]
    edges = {tuple(sorted(rng.choice(30, 2, False).tolist())) for _ in range(60)}
    neighbours = [[a + b - gene for a, b in edges if gene in (a, b)] for gene in range(40)]
    options = JointOptions(
        genes_per_pathway=genes_per_pathway, floor=floor, min_set_size=1, top=top, redundancy=0.35
    )

    def get_names(genes):
        return [f"G{gene}" for gene in genes]

    ids = [str(index) for index in range(len(pathways))]
    gene_sets = GeneSets(ids, ids, list(map(get_names, pathways)))
    network = build_network(*map(get_names, zip(*edges, strict=True)))
    actual = select_pathways_jointly(make_dataset(labels, x), gene_sets, network, options).ranked
    expected = select_pathways(x, labels, pathways, neighbours, options)
    assert actual.ids == [ids[index] for index, _ in expected]
    assert list(map(set, actual.members)) == [set(get_names(genes)) for _, genes in expected]


def test_joint_selection_ranks_planted_pathways_first_in_any_input_order():
    table, network, gene_sets = simulate_small_study()
    data = choose_classes(table)
    ranking = select_pathways_jointly(data, gene_sets, network)
    assert all("planted" in name for name in ranking.ranked.names[:2])
    reversed_ranking = select_pathways_jointly(data, gene_sets.take(range(11, -1, -1)), network)
    pd.testing.assert_frame_equal(reversed_ranking.table, ranking.table)


def select_from_disjoint_sets(effects):
    """Select from 30 sets of 20 genes, which differ between the classes by `effects` SDs."""
    labels, ids = np.arange(40) < 20, [f"set {index}" for index in range(30)]
    x = make_rng().normal(size=(40, 600)) + np.outer(labels, effects)
    members = [[f"G{gene}" for gene in row] for row in np.arange(600).reshape(30, 20)]
    return select_pathways_jointly(make_dataset(labels, x), GeneSets(ids, ids, members)).ranked


def test_joint_selection_takes_most_genes_from_the_only_changed_pathway():
    ranked = select_from_disjoint_sets(1.2 * (np.arange(600) // 20 == 7))
    assert ranked.ids[0] == "set 7"
    assert len(ranked.members[0]) >= 18
    assert sum(map(len, ranked.members)) == 30


def test_joint_selection_keeps_a_dominant_gene_but_ranks_its_pathway_last():
    effects = 1.0 * (np.arange(600) < 12 * 20)
    effects[-1] = 6
    ranked = select_from_disjoint_sets(effects)
    assert (ranked.ids[-1], ranked.members[-1][0]) == ("set 29", "G599")


def test_joint_selection_ignores_constant_genes_with_missing_values():
    values = np.full((8, 12), 0.1)
    values[0, 0] = np.nan
    data = make_dataset(np.arange(8) < 3, values)
    assert select_pathways_jointly(
        data, make_gene_sets(x=" ".join(data.expression.genes))
    ).table.empty
