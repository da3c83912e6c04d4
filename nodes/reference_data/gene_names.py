"""Downloads of gene nomenclature, which also converts other providers' ids and old symbols."""

import re
from contextlib import suppress

from cogloom.nodes.formats.delimited import read_table, serialize_table
from cogloom.nodes.formats.gene_annotations import parse_gene_names
from cogloom.nodes.formats.readers import NULL_REPORTER, read_gene_names
from cogloom.nodes.genes.names import GeneNames
from cogloom.nodes.reference_data.catalogues import GENE_NAMES
from cogloom.nodes.reference_data.http_client import HttpClient, NotFoundError
from cogloom.nodes.reference_data.sources import HUMAN, Source
from cogloom.nodes.reference_data.store import Release
from cogloom.nodes.tables.columns import find_column

_STORAGE, _BUCKET = "https://storage.googleapis.com", "public-download-files"
_HGNC_CURRENT = f"{_STORAGE}/{_BUCKET}/hgnc/tsv/tsv/hgnc_complete_set.txt"
# HGNC keeps its quarterly files. Their dates are irregular, so they are read from the listing.
_HGNC_ARCHIVE = "hgnc/archive/archive/quarterly/tsv/hgnc_complete_set_"
_HGNC_LISTING = f"{_STORAGE}/storage/v1/b/{_BUCKET}/o?prefix={_HGNC_ARCHIVE}"
_HGNC_COLUMNS = ["symbol", "alias_symbol", "prev_symbol"]
_HGNC_COLUMNS += ["hgnc_id", "entrez_id", "ensembl_gene_id", "uniprot_ids"]
_NCBI_GENES = "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/Mammalia"
_DATE = r"\d{4}-\d\d-\d\d"


def _download_columns(client: HttpClient, url: str, columns: list[str]) -> bytes:
    name, content = url.rpartition("/")[2], client.download(url)
    frame = read_table(content, name, delimiter="\t", decimal="point", reporter=NULL_REPORTER)
    frame = frame.iloc[:, [find_column(frame, column) for column in columns]]
    parse_gene_names(frame, name)
    return serialize_table(frame, "\t")


def download_hgnc(client: HttpClient, source: Source) -> Release:
    """Download the requested or the newest quarterly file or, without one, the current file."""
    with suppress(NotFoundError):
        if date := source.match_release(_DATE) or _find_newest_quarter(client):
            url = f"{_STORAGE}/{_BUCKET}/{_HGNC_ARCHIVE}{date}.txt"
            return Release(date, "hgnc.tsv", _download_columns(client, url, _HGNC_COLUMNS))
    content = _download_columns(client, _HGNC_CURRENT, _HGNC_COLUMNS)
    return Release(client.last_modified, "hgnc.tsv", content)


def _find_newest_quarter(client: HttpClient) -> str:
    listing = client.read_page(_HGNC_LISTING)
    return str(max(re.findall(rf"hgnc_complete_set_({_DATE})\.txt", listing), default=""))


def download_ncbi_mouse(client: HttpClient, source: Source) -> Release:
    url = f"{_NCBI_GENES}/{source.species.file_name}.gene_info.gz"
    content = _download_columns(client, url, ["Symbol", "Synonyms", "GeneID", "dbXrefs"])
    return Release(client.last_modified, f"{source.name}.tsv", content)


def load_gene_names(client: HttpClient, source: Source) -> GeneNames:
    """Read the gene names that convert `source`, downloading them first if necessary.

    HGNC's release becomes part of the converted release's label, so that a pin restores both.
    """
    name = next(other.name for other in GENE_NAMES.sources if other.species == source.species)
    if date := re.match(_DATE, source.hgnc_release):
        name += f":{date[0]}"
    stored = GENE_NAMES.find_release(name) or GENE_NAMES.fetch_nearest_release(
        name, client.reporter
    )
    if source.species == HUMAN:
        client.hgnc_release = stored.release
    return read_gene_names(stored.path.read_bytes(), stored.path.name)
