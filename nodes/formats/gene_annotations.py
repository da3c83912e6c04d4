"""Parses tables that map names to genes: gene nomenclature, and microarray annotations."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.genes.names import GeneNames, get_gene_key, strip_id_version
from cogloom.nodes.tables.column_content import is_gene_column
from cogloom.nodes.tables.columns import (
    find_first_column,
    get_column_names,
    get_text_column,
    normalise_name,
)
from cogloom.nodes.tables.roles import ColumnRole, find_role_column

GENE_SEPARATOR = "///"
_PREVIOUS_HEADING = re.compile(r"prev(ious)?symbols?")
_ALIAS_HEADING = re.compile(r"alias(es|symbols?)?|(gene)?synonyms?")
_ID_HEADING = re.compile(
    r"(hgnc|ncbigene|gene|genestable|stringprotein|transcript)id|id|ensgene|dbxrefs"
    r"|(entrez|ensembl|uniprot).*"
)
_ENSEMBL_XREF = re.compile(r"Ensembl:(\w+)")
_LIST_SEPARATOR = re.compile(r"\s*(?:///|[|,;])\s*")
_PROBE_COLUMNS = ("id", "idref", "probesetid", "probeid", "probe", "probename")
_TARGET_COLUMNS = ("geneassignment", "entrezgeneid", "geneid", "entrezid", "gene", "orf")


def _find_symbol_column(frame: pd.DataFrame, candidates: Iterable[str] = ()) -> int | None:
    if (index := find_role_column(frame, ColumnRole.GENE_SYMBOL)) is not None:
        return index
    for name in candidates:
        index = find_first_column(frame, [name])
        if index is not None and (name == "geneassignment" or is_gene_column(frame, index)):
            return index
    return 1 if frame.shape[1] == 2 else None


def parse_gene_names(frame: pd.DataFrame, name: str) -> GeneNames:
    """Parse HGNC's table, NCBI's gene_info, STRING's protein.info, or columns of id and symbol."""
    symbol_index, headings = _find_symbol_column(frame), get_column_names(frame)
    if symbol_index is None:
        cause = f"{name} has no column of gene symbols among {format_list(headings)}."
        raise InputError(cause, 'Name it "symbol", or use gene_names=hgnc.')
    symbols = get_text_column(frame, symbol_index)

    def iter_pairs(pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        """Yield (key, symbol) for each name in the columns whose heading matches `pattern`."""
        matches_any = len(headings) == 2 and pattern is _ID_HEADING
        for index, heading in enumerate(map(normalise_name, headings)):
            if index != symbol_index and (matches_any or pattern.fullmatch(heading)):
                split = _ENSEMBL_XREF.findall if heading == "dbxrefs" else _LIST_SEPARATOR.split
                for cell, symbol in zip(get_text_column(frame, index), symbols, strict=True):
                    if symbol and cell not in ("", "-"):
                        yield from ((get_gene_key(part), symbol) for part in split(cell) if part)

    pairs = iter_pairs(_ID_HEADING)
    ids = _build_lookup((strip_id_version(key) if "." in key else key, gene) for key, gene in pairs)
    aliases = _build_lookup(iter_pairs(_ALIAS_HEADING))
    aliases |= _build_lookup(iter_pairs(_PREVIOUS_HEADING))
    if not ids and not aliases:
        cause = f"{name} has no column of ids or aliases among {format_list(headings)}."
        raise InputError(cause, 'Name it "ensembl", "entrez", "uniprot" or "aliases".')
    return GeneNames({get_gene_key(symbol): symbol for symbol in symbols if symbol}, ids, aliases)


def _build_lookup(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each key to its gene, or to "" if it has several."""
    genes: dict[str, str] = {}
    for key, gene in pairs:
        genes[key] = gene if genes.get(key, gene) == gene else ""
    return genes


def parse_probe_genes(frame: pd.DataFrame, name: str) -> dict[str, str]:
    """Return each probe's genes, joined by `GENE_SEPARATOR`. A probe may have several rows."""
    gene_index, headings = _find_symbol_column(frame, _TARGET_COLUMNS), get_column_names(frame)
    probe_index = find_first_column(frame, _PROBE_COLUMNS) or 0
    if gene_index is None or gene_index == probe_index:
        cause = f"{name} has no column of genes among {format_list(headings, 12)}."
        raise InputError(cause, "Set `platform` to a table of two columns: probe and gene symbol.")
    cells = get_text_column(frame, gene_index)
    if normalise_name(headings[gene_index]) == "geneassignment":
        # Affymetrix writes "transcript // symbol // title" for each transcript.
        rows = ([entry.split("//") for entry in cell.split(GENE_SEPARATOR)] for cell in cells)
        cells = [GENE_SEPARATOR.join(fields[1] for fields in row if fields[1:]) for row in rows]
    genes: dict[str, str] = {}
    for probe, cell in zip(get_text_column(frame, probe_index), cells, strict=True):
        genes[probe] = f"{genes[probe]}{GENE_SEPARATOR}{cell}" if probe in genes else cell
    return genes
