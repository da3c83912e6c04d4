"""Upgrades of stored reader nodes."""

from cogloom.engine.migrations import NodeMigration

_SHARED_PROBES = (
    "A probe shared with a non-coding gene, pseudogene or readthrough is kept for its "
    "protein-coding gene."
)
_RESULT_CHANGES = {
    "MapGenes": _SHARED_PROBES,
    "MapGeneColumn": _SHARED_PROBES,
    "TableReader": "Quantifiers' files are read as counts, with STAR's strand taken from the data, "
    "and a scaled AnnData gives its unscaled values.",
    "ArrangeSamples": "Gene annotation columns are not samples, compound ids give their gene, and "
    "TCGA barcodes give their patient.",
    "GmtReader": "GMX files, and GMT files without descriptions or with weights, give whole sets. "
    "Pathogen genes are dropped from Reactome sets.",
    "NetworkReader": "STRING's locus tags lose their taxon prefix.",
}

MIGRATIONS = [
    NodeMigration(name, from_version=1, result_change=text)
    for name, text in _RESULT_CHANGES.items()
]
