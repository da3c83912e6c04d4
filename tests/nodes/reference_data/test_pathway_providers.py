import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.formats.pathways.collection import read_pathways
from cogloom.nodes.reference_data import store
from cogloom.nodes.reference_data.pathway_catalogue import PATHWAYS

from helpers.data import RecordingReporter
from helpers.pathway_files import ASSOCIATIONS, EXPECTED, GENES, GPML, KGML, SBML, make_zip
from helpers.providers import serve_mock_providers

PANTHER = "https://data.pantherdb.org/ftp/pathway/"
WIKIPATHWAYS = "https://data.wikipathways.org/current/gpml/"
WIKIPATHWAYS_ZIP = "wikipathways-20260110-gpml-Homo_sapiens.zip"
SIGNOR = "https://signor.uniroma2.it/"
RELATIONS = """pathway_id,pathway_name,entitya,typea,ida,entityb,typeb,idb,effect
SIGNOR-X,Synthetic,PI3K,protein,P42336,PIP3,smallmolecule,CHEBI:16618,up-regulates quantity
SIGNOR-X,Synthetic,PIP3,smallmolecule,CHEBI:16618,AKT,proteinfamily,SIGNOR-PF24,up-regulates
SIGNOR-X,Synthetic,Akt pair,complex,SIGNOR-C1,MDM2,protein,Q00987,up-regulates activity
SIGNOR-X,Synthetic,MDM2,protein,Q00987,p53,protein,P04637-2,down-regulates quantity
SIGNOR-X,Synthetic,PI3K,protein,P42336,MDM2,protein,Q00987,form complex
SIGNOR-X,Synthetic,p53,protein,P04637,Apoptosis,phenotype,SIGNOR-PH2,up-regulates
""".replace(",", "\t")
RESPONSES = {
    "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt": (
        "hgnc_id\tsymbol\tentrez_id\tuniprot_ids\talias_symbol\tprev_symbol\tensembl_gene_id\n"
        + "".join(f"HGNC:{e}\t{gene}\t{e}\t{u}\t\t\t\n" for gene, (e, u) in GENES.items())
    ),
    f"{PANTHER}current_release/": '<html><a href="SequenceAssociationPathway3.6.8.txt">',
    f"{PANTHER}current_release/SequenceAssociationPathway3.6.8.txt": ASSOCIATIONS,
    f"{PANTHER}3.6/CD4.1/": '<html><a href="Synthetic_(long_name).xml">Synthetic_(lo..&gt;</a>',
    f"{PANTHER}3.6/CD4.1/Synthetic_(long_name).xml": SBML,
    WIKIPATHWAYS: f'<html><a href="./{WIKIPATHWAYS_ZIP}">',
    WIKIPATHWAYS + WIKIPATHWAYS_ZIP: make_zip({"Hs_Synthetic_WP9999_1.gpml": GPML}),
    f"{SIGNOR}getPathwayData.php?relations": RELATIONS,
    f"{SIGNOR}getDataInternal.php?complexes=all": (
        "SIG_ID\tNAME\tCOMPONENTS\nSIGNOR-C1\tx\tSIGNOR-PF24\n"
    ),
    f"{SIGNOR}getDataInternal.php?proteinFamilies=all": (
        "SIG_ID\tNAME\tCOMPONENTS\nSIGNOR-PF24\tAKT\tP31749,or,P31751\n"
    ),
    "https://rest.kegg.jp/list/pathway/hsa": "hsa00010\tGlycolysis\nhsa04999\tSynthetic\n",
    "https://rest.kegg.jp/list/hsa": "".join(
        f"hsa:{entrez}\tCDS\t1:1..9\t{gene}; a gene\n" for gene, (entrez, _) in GENES.items()
    ),
    "https://rest.kegg.jp/get/hsa04999/kgml": KGML,
}


@pytest.fixture
def providers(monkeypatch, tmp_path):
    with serve_mock_providers(monkeypatch, tmp_path) as server:
        for url, response in RESPONSES.items():
            server.add_responses(url, response)
        yield server


@pytest.mark.parametrize(
    ("name", "pathway_id"),
    [
        ("panther", "P99999"),
        ("wikipathways", "WP9999"),
        ("signor", "SIGNOR-X"),
        ("kegg", "hsa04999"),
    ],
)
def test_download_is_stored_as_an_edge_table_of_symbols(providers, name, pathway_id):
    store.accept_terms_of("KEGG", "")
    file = PATHWAYS.fetch_release(name, RecordingReporter()).path
    assert read_pathways({file.name: file.read_bytes()}).pathways == [
        (pathway_id, "Synthetic", *EXPECTED)
    ]
    assert PATHWAYS.find_release(name).path == file


def test_kegg_is_not_requested_before_its_terms_are_accepted(providers):
    with pytest.raises(InputError, match="pathways=wikipathways"):
        PATHWAYS.fetch_release("kegg", RecordingReporter())
    assert providers.requested_urls == []


@pytest.mark.parametrize(
    ("name", "url", "response"),
    [
        ("panther", f"{PANTHER}3.6/CD4.1/", "<html>Moved</html>"),
        ("wikipathways", WIKIPATHWAYS + WIKIPATHWAYS_ZIP, make_zip({"a.gpml": GPML[:-40]})),
        ("signor", f"{SIGNOR}getPathwayData.php?relations", RELATIONS.replace("-regulates", "")),
    ],
    ids=lambda value: value if value in ("panther", "wikipathways", "signor") else "",
)
def test_unexpected_response_is_not_stored(providers, name, url, response):
    providers.add_responses(url, response)
    with pytest.raises(InputError):
        PATHWAYS.fetch_release(name, RecordingReporter())
    assert PATHWAYS.find_release(name) is None
