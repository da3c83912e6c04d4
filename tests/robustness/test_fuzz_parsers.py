"""No corrupt data file causes an unhandled exception or hangs its parser."""

import pytest

from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.formats.pathways.collection import read_pathways
from cogloom.nodes.formats.readers import NULL_REPORTER, read_gene_names

from helpers import files
from helpers.fuzzing import fuzz_parser, mutate_bytes, mutate_zip
from helpers.knime import make_knime_table
from helpers.pathway_files import ASSOCIATIONS, GPML, KGML, SBML, TABLE, make_zip

GENE_NAMES = read_gene_names(files.NAMES.encode(), "names.tsv")


def read_table(content):
    files.read_content(content, reporter=NULL_REPORTER)


def test_corrupt_knime_tables():
    rows = [["s1", "abba", 1.5, 0x6162], ["s2", "NA", None, -7]]
    samples = [
        make_knime_table(["a", "b", "c"], rows, compression) for compression in ("Snappy", "None")
    ]
    assert fuzz_parser(read_table, samples, mutate_zip)


def test_corrupt_geo_gct_and_delimited_text():
    texts = [files.SERIES, files.DATA_SET, files.PLATFORM, files.GCT, files.NAMES]
    texts += ["3 2 1\n# ill well\n0 1 0\n"]
    samples = [
        files.FILE_VARIANTS[variant](text)
        for text in texts
        for variant in ("Windows", "German CSV")
    ]
    assert fuzz_parser(read_table, samples)


def test_corrupt_signed_pathways():
    def parse_pathways(content):
        read_pathways({"fuzzed": content}, GENE_NAMES.get_symbol, reporter=NULL_REPORTER)

    def mutate_content(content, rng):
        return (mutate_zip if content.startswith(b"PK") else mutate_bytes)(content, rng)

    panther = make_zip({"a.xml": SBML, "SequenceAssociationPathway.txt": ASSOCIATIONS})
    assert fuzz_parser(
        parse_pathways, [TABLE.encode(), KGML.encode(), GPML.encode(), panther], mutate_content
    )


@pytest.mark.parametrize(
    ("read", "samples"),
    [
        (read_network, [b"A\tpp\tB\tC\nB\tpp\tD\n", b"source,target,score\nA,B,1\nB,C,2\n"]),
        (read_gmt, [b"s1\tFirst\tA\tB\ns2\tna\tC\n", b"term,gene\ns1,A\ns1,B\ns2,C\n"]),
    ],
    ids=["networks", "gene sets"],
)
def test_corrupt_networks_and_gene_sets(read, samples):
    assert fuzz_parser(lambda content: read(content, "fuzzed", reporter=NULL_REPORTER), samples)
