import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from cogloom.engine.errors import InputError
from cogloom.nodes.enrichment.clustering import (
    build_kappa_table,
    cluster_terms,
    find_fuzzy_clusters,
    find_hierarchical_clusters,
)
from cogloom.nodes.enrichment.comparison import compare_terms
from cogloom.nodes.enrichment.options import OverRepresentationOptions
from cogloom.nodes.enrichment.over_representation import run_over_representation
from cogloom.nodes.enrichment.term_scores import score_terms
from cogloom.nodes.expression.values import Dataset, Expression
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.genes.gene_table import GeneTable
from cogloom.nodes.genes.values import GeneSets

from helpers import results
from helpers.data import RecordingReporter, make_dataset, make_rng
from reference import clustering as reference

SIX_DECIMALS = {"rtol": 0, "atol": 5.0001e-7}


@pytest.fixture
def arthritis(shared):
    def read_expected(name):
        return pd.read_csv(
            shared / f"reference/pathfindr/arthritis.{name}.tsv", sep="\t", index_col=0
        )

    path = shared / "reference/pathfindr/arthritis.terms.tsv"
    return read_table(path.read_bytes(), path.name), read_expected


def make_terms(**genes):
    columns = {"ID": list(genes), "Term_Description": list(genes), "Up_regulated": genes.values()}
    return pd.DataFrame(columns).assign(
        Down_regulated="", lowest_p=np.arange(1, len(genes) + 1) / 100
    )


def test_kappa_matches_pathfindr(arthritis):
    terms, read_expected = arthritis
    actual, expected = (
        build_kappa_table(terms.head(30)).set_index("ID"),
        read_expected("kappa-top30"),
    )
    np.testing.assert_allclose(
        actual.loc[expected.index, expected.columns], expected, **SIX_DECIMALS
    )


def test_term_scores_match_pathfindr(arthritis):
    terms, read_expected = arthritis
    matrix, expected = read_expected("matrix"), read_expected("scores-top10")
    expression = Expression(matrix.to_numpy().T, list(matrix.columns), list(matrix.index))
    rows = np.arange(matrix.shape[1])
    actual, dropped = score_terms(
        terms.head(10), Dataset(expression, rows, rows < 5, rows, "a", "b")
    )
    assert (list(actual["ID"]), len(dropped)) == (list(expected.index), 0)
    np.testing.assert_allclose(actual[expected.columns], expected, **SIX_DECIMALS)


def test_unscorable_terms_are_listed_with_a_reason():
    data = make_dataset([1, 1, 0], [[1, 0.1, 1], [2, 0.1, np.nan], [3, 0.1, 3]])
    terms, reporter = (
        make_terms(a="g0, G1, G2, X", absent="X", flat="G1", empty=""),
        RecordingReporter(),
    )
    scores, dropped = score_terms(terms, data, reporter=reporter)
    np.testing.assert_allclose(
        scores[["S0", "S1", "S2"]], np.array([[-1, 0, 1]]) * (1 + 0.5**0.5) / 2
    )
    assert dict(zip(dropped["ID"], dropped["reason"], strict=True)) == {
        "absent": "none of its genes is in the data",
        "flat": "its genes do not vary",
        "empty": "it has no significant gene",
    }
    assert "3 terms cannot be scored" in reporter.warnings


@settings(max_examples=25)
@given(st.integers(4, 40), st.integers(0, 2**32))
def test_hierarchical_clusters_have_the_best_silhouette(size, seed):
    distance = squareform(pdist(make_rng(seed).normal(size=(size, 3))))
    actual = pd.factorize(find_hierarchical_clusters(distance, None))[0]
    assert (
        actual.tolist() == pd.factorize(reference.find_hierarchical_clusters(distance))[0].tolist()
    )


@given(st.integers(1, 50), st.floats(0.5, 0.9), st.integers(0, 2**32))
def test_fuzzy_clusters_match_reference(size, threshold, seed):
    kappa = 1 - squareform(pdist(make_rng(seed).random((size, 2))))
    actual = [set(np.flatnonzero(row)) for row in find_fuzzy_clusters(kappa, threshold)]
    assert actual == reference.find_fuzzy_clusters(kappa, threshold)


@pytest.mark.parametrize("method", ["hierarchical", "fuzzy"])
def test_cluster_representative_has_the_lowest_p(method):
    gene_lists = {
        f"{letter}{n}": f"{letter}, {letter * 2}, {letter * 3}, {letter}{n}"
        for n in range(4)
        for letter in "xy"
    }
    result = cluster_terms(make_terms(**gene_lists, empty="")[::-1], method=method)
    assert result["ID"].tolist() == [*sorted(gene_lists), "empty"]
    assert result["Cluster"].tolist() == [1] * 4 + [2] * 4 + [3]
    assert result["ID"][result["Status"] == "Representative"].tolist() == ["x0", "y0", "empty"]


@pytest.mark.parametrize("method", ["hierarchical", "fuzzy"])
@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_clustering_accepts_zero_to_three_terms(method, count):
    result = cluster_terms(results.make_terms(count), method=method)
    assert (len(result), list(result.columns[-2:])) == (count, ["Cluster", "Status"])


def test_cluster_count_is_configurable():
    counts = [cluster_terms(results.make_terms(9), clusters=k)["Cluster"].max() for k in (1, 7, 99)]
    assert counts == [1, 7, 9]


def test_shared_terms_get_fishers_combined_p():
    result = compare_terms(make_terms(a="G", b="G"), make_terms(c="G", d="G", b="H")).set_index(
        "ID"
    )
    assert result["status"].to_dict() == {
        "a": "first only",
        "b": "both",
        "c": "second only",
        "d": "second only",
    }
    assert result["combined_p"]["b"] == pytest.approx(stats.combine_pvalues([0.02, 0.03]).pvalue)
    assert (result["combined_p"]["d"], result["Term_Description"]["d"]) == (0.02, "d")
    assert (result["Up_regulated_A"]["b"], result["Up_regulated_B"]["b"]) == ("G", "H")
    assert compare_terms(make_terms(a="G"), results.make_terms(0))["status"].tolist() == [
        "first only"
    ]


def run_example(gene_count, background=None, reporter=None, **options):
    """Test five significant genes against a set of five, with an overlap of three."""
    genes = results.make_gene_names(gene_count)
    table = GeneTable(
        genes, 1.5 - np.arange(gene_count), np.where(np.arange(gene_count) < 5, 0.01, 0.5)
    )
    sets = GeneSets(["s"], ["set"], [["gene0", "gene1", "gene2", "gene8", "gene9", "unmeasured"]])
    options = OverRepresentationOptions(min_set_size=1, enrichment_threshold=1, **options)
    return run_over_representation(
        table, sets, options, background, reporter=reporter or RecordingReporter()
    )


def test_background_determines_the_p_value_and_is_reported():
    reporter = RecordingReporter()
    terms, groups = run_example(20, reporter=reporter)
    row = terms.iloc[0]
    assert row["p"] == pytest.approx(0.072626, abs=1e-6)
    assert row[["overlap", "set_size", "significant", "background"]].tolist() == [3, 5, 5, 20]
    assert row[["Fold_Enrichment", "Up_regulated", "Down_regulated"]].tolist() == [
        2.4,
        "GENE0, GENE1",
        "GENE2",
    ]
    assert groups.members == [["GENE0", "GENE1", "GENE2"]]
    assert "background of 20 (the table's genes)" in reporter.notes
    explicit = run_example(5, results.make_gene_names(100))[0].iloc[0]
    assert (explicit["p"], explicit["background"]) == (pytest.approx(0.00059938, abs=1e-8), 100)


def test_background_of_only_significant_genes_is_rejected():
    with pytest.raises(InputError, match=r"all 5 genes of the background.*`background`"):
        run_example(5)


def test_no_enriched_term_gives_an_empty_table_and_a_warning():
    reporter = RecordingReporter()
    terms, groups = run_example(20, reporter=reporter, input_threshold=0.001)
    assert (len(terms), groups.ids, len(cluster_terms(terms))) == (0, [], 0)
    assert "0 of 1 term enriched" in reporter.warnings
