import pandas as pd
import pytest

from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.readers import read_gene_names
from cogloom.nodes.genes.nomenclature import select_coding_genes, warn_about_obsolete_symbols
from cogloom.nodes.io.gene_mapping import map_names_to_genes

from helpers.data import RecordingReporter


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("CCR5 /// LOC727797", "CCR5"),
        ("INS-IGF2 /// IGF2", "IGF2"),
        ("MIF /// MIF-AS1 /// MIR4738", "MIF"),
        ("SNORD68 /// RPL13 /// RPL13P5", "RPL13"),
        ("MIR21", "MIR21"),
        ("INS /// INS-IGF2 /// IGF2", None),
        ("HLA-A /// HLA-B", None),
        ("LOC1 /// MIR21", None),
    ],
)
def test_shared_probe_is_kept_for_its_one_coding_gene(cell, expected):
    probes = {"1_at": cell, "2_at": "TP53"}
    assert map_names_to_genes(list(probes), probes, None) == [expected, "TP53"]


def test_obsolete_symbols_are_counted_or_updated():
    probes = {"1_at": "SEPT9", "2_at": "HIST1H4C", "3_at": "TP53"}
    reporter = RecordingReporter()
    map_names_to_genes(list(probes), probes, None, reporter)
    assert "at least 2 gene symbols" in reporter.warnings
    names = read_gene_names(b"symbol\tprev_symbol\nSEPTIN9\tSEPT9\nH4C3\tHIST1H4C\n", "names.tsv")
    reporter = RecordingReporter()
    assert map_names_to_genes(list(probes), probes, names, reporter) == ["SEPTIN9", "H4C3", "TP53"]
    assert not reporter.warnings


def test_rules_agree_with_hgnc(shared):
    genes, reporter = pd.read_csv(shared / "data/hgnc.tsv.gz", sep="\t"), RecordingReporter()
    warn_about_obsolete_symbols(genes["symbol"], reporter)
    assert not reporter.warnings
    coding = genes.loc[genes["locus_type"] == "gene with protein product", "symbol"]
    assert [symbol for symbol in coding if not select_coding_genes([symbol])] == []


def test_pathogen_genes_are_dropped_from_reactome_only():
    content = b"HIV\tR-HSA-1\tCDK9\ttat\nToxin\tR-HSA-2\tbotA\tmip\nOWN\tMine\tCDK9\ttat\n"
    sets = read_gmt(content, "sets.gmt")
    assert dict(zip(sets.ids, sets.members, strict=True)) == {
        "OWN": ["CDK9", "tat"],
        "R-HSA-1": ["CDK9"],
    }
