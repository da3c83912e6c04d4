from itertools import pairwise, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cogloom.nodes.enrichment.ssgsea import SingleSampleGsea
from cogloom.nodes.genes.pathways import SignedPathways
from cogloom.nodes.signalling.comparators.hipathia import propagate_signals, run_hipathia
from cogloom.nodes.signalling.comparators.method_comparison import compare_pathway_methods
from cogloom.nodes.signalling.comparators.minepath import find_active_paths, run_minepath
from cogloom.nodes.signalling.comparators.pssubpathway import (
    compute_sample_enrichment,
    find_cliques,
    run_pssubpathway,
)
from cogloom.nodes.signalling.comparators.spia import compute_influences, run_spia
from cogloom.nodes.signalling.comparators.subspia import find_spanning_trees, run_subspia
from cogloom.nodes.signalling.options import SpiaOptions

from helpers.data import RecordingReporter, make_rng
from helpers.signalling import (
    SIMULATED_PATHWAYS,
    make_pathway,
    make_pathways,
    make_planted_dataset,
    random_pathways,
)
from reference.ideap import iter_paths

METHODS = {
    "spia": lambda *args: run_spia(*args, rng=make_rng()),
    "subspia": lambda *args: run_subspia(*args, rng=make_rng()).pathways,
    "hipathia": lambda *args: run_hipathia(*args).pathways,
    "minepath": lambda *args: run_minepath(*args).pathways,
    "pssubpathway": lambda *args: run_pssubpathway(*args, rng=make_rng()).pathways,
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("paired", [False, True])
def test_every_method_returns_all_pathways_with_common_columns(method, paired):
    downregulated = make_pathway("changed", "G2>G3 G3>G4 G4>G5 G5>G11 G11>G13")
    pathways = SignedPathways(
        [downregulated if p.id == "changed" else p for p in SIMULATED_PATHWAYS.pathways]
    )
    table = METHODS[method](make_planted_dataset(size=20, shift=3, paired=paired), pathways)
    assert list(table)[:5] == ["pathway_id", "pathway_name", "score", "p", "fdr"]
    table = table.set_index("pathway_id")
    assert table.note[["empty", "unmeasured"]].tolist() == ["no edges", "no measured genes"]
    assert table.p[["empty", "unmeasured"]].isna().all()
    assert (table.note[table.p.isna()] != "").all()
    assert table.p["changed"] < 0.05
    assert not table.p["quiet"] < 0.05


@pytest.mark.parametrize("method", METHODS)
def test_untestable_pathways_do_not_raise(method):
    table = METHODS[method](make_planted_dataset(), make_pathways(empty="", unmeasured="X>Y"))
    assert table.pathway_id[table.p.isna()].tolist() == ["empty", "unmeasured"]


@given(random_pathways())
def test_spia_solves_the_perturbation_equations(graph):
    genes = graph.genes
    links = {
        (genes.index(a), genes.index(b), sign)
        for source, target, sign in graph.edges
        for a in graph.nodes[source]
        for b in graph.nodes[target]
        if a != b
    }
    system = np.eye(len(genes))
    for j, i, sign in links:
        system[i, j] -= sign / sum(link[0] == j for link in links)
    x = make_rng().normal(size=len(genes))
    if abs(np.linalg.det(system)) <= 1e-7:
        assert compute_influences(graph) is None
    else:
        assert compute_influences(graph) @ x == pytest.approx(
            (np.linalg.solve(system, x) - x).sum()
        )


def test_spia_combines_the_hypergeometric_tail_with_the_exact_perturbation_test():
    data, chain = make_planted_dataset(size=40), make_pathways(chain="G0>G1 G1>G30 G30-G31 G31>G32")
    row = run_spia(
        data, chain, SpiaOptions(gene_threshold=1e-6, draws=50_000), rng=make_rng()
    ).iloc[0]
    values = data.expression.values
    changes = (values[:40].mean(axis=0) - values[40:].mean(axis=0))[[*range(6), *range(10, 15)]]
    influence = compute_influences(chain.pathways[0])
    null = [np.dot(a, b) for a in permutations(influence, 2) for b in permutations(changes, 2)]
    centred, observed = null - np.median(null), influence[:2] @ changes[:2] - np.median(null)
    tail_probability = np.mean(np.sign(observed) * centred >= abs(observed) - 1e-9)
    assert row.p_pert == pytest.approx(2 * tail_probability, abs=0.02)
    assert row.p_nde == pytest.approx(stats.hypergeom.sf(1, 200, 5, 11))
    assert row.p == pytest.approx(stats.combine_pvalues([row.p_nde, row.p_pert]).pvalue)


def test_spia_reports_missing_significant_genes_and_singular_systems():
    reporter = RecordingReporter()
    table = run_spia(
        make_planted_dataset(shift=0, seed=1),
        make_pathways(a="G0>G1", b="G0>G1 G1>G0"),
        rng=make_rng(),
        reporter=reporter,
    )
    assert "no gene has fdr <= 0.05" in reporter.warnings
    assert table.note.tolist() == [
        "no significant genes",
        "singular perturbation matrix (feedback loop)",
    ]


def test_subspia_connects_significant_nodes_within_gap():
    graph = make_pathway("p", "A>B C>B C>D D>E E>F F>G G>H B>I A>J J>K K>C")
    changed = [graph.nodes.index((gene,)) for gene in "ACGH"]

    def format_trees(gap):
        return sorted(
            "".join(map(graph.format_node, sorted(t)))
            for t in find_spanning_trees(graph, changed, gap)
        )

    assert (format_trees(0), format_trees(2), format_trees(3)) == (
        ["GH"],
        ["ABC", "GH"],
        ["ABCDEFGH"],
    )


def test_hipathia_converges_to_the_fixed_point():
    graph = make_pathway("p", "A>C B>C C>D D-C D>E B-E A-F")
    a, b, c, d, e, f = values = make_rng().uniform(0.2, 0.9, (6, 5))
    (sa, sb, sc, sd, se, sf), has_converged = propagate_signals(graph, range(6), values)
    assert has_converged
    assert np.array([sa, sb, sc, sd, se, sf]) == pytest.approx(
        np.array(
            [a, b, c * (1 - (1 - a) * (1 - b)) * (1 - sd), d * sc, e * sd * (1 - b), f * (1 - a)]
        ),
        abs=1e-5,
    )


def test_hipathia_tests_each_effectors_signal():
    data = make_planted_dataset()
    result = run_hipathia(data, make_pathways(p="G0>X X-G2|G3", loop="G0>G1 G1>G0"))
    values = data.expression.values
    scaled = (values - values.min()) / np.ptp(values)
    signal = np.quantile(scaled[:, 2:4], 0.9, axis=1) * (1 - scaled[:, 0])
    expected = stats.mannwhitneyu(signal[:12], signal[12:], method="asymptotic").pvalue
    assert result.subpathways[["subpathway", "p"]].to_numpy().tolist() == [
        ["G2|G3", pytest.approx(expected)]
    ]
    assert "no receptor-to-effector circuit" in result.pathways.note[1]


@given(random_pathways(), st.integers(1, 5), st.integers(0, 99))
def test_minepath_matches_exhaustive_path_enumeration(graph, max_length, seed):
    states = make_rng(seed).random((len(graph.nodes), 12)) < 0.7
    bits = 1 << np.arange(12)
    expected = set()
    for path in iter_paths(graph.edges, max_length):
        satisfied = [
            states[a] & states[b] if before == after else states[a] != states[b]
            for (a, before), (b, after) in pairwise(path)
        ]
        expected.add(np.all(satisfied, axis=0) @ bits)
    result, _ = find_active_paths(graph, dict(enumerate((states @ bits).tolist())), max_length)
    assert set(result) == expected - {0}


def test_minepath_uses_fishers_test_and_flags_too_many_paths():
    data = make_planted_dataset().take(np.arange(3, 24))
    values = data.expression.values[data.rows]
    active = (values > np.median(values, axis=0))[:, :2].all(axis=1)
    expected = stats.fisher_exact(pd.crosstab(active, data.is_positive)).pvalue
    dense = " ".join(f"G{a}-G{b}" for a, b in permutations(range(30), 2))
    table = run_minepath(data, make_pathways(pair="G0>G1", dense=dense)).pathways.set_index(
        "pathway_id"
    )
    assert table.p["pair"] == pytest.approx(expected)
    assert table.note["dense"] == "path length limited to 2 edges"


def test_pssubpathway_drops_cliques_that_overlap_a_larger_one():
    chain = make_pathway("p", "A>B B>C C>D D>E E>F F>G G>H")
    assert find_cliques(chain, 4) == ([list(range(n, n + 5)) for n in range(4)], True)
    assert find_cliques(chain, 5) == ([list(range(6)), list(range(2, 8))], True)


def test_pssubpathway_scores_match_running_sums():
    values, members = make_rng().normal(size=(40, 9)), [3, 7, 8, 20]
    expected = []
    for sample in values.T:
        order = np.argsort(-sample)
        is_member, ranks = np.isin(order, members), np.arange(40, 0, -1)
        hits = np.cumsum(ranks**0.25 * is_member)
        expected.append((hits / hits[-1] - np.cumsum(~is_member) / 36).sum())
    assert SingleSampleGsea(values).score_genes(members) == pytest.approx(expected)
    is_positive = np.array([True, False, True, False])
    assert compute_sample_enrichment(np.array([3.0, 2, 1, 0]), is_positive) == 0.75
    assert compute_sample_enrichment(np.array([1.0, 2, -3, 4]), is_positive) == -1


def test_method_comparison_ranks_untested_pathways_last():
    rows = [("a", "x", 0.01), ("a", "y", 1), ("a", "z", 1), ("b", "z", 0.2), ("b", "x", None)]
    tables = pd.DataFrame([*rows, ("b", "y", None)], columns=["method", "pathway_id", "p"])
    summary, ranks = compare_pathway_methods(
        tables.assign(pathway_name=tables.pathway_id, fdr=tables.p), 0.05
    )
    assert summary.to_numpy().tolist() == [["a", 3, 1, "x"], ["b", 1, 0, ""]]
    assert ranks.pathway_id.tolist() == ["x", "z", "y"]
    assert ranks.mean_rank.tolist() == [1.75, 2, 2.75]
    assert ranks.b.isna().tolist() == [True, False, True]


@pytest.mark.parametrize("method", ["subspia", "pssubpathway"])
def test_pathway_over_the_node_limit_gets_a_note(method):
    star = make_pathways(star=" ".join(f"G0>G{n}" for n in range(1, 1001)))
    assert METHODS[method](make_planted_dataset(), star).note.tolist() == [
        "exceeds the limit of 1,000 nodes"
    ]
