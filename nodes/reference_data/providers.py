"""Downloads each provider's files and converts them to the one file that is stored.

Every download is parsed first, so a file in an unexpected format never enters the store.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from cogloom.engine.errors import DownloadError
from cogloom.nodes.formats.archives import open_zip
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.gene_set_files import read_gmt, serialize_gmt
from cogloom.nodes.formats.interaction_exports import MIN_SCORE, read_export, read_export_stream
from cogloom.nodes.formats.readers import NULL_REPORTER, read_gene_names
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.genes.names import GeneNames
from cogloom.nodes.genes.values import GeneSets
from cogloom.nodes.reference_data.gene_names import load_gene_names
from cogloom.nodes.reference_data.http_client import HttpClient
from cogloom.nodes.reference_data.sources import HUMAN, MOUSE, Source, Species
from cogloom.nodes.reference_data.store import Release
from cogloom.nodes.tables.columns import find_column, get_text_column

_BIOGRID = "https://downloads.thebiogrid.org/Download/BioGRID"
_STRING, _STRING_RELEASE = "https://stringdb-downloads.org/download", "12.5"
_KEGG = "https://rest.kegg.jp"
_REACTOME, _REACTOME_ARCHIVE = "https://reactome.org", "https://download.reactome.org"
_WIKIPATHWAYS = "https://data.wikipathways.org"
_MSIGDB, _MSIGDB_RELEASE = "https://data.broadinstitute.org/gsea-msigdb/msigdb/release", "2026.1"
_MIRTARBASE, _MIRTARBASE_RELEASE = "https://awi.cuhk.edu.cn/miRTarBase/downloads/files", "10.0"
VERSION_PATTERN = r"[0-9]+(?:\.[0-9]+)+"


def make_format_error(subject: str) -> DownloadError:
    remedy = "The provider may have changed its files. Update Cogloom, or name a local file."
    return DownloadError(f"{subject} has an unexpected format. Nothing was stored.", remedy)


def _make_network_release(source: Source, label: str, endpoints: Sequence[Any]) -> Release:
    if not (edges := {tuple(sorted(edge)) for edge in zip(*endpoints, strict=True) if all(edge)}):
        raise make_format_error(f"{source.name}'s file")
    text = "".join(f"{first}\tpp\t{second}\n" for first, second in sorted(edges))
    return Release(label, f"{source.name}.sif", text.encode())


def download_biogrid(client: HttpClient, source: Source) -> Release:
    version = source.match_release(VERSION_PATTERN)
    directory = f"Release-Archive/BIOGRID-{version}" if version else "Latest-Release"
    name = f"BIOGRID-ORGANISM-{version or 'LATEST'}.tab3.zip"
    pattern = re.compile(rf"BIOGRID-ORGANISM-{source.species.file_name}-([\d.]+)\.tab3\.txt")
    with open_zip(client.download(f"{_BIOGRID}/{directory}/{name}"), name) as archive:
        for match in filter(None, map(pattern.fullmatch, archive.namelist())):
            with archive.open(match[0]) as stream:
                columns = read_export_stream(stream, match[0], 0, client.reporter) or []
            return _make_network_release(source, match[1], [genes.to_pylist() for genes in columns])
    raise make_format_error(name)


def download_string(client: HttpClient, source: Source) -> Release:
    version = source.match_release(VERSION_PATTERN) or _STRING_RELEASE

    def download_file(part: str) -> tuple[bytes, str]:
        name = f"{source.species.taxon_id}.protein.{part}.v{version}.txt.gz"
        return client.download(f"{_STRING}/protein.{part}.v{version}/{name}"), name

    symbols = read_gene_names(*download_file("info")).ids
    columns = read_export(*download_file("links"), MIN_SCORE, client.reporter) or []
    genes = [[symbols.get(protein, "") for protein in column.to_pylist()] for column in columns]
    return _make_network_release(source, version, genes)


def _make_gmt_release(source: Source, label: str, sets: GeneSets) -> Release:
    if not sets.ids:
        raise make_format_error(f"{source.name}'s file")
    return Release(label, f"{source.name}.gmt", serialize_gmt(sets))


def _query_kegg(client: HttpClient, query: str) -> list[list[str]]:
    lines = TextFile.from_bytes(client.download(f"{_KEGG}/{query}"), query).text.splitlines()
    rows = [line.replace("path:", "").split("\t") for line in lines if line.strip()]
    if any(len(row) < 2 for row in rows):
        raise make_format_error(f"KEGG's response to {query}")
    return rows


def fetch_kegg_symbols(client: HttpClient, species: Species) -> dict[str, str]:
    """Return symbols by ids such as hsa:7157. An entry is "SYMBOL, ALIAS; name", or only a name.

    In organisms other than human and mouse, a gene without a symbol goes by its id or locus tag.
    """
    rows = _query_kegg(client, f"list/{species.kegg_code}")
    names = {row[0]: re.split("[,;]", row[-1])[0].strip() for row in rows if ";" in row[-1]}
    tags = {row[0]: row[0].partition(":")[2] for row in rows if species not in (HUMAN, MOUSE)}
    return tags | {key: symbol for key, symbol in names.items() if " " not in symbol}


def download_kegg(client: HttpClient, source: Source) -> Release:
    rows = _query_kegg(client, f"list/pathway/{source.species.kegg_code}")
    titles = {row[0]: row[1].rpartition(" - ")[0] for row in rows}
    links = _query_kegg(client, f"link/{source.species.kegg_code}/pathway")
    symbols = fetch_kegg_symbols(client, source.species)
    members: dict[str, set[str]] = {}
    for pathway, gene, *_ in links:
        if gene in symbols:
            members.setdefault(pathway, set()).add(symbols[gene])
    ids = sorted(members)
    sets = GeneSets(ids, [titles.get(i) or i for i in ids], [sorted(members[i]) for i in ids])
    return _make_gmt_release(source, client.last_modified, sets)


def _download_gmt(client: HttpClient, url: str, gene_names: GeneNames | None = None) -> GeneSets:
    name = url.rpartition("/")[2]
    return read_gmt(client.download(url), name, gene_names=gene_names, reporter=NULL_REPORTER)


def _download_msigdb(client: HttpClient, source: Source, human: str, mouse: str) -> Release:
    """Download the collection `human` or `mouse`, according to the source's species."""
    collection, suffix = (human, "Hs") if source.species == HUMAN else (mouse, "Mm")
    label = source.match_release(rf"{VERSION_PATTERN}\.{suffix}") or f"{_MSIGDB_RELEASE}.{suffix}"
    sets = _download_gmt(client, f"{_MSIGDB}/{label}/{collection}.v{label}.symbols.gmt")
    return _make_gmt_release(source, label, sets)


download_hallmark = partial(_download_msigdb, human="h.all", mouse="mh.all")
download_go = partial(_download_msigdb, human="c5.go.bp", mouse="m5.go.bp")
download_go_mf = partial(_download_msigdb, human="c5.go.mf", mouse="m5.go.mf")
download_go_cc = partial(_download_msigdb, human="c5.go.cc", mouse="m5.go.cc")
download_mirdb = partial(_download_msigdb, human="c3.mir.mirdb", mouse="m3.mirdb")


def download_reactome(client: HttpClient, source: Source) -> Release:
    """Use MSigDB's copy for mouse, because Reactome's GMT file is human only."""
    if source.species != HUMAN:
        return _download_msigdb(client, source, "c2.cp.reactome", "m2.cp.reactome")
    current = ""
    # The archive may lack the current release, and the release number is only a label.
    with suppress(DownloadError):
        page = client.read_page(f"{_REACTOME}/ContentService/data/database/version").strip()
        current = page if page.isdecimal() else ""
    label = source.match_release("[0-9]{2,3}") or current
    url = f"{_REACTOME}/download/current" if label == current else f"{_REACTOME_ARCHIVE}/{label}"
    sets = _download_gmt(client, f"{url}/ReactomePathways.gmt.zip")
    return _make_gmt_release(source, label or client.last_modified, sets)


def find_wikipathways_file(
    client: HttpClient, source: Source, file_format: str, suffix: str
) -> tuple[str, str]:
    """Return the date and the URL of the requested release's file, or of the newest."""
    ending = f"{file_format}-{source.species.file_name}.{suffix}"
    date = source.match_release("[0-9]{8}")
    directory = f"{_WIKIPATHWAYS}/{date or 'current'}/{file_format}/"
    if not date:
        if not (
            files := client.list_files(directory, rf"wikipathways-\d{{8}}-{re.escape(ending)}")
        ):
            raise make_format_error(directory)
        date = files[-1].split("-")[1]
    return date, f"{directory}wikipathways-{date}-{ending}"


def download_wikipathways(client: HttpClient, source: Source) -> Release:
    """Download the GMT file, and map its Entrez ids to symbols."""
    date, url = find_wikipathways_file(client, source, "gmt", "gmt")
    return _make_gmt_release(
        source, date, _download_gmt(client, url, load_gene_names(client, source))
    )


def download_mirtarbase(client: HttpClient, source: Source) -> Release:
    name, headings = "miRTarBase_SE_WR.csv", ("miRNA", "Target Gene", "Support Type")
    version = source.match_release(VERSION_PATTERN) or _MIRTARBASE_RELEASE
    content = client.download(f"{_MIRTARBASE}/{version}/{name}")
    frame = read_table(content, name, decimal="point", reporter=NULL_REPORTER)
    columns = (get_text_column(frame, find_column(frame, heading)) for heading in headings)
    targets: dict[str, set[str]] = {}
    for mirna, gene, support in zip(*columns, strict=True):
        is_refuted = support.casefold().startswith("non-functional")
        if gene and mirna.casefold().startswith(f"{source.species.kegg_code}-") and not is_refuted:
            targets.setdefault(mirna, set()).add(gene)
    ids = sorted(targets)
    return _make_gmt_release(source, version, GeneSets(ids, ids, [sorted(targets[i]) for i in ids]))
