"""Extracts one gene from a cell that joins several identifiers or several genes."""

import re

from cogloom.nodes.genes.names import detect_id_type
from cogloom.nodes.genes.nomenclature import select_coding_genes

_ENSEMBL = r"ENS[A-Z]*\d{10,}(?:\.\d+)?(?:_PAR_Y)?"
_JOINED_IDS = re.compile(
    rf"{_ENSEMBL}(?:[_: -]+\(?)(?!PAR_Y$)([^\s()]+)\)?|([^\s()]+?)[_: -]+\(?{_ENSEMBL}\)?"
    r"|(\S+) ?\(\d+\)",
    re.IGNORECASE,
)
_UNIPROT_ENTRY = re.compile(r"(?i)(?:sp|tr)\|([\w-]+)\|.*")
_GENE_SEPARATOR = re.compile(r"\s*(?:///|[;,])\s*")
_PLACEHOLDER = re.compile(r"(?i)(mstrg|strg)\.[\d.]+|(gene|rna)[-:]\S+|ott\w+(\.\d+)?|[?-]*|na")
_GENCODE_FIELD_COUNT, _GENCODE_GENE_FIELD = 8, 5
COMPOUND_HINT = r"(?i)[|;,(]|///|.ENS[A-Z]*\d{10}|\d{10}(?:\.\d+)?[_: -]"
"""A pattern that every compound name contains."""
_COMPOUND_HINT = re.compile(COMPOUND_HINT)


def extract_gene(name: str) -> str:
    """Return the symbol in a compound id, or the first protein-coding gene of a list.

    >>> [extract_gene(name) for name in ("ENSG00000116824|CD2", "CD2|914", "CD2_ENSG00000116824")]
    ['CD2', 'CD2', 'CD2']
    >>> [extract_gene(name) for name in ("MIR1234 /// CD2", "CD2 (914)", "?|100130426", "HLA-A")]
    ['CD2', 'CD2', '100130426', 'HLA-A']
    """
    if not _COMPOUND_HINT.search(name):
        return name
    genes = [_extract_symbol(part) for part in _GENE_SEPARATOR.split(name) if part]
    return (select_coding_genes(genes) or genes or [name])[0]


def _extract_symbol(name: str) -> str:
    if match := _UNIPROT_ENTRY.fullmatch(name) or _JOINED_IDS.fullmatch(name):
        return next(filter(None, match.groups()))
    fields = [field.strip() for field in name.split("|")]
    if len(fields) >= _GENCODE_FIELD_COUNT and detect_id_type(fields[0]) == "Ensembl":
        return fields[_GENCODE_GENE_FIELD]
    ids = [field for field in fields if not _PLACEHOLDER.fullmatch(field)]
    # StringTie writes a locus, whose form varies by species, before the symbol.
    symbols = [field for field in ids if not detect_id_type(field)]
    return symbols[-1] if symbols else ids[0] if ids else name
