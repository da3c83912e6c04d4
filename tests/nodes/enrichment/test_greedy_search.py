from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cogloom.nodes.enrichment.hypergeometric import HypergeometricTest
from cogloom.nodes.enrichment.options import SearchOptions
from cogloom.nodes.enrichment.search.calibration import (
    PERMUTATION_COUNT,
    calibrate_scores,
    quantize_z_scores,
)
from cogloom.nodes.enrichment.search.greedy import GreedySearch
from cogloom.nodes.enrichment.search.score_bounds import (
    compute_score_bounds,
    list_positive_neighbours,
)
from cogloom.nodes.enrichment.subnetworks import filter_subnetworks
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.kernels.arrays import RaggedArray

from helpers.data import make_rng
from reference import greedy as reference
from reference.splitmix import draw_bits, iter_shuffled


def make_network(graph):
    return build_network(*([f"{edge[end]:04}" for edge in graph.edges] for end in (0, 1)))


def assert_matches_reference(graph, z, seed, options):
    z = np.round(z * 2**20) / 2**20
    network = make_network(graph)
    mean, std = calibrate_scores(z, len(z), seed)

    def score_genes(genes):
        k = len(genes)
        return (sum(z[gene] for gene in sorted(genes)) - mean[k]) / std[k] if k > 1 else 0

    order = make_rng(seed).permutation(len(z))
    expected = reference.run_greedy_search(graph, score_genes, order.tolist(), options)
    actual, _ = GreedySearch(network, z, options).run_iteration(order, seed)
    assert [set(actual.members.get_row(index)) for index in range(len(actual.scores))] == [
        genes for _, genes in expected
    ]
    np.testing.assert_allclose(actual.scores, [value for value, _ in expected])
    return actual


@settings(max_examples=120)
@given(
    st.integers(12, 60),
    st.integers(1, 5),
    st.floats(0.1, 1),
    st.builds(
        SearchOptions,
        max_depth=st.integers(1, 2),
        search_depth=st.integers(1, 2),
        overlap=st.sampled_from([0.2, 0.5, 1]),
        max_subnetworks=st.sampled_from([3, 1000]),
    ),
    st.integers(0, 2**32),
)
def test_search_matches_reference(gene_count, edge_count, active_fraction, options, seed):
    z = make_rng(seed).normal(1.5, 1.2, gene_count) * (
        make_rng(seed + 1).random(gene_count) < active_fraction
    )
    assert_matches_reference(
        nx.barabasi_albert_graph(gene_count, edge_count, seed), z, seed, options
    )


def test_search_matches_reference_with_multi_word_bitsets():
    z = make_rng().uniform(0.8, 5, 700) * (make_rng(1).random(700) < 0.3)
    actual = assert_matches_reference(nx.barabasi_albert_graph(700, 4, 0), z, 0, SearchOptions())
    assert len(actual.scores) > 64


def test_search_matches_reference_with_several_blocks_of_words():
    z = make_rng().uniform(0.8, 7, 1400) * (make_rng(1).random(1400) < 0.8)
    assert_matches_reference(
        nx.barabasi_albert_graph(1400, 3, 0), z, 0, SearchOptions(max_subnetworks=50)
    )


@pytest.mark.parametrize("mean_z", [0, 2])
@pytest.mark.parametrize(("quantile", "search_depth"), [(0, 1), (0.8, 1), (0.8, 2), (1, 1)])
def test_skipping_seeds_does_not_change_the_kept_subnetworks(mean_z, quantile, search_depth):
    network = make_network(nx.barabasi_albert_graph(1000, 4, 0))
    z = make_rng().normal(mean_z, 1, 1000) * (make_rng(1).random(1000) < 0.3)
    options = SearchOptions(
        max_subnetworks=30, score_quantile=quantile, search_depth=search_depth, significant_share=0
    )
    search = GreedySearch(network, z, options)
    for seed in range(6):
        order = make_rng(seed).permutation(1000)
        subnetworks, count = search.run_iteration(order, seed)
        complete, expected_count = GreedySearch(network, z, options).run_iteration(order, seed)
        assert count == expected_count == 30
        assert (len(subnetworks.scores) < 30) == (seed > 0 and quantile > 0)
        actual = filter_subnetworks(subnetworks, z != 0, options, count)
        np.testing.assert_equal(actual, filter_subnetworks(complete, z != 0, options))


def test_no_seed_is_skipped_if_the_limit_is_barely_reached():
    network, order = make_network(nx.barabasi_albert_graph(300, 3, 0)), np.arange(300)
    z = make_rng().uniform(1, 4, 300) * (make_rng(1).random(300) < 0.3)
    _, count = GreedySearch(network, z, SearchOptions()).run_iteration(order, 0)
    search = GreedySearch(network, z, SearchOptions(max_subnetworks=count - 1))
    assert [len(search.run_iteration(order, 0)[0].scores) for _ in range(2)] == [count - 1] * 2


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(3, 30))
def test_score_bound_covers_every_subset_of_the_neighbours(seed, max_size):
    graph = nx.barabasi_albert_graph(30, 3, seed)
    z = quantize_z_scores(make_rng(seed).normal(0.5, 2, 30) * (make_rng(seed + 1).random(30) < 0.6))
    network, (mean, std) = make_network(graph), calibrate_scores(z, 30, seed)
    neighbours = RaggedArray(network.starts, network.neighbours)
    bounds = compute_score_bounds(
        neighbours.sizes,
        list_positive_neighbours(neighbours, z),
        z,
        calibrate_scores(z, max_size, seed),
    )
    for gene in graph:
        sums = z[gene] + np.cumsum(sorted(z[list(graph[gene])], reverse=True))
        sizes = np.arange(len(sums)) + 2
        assert bounds[gene] >= max((sums - mean[sizes]) / std[sizes])
        assert np.isinf(bounds[gene]) == (sizes[-1] > max_size)


def test_calibration_is_extended_for_large_subnetworks():
    z = np.zeros(600)
    z[:80] = 3 + make_rng().random(80)
    graph = nx.disjoint_union(nx.random_regular_graph(8, 80, 0), nx.path_graph(520))
    actual = assert_matches_reference(graph, z, 0, SearchOptions(max_depth=3))
    assert actual.members.sizes.max() > 8 + 32


def test_calibration_equals_mean_and_sd_over_permutations():
    z, sizes = make_rng().normal(size=30), np.arange(1, 11)
    sums = [
        np.cumsum(list(islice(iter_shuffled(z, draw_bits(5, n)), 10)))
        for n in range(PERMUTATION_COUNT)
    ]
    scores = np.array(sums) / np.sqrt(sizes)
    mean, std = calibrate_scores(z, 10, 5)
    np.testing.assert_allclose(mean[1:] / np.sqrt(sizes), scores.mean(axis=0))
    np.testing.assert_allclose(std[1:] / np.sqrt(sizes), np.sqrt(scores.var(axis=0) + 1e-7))


def compute_tail(population, set_size, query_size, overlap):
    query = [*range(overlap), *range(set_size, set_size + query_size - overlap)]
    return HypergeometricTest(
        RaggedArray.from_lists([range(set_size)]), population
    ).compute_p_values(RaggedArray.from_lists([query]))[0, 0]


def test_p_value_depends_on_background_size():
    assert compute_tail(20, 5, 5, 3) == pytest.approx(0.072626, abs=1e-6)
    assert compute_tail(100, 5, 5, 3) == pytest.approx(0.00059938, abs=1e-8)


@settings(max_examples=300)
@given(st.data(), st.integers(1, 20_000))
def test_hypergeometric_tail_matches_scipy(data, population):
    set_size, query_size = (data.draw(st.integers(0, population)) for _ in range(2))
    overlap = data.draw(
        st.integers(max(0, set_size + query_size - population), min(set_size, query_size))
    )
    expected = stats.hypergeom.sf(overlap - 1, population, set_size, query_size)
    assert compute_tail(population, set_size, query_size, overlap) == pytest.approx(
        expected, rel=1e-9, abs=1e-290
    )
