import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network

from helpers.data import RecordingReporter
from helpers.files import FILE_VARIANTS


def read_adjacency(text):
    network = read_network(text.encode(), "n.sif")
    rows = zip(network.genes, network.starts, network.starts[1:], strict=False)
    return {gene: {network.genes[n] for n in network.neighbours[a:b]} for gene, a, b in rows}


@pytest.mark.parametrize(
    "text",
    [
        "TP53\tpp\tMDM2\nTP53\tpp\tATM\n",
        "TP53 pp MDM2 ATM\nLONELY\n",
        "# comment\nTp53,mdm2\r\n\r\nATM,TP53\r\nATM,ATM\r\nMDM2,TP53\r\n",
        "My network\nsource\ttarget\nTP53\tMDM2\nATM\tTP53\n",
        "Interactor A;type;Interactor B;\nTP53;pp;MDM2;\nTP53;pp;ATM;\n",
    ],
)
def test_network_formats_give_the_same_graph(text):
    assert read_adjacency(text) == {"TP53": {"MDM2", "ATM"}, "MDM2": {"TP53"}, "ATM": {"TP53"}}


@given(st.lists(st.tuples(*[st.sampled_from("ABCDEFG")] * 2)))
def test_network_matches_networkx(edges):
    edges = [("A", "H"), *edges]
    graph = nx.Graph((a, b) for a, b in edges if a != b)
    assert read_adjacency("".join(f"{a}\tpp\t{b}\n" for a, b in edges)) == {
        g: set(graph[g]) for g in graph
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A\tB\t0.9\nC\tD\t0.8\n", "line 1: is neither SIF"),
        ("A\tB\t900\nB\tC\t800\n", "line 1: is neither SIF"),
        ("A\tpp\tB\nB\tpp\tC\nC\tpp", "line 3: does not hold a gene, a relation and a gene"),
        ("A\nB\n", "holds no interactions"),
    ],
)
def test_non_network_file_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        read_adjacency(text)


@pytest.mark.parametrize(
    "text",
    [
        "s2\thttp://x.org\tC\ns1\tOne, or more\tTrp53\tB\tTRP53\n",
        'My sets,,,\r\ns1,"One, or more",Trp53,B\r\n,,,\r\ns2,na,C,\r\n',
    ],
)
def test_gmt_saved_by_a_spreadsheet_gives_the_same_sets(text):
    sets = read_gmt(text.encode(), "s.gmt")
    assert (sets.ids, sets.names) == (["s1", "s2"], ["One, or more", "s2"])
    assert sets.members == [["Trp53", "B"], ["C"]]


def test_duplicate_gene_set_id_is_rejected():
    with pytest.raises(InputError, match='line 2: duplicate gene set id "s"'):
        read_gmt(b"s\tx\tA\ns\tx\tB\n", "s.gmt")


BIOGRID = (
    "#BioGRID Interaction ID\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B\tAuthor\t"
    "Organism ID Interactor A\tOrganism ID Interactor B\n"
    "1\tTP53\tMDM2\tA (1997)\t9606\t9606\n2\tATM\tTP53\tB\t9606\t9606\n"
    "3\tAtm\tMDM2\tC\t10090\t9606\n"
)
STRING = "protein1 protein2 combined_score\nTP53 MDM2 999\nATM TP53 800\nATM MDM2 799\n"
EDGE_LISTS = {
    "BioGRID": BIOGRID,
    "STRING": STRING.replace(" ", "\t"),
    "STRING's web site": "#node1\tnode2\tcombined_score\nTP53\tMDM2\t0.9\nATM\tTP53\t0.4\n",
    "weights": "source\ttarget\tweight\nTP53\tMDM2\t0.9\nATM\tTP53\t0.4\n",
    "SIF with remarks": "source\ttype\ttarget\tremark\nTP53\tpp\tMDM2\tsure\nATM\tpp\tTP53\tnew\n",
    "SIF": "TP53\tpp\tMDM2\nATM\tpp\tTP53\n",
}


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize("file_format", EDGE_LISTS)
def test_edge_list_variants_give_the_same_network(file_format, variant):
    network = read_network(FILE_VARIANTS[variant](EDGE_LISTS[file_format]), "n")
    assert (network.genes, network.neighbours.tolist()) == (["ATM", "MDM2", "TP53"], [2, 2, 0, 1])


def test_string_export_is_filtered_by_min_score():
    assert len(read_network(STRING.encode(), "n").neighbours) == 4
    assert len(read_network(STRING.encode(), "n", min_score=400).neighbours) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BIOGRID[:-12], "n.sif, line 4"),
        (STRING[:-5], "n.sif, line 4"),
        ("A\tB\nB\tC\nC", "line 3: does not hold two genes"),
        ("A\tpp\tB\tchecked\nB\tpp\tC\tchecked\n", "line 1: after the third cell come checked"),
        ("A\tpp\tB\nB\tpp\tC\tsee the paper\n", "line 2: after the third cell come see the paper"),
        ("A\tpp\tB\t900\nB\tpp\tC\t800\n", "line 1: is neither SIF"),
    ],
)
def test_truncated_line_or_extra_column_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        read_adjacency(text)


def test_unknown_extra_partner_gives_warning():
    reporter = RecordingReporter()
    read_network(b"A\tpp\tB\nB\tpp\tC\tnew\n", "n.sif", reporter=reporter)
    assert "1 occur nowhere else: new" in reporter.warnings


@pytest.mark.parametrize("variant", FILE_VARIANTS)
@pytest.mark.parametrize(
    "text",
    [
        "set 1\tA\nset 2\tC\nset 1\tB\n",
        "A\tset 1\nB\tset 1\nC\tset 2\n",
        "Gene\tPathway\nA\tset 1\nB\tset 1\nC\tset 2\n",
        "term\tgenes\nset 1\tA, B\nset 2\tC\n",
        "set 1\tfrom my lab\tA\tB\nset 2\tfrom my lab\tC\n",
    ],
)
def test_pair_table_is_read_as_gene_sets(text, variant):
    sets = read_gmt(FILE_VARIANTS[variant](text), "sets")
    assert (sets.names, sets.members) == (["set 1", "set 2"], [["A", "B"], ["C"]])


def test_reactome_and_wikipathways_labels_give_id_and_name():
    text = "Apoptosis\tR-HSA-1\tA\nNotch%WikiPathways_20260110%WP2%Homo sapiens\thttps://w\t1\n"
    sets = read_gmt(text.encode(), "s.gmt")
    assert (sets.ids, sets.names) == (["R-HSA-1", "WP2"], ["Apoptosis", "Notch"])
