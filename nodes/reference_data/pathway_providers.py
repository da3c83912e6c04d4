"""Downloads of signed pathways, each converted to one edge table of gene symbols."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from cogloom.engine.errors import DownloadError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.delimited import read_table, serialize_table
from cogloom.nodes.formats.pathways.collection import read_pathways
from cogloom.nodes.formats.pathways.signor import read_signor
from cogloom.nodes.genes.pathways import Pathway, build_edge_table
from cogloom.nodes.reference_data.gene_names import load_gene_names
from cogloom.nodes.reference_data.http_client import HttpClient, NotFoundError
from cogloom.nodes.reference_data.providers import (
    VERSION_PATTERN,
    fetch_kegg_symbols,
    find_wikipathways_file,
    make_format_error,
)
from cogloom.nodes.reference_data.sources import Source
from cogloom.nodes.reference_data.store import Release

_PANTHER = "https://data.pantherdb.org/ftp/pathway/"
_SIGNOR = "https://signor.uniroma2.it/"
_KEGG = "https://rest.kegg.jp/"
# Maps with lower numbers are metabolic, and have no signed relations.
_FIRST_SIGNED_KEGG_MAP = 1500


def download_panther(client: HttpClient, source: Source) -> Release:
    """Download the diagrams of release 3.6 and the requested or current association table."""
    directory = f"{_PANTHER}{source.match_release(VERSION_PATTERN) or 'current_release'}/"
    diagrams = f"{_PANTHER}3.6/CD4.1/"
    table = _list_files(client, directory, r"SequenceAssociationPathway[\d.]+\.txt")[-1]
    urls = {name: diagrams + name for name in _list_files(client, diagrams, r"[\w%.,()+-]+\.xml")}
    files = _download_files(client, urls) | {table: client.download(directory + table)}
    collection = read_pathways(files, load_gene_names(client, source).get_symbol)
    return _make_release(source, re.findall(r"\d[\d.]*\d", table)[0], collection.pathways)


def download_wikipathways(client: HttpClient, source: Source) -> Release:
    date, url = find_wikipathways_file(client, source, "gpml", "zip")
    files = {url.rpartition("/")[2]: client.download(url)}
    collection = read_pathways(files, load_gene_names(client, source).get_symbol)
    return _make_release(source, date, collection.pathways)


def download_signor(client: HttpClient, source: Source) -> Release:
    queries = [
        "getPathwayData.php?relations",
        "getDataInternal.php?complexes=all",
        "getDataInternal.php?proteinFamilies=all",
    ]
    relations, *groups = (
        read_table(client.download(_SIGNOR + query), query, delimiter="\t") for query in queries
    )
    if any(table.shape[1] < 3 for table in groups):
        raise make_format_error("SIGNOR's table of complexes or families")
    date = client.last_modified
    pathways = read_signor(relations, groups, load_gene_names(client, source).get_symbol)
    return _make_release(source, date, pathways)


def download_kegg(client: HttpClient, source: Source) -> Release:
    code = source.species.kegg_code
    listing = client.download(f"{_KEGG}list/pathway/{code}").decode(errors="replace")
    numbers = re.findall(rf"^(?:path:)?{code}(\d{{5}})\t", listing, re.MULTILINE)
    maps = [code + number for number in numbers if int(number) >= _FIRST_SIGNED_KEGG_MAP]
    names = fetch_kegg_symbols(client, source.species)
    files = _download_files(client, {f"{name}.kgml": f"{_KEGG}get/{name}/kgml" for name in maps})
    collection = read_pathways(files, lambda entrez: names.get(f"{code}:{entrez}"))
    return _make_release(source, client.last_modified, collection.pathways)


def _list_files(client: HttpClient, directory_url: str, pattern: str) -> list[str]:
    if names := client.list_files(directory_url, pattern):
        return names
    raise make_format_error(directory_url)


def _download_files(client: HttpClient, urls: Mapping[str, str]) -> dict[str, bytes]:
    """Download files by name. A few that a provider lists but lacks are skipped with a warning."""
    files: dict[str, bytes] = {}
    for name, url in urls.items():
        with suppress(NotFoundError):
            files[name] = client.download(
                url, lambda fraction: client.reporter.progress((len(files) + fraction) / len(urls))
            )
    if missing := [name for name in urls if name not in files]:
        cause = f"the provider lacks {len(missing)} of {len(urls)} files: {format_list(missing, 4)}"
        if len(missing) > len(files):
            raise DownloadError(f"{cause}.", "Update Cogloom, or name a local directory.")
        client.reporter.warn(f"{cause}. They were skipped.")
    return files


def _make_release(source: Source, label: str, pathways: Sequence[Pathway]) -> Release:
    if not any(pathway.edges for pathway in pathways):
        raise make_format_error(f"{source.name}'s response")
    return Release(label, f"{source.name}.tsv", serialize_table(build_edge_table(pathways), "\t"))
