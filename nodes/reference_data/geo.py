"""Downloads from GEO by accession. A study and its platform are stored as one file."""

import re
from collections.abc import Mapping
from contextlib import suppress

from cogloom.engine.errors import DownloadError, InputError
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.gene_annotations import GENE_SEPARATOR, parse_probe_genes
from cogloom.nodes.formats.readers import NULL_REPORTER, read_any_table
from cogloom.nodes.formats.text_file import TextFile
from cogloom.nodes.reference_data.catalogues import PLATFORMS
from cogloom.nodes.reference_data.gene_names import load_gene_names
from cogloom.nodes.reference_data.http_client import HttpClient, NotFoundError
from cogloom.nodes.reference_data.providers import make_format_error
from cogloom.nodes.reference_data.sources import HUMAN, Source
from cogloom.nodes.reference_data.store import Release

_FILES_URL = "https://ftp.ncbi.nlm.nih.gov/geo"
_QUERY_URL = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi?targ=self&acc={}&form=text&view=full"
_GENOME = "GRCh38.p13"
_ORGANISM = re.compile(r"(?im)^!(?:annotation_)?platform_organism\s*=\s*(.*\S)")
_TABLE_BEGIN = "!series_matrix_table_begin"


class _NoGenesError(InputError):
    """A platform's table has no column of genes."""


def _get_section_url(section: str, accession: str) -> str:
    """Return the directory that holds `accession` on GEO's file server.

    >>> _get_section_url("series", "GSE4107").removeprefix(_FILES_URL)
    '/series/GSE4nnn'
    """
    return f"{_FILES_URL}/{section}/{re.sub('[0-9]{1,3}$', 'nnn', accession)}"


def download_platform(client: HttpClient, source: Source) -> Release:
    text = _download_platform_table(client, source, source.name)
    return Release(client.last_modified, source.name, text.encode())


def _download_platform_table(client: HttpClient, source: Source, name: str) -> str:
    """Keep the probes' genes from GEO's annotation or, without one, from the submitter's table."""
    try:
        url = f"{_get_section_url('platforms', name)}/{name}/annot/{name}.annot.gz"
        content = client.download(url)
    except NotFoundError:
        content = client.download(_QUERY_URL.format(name))
    table = read_any_table(content, name, reporter=NULL_REPORTER)
    if table.file_format != "GEO platform":
        raise make_format_error(f"GEO's response for {name}")
    try:
        genes = parse_probe_genes(table.frame, name)
    except InputError as error:
        raise _NoGenesError.from_problems(error.problems) from error
    organisms = set(_ORGANISM.findall(TextFile.from_bytes(content, name).text))
    if organisms <= {HUMAN.scientific_name}:
        genes = _update_symbols(client, source, genes)
    return _format_platform(name, genes)


def _format_platform(name: str, genes: Mapping[str, str]) -> str:
    lines = [f"^PLATFORM = {name}", "!platform_table_begin", "ID\tGene symbol"]
    lines += [*(f"{probe}\t{gene}" for probe, gene in genes.items()), "!platform_table_end", ""]
    return "\n".join(lines)


def _update_symbols(client: HttpClient, source: Source, genes: dict[str, str]) -> dict[str, str]:
    """Replace obsolete symbols and ids by HGNC's, unless the requested release had not."""
    if source.release and not source.hgnc_release:
        return genes
    try:
        gene_names = load_gene_names(client, source)
    except NotFoundError as error:
        client.reporter.warn(f"obsolete gene symbols were not updated: {error.problems[0].cause}")
        return genes
    parts = {key: [p.strip() for p in cell.split(GENE_SEPARATOR)] for key, cell in genes.items()}
    renames = gene_names.build_rename_map({gene for row in parts.values() for gene in row})
    client.reporter.note(f"updated {format_count(len(renames), 'gene name')} with HGNC.")
    separator = f" {GENE_SEPARATOR} "
    return {key: separator.join(renames.get(g, g) for g in row) for key, row in parts.items()}


def download_study(client: HttpClient, source: Source) -> Release:
    if (name := source.name).startswith("GDS"):
        content = client.download(
            f"{_get_section_url('datasets', name)}/{name}/soft/{name}.soft.gz"
        )
    else:
        content = _download_series(client, name)
    label, table = client.last_modified, read_any_table(content, name, reporter=NULL_REPORTER)
    if table.annotations is None:
        raise make_format_error(f"GEO's response for {name}")
    text = TextFile.from_bytes(content, name).text
    if not table.file_shape[0]:
        # Without NCBI's counts, the series still serves as a sample sheet.
        with suppress(NotFoundError):
            text = _add_counts(client, source, text)
    elif PLATFORMS.find_source(table.platform):
        try:
            text += "\n" + _download_platform_table(client, source, table.platform)
        except (_NoGenesError, NotFoundError) as error:
            cause = error.problems[0].cause
            client.reporter.warn(f"{name} has no gene symbols: {cause} Set `platform` to a file.")
    return Release(label, name, text.encode())


def _download_series(client: HttpClient, name: str) -> bytes:
    accession = name.partition("-")[0]
    url = f"{_get_section_url('series', accession)}/{accession}/matrix/"
    try:
        return client.download(f"{url}{name}_series_matrix.txt.gz")
    except NotFoundError:
        if not (files := client.list_files(url, rf"{accession}(-GPL\d+)?_series_matrix\.txt\.gz")):
            raise
    parts = format_list(file.partition("_")[0] for file in files)
    raise DownloadError(f"GEO has no single matrix for {name}.", f"Name one of its parts: {parts}.")


def _add_counts(client: HttpClient, source: Source, series: str) -> str:
    """Fill the empty table of an RNA-seq series matrix with the counts that NCBI computed."""
    accession = source.name.partition("-")[0]
    name = f"{accession}_raw_counts_{_GENOME}_NCBI.tsv.gz"
    content = client.download(f"{_get_section_url('rnaseq_counts', accession)}/{name}")
    counts = read_table(content, name, delimiter="\t", decimal="point", reporter=NULL_REPORTER)
    metadata, _, empty_table = series.partition(_TABLE_BEGIN)
    samples = re.findall(r"GSM\d+", empty_table)
    if "GeneID" not in counts or not (counted := [s for s in samples if s in counts]):
        raise make_format_error(name)
    if missing := [sample for sample in samples if sample not in counts]:
        client.reporter.warn(f"NCBI has no counts for {format_list(missing, 6)}.")
    counts = counts[["GeneID", *counted]].astype("int64").rename(columns={"GeneID": "ID_REF"})
    table = counts.to_csv(sep="\t", index=False, lineterminator="\n")
    # Ids that the annotation lacks are mapped with HGNC.
    genes = {gene_id: gene_id for gene_id in counts["ID_REF"].astype(str)}
    with suppress(NotFoundError):
        genes |= _download_gene_symbols(client)
    platform = _format_platform(_GENOME, _update_symbols(client, source, genes))
    return f"{metadata}{_TABLE_BEGIN}\n{table}!series_matrix_table_end\n{platform}"


def _download_gene_symbols(client: HttpClient) -> dict[str, str]:
    name = f"Human.{_GENOME}.annot.tsv.gz"
    text = TextFile.from_bytes(client.download(f"{_FILES_URL}/rnaseq_counts/annot/{name}"), name)
    if not text.text.startswith("GeneID\tSymbol"):
        raise make_format_error(name)
    # Later columns hold unbalanced quotes.
    return dict(re.findall(r"(?m)^(\d+)\t([^\t\r\n]+)", text.text))
