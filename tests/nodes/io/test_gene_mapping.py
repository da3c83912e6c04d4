import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.scaling import detect_scale
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.formats.readers import read_gene_names, read_platform
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.genes.names import check_network_match
from cogloom.nodes.io.gene_mapping import map_gene_column, map_genes, map_names_to_genes

from helpers.data import RecordingReporter, make_rng
from helpers.files import DATA_SET, FILE_VARIANTS, NAMES, SERIES, read_content

GENE_NAMES = read_gene_names(NAMES.encode(), "names.tsv")


@pytest.mark.parametrize(
    ("name", "gene"),
    [
        ("Tp53", "Tp53"),
        ("7157", "TP53"),
        ("ENSG00000141510.18", "TP53"),
        ("P04637-2", "TP53"),
        ("P53", "TP53"),
        ("ATM", "ATM"),
        ("SEPT1", "SEPTIN1"),
        ("SHARED", "SHARED"),
        ("1-Sep", "1-Sep"),
        ("ENSG00000141510.18_PAR_Y", None),
        ("999", None),
    ],
)
def test_symbols_take_precedence_over_ids_and_aliases(name, gene):
    assert map_names_to_genes([name, "MDM2"], {}, GENE_NAMES) == [gene, "MDM2"]


def test_alias_is_not_merged_with_a_present_gene():
    assert map_names_to_genes(["TP53", "LFS1"], {}, GENE_NAMES) == ["TP53", "LFS1"]


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_gene_name_file_variants_give_the_same_names(variant):
    assert read_gene_names(FILE_VARIANTS[variant](NAMES), "names") == GENE_NAMES


@pytest.mark.parametrize(
    "text",
    [
        "#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n10090\t22059\tTrp53\tp53|bbl\tMGI:MGI:1|Ensembl:KEY\n",
        "#string_protein_id\tpreferred_name\tprotein_size\nkey\tTrp53\t390\n",
        "from\tto\nkey\tTrp53\n",
    ],
)
def test_ncbi_string_and_two_column_name_tables_are_read(text):
    names = read_gene_names(text.encode(), "names")
    assert (names.get_symbol("key"), names.get_symbol("390"), names.get_symbol("1")) == (
        "Trp53",
        None,
        None,
    )


def test_probes_are_averaged_and_unmapped_names_counted():
    chip = (
        "Probe Set ID\tGene Symbol\na\tATA\nb\tATA\nb\tAL1.1\nc\tTP53\nc\tMDM2\nd\t---\nf\tMDM2\n"
    )
    table = read_content("class,a,b,c,d,e,f\npos,1,3,0,0,0,5\nneg,2,,0,0,0,6\n")
    reporter = RecordingReporter()
    frame = map_genes(table, read_platform(chip.encode(), "chip"), GENE_NAMES, reporter).frame
    assert frame.loc[:, "MDM2"].tolist() == [5, 6]
    assert frame.loc[:, "ATM"].tolist() == [2, 2]
    unmapped = "1 with several genes (c); 1 with no gene (d); 1 not on the platform (e)"
    assert (
        f"3 of 6 names map to 2 genes; 1 outdated symbol updated. Unmapped: {unmapped}"
        in reporter.notes
    )


def test_affymetrix_assignments_and_entrez_ids_map_to_genes():
    assignments = (
        "ID\tgene_assignment\tx\n1\tNM_1 // TP53 // p53 /// NM_2 // TP53 // p53\t\n2\t---\t\n"
    )
    entrez = "ID\tENTREZ_GENE_ID\tx\n1\t7157\t\n2\t\t\n"
    for platform in (assignments, entrez):
        assert map_names_to_genes(
            ["1", "2"], read_platform(platform.encode(), "p"), GENE_NAMES
        ) == [
            "TP53",
            None,
        ]


def test_symbol_column_is_used_without_platform():
    assert list(map_genes(read_content(DATA_SET)).frame)[-2:] == ["ATM", "TP53"]
    counts = "gene_id,gene_name,s1,s2\nENSG00000000001,MDM2,1,2\nENSG00000141510,NA,3,4\n"
    assert list(map_genes(read_content(counts), gene_names=GENE_NAMES).frame) == [
        "sample",
        "MDM2",
        "TP53",
    ]


def test_numeric_probes_are_not_read_as_entrez_ids():
    series = read_content(SERIES.replace("1_at", "472").replace("_at", ""))
    with pytest.raises(InputError, match=r"names probes.*Set platform=GPL1"):
        map_genes(series, gene_names=GENE_NAMES)


def test_mismatched_platform_raises():
    with pytest.raises(InputError, match="none of 3 names maps to a gene: 3 not on the platform"):
        map_genes(read_content(SERIES), {"other": "TP53"})


def test_count_scale_is_detected_after_averaging():
    counts = make_rng().poisson(2 ** make_rng(1).normal(3, 4, (6, 500))).astype(float)
    counts[:, :10] += 0.5
    assert detect_scale(counts) == "counts"


def test_gene_names_apply_to_networks_and_gene_sets():
    network = read_network(b"7157\t4193\nATA\t4193\n", "n", gene_names=GENE_NAMES)
    sets = read_gmt(b"s\tna\t7157\tp53\t472\t999\n", "s.gmt", gene_names=GENE_NAMES)
    assert (network.genes, sets.members) == (["ATM", "MDM2", "TP53"], [["TP53", "ATM", "999"]])


def test_id_type_mismatch_suggests_gene_names():
    with pytest.raises(InputError, match=r"1 of 3 genes match.*7157.*TP53.*gene_names=hgnc"):
        check_network_match(["7157", "4193", "ATM"], "genes", ["TP53", "ATM"])
    check_network_match(["7157", "4193", "472"], "genes", ["7157"])
    check_network_match(["TP53", "LINC1", "LINC2"], "genes", ["TP53"])


TOOLS = {
    "limma": '"","logFC","AveExpr","t","P.Value","adj.P.Val","B"\n'
    '"TP53",1.5,9,3,1e-5,0.01,2\n"ATM",-2,9,3,0.1,0.5,2\n',
    "DESeq2": "baseMean\tlog2FoldChange\tlfcSE\tstat\tpvalue\tpadj\n"
    "ENSG00000141510.1\t9\t1.5\t1\t1\t0.001\t0.01\nENSG00000149311.2\t9\t-2\t1\t1\t0.1\t0.5\n",
    "edgeR": '"logFC" "logCPM" "F" "PValue" "FDR"\n'
    '"7157" 1.5 9 3 1e-05 0.01\n"472" -2 9 3 0.1 0.5\n',
    "numbered rows": ",ID,logFC,FDR\n1,TP53,1.5,0.01\n2,ATM,-2,0.5\n",
    "ids and symbols": "gene,symbol,logFC,FDR\nx1,TP53,1.5,0.01\nx2,ATM,-2,0.5\n",
    "no header": "TP53,1.5,0.01\nATM,-2,0.5\n",
    "commas and exponents": "gene;logFC;p\nTP53;1,5;1.0e-2\nATM;-2;0,5\n",
    "no-break spaces": "gene\u00a0symbol,logFC,p\nTP53\u00a0,1.5,0.01\n\u00a0ATM,\u22122,0.5\n",
}


@pytest.mark.parametrize("tool", TOOLS)
def test_result_tables_of_common_tools_are_read(tool):
    table = parse_gene_table(
        map_gene_column(read_content(TOOLS[tool]).frame, gene_names=GENE_NAMES)
    )
    assert table.genes == ["TP53", "ATM"]
    np.testing.assert_equal([table.change, table.p], [[1.5, -2], [0.01, 0.5]])


@pytest.mark.parametrize(
    "text",
    ["logFC,p\n1.5,0.01\n2,0.5\n", "a,b\n1.5,0.01\n2,0.5\n", ",logFC,p\n2,1.5,0.01\n1,2,0.5\n"],
)
def test_statistics_and_row_numbers_are_not_read_as_genes(text):
    with pytest.raises(InputError, match="no column of genes"):
        parse_gene_table(read_content(text).frame)
