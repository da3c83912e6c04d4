from itertools import product

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.enrichment.background import read_background
from cogloom.nodes.enrichment.competitive_test import compute_sum_tails
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.enrichment.term_list import select_reported_terms
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.report.enrichment import summarise_subpathways, summarise_terms
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.results import summarise_pathway_table
from cogloom.nodes.signalling.search.analysis import search_subpathways

from helpers.data import RecordingReporter, make_dataset, make_rng, simulate_small_study
from helpers.signalling import make_pathways

STUDY = simulate_small_study()
GENES = run_t_test(choose_classes(STUDY.table))
SIGNIFICANT = GENES[GENES["p"] <= 0.05]


def find_terms(frame, background=(), reporter=None, **options):
    table = parse_gene_table(frame, p_column="p")
    inputs = table, STUDY.network, STUDY.gene_sets, PathfindROptions(**options), background
    return run_pathfindr(*inputs, rng=make_rng(), reporter=reporter or RecordingReporter()).terms


def test_sum_tails_match_enumeration():
    population, sums = np.array([1, 1, 2, 7]), np.arange(23)
    totals = np.array([sum(draw) for draw in product(population, repeat=3)])
    expected = [(totals >= total).mean() for total in sums]
    assert compute_sum_tails(population, sums, np.full(23, 3)) == pytest.approx(expected)


def test_planted_pathways_are_enriched_and_pathfindr_columns_are_unchanged():
    terms = find_terms(GENES)
    assert select_reported_terms(terms)["Term_Description"][:2].str.contains("planted").all()
    assert summarise_terms(terms).tone == "positive"
    pd.testing.assert_frame_equal(terms.iloc[:, :-2], find_terms(GENES, calibrate=False))


def test_permuted_gene_names_give_candidates_but_rarely_an_enriched_term():
    tables = [
        find_terms(
            GENES.assign(gene=make_rng(seed).permutation(GENES["gene"].tolist())), iterations=3
        )
        for seed in range(30)
    ]
    assert sum(len(terms) > 0 for terms in tables) >= 10
    assert sum(summarise_terms(terms).tone != "negative" for terms in tables) <= 3


def test_table_of_significant_genes_is_tested_only_with_a_background():
    reporter = RecordingReporter()
    untested = find_terms(SIGNIFICANT, reporter=reporter)
    assert untested["fdr"].isna().all()
    assert "`background`" in reporter.warnings
    assert summarise_terms(untested).tone == "inconclusive"
    enriched = select_reported_terms(find_terms(SIGNIFICANT, GENES["gene"]))
    assert enriched["Term_Description"][:2].str.contains("planted").tolist() == [True, True]


def test_background_with_other_identifiers_is_rejected():
    with pytest.raises(InputError, match=r"background.*1001"):
        find_terms(SIGNIFICANT, ["1001", "1002"])


@pytest.mark.parametrize(
    "text", ["TP53\nFOS\n", "gene\r\nTP53\r\nFOS", "id,symbol,s1\n7157,TP53,3\n2353,FOS,4\n"]
)
def test_background_is_a_list_or_a_table(text):
    assert read_background(text.encode(), "genes.txt") == ["TP53", "FOS"]


@pytest.mark.parametrize(("planted_shift", "expected"), [(0, ""), (12, "Simulated chain0")])
def test_signed_pathway_must_outscore_random_genes(planted_shift, expected):
    labels, rng = np.arange(24) < 12, make_rng()
    effects = rng.normal(0, 2, 300)
    effects[:3] += planted_shift
    data = make_dataset(labels, rng.normal(8, 1, (24, 300)) + np.outer(labels, effects))
    chains = {f"chain{n}": f"G{3 * n}>G{3 * n + 1} G{3 * n + 1}>G{3 * n + 2}" for n in range(10)}
    options = SearchOptions(draws=999)
    table = search_subpathways(data, make_pathways(**chains), options, rng=rng).pathways
    assert (table["fdr"] <= 0.05).sum() >= 7
    assert summarise_pathway_table(table, 0.05)["leading_pathways"] == expected
    assert summarise_subpathways(table, None).tone == ("positive" if expected else "negative")
