import gseapy
import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER
from cogloom.nodes.enrichment.gsea import run_preranked_gsea
from cogloom.nodes.enrichment.running_score import compute_running_score
from cogloom.nodes.enrichment.sample_scores import score_gene_sets
from cogloom.nodes.genes.ranking import rank_genes
from cogloom.nodes.genes.set_members import select_testable_sets
from cogloom.nodes.genes.values import GeneSets

from helpers.data import RecordingReporter, make_dataset, make_rng

GENES = [f"G{index}" for index in range(600)]
SET_IDS = [f"S{index}" for index in range(30)]
SETS = GeneSets(SET_IDS, SET_IDS, [GENES[start : start + 20] for start in range(0, 600, 20)])
SET_DICTIONARY = dict(zip(SETS.ids, SETS.members, strict=True))


def run_gsea(scores):
    ranking = rank_genes(pd.DataFrame({"gene": GENES, "t": scores}), rng=make_rng()).table
    members = select_testable_sets(SETS, ranking.gene.tolist(), 10, 500, LOG_REPORTER)
    return ranking, members, run_preranked_gsea(ranking, members, rng=make_rng())


def test_planted_sets_are_found_with_their_direction_and_leading_edge():
    shifts = np.repeat([3, -3, *[0] * 28], 20)
    ranking, members, table = run_gsea(make_rng().normal(size=600) + shifts)
    findings = table[table.fdr <= 0.05].set_index("pathway_id")
    assert findings.direction.to_dict() == {"S0": "up", "S1": "down"}
    assert findings.leading_genes["S1"].split(", ")[0] == ranking.gene.iloc[-1]
    curves = [compute_running_score(ranking.score.to_numpy(), hits) for hits in members.indices]
    actual = table.set_index("pathway_id").enrichment_score[SET_IDS].tolist()
    assert actual == pytest.approx([max(curve, key=abs) for curve in curves])


def test_random_rankings_give_uniform_p_values():
    p = pd.concat(run_gsea(make_rng(seed).normal(size=600))[2].p for seed in range(8))
    assert (p <= 0.05).mean() < 0.09
    assert 0.44 < p.mean() < 0.56


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"logFC": [3, 1, -2], "t": [2, 5, -1], "P.Value": [0.1, 0.01, 0.3]}, "BAC"),
        ({"logFC": [3, 1, -2], "stat": [2, 5, 9], "PValue": [0.1, 0, 0.3]}, "ABC"),
        ({"logFC": [3, 1, -2], "PValue": [0.1, 0.01, 0.3]}, "BAC"),
        ({"log2FC": [-3, 1, 2]}, "CBA"),
    ],
)
def test_ranking_metric_is_signed(columns, expected):
    table = rank_genes(pd.DataFrame({"gene": list("ABC"), **columns}), rng=make_rng()).table
    scores = table.set_index("gene").score[list(expected)]
    assert scores.is_monotonic_decreasing
    assert np.isfinite(scores).all()
    assert scores.iloc[0] > 0 > scores.iloc[-1]


def test_ranking_does_not_depend_on_the_row_order():
    frame = pd.DataFrame({"gene": GENES, "t": np.arange(600) % 3 - 1})
    first, second = (rank_genes(rows, rng=make_rng()).table for rows in (frame, frame[::-1]))
    assert first.equals(second)


def test_table_of_several_contrasts_needs_a_choice():
    frame = pd.DataFrame({"contrast": list("xxyy"), "gene": list("ABAB"), "t": [1, -1, -2, 2]})
    with pytest.raises(InputError, match="contrast"):
        rank_genes(frame, rng=make_rng())
    assert rank_genes(frame, contrast="y", rng=make_rng()).table.gene.tolist() == ["B", "A"]


def test_table_of_significant_genes_only_gives_a_warning():
    frame, reporter = (
        pd.DataFrame({"gene": list("AB"), "t": [4, -5], "p": 0.01}),
        RecordingReporter(),
    )
    rank_genes(frame, rng=make_rng(), reporter=reporter)
    assert "only significant genes" in reporter.warnings


def score_samples(values, method):
    data = make_dataset([1, 0] * 5, values)
    train, test = score_gene_sets(
        data.take(np.arange(8)), data.take(np.arange(8, 10)), SETS, method
    )
    return np.vstack([train.expression.values, test.expression.values])


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize(("method", "divisor"), [("ssgsea", 600), ("gsva", 1)])
def test_scores_match_gseapy(method, divisor):
    values = make_rng().normal(size=(10, 600))
    frame = pd.DataFrame(values[:8].T, GENES, list("abcdefgh"))
    result = getattr(gseapy, method)(frame, SET_DICTIONARY, threads=1).res2d
    expected = result.pivot(index="Name", columns="Term", values="ES")[SET_IDS].to_numpy(float)
    assert score_samples(values, method)[:8] == pytest.approx(expected / divisor)


@pytest.mark.parametrize("method", ["ssgsea", "gsva"])
def test_a_test_sample_affects_only_its_own_scores(method):
    values = make_rng().normal(size=(10, 600))
    before = score_samples(values, method)
    values[9, :20] += 3
    after = score_samples(values, method)
    assert (after[:9] == before[:9]).all()
    assert after[9, 0] > after[:9, 0].max()
