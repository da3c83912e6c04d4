import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cogloom.nodes.enrichment.options import SearchOptions, SubnetworkOptions
from cogloom.nodes.enrichment.search.annealing import run_annealing_search
from cogloom.nodes.enrichment.search.calibration import calibrate_scores, quantize_z_scores
from cogloom.nodes.enrichment.search.genetic import run_genetic_search
from cogloom.nodes.enrichment.subnetworks import find_active_subnetworks
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.kernels.random import draw_seed

from helpers.data import RecordingReporter, make_rng
from reference import stochastic_searches as reference


def to_network(graph):
    return build_network(*([f"G{edge[end]:04}" for edge in graph.edges] for end in (0, 1)))


class RandomProblem:
    """A random graph whose nodes are ordered by descending degree, as in the searches."""

    def __init__(self, gene_count, edge_count, seed):
        graph = nx.barabasi_albert_graph(gene_count, edge_count, seed)
        self.graph = nx.convert_node_labels_to_integers(graph, ordering="decreasing degree")
        self.network = to_network(self.graph)
        self.z = quantize_z_scores(
            make_rng(seed).normal(1.5, 1.2, gene_count)
            * (make_rng(seed + 1).random(gene_count) < 0.4)
        )
        self.positive = set(np.flatnonzero(self.z > 0).tolist())
        self.rng = make_rng(seed)
        self.mean, self.std = calibrate_scores(self.z, gene_count, draw_seed(self.rng))

    def score_genes(self, genes):
        k = len(genes)
        return (self.z[list(genes)].sum() - self.mean[k]) / self.std[k] if k > 1 else 0

    def assert_subnetworks_equal(self, actual, active):
        expected = [
            pair
            for pair in reference.find_components(self.graph, self.score_genes, active)
            if pair[0] > 0
        ]
        members = [frozenset(actual.members.get_row(index)) for index in range(len(actual.scores))]
        assert dict(zip(members, actual.scores, strict=True)) == {
            frozenset(genes): score for score, genes in expected
        }
        assert actual.scores.tolist() == [score for score, _ in expected]


PROBLEM_PARAMETERS = (
    st.integers(8, 90),
    st.integers(1, 3),
    st.sampled_from([0, 0.1, 0.5]),
    st.integers(0, 2**32),
)


@settings(max_examples=25)
@given(*PROBLEM_PARAMETERS, st.booleans(), st.sampled_from([1, 20]))
def test_annealing_matches_reference(
    gene_count, edge_count, fraction, seed, from_significant, temperature
):
    options = SearchOptions(
        steps=600, start_from_significant=from_significant, first_temperature=temperature
    )
    problem = RandomProblem(gene_count, edge_count, seed)
    stream = draw_seed(problem.rng)
    start = (
        problem.positive
        if from_significant
        else reference.draw_genes(problem.graph, fraction, problem.rng)
    )
    expected = reference.run_annealing_search(
        problem.graph, problem.score_genes, start, stream, options
    )
    problem.assert_subnetworks_equal(
        run_annealing_search(problem.network, problem.z, fraction, make_rng(seed), options),
        expected,
    )


@settings(max_examples=25)
@given(
    *PROBLEM_PARAMETERS,
    st.builds(
        SearchOptions,
        population=st.sampled_from([2, 11, 20]),
        generations=st.sampled_from([1, 14]),
        crossover_rate=st.sampled_from([1, 0.5]),
        mutation_rate=st.sampled_from([0, 0.02]),
        start_from_significant=st.booleans(),
    ),
)
@example(400, 2, 0.3, 1, SearchOptions(population=12, generations=12))
@example(12, 1, 0.3, 1, SearchOptions(population=4, generations=300, mutation_rate=0.01))
def test_genetic_search_matches_reference(gene_count, edge_count, fraction, seed, options):
    problem = RandomProblem(gene_count, edge_count, seed)
    initial = problem.positive if options.start_from_significant else None
    expected = reference.run_genetic_search(
        problem.graph, problem.score_genes, fraction, initial, problem.rng, options
    )
    problem.assert_subnetworks_equal(
        run_genetic_search(problem.network, problem.z, fraction, make_rng(seed), options), expected
    )


@pytest.mark.parametrize("search", ["greedy", "annealing", "genetic"])
@pytest.mark.parametrize("seed", range(3))
def test_planted_module_is_recovered(search, seed):
    graph, module = nx.barabasi_albert_graph(500, 2, seed), range(300, 320)
    graph.add_edges_from(nx.relabel_nodes(nx.wheel_graph(20), dict(enumerate(module))).edges)
    network, p = to_network(graph), make_rng(seed).random(500)
    p[module] = 1e-6
    table = GeneTable(list(network.genes), np.ones(500), p)
    actual = find_active_subnetworks(
        table, network, SubnetworkOptions(search=search), rng=make_rng(seed)
    )
    best, planted = set(actual.members[0]), {network.genes[gene] for gene in module}
    assert len(best & planted) / len(best | planted) >= 0.8


@pytest.mark.parametrize("search", ["greedy", "annealing", "genetic"])
def test_no_significant_gene_gives_no_subnetwork_and_a_warning(search):
    network, reporter = to_network(nx.path_graph(30)), RecordingReporter()
    table = GeneTable(list(network.genes), np.ones(30), np.ones(30))
    options = SubnetworkOptions(search=search, population=10)
    assert (
        find_active_subnetworks(table, network, options, rng=make_rng(), reporter=reporter).ids
        == []
    )
    assert "no subnetworks were found: 30 genes, 0 significant" in reporter.warnings
