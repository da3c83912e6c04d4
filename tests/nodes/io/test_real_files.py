"""Real input files, checked against the figures that their sources document."""

import pytest

from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.readers import read_any_table, read_platform
from cogloom.nodes.io.file_inspection import inspect_file

OA = "synovial tissue isolated from osteoarthritic joint"
HGNC = "../hgnc.tsv.gz"
EXPECTED_INSPECTIONS = [
    (
        "GDS507.soft.gz",
        {"class_column": "Disease State"},
        {"rows": 22_645, "classes": {"RCC": 9, "normal": 8}, "scale": "linear"},
    ),
    (
        "GSE4107_series_matrix.txt.gz",
        {"class_column": "gender"},
        {"rows": 54_675, "samples": 22, "classes": {"F": 12, "M": 10}},
    ),
    (
        "GSE55235_series_matrix.txt.gz",
        {"class_column": "disease state"},
        {
            "classes": {
                "healthy control": 10,
                "rheumatoid arthritis": 10,
                OA: 9,
                "osteoarthritis": 1,
            }
        },
    ),
    (
        "GSE55457_series_matrix.txt.gz",
        {"class_column": "clinical status"},
        {
            "rows": 22_283,
            "classes": {"rheumatoid arthritis": 13, "normal control": 10, "osteoarthritis": 10},
        },
    ),
    ("GSE52778_series_matrix.txt", {}, {"rows": 0, "samples": 16}),
    ("GSE55235allDiff.csv", {}, {"kind": "test results", "genes": 13_237, "needs": []}),
    ("GSE183947_DESeq2_results.csv", {}, {"rows": 38_387, "gene_ids": "Ensembl ids"}),
    (
        "airway_rawcounts.csv",
        {"samples": "airway_metadata.csv", "class_column": "dex"},
        {"genes": 64_102, "scale": "counts", "classes": {"control": 4, "treated": 4}},
    ),
    (
        "airway_rawcounts.csv",
        {"samples": "airway_sample_table.csv", "class_column": "dex"},
        {"classes": {"trt": 4, "untrt": 4}},
    ),
    (
        "Leukemia_hgu95av2.gct",
        {"samples": "Leukemia.cls"},
        {"genes": 12_564, "classes": {"ALL": 24, "AML": 24}},
    ),
    ("Human_AFFY_HG_U95_MSigDB_7_0_final.chip", {}, {"kind": "platform", "rows": 41_986 + 4_708}),
    ("test_p100.gct", {}, {"rows": 96, "columns": 1 + 11 + 96, "samples": 96}),
    (
        "TCGA-A7-A0CE-01.htseq.counts",
        {"samples": "TCGA_BRCA_SAMPLEINFO.txt", "class_column": "primary tumor/normal"},
        {"genes": 60_488 - 5, "classes": {"primary tumor": 1}},
    ),
    ("GSM1228184_AMC_2.1_FPKM.txt.gz", {}, {"rows": 23_505, "samples": 1}),
    (
        "GSE50760_metadata.csv",
        {"class_column": "condition"},
        {"classes": {"CRC": 36, "normal": 18}},
    ),
    ("featureCounts_HBR_UHR.txt", {}, {"genes": 1_378, "samples": 6}),
    (
        "expression_data.xlsx",
        {},
        {"genes": 875, "scale": "linear", "classes": {"Healthy": 6, "Sick": 6}},
    ),
    ("h.all.v7.0.symbols.gmt", {}, {"rows": 50}),
    ("c2.cp.kegg.v7.5.1.symbols.gmt", {}, {"rows": 186}),
    ("hsa_kegg_gs.gmt", {}, {"rows": 39, "gene_ids": "Entrez ids"}),
    (
        "../knime/KICH_miRNA.table",
        {},
        {"rows": 91, "columns": 298, "classes": {"neg": 66, "pos": 25}, "needs": []},
    ),
    ("../knime/WDICountry.table", {}, {"rows": 265, "columns": 31, "samples": None}),
    ("../knime/test.table", {}, {"rows": 1, "columns": 2}),
]


@pytest.fixture
def directory(shared, monkeypatch):
    monkeypatch.chdir(shared / "data/formats")
    return shared / "data/formats"


def read_frame(path):
    return read_any_table(path.read_bytes(), path.name).frame


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    EXPECTED_INSPECTIONS,
    ids=[case[0] for case in EXPECTED_INSPECTIONS],
)
def test_inspection_matches_source_documentation(directory, name, settings, expected):
    actual = vars(inspect_file(name, settings))
    assert {key: actual[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("GPL96.txt.gz", (22_283, 1_288, 862)), ("GPL97.annot.gz", (22_645, 9_466, 754))],
)
def test_platforms_have_expected_unmapped_and_ambiguous_probes(directory, name, expected):
    genes = list(read_platform((directory / name).read_bytes(), name).values())
    assert (len(genes), genes.count(""), sum("///" in gene for gene in genes)) == expected


def test_knime_tables_have_expected_values(directory):
    kidney = read_frame(directory / "../knime/KICH_miRNA.table").set_index("Row ID")
    assert kidney.loc["TCGA-KM-8639-01", ["class", "hsa-miR-30b-5p"]].tolist() == [
        "neg",
        977.460725,
    ]
    assert kidney.loc["TCGA-KO-8415-11", "hsa-miR-140-5p"] == 64.330909
    countries = read_frame(directory / "../knime/WDICountry.table").set_index("Row ID")
    assert countries.isna().sum().sum() == 2_993
    assert countries.loc["Row0", "Latest trade data"] == 2018
    assert countries.loc[["Row41", "Row243"], "Short Name"].tolist() == ["Côte d'Ivoire", "Türkiye"]
    assert countries.loc["Row170", "2-alpha code"] == "NA"
    assert read_frame(directory / "../knime/test.table").to_numpy().tolist() == [["Row0", "foo", 1]]


def test_series_values_match_an_independent_reader(shared, directory):
    series = read_frame(directory / "GSE55235_series_matrix.txt.gz").set_index("sample")
    reference = read_frame(shared / "data/expression/GSE55235_rheumatoid.csv.gz").set_index(
        "sample"
    )
    assert series.loc[reference.index, "121_at"].tolist() == pytest.approx(
        reference["PAX8"].tolist(), 1e-4
    )


def test_mate_spreadsheet_provides_mirna_targets(directory):
    sets = read_gmt((directory / "../gene-sets/mate-groups.xlsx").read_bytes(), "groups.xlsx")
    assert len(sets.ids) == 721
    assert "HIF1A" in sets.members[sets.ids.index("HSA-MIR-20A-5P")]


STUDIES = {
    "series": {
        "data": "GSE55235_series_matrix.txt.gz",
        "platform": "GPL96.txt.gz",
        "class_column": "disease state",
        "positive": f"osteoarthritis,{OA}",
        "negative": "healthy*",
    },
    "data set": {
        "data": "GDS507.soft.gz",
        "platform": "GPL97.annot.gz",
        "class_column": "disease state",
        "positive": "RCC",
    },
    "GCT": {
        "data": "Leukemia_hgu95av2.gct",
        "samples": "Leukemia.cls",
        "platform": "Human_AFFY_HG_U95_MSigDB_7_0_final.chip",
        "positive": "AML",
    },
}


@pytest.mark.parametrize(
    ("study", "counts"), [("series", (20, 12_756)), ("data set", (17, 8_586)), ("GCT", (48, 8_682))]
)
def test_microarray_files_load_as_data_sets(directory, project, study, counts):
    project.write_workflow({"read": {"use": "read-data", "forward": True}}, {"data": "read.data"})
    parameters = {name.replace("data", "path"): value for name, value in STUDIES[study].items()}
    data = project.run(**parameters, gene_names=HGNC).outputs["data"]
    assert data.expression.values.shape == counts
