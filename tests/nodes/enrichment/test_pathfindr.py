import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.differential.t_test import run_t_test
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.genes.gene_table import GeneTable, parse_gene_table
from cogloom.nodes.genes.networks import build_network
from cogloom.nodes.genes.values import GeneSets

from helpers.data import RecordingReporter, make_rng, simulate_small_study

STUDY = simulate_small_study()
GENE_STATISTICS = run_t_test(choose_classes(STUDY.table))
COLUMNS = (
    "ID, Term_Description, Fold_Enrichment, occurrence, support, lowest_p, highest_p, "
    "Up_regulated, Down_regulated, p, fdr"
)


def run_enrichment(
    frame, gene_sets=STUDY.gene_sets, network=STUDY.network, reporter=None, **options
):
    table = frame if isinstance(frame, GeneTable) else parse_gene_table(frame, p_column="p")
    options = PathfindROptions(**options)
    return run_pathfindr(
        table, network, gene_sets, options, rng=make_rng(), reporter=reporter or RecordingReporter()
    )


def parse_csv(text, **options):
    return parse_gene_table(read_table(text.encode(), "t.csv"), **options)


@pytest.mark.parametrize("adjustment", ["bonferroni", "fdr", "none"])
def test_planted_pathways_rank_first(adjustment):
    terms = run_enrichment(GENE_STATISTICS, adjustment=adjustment).terms
    assert ", ".join(terms.columns) == COLUMNS
    assert terms["Term_Description"][:2].str.contains("planted").all()


def test_groups_hold_the_significant_genes_of_each_term():
    result, by_gene = run_enrichment(GENE_STATISTICS), GENE_STATISTICS.set_index("gene")
    first = result.terms.iloc[0]
    up, down = first["Up_regulated"].split(", "), first["Down_regulated"].split(", ")
    members = STUDY.gene_sets.members[STUDY.gene_sets.ids.index(first["ID"])]
    assert (
        result.groups.members[0]
        == sorted(up + down)
        == [g for g in members if by_gene["p"][g] <= 0.05]
    )
    assert by_gene["log_fc"][down].max() < 0 <= by_gene["log_fc"][up].min()


def test_list_other_genes_reports_non_significant_linker_genes():
    leaves, others = [f"S{n}" for n in range(6)], [f"N{n}" for n in range(300)]
    network = build_network(["HUB"] * 6 + others[1:], leaves + others[:-1])
    table = GeneTable(leaves, np.ones(6), np.full(6, 1e-9))
    sets = GeneSets(["star"], ["star"], [["HUB", "N7", *leaves]])
    options = {"search": "genetic", "start_from_significant": True, "min_set_size": 1}
    terms = run_enrichment(table, sets, network, list_other_genes=True, **options).terms
    assert terms["non_Signif_Snw_Genes"].tolist() == ["HUB"]


def test_result_is_invariant_to_row_order_and_duplicate_genes():
    reordered = pd.concat(
        [GENE_STATISTICS, GENE_STATISTICS.assign(p=GENE_STATISTICS["p"] ** 0.9)]
    ).sample(frac=1, random_state=0)
    reversed_sets = STUDY.gene_sets.take(reversed(range(12)))
    pd.testing.assert_frame_equal(
        run_enrichment(reordered, reversed_sets).terms, run_enrichment(GENE_STATISTICS).terms
    )


def test_matching_ignores_case_and_preserves_input_names():
    sets = STUDY.gene_sets
    lower = GeneSets(sets.ids, sets.names, [[gene.lower() for gene in m] for m in sets.members])
    result = run_enrichment(
        GENE_STATISTICS.assign(gene=GENE_STATISTICS["gene"].str.title()), lower
    ).terms
    assert (
        result["Up_regulated"].tolist()
        == run_enrichment(GENE_STATISTICS).terms["Up_regulated"].str.title().tolist()
    )


def test_too_few_genes_give_an_empty_table_and_a_warning_with_counts():
    reporter, genes = RecordingReporter(), ["SIM001", "2-Sep", *[f"X{n}" for n in range(8)]]
    result = run_enrichment(
        GeneTable(genes, np.zeros(10), np.array([0.01] * 2 + [0.5] * 8)), reporter=reporter
    )
    assert (", ".join(result.terms.columns), len(result.terms), result.groups.ids) == (
        COLUMNS,
        0,
        [],
    )
    assert result.unmatched.to_numpy().tolist() == [["2-Sep", 0.01, "turned into a date"]]
    assert "10 genes, 2 significant, 1 of those in the network" in reporter.warnings
    assert "0 kept; 0 of 12 terms found" in reporter.warnings


def test_no_significant_gene_or_eligible_set_gives_an_empty_table():
    reporter = RecordingReporter()
    assert run_enrichment(GENE_STATISTICS.assign(p=0.9), reporter=reporter).terms.empty
    assert run_enrichment(GENE_STATISTICS, max_set_size=11, reporter=reporter).terms.empty
    assert "0 significant" in reporter.warnings
    assert "no gene set has 10 to 11 genes" in reporter.warnings


def test_identifier_mismatch_raises_with_examples_of_both_inputs():
    entrez = parse_csv("id,p\n1001,0.01\n1002,0.01\n1003,0.01\n")
    with pytest.raises(InputError, match=r"0 of 3 genes match.*1001, 1002, 1003.*SIM001"):
        run_enrichment(entrez)
    network, sets = (
        build_network(["1001", "1002"], ["1002", "7"]),
        GeneSets(["s"], ["s"], [["TP53"]]),
    )
    with pytest.raises(InputError, match=r"0 of 1 genes of the gene sets match.*TP53.*1001"):
        run_enrichment(entrez, sets, network, min_set_size=1)


@pytest.mark.parametrize(
    "text",
    [
        'a,b,c\n1001,0.77,4.6e-2\n1002,-3.1,"3.5e-4"\n',
        "P.Value,Symbol,logFC\n0.046,1001,0.77\n0.00035,1002,-3.1\n",
        ",baseMean,log2FoldChange,pvalue,padj\n1001,9,0.77,0.01,0.046\n1002,9,-3.1,0,0.00035\n",
    ],
)
def test_columns_are_found_by_name_or_by_position(text):
    table = parse_csv(text)
    assert table.genes == ["1001", "1002"]
    assert (table.change.tolist(), table.p.tolist()) == ([0.77, -3.1], [0.046, 0.00035])


def test_rows_without_a_p_value_are_counted():
    reporter = RecordingReporter()
    parse_csv("gene,padj\nA,NA\nB,0.1\nC,NA\n", reporter=reporter)
    assert "2 rows without a gene or a p-value" in reporter.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,p\nA,0.1\nB,<0.001\n", r'row 2 \(B\), column "p" holds "<0.001"'),
        ("gene,p\nA,0.1\nB,7\n", r'row 2 \(B\), column "p" holds 7'),
        ("gene,a,b,c\nA,1,2,3\n", "Set p_column: gene, a, b, c"),
    ],
)
def test_invalid_gene_table_raises_with_location(text, message):
    with pytest.raises(InputError, match=message):
        parse_csv(text)
