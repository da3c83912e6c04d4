"""Catalogue of the downloadable collections of signed pathways."""

from functools import partial

from cogloom.nodes.reference_data.catalogues import add_mouse_sources, find_other_organism
from cogloom.nodes.reference_data.sources import KEGG_TERMS, Source, SourceCatalogue

_MODULE = "cogloom.nodes.reference_data.pathway_providers"
_WIKIPATHWAYS = Source(
    "wikipathways", "WikiPathways' graphs", "CC0", f"{_MODULE}:download_wikipathways"
)
_KEGG = Source(
    "kegg",
    "KEGG's graphs",
    "academic use only",
    f"{_MODULE}:download_kegg",
    terms=KEGG_TERMS,
    alternative="pathways=wikipathways, which is free",
)

PATHWAYS = SourceCatalogue(
    "pathways",
    [
        Source("panther", "PANTHER's graphs", "CC BY 4.0", f"{_MODULE}:download_panther"),
        Source("signor", "SIGNOR's graphs", "CC BY 4.0", f"{_MODULE}:download_signor"),
        *add_mouse_sources(_WIKIPATHWAYS, _KEGG),
    ],
    find_unlisted=partial(find_other_organism, _KEGG),
)
