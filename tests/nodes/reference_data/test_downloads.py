"""Reference data by name, against a loopback server that holds synthetic files."""

import gzip
import json
from itertools import pairwise

import numpy as np
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.formats.readers import read_gene_names
from cogloom.nodes.reference_data import http_client, store
from cogloom.nodes.reference_data.catalogues import GENE_NAMES, GENE_SETS, GEO_DATA, NETWORKS

from helpers.data import RecordingReporter, simulate_small_study, write_study
from helpers.files import DATA_SET, PLATFORM, read_content
from helpers.pathway_files import make_zip
from helpers.providers import Response, serve_mock_providers

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
STRING = "https://stringdb-downloads.org/download/protein.{0}.v12.5/9606.protein.{0}.v12.5.txt.gz"
BIOGRID = (
    "https://downloads.thebiogrid.org/Download/BioGRID/Latest-Release/"
    "BIOGRID-ORGANISM-LATEST.tab3.zip"
)
MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2026.1.{1}/{0}.v2026.1.{1}"
HALLMARK = MSIGDB.format("h.all", "Hs") + ".symbols.gmt"
WIKIPATHWAYS = "https://data.wikipathways.org/current/gmt/"
MIRTARBASE = "https://awi.cuhk.edu.cn/miRTarBase/downloads/files/10.0"
ONE_SET = "FIRST\thttp://example.org\tMDM2\tTP53\n"


def make_biogrid_zip(pairs, species="Homo_sapiens"):
    header = "#BioGRID Interaction ID\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B\n"
    rows = "".join(f"{number}\t{a}\t{b}\n" for number, (a, b) in enumerate(pairs))
    return make_zip({f"BIOGRID-ORGANISM-{species}-4.4.240.tab3.txt": header + rows})


RESPONSES = {
    BIOGRID: make_biogrid_zip([("TP53", "MDM2"), ("MDM2", "TP53")]),
    STRING.format("info"): "#string_protein_id\tpreferred_name\n"
    "9606.ENSP1\tTP53\n9606.ENSP2\tMDM2\n9606.ENSP3\tATM\n",
    STRING.format("links"): "protein1 protein2 combined_score\n"
    "9606.ENSP1 9606.ENSP2 999\n9606.ENSP1 9606.ENSP3 400\n",
    HALLMARK: ONE_SET,
    MSIGDB.format("mh.all", "Mm") + ".symbols.gmt": ONE_SET,
    MSIGDB.format("c5.go.bp", "Hs") + ".symbols.gmt": ONE_SET,
    MSIGDB.format("c5.go.mf", "Hs") + ".symbols.gmt": ONE_SET,
    MSIGDB.format("m5.go.cc", "Mm") + ".symbols.gmt": ONE_SET,
    MSIGDB.format("c3.mir.mirdb", "Hs") + ".symbols.gmt": ONE_SET,
    "https://reactome.org/download/current/ReactomePathways.gmt.zip": make_zip(
        {"ReactomePathways.gmt": "Synthetic\tR-HSA-1\tMDM2\tTP53\n"}
    ),
    WIKIPATHWAYS: '<html><a href="./wikipathways-20260110-gmt-Homo_sapiens.gmt">',
    f"{WIKIPATHWAYS}wikipathways-20260110-gmt-Homo_sapiens.gmt": (
        "Synthetic%WikiPathways_20260110%WP1%Homo sapiens\thttp://example.org\t4193\t7157\n"
    ),
    "https://rest.kegg.jp/list/pathway/hsa": "hsa04999\tSynthetic - Homo sapiens (human)\n",
    "https://rest.kegg.jp/link/hsa/pathway": "path:hsa04999\thsa:7157\npath:hsa04999\thsa:4193\n",
    "https://rest.kegg.jp/list/hsa": "hsa:7157\tCDS\t17\tTP53, P53; x\nhsa:4193\tCDS\t12\tMDM2; x",
    f"{MIRTARBASE}/miRTarBase_SE_WR.csv": (
        "miRNA,Target Gene,Support Type\nhsa-miR-1,TP53,Functional MTI\n"
        "hsa-miR-1,MDM2,Functional MTI\nhsa-miR-1,ATM,Non-Functional MTI\n"
        "mmu-miR-1,Atm,Functional MTI\n"
    ),
    "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt": (
        "hgnc_id\tsymbol\tentrez_id\tuniprot_ids\talias_symbol\tprev_symbol\tensembl_gene_id\n"
        "HGNC:1\tTP53\t7157\tP04637\tp53\t\t\nHGNC:2\tMDM2\t4193\tQ00987\t\t\t\n"
    ),
    "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia/Mus_musculus.gene_info.gz": (
        gzip.compress(b"#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n10090\t22059\tTrp53\tp53\t-\n")
    ),
}


@pytest.fixture
def providers(monkeypatch, tmp_path):
    with serve_mock_providers(monkeypatch, tmp_path) as mock:
        for url, response in RESPONSES.items():
            mock.add_responses(url, response)
        yield mock


def fetch_file(catalogue, name):
    file = catalogue.fetch_release(name, RecordingReporter()).path
    return file.read_bytes(), file.name


@pytest.mark.parametrize("name", ["biogrid", "string"])
def test_network_is_stored_as_filtered_symbol_pairs(providers, name):
    assert read_network(*fetch_file(NETWORKS, name)).genes == ["MDM2", "TP53"]


@pytest.mark.parametrize(
    "name",
    [
        "kegg",
        "reactome",
        "go",
        "go-mf",
        "go-cc-mouse",
        "wikipathways",
        "hallmark",
        "hallmark-mouse",
        "mirtarbase",
        "mirdb",
    ],
)
def test_gene_sets_are_stored_as_symbols(providers, name):
    store.accept_terms_of("KEGG", "")
    store.accept_terms_of("miRTarBase", "")
    assert [*map(sorted, read_gmt(*fetch_file(GENE_SETS, name)).members)] == [["MDM2", "TP53"]]


@pytest.mark.parametrize(("name", "symbol"), [("hgnc", "TP53"), ("ncbi-mouse", "Trp53")])
def test_gene_names_map_alias_to_symbol(providers, name, symbol):
    assert read_gene_names(*fetch_file(GENE_NAMES, name)).get_symbol("p53") == symbol


def test_platform_falls_back_to_submitter_table(providers):
    query = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc=GPL1&form=text&view=full"
    providers.add_responses(f"{GEO}/datasets/GDSnnn/GDS1/soft/GDS1.soft.gz", DATA_SET)
    providers.add_responses(query, PLATFORM)
    assert read_content(*fetch_file(GEO_DATA, "gds1")).symbols["2_at"] == "A /// B"


def test_multi_platform_series_error_lists_its_parts(providers):
    page = (
        '<html><a href="GSE1-GPL1_series_matrix.txt.gz"><a href="GSE1-GPL2_series_matrix.txt.gz">'
    )
    providers.add_responses(f"{GEO}/series/GSEnnn/GSE1/matrix/", page)
    with pytest.raises(InputError, match="GSE1-GPL1, GSE1-GPL2"):
        fetch_file(GEO_DATA, "GSE1")


def serve_simulated_study(providers):
    study = simulate_small_study()
    table, network = study.table.set_index("sample"), study.network
    values = table.drop(columns="class").T.round(4)
    ids = [f"GSM{number}" for number in range(len(table))]
    probes = [f"{number}_at" for number in range(len(values))]
    series = [
        "!Series_platform_id\tGPL1",
        "\t".join(["!Sample_geo_accession", *ids]),
        "\t".join(["!Sample_characteristics_ch1", *("state: " + table["class"])]),
        "!series_matrix_table_begin",
        values.set_axis(probes).to_csv(sep="\t", header=ids, index_label="ID_REF").strip(),
        "!series_matrix_table_end",
    ]
    platform = ["^Annotation", "!platform_table_begin", "ID\tGene symbol"]
    platform += [*map("\t".join, zip(probes, values.index, strict=True)), "!platform_table_end"]
    for url, lines in {
        f"{GEO}/series/GSE4nnn/GSE4000/matrix/GSE4000_series_matrix.txt.gz": series,
        f"{GEO}/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz": platform,
    }.items():
        providers.add_responses(url, gzip.compress("\n".join(lines).encode()))
    sources = np.repeat(network.genes, np.diff(network.starts))
    partners = np.take(network.genes, network.neighbours)
    providers.add_responses(BIOGRID, make_biogrid_zip(zip(sources, partners, strict=True)))


def test_cognet_runs_from_an_accession(providers, project):
    serve_simulated_study(providers)
    providers.add_responses(HALLMARK, write_study(project)["gene_sets"].read_bytes())
    parameters = ["data=GSE4000", "class_column=state", "gene_sets=hallmark", "splits=3", "top=2"]
    command = ["run", "cognet", "--out", "out", *(f"--set={setting}" for setting in parameters)]
    status, output = project.run_cli(*command)
    assert status == 0, output
    assert "planted" in project.read_table("pathways.csv")["pathway_name"][0]
    references = json.loads((project.output_directory / "run.json").read_text())["references"]
    releases = {entry["name"]: entry["release"] for entry in references if entry["digest"]}
    assert releases.keys() == {"GSE4000", "biogrid", "hallmark"}
    assert releases["biogrid"] == "4.4.240"

    providers.requested_urls.clear()
    assert project.run_cli(*command)[0] == 0
    assert providers.requested_urls == []


def test_run_on_local_files_sends_no_request(providers, project):
    parameters = write_study(project)
    assert (
        project.run_cli("run", "cognet", *(f"--set={k}={v}" for k, v in parameters.items()))[0] == 0
    )
    assert providers.requested_urls == []


FAILURES = {
    "dropped connection": Response(ONE_SET.encode(), drop_after=20, supports_ranges=False),
    "error page": Response(b"<!DOCTYPE html><html>Down for maintenance</html>"),
    "server error": Response(status=503),
    "rate limit": Response(status=429, headers=(("Retry-After", "0"),)),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_transient_error_is_retried_and_persistent_error_stores_nothing(
    providers, project, failure
):
    providers.add_responses(HALLMARK, FAILURES[failure])
    status, output = project.run_cli("data", "get", "hallmark")
    assert (status, GENE_SETS.find_release("hallmark")) == (1, None)
    assert f"cannot download {HALLMARK}" in " ".join(output.split())

    providers.add_responses(HALLMARK, FAILURES[failure], ONE_SET)
    assert project.run_cli("data", "get", "hallmark")[0] == 0
    assert GENE_SETS.find_release("hallmark").path.read_text().endswith("MDM2\tTP53\n")


def test_requests_respect_rate_limit_and_retry_after(providers, monkeypatch):
    monkeypatch.setattr(http_client, "REQUEST_INTERVAL_SECONDS", 0.1)
    rate_limited = Response(status=429, headers=(("Retry-After", "1"),))
    providers.add_responses(HALLMARK, rate_limited, Response(status=500), ONE_SET)
    fetch_file(GENE_SETS, "hallmark")
    retry_after_delay, default_delay = (
        later - earlier for earlier, later in pairwise(providers.request_times)
    )
    assert retry_after_delay >= 1
    assert default_delay >= 0.1


def test_kegg_requires_accepted_terms_and_suggests_alternative(providers, project):
    status, output = project.run_cli("data", "get", "kegg")
    assert (status, providers.requested_urls) == (1, [])
    assert "gene_sets=reactome" in output
    assert project.run_cli("data", "get", "kegg", "--accept-terms")[0] == 0
    assert GENE_SETS.find_release("kegg")


def test_stored_release_is_kept_until_removed(providers, project):
    first = GENE_SETS.fetch_release("hallmark", RecordingReporter())
    providers.add_responses(HALLMARK, ONE_SET.replace("MDM2", "ATM"))
    project.run_cli("data", "get", "hallmark")
    assert GENE_SETS.find_release("hallmark") == first

    project.run_cli("data", "get", "hallmark", "--update")
    assert "ATM" in GENE_SETS.find_release("hallmark").path.read_text()
    assert GENE_SETS.find_release(f"hallmark:{first.release}") == first

    assert (
        project.run_cli("data", "list")[0] == project.run_cli("data", "remove", "hallmark")[0] == 0
    )
    assert GENE_SETS.find_release("hallmark") is None


def test_modified_stored_file_is_rejected(providers):
    GENE_SETS.fetch_release("hallmark", RecordingReporter()).path.write_text("OTHER\tna\tATM\n")
    with pytest.raises(InputError, match="does not match the digest"):
        GENE_SETS.find_release("hallmark")
