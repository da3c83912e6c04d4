"""Pinned releases, resumed downloads and GEO's counts, against a loopback server."""

import gzip
import json
import shutil
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest

from cogloom.engine.errors import DownloadError
from cogloom.engine.model.catalogue import DataReference
from cogloom.engine.utils.hashing import compute_sha256
from cogloom.nodes.formats.readers import read_any_table
from cogloom.nodes.reference_data import store
from cogloom.nodes.reference_data.catalogues import GENE_SETS, GEO_DATA, NETWORKS
from cogloom.nodes.reference_data.pathway_catalogue import PATHWAYS

from helpers.data import RecordingReporter
from helpers.pathway_files import KGML, make_zip
from helpers.project import make_node
from helpers.providers import Response, serve_mock_providers

BIOGRID = "https://downloads.thebiogrid.org/Download/BioGRID"
GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
KEGG = "https://rest.kegg.jp"
STORAGE = "https://storage.googleapis.com"
HGNC_FILES = "hgnc/archive/archive/quarterly/tsv/hgnc_complete_set_"
MSIGDB = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/{0}/h.all.v{0}.symbols.gmt"
HALLMARK = MSIGDB.format("2026.1.Hs")
SERIES_URL = f"{GEO}/series/GSEnnn/GSE1/matrix/GSE1_series_matrix.txt.gz"
PLATFORM_URL = f"{GEO}/platforms/GPLnnn/GPL1/annot/GPL1.annot.gz"
SETS = "".join(f"SET{index:03}\tna\tTP53\tGENE{index:03}\n" for index in range(100)).encode()


@pytest.fixture
def providers(monkeypatch, tmp_path):
    with serve_mock_providers(monkeypatch, tmp_path) as mock:
        store.accept_terms_of("KEGG", "")
        yield mock


def fetch_text(catalogue, name, reporter=None):
    return catalogue.fetch_release(name, reporter or RecordingReporter()).path.read_text()


def publish_biogrid(providers, version, gene):
    header = "#BioGRID Interaction ID\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B"
    name = f"BIOGRID-ORGANISM-Homo_sapiens-{version}.tab3.txt"
    content = make_zip({name: f"{header}\n1\tTP53\t{gene}\n"})
    providers.add_responses(f"{BIOGRID}/Latest-Release/BIOGRID-ORGANISM-LATEST.tab3.zip", content)
    archive = f"{BIOGRID}/Release-Archive/BIOGRID-{version}"
    providers.add_responses(f"{archive}/BIOGRID-ORGANISM-{version}.tab3.zip", content)


def publish_reactome(providers, version, gene):
    content = make_zip({"ReactomePathways.gmt": f"Synthetic\tR-HSA-1\tTP53\t{gene}\ttat\n"})
    providers.add_responses("https://reactome.org/ContentService/data/database/version", version)
    for directory in ("reactome.org/download/current", f"download.reactome.org/{version}"):
        providers.add_responses(f"https://{directory}/ReactomePathways.gmt.zip", content)


def publish_hgnc(providers, date, symbol):
    listing = json.dumps({"items": [{"name": f"{HGNC_FILES}{date}.txt"}]})
    url = f"{STORAGE}/storage/v1/b/public-download-files/o?prefix={HGNC_FILES}"
    providers.add_responses(url, listing)
    providers.add_responses(
        f"{STORAGE}/public-download-files/{HGNC_FILES}{date}.txt",
        "hgnc_id\tsymbol\tentrez_id\tuniprot_ids\talias_symbol\tprev_symbol\tensembl_gene_id\n"
        f"HGNC:1\tTP53\t7157\t\tp53\t\t\nHGNC:2\t{symbol}\t2\t\t\tOLD1\t\n",
    )


def publish_wikipathways(providers, date, gene):
    """The pathway stays the same, but HGNC renames one of its genes."""
    publish_hgnc(providers, f"{date[:4]}-01-06", gene)
    name = f"wikipathways-{date}-gmt-Homo_sapiens.gmt"
    providers.add_responses("https://data.wikipathways.org/current/gmt/", f'<a href="./{name}">')
    content = f"Synthetic%WikiPathways_{date}%WP1%Homo sapiens\tna\t2\t7157\n"
    for directory in ("current", date):
        providers.add_responses(f"https://data.wikipathways.org/{directory}/gmt/{name}", content)


def publish_kegg(providers, gene, code="hsa", headers=()):
    for query, text in {
        f"list/pathway/{code}": f"{code}04999\tSynthetic - A species\n",
        f"link/{code}/pathway": f"path:{code}04999\t{code}:1\npath:{code}04999\t{code}:b2\n",
        f"list/{code}": f"{code}:1\tCDS\t1\t{gene}; x\n{code}:b2\tCDS\t1\tunknown protein\n",
    }.items():
        providers.add_responses(f"{KEGG}/{query}", Response(text.encode(), headers=headers))


def pack_and_empty_store(project, reader, name):
    project.write_workflow({"read": make_node(reader, path=name)})
    assert project.run_cli("run", "flow.json", "--out", "first")[0] == 0
    assert project.run_cli("pack", "flow.json", "-o", "flow.cogloom")[0] == 0
    shutil.rmtree(store.get_store_directory())
    store.accept_terms_of("KEGG", "")


def read_references(directory):
    return json.loads((directory / "run.json").read_text())["references"]


@pytest.mark.parametrize(
    ("name", "publish", "old", "new"),
    [
        ("biogrid", publish_biogrid, "4.4.240", "5.0.251"),
        ("reactome", publish_reactome, "95", "96"),
        ("wikipathways", publish_wikipathways, "20250110", "20260110"),
    ],
)
def test_bundle_runs_with_an_empty_store_after_a_newer_release(
    providers, project, name, publish, old, new
):
    catalogue, reader = (
        (NETWORKS, "NetworkReader") if name == "biogrid" else (GENE_SETS, "GmtReader")
    )
    publish(providers, old, "MDM2")
    pack_and_empty_store(project, reader, name)
    publish(providers, new, "ATM")
    status, output = project.run_cli("run", "flow.cogloom", "--out", "out")
    assert status == 0, output
    assert read_references(project.output_directory) == read_references(project.directory / "first")
    assert project.run_cli("verify", "first")[0] == 0
    # The pinned release does not become the one that other runs use.
    assert catalogue.find_release(name) is None
    assert "ATM" in fetch_text(catalogue, name)


def test_release_without_an_archive_is_accepted_by_its_digest(providers, project):
    publish_kegg(providers, "TP53", headers=(("Last-Modified", "Wed, 01 Jan 2025 00:00:00 GMT"),))
    pack_and_empty_store(project, "GmtReader", "kegg")
    publish_kegg(providers, "TP53")
    assert project.run_cli("run", "flow.cogloom", "--out", "out")[0] == 0
    assert read_references(project.output_directory)[0]["release"] == "2025-01-01"


def test_changed_release_without_an_archive_needs_the_flag(providers, project):
    publish_kegg(providers, "TP53")
    pack_and_empty_store(project, "GmtReader", "kegg")
    publish_kegg(providers, "ATM")
    command, flag = ("run", "flow.cogloom", "--out", "out"), "--accept-changed-references"
    status, output = project.run_cli(*command)
    assert status == 1
    assert flag in output
    assert project.run_cli(*command, flag)[0] == 0
    assert read_references(project.output_directory) != read_references(project.directory / "first")


def test_pin_of_a_compressed_file_from_the_first_release_is_accepted(providers):
    publish_biogrid(providers, "4.4.240", "MDM2")
    digest = compute_sha256(gzip.compress(b"MDM2\tpp\tTP53\n", 6, mtime=0))
    pin = DataReference("NetworkReader", "biogrid", "4.4.240", digest)
    stored = NETWORKS.fetch_pinned_release(pin, RecordingReporter(), accept_changed=False)
    assert compute_sha256(stored.path.read_bytes()) == digest


def test_release_label_selects_the_address_only_if_it_is_a_version(providers):
    providers.add_responses(MSIGDB.format("2024.1.Hs"), SETS)
    providers.add_responses(HALLMARK, SETS + b"NEW\tna\tATM\n")
    assert "NEW" not in fetch_text(GENE_SETS, "hallmark:2024.1.Hs")
    providers.requested_urls.clear()
    with pytest.raises(DownloadError, match=r"2026\.1\.Hs"):
        fetch_text(GENE_SETS, "hallmark:../other")
    assert providers.requested_urls == [HALLMARK]


@pytest.mark.parametrize("is_next_command", [False, True])
def test_download_cut_at_90_percent_fetches_only_the_rest(providers, is_next_command):
    failures = [Response(status=503)] * 3 * is_next_command
    providers.add_responses(
        HALLMARK, Response(SETS, drop_after=len(SETS) * 9 // 10), *failures, SETS
    )
    if is_next_command:
        with pytest.raises(DownloadError):
            fetch_text(GENE_SETS, "hallmark")
    assert fetch_text(GENE_SETS, "hallmark").count("TP53") == 100
    assert providers.sent_byte_counts[-1] == len(SETS) // 10
    assert sum(providers.sent_byte_counts) == len(SETS)
    assert not any((store.get_store_directory() / ".partial").iterdir())


def test_file_that_changes_during_a_download_is_not_spliced(providers):
    old = Response(SETS, headers=(("ETag", '"1"'),), drop_after=1000)
    new = Response(SETS.replace(b"TP53", b"MDM2"), headers=(("ETag", '"2"'),))
    providers.add_responses(HALLMARK, old, new)
    assert fetch_text(GENE_SETS, "hallmark").count("MDM2") == 100


def make_series(rows=""):
    return (
        '!Series_platform_id\t"GPL1"\n!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
        '!Sample_characteristics_ch1\t"state: case"\t"state: control"\t"state: case"\n'
        f'!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\n{rows}'
        "!series_matrix_table_end\n"
    )


def make_platform(organism):
    return (
        f"^Annotation\n!Annotation_platform_organism = {organism}\n!platform_table_begin\n"
        "ID\tGene symbol\n1_at\tOLD1\n2_at\tTP53\n!platform_table_end\n"
    )


def fetch_study(reporter=None):
    return read_any_table(fetch_text(GEO_DATA, "GSE1", reporter).encode(), "GSE1")


@pytest.mark.parametrize(("organism", "symbol"), [("Homo sapiens", "NEW1"), ("Sus scrofa", "OLD1")])
def test_series_is_kept_when_its_platform_fails_and_gets_current_symbols(
    providers, organism, symbol
):
    publish_hgnc(providers, "2026-01-06", "NEW1")
    providers.add_responses(SERIES_URL, make_series("1_at\t1\t2\t3\n2_at\t4\t5\t6\n"))
    providers.add_responses(PLATFORM_URL, *[Response(status=503)] * 4, make_platform(organism))
    with pytest.raises(DownloadError, match="GPL1"):
        fetch_study()
    assert fetch_study().symbols == {"1_at": symbol, "2_at": "TP53"}
    assert providers.requested_urls.count(SERIES_URL) == 1


def test_rna_seq_series_gets_ncbi_counts(providers):
    publish_hgnc(providers, "2026-01-06", "NEW1")
    providers.add_responses(SERIES_URL, make_series())
    counts = "GeneID\tGSM2\tGSM1\tGSM9\n2\t5\t0\t1\n7\t8\t9\t1\n"
    annotation = 'GeneID\tSymbol\tDescription\n2\tOLD1\t5" end\n7\tLOC7\tx\n'
    for path, text in {
        "GSEnnn/GSE1_raw_counts_GRCh38.p13_NCBI": counts,
        "annot/Human.GRCh38.p13.annot": annotation,
    }.items():
        providers.add_responses(f"{GEO}/rnaseq_counts/{path}.tsv.gz", gzip.compress(text.encode()))
    reporter = RecordingReporter()
    table = fetch_study(reporter)
    assert table.frame.to_numpy().tolist() == [["GSM1", "case", 0, 9], ["GSM2", "control", 5, 8]]
    assert table.symbols == {"2": "NEW1", "7": "LOC7"}
    assert "GSM3" in reporter.warnings


def test_one_missing_kgml_is_skipped(providers):
    publish_kegg(providers, "TP53")
    providers.add_responses(f"{KEGG}/list/pathway/hsa", "hsa04998\tMissing\nhsa04999\tSynthetic\n")
    providers.add_responses(f"{KEGG}/get/hsa04999/kgml", KGML)
    reporter = RecordingReporter()
    assert "hsa04999" in fetch_text(PATHWAYS, "kegg", reporter)
    assert "hsa04998" in reporter.warnings


@pytest.mark.parametrize(("name", "code"), [("kegg-rat", "rno"), ("kegg-eco", "eco")])
def test_kegg_has_other_organisms(providers, name, code):
    publish_kegg(providers, "Tp53", code)
    assert fetch_text(GENE_SETS, name) == f"{code}04999\tSynthetic\tTp53\tb2\n"


@pytest.mark.parametrize(("name", "taxon"), [("string-zebrafish", 7955), ("string-9823", 9823)])
def test_string_has_other_organisms(providers, name, taxon):
    for part, text in {
        "info": f"#string_protein_id\tpreferred_name\n{taxon}.A\ttp53\n{taxon}.B\tmdm2\n",
        "links": f"protein1 protein2 combined_score\n{taxon}.A {taxon}.B 999\n",
    }.items():
        file = f"protein.{part}.v12.5/{taxon}.protein.{part}.v12.5.txt.gz"
        providers.add_responses(f"https://stringdb-downloads.org/download/{file}", text)
    assert fetch_text(NETWORKS, name) == "mdm2\tpp\ttp53\n"


def write_loopback_certificate(path):
    """Write a self-signed certificate and its key."""
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=loopback"), timedelta(days=1)
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(addresses, critical=False).sign(key, hashes.SHA256())
    pem, key_format = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    key_bytes = key.private_bytes(pem, key_format, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + key_bytes)


def test_system_certificates_are_trusted(monkeypatch, tmp_path):
    write_loopback_certificate(certificate := tmp_path / "loopback.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with serve_mock_providers(monkeypatch, tmp_path, context) as providers:
        providers.add_responses(HALLMARK, SETS)
        with pytest.raises(DownloadError, match="TLS"):
            fetch_text(GENE_SETS, "hallmark")
        # OpenSSL's variable stands in for the system's store. `requests` alone ignores it.
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "TP53" in fetch_text(GENE_SETS, "hallmark")
