from dataclasses import replace
from itertools import combinations, pairwise, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cogloom.engine.errors import InputError
from cogloom.nodes.genes.pathways import SignedPathways
from cogloom.nodes.kernels.arrays import RaggedArray
from cogloom.nodes.selection.ranking import rank_pathways
from cogloom.nodes.signalling.design import build_design
from cogloom.nodes.signalling.null_models import GeneStatistics, build_null_model
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.search.analysis import search_subpathways
from cogloom.nodes.signalling.search.scoring import PathwayScorer

from helpers.cohorts import prepare_dataset
from helpers.data import RecordingReporter, make_dataset, make_rng
from helpers.signalling import (
    SIMULATED_PATHWAYS,
    make_pathway,
    make_pathways,
    make_planted_dataset,
    random_pathways,
    rename_genes,
)
from reference import ideap as reference


def run_search(data, pathways=SIMULATED_PATHWAYS, reporter=None, **options):
    options = SearchOptions(**{"draws": 199} | options)
    return search_subpathways(
        data, pathways, options, rng=make_rng(), reporter=reporter or RecordingReporter()
    )


def test_scores_match_the_worked_example():
    effects = {"A1": 1, "A2": 0.5, "B": 1, "C": -2, "D": 0.5, "F": -0.25, "G": 1.5}
    # All genes have the same variance, so |t| is proportional to the absolute effect.
    values = np.outer([1, 1, 1, 0, 0, 0], [*effects.values()]) + np.c_[[-0.1, 0, 0.1] * 2]
    data = rename_genes(make_dataset([1, 1, 1, 0, 0, 0], values), list(effects))
    example = make_pathways(example="A1|A2>B B-C C>D B>F F>G")

    deap = run_search(data, example, method="deap").pathways.iloc[0]
    assert (deap.score, deap.path) == (pytest.approx(4.5), "A1|A2 -> B -| C")
    ideap = run_search(data, example, seeds=2)
    assert ideap.pathways.score[0] == pytest.approx(2.875)
    assert ideap.subpathways.nodes.tolist() == ["A1|A2, B, C, D", "F, G"]
    assert ideap.subpathways.score.tolist() == pytest.approx([4.5, 1.25])


@settings(max_examples=150)
@given(
    random_pathways(), st.integers(1, 8), st.integers(1, 4), st.integers(2, 9), st.integers(0, 99)
)
def test_kernels_match_reference(graph, max_length, seeds, max_nodes, seed):
    # G2 is not measured. Few distinct weights make many ties.
    rows = [[int(gene[1:]) for gene in node if gene != "G2"] for node in graph.nodes]
    effects, t = (
        make_rng(seed).normal(size=(8, 70)),
        make_rng(seed).choice([-3.0, -1, 1, 2, 4], (8, 70)),
    )
    limits = {"seeds": seeds, "max_nodes": max_nodes}
    deap, ideap = (
        PathwayScorer(
            graph,
            RaggedArray.from_lists(rows),
            SearchOptions(method=method, longest_path=max_length, **limits),
        )
        for method in ("deap", "ideap")
    )
    if nx.is_directed_acyclic_graph(nx.DiGraph(edge[:2] for edge in graph.edges)):
        max_length = len(graph.nodes)
    for draw in (0, 1, 63, 64, 69):
        sums = [effects[node_rows, draw].sum() for node_rows in rows]
        weights = [int(np.abs(t[node_rows, draw]).max(initial=0)) for node_rows in rows]
        expected = reference.compute_deap_score(graph.edges, sums, max_length)
        assert deap.compute_scores(GeneStatistics(effects, t))[draw] == pytest.approx(expected)
        expected = reference.compute_ideap_score(graph.edges, sums, weights, max_length, **limits)
        assert ideap.compute_scores(GeneStatistics(effects, t))[draw] == pytest.approx(expected)

    last = GeneStatistics(effects[:, -1:].copy(), t[:, -1:].copy())
    actual = ideap.find_subpathways(last)
    expected_members = reference.find_subpathways(graph.edges, weights, **limits)
    assert sorted(s.nodes for s in actual) == sorted(map(sorted, expected_members))
    for _, members, score, (nodes, signs), _ in actual + deap.find_subpathways(last):
        assert 2 <= len(nodes) == len(set(nodes) & set(members)) <= max_length + 1
        assert all(
            (*ends, s) in graph.edges for ends, s in zip(pairwise(nodes), signs, strict=True)
        )
        assert abs(np.cumprod([1, *signs]) @ np.array(sums)[nodes]) == pytest.approx(score)


@pytest.mark.parametrize("method", ["ideap", "deap"])
@pytest.mark.parametrize("null", ["bootstrap", "rotation", "permutation"])
@pytest.mark.parametrize("paired", [False, True])
def test_sign_consistent_path_ranks_first(method, null, paired):
    table = run_search(make_planted_dataset(paired=paired), method=method, null=null).pathways
    assert table.pathway_id.tolist() == ["changed", "against", "quiet", "empty", "unmeasured"]
    assert table.p[0] < 0.05
    assert table.p_specific[0] <= 0.02 < table.p_specific[1]
    assert "G2 -> G3|G4 -> G5" in table.path[0]


def test_untestable_pathways_are_listed_with_a_reason():
    table = run_search(make_planted_dataset()).pathways.set_index("pathway_id")
    assert table.note[table.p.isna()].to_dict() == {
        "empty": "no edges",
        "unmeasured": "no measured genes",
    }
    assert table.fdr["changed"] == 3 * table.p["changed"]
    untestable = run_search(make_planted_dataset(), make_pathways(empty="", unmeasured="X>Y"))
    assert untestable.pathways.p.isna().all()
    assert (len(untestable.subpathways), untestable.groups.ids) == (0, [])


def test_identifier_mismatch_raises_with_examples():
    entrez = make_pathways(ids=" ".join(f"{n}>{n + 1}" for n in range(1000, 1030)))
    with pytest.raises(InputError, match=r"0 of the pathways' 31 genes.*1000.*G0.*gene_names"):
        run_search(make_planted_dataset(), entrez)


def test_too_many_paths_are_bounded_and_flagged():
    dense = make_pathways(dense=" ".join(f"G{a}>G{b}" for a, b in permutations(range(30), 2)))
    reporter = RecordingReporter()
    row = run_search(make_planted_dataset(), dense, reporter, draws=19).pathways.iloc[0]
    assert row.note == "path length limited to 2 edges"
    assert row.path.count(">") <= 2
    assert "1 pathway with too many paths" in reporter.warnings


def test_acyclic_pathways_have_no_path_length_limit():
    values = make_rng().normal(size=(8, 60)) + np.c_[[9] * 4 + [0] * 4]
    ladder = make_pathways(ladder=" ".join(f"G{a}>G{b}" for a, b in combinations(range(60), 2)))
    row = run_search(make_dataset([1] * 4 + [0] * 4, values), ladder, method="deap").pathways.iloc[
        0
    ]
    assert (row.path.count(">"), row.note) == (59, "")


def test_groups_are_the_significant_subpathways_and_can_be_ranked():
    actual = run_search(make_planted_dataset(), threshold=0.005)
    top_rows = actual.subpathways[actual.subpathways.pathway_id == "changed"]
    assert actual.groups.ids[: len(top_rows)] == top_rows.subpathway_id.tolist()
    assert not any(name.startswith("quiet") for name in actual.groups.ids)
    ranking = rank_pathways(make_planted_dataset(), actual.groups, repeats=2, rng=make_rng()).table
    assert ranking.accuracy[0] > 0.9
    null_result = run_search(make_planted_dataset(shift=0), threshold=1e-9)
    assert {i.split("/")[0] for i in null_result.groups.ids} == {null_result.pathways.pathway_id[0]}


@pytest.mark.parametrize(
    ("null", "paired", "t_test"),
    [
        ("rotation", False, stats.ttest_ind),
        ("bootstrap", False, lambda a, b: stats.ttest_ind(a, b, equal_var=False)),
        ("rotation", True, stats.ttest_rel),
        ("bootstrap", True, stats.ttest_rel),
    ],
)
def test_observed_statistics_match_scipy(null, paired, t_test):
    data = make_planted_dataset(paired=paired).take(np.arange(0 if paired else 4, 24))
    cases, controls = (data.expression.values[data.rows[data.is_positive == c]] for c in (1, 0))
    effects, t = build_null_model(build_design(data), null).compute_observed()
    assert effects[:, 0] == pytest.approx(cases.mean(axis=0) - controls.mean(axis=0))
    assert t[:, 0] == pytest.approx(t_test(cases, controls).statistic)


@pytest.mark.parametrize(
    ("labels", "patients", "sd_ratio"),
    [
        ([1] * 8 + [0] * 24, range(32), 2),
        ([1] * 3 + [0] * 3, range(6), 1),
        ([1] * 8 + [0] * 8, [*range(8)] * 2, 1),
        ([1] * 8 + [0] * 8, [*range(8), *range(4, 12)], 1),
    ],
    ids=["unequal variance", "tiny", "paired", "half paired"],
)
@pytest.mark.parametrize("method", ["ideap", "deap"])
def test_false_positives_are_near_five_percent(labels, patients, sd_ratio, method):
    """Use 1,000 copies of one graph, each with a separate block of correlated genes."""
    copies, template, rng = 100, "0>1 1-2 2>3 3>4 1>5 5>6 6-1 6>7 7>8 2>9", make_rng(1)
    edge_lists = (
        "".join(f"G{10 * n + int(c)}" if c.isdigit() else c for c in template)
        for n in range(copies)
    )
    pathways = SignedPathways([make_pathway(f"p{n}", edges) for n, edges in enumerate(edge_lists)])
    p = []
    for _ in range(10):
        common_factor = rng.normal(size=(len(labels), copies)).repeat(10, axis=1)
        values = (rng.normal(size=common_factor.shape) + common_factor) * np.c_[
            np.where(labels, sd_ratio, 1)
        ]
        values += rng.normal(size=values.shape)[patients] * (len(set(patients)) < len(labels))
        data = make_dataset(labels, values, patients)
        p += run_search(data, pathways, method=method, specific=False).pathways.p.tolist()
    assert 0.03 <= np.mean(np.array(p) <= 0.05) <= 0.07


def test_rotation_rejects_partially_paired_data():
    data = replace(make_planted_dataset(), patients=np.r_[0:12, 6:18])
    with pytest.raises(InputError, match=r"6 of them in both classes\. Set null to bootstrap"):
        run_search(data, null="rotation")


def test_replicates_of_a_patient_are_averaged():
    data = make_planted_dataset()
    duplicated = run_search(data.take(np.repeat(np.arange(24), 2))).pathways
    assert duplicated.p.tolist() == pytest.approx(run_search(data).pathways.p.tolist(), nan_ok=True)


def test_design_drops_constant_genes_imputes_and_centres_samples():
    values = make_rng().normal(8, 1, (10, 600))
    values[:, 0], values[1:, 1], values[3, 2], values[:, 3] = 5, 0, np.nan, np.nan
    labels = [1] * 5 + [0] * 5
    design = build_design(make_dataset(labels, values))
    assert design.genes[:2] == ["G2", "G4"]
    assert np.isfinite(design.values).all()
    values = values[:, 4:]
    unshifted, shifted = (
        build_design(prepare_dataset(v, labels)) for v in (values, values + np.c_[labels])
    )
    assert shifted.values == pytest.approx(unshifted.values + 0.5)
