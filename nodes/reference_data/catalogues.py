"""The reference data names that reader nodes accept instead of a path."""

import re
from dataclasses import dataclass, replace
from functools import partial

from cogloom.engine.errors import Problem
from cogloom.nodes.reference_data.sources import (
    HUMAN,
    KEGG_TERMS,
    MOUSE,
    Source,
    SourceCatalogue,
    Species,
    Terms,
)

_MIRTARBASE_TERMS = Terms("miRTarBase", "academic use only", "https://mirtarbase.cuhk.edu.cn")
_GEO_LICENCE = "NCBI sets no terms; submitters may"


_OTHER_SPECIES = {
    "arabidopsis": Species("Arabidopsis thaliana", 3702, "ath"),
    "fly": Species("Drosophila melanogaster", 7227, "dme"),
    "rat": Species("Rattus norvegicus", 10116, "rno"),
    "worm": Species("Caenorhabditis elegans", 6239, "cel"),
    "yeast": Species("Saccharomyces cerevisiae", 4932, "sce"),
    "zebrafish": Species("Danio rerio", 7955, "dre"),
}


def find_other_organism(source: Source, name: str) -> Source | None:
    """Resolve `string-rat`, `string-10116` (an NCBI taxon) or `kegg-rno` (a KEGG code)."""
    provider, _, organism = name.partition("-")
    species = _OTHER_SPECIES.get(organism)
    if not species and re.fullmatch(r"string-[0-9]{1,9}", name):
        species = Species(f"taxon {organism}", int(organism), "")
    elif not species and re.fullmatch(r"kegg-[a-z]{3,4}", name):
        known = (other for other in (HUMAN, MOUSE) if other.kegg_code == organism)
        species = next(known, Species(f"organism {organism}", 0, organism))
    if provider != source.name or not species:
        return None
    return replace(source, name=name, species=species, alternative="a file of your own")


def _make_source(
    name: str, title: str, licence: str | Terms, alternative: str = "", module: str = "providers"
) -> Source:
    downloader = f"{__package__}.{module}:download_{name.replace('-', '_')}"
    if isinstance(licence, Terms):
        return Source(name, title, licence.summary, downloader, HUMAN, licence, alternative)
    return Source(name, title, licence, downloader)


def add_mouse_sources(*sources: Source) -> list[Source]:
    """Return each of the human `sources`, followed by its mouse counterpart."""
    result = []
    for source in sources:
        alternative = re.sub(r"(=\w+|mirdb)", r"\1-mouse", source.alternative)
        mouse = replace(source, name=f"{source.name}-mouse", species=MOUSE, alternative=alternative)
        result += [source, mouse]
    return result


_STRING = _make_source("string", "STRING interactions with a score of at least 800", "CC BY 4.0")
_KEGG = _make_source(
    "kegg",
    "KEGG pathways",
    KEGG_TERMS,
    "gene_sets=reactome or gene_sets=wikipathways, which are free",
)
NETWORKS = SourceCatalogue(
    "network",
    add_mouse_sources(
        _make_source("biogrid", "BioGRID interactions", "MIT"),
        _STRING,
    ),
    find_unlisted=partial(find_other_organism, _STRING),
)
GENE_SETS = SourceCatalogue(
    "gene_sets",
    add_mouse_sources(
        _KEGG,
        _make_source("reactome", "Reactome pathways", "CC0; mouse CC BY 4.0"),
        _make_source("go", "GO biological processes, from MSigDB", "CC BY 4.0"),
        _make_source("go-mf", "GO molecular functions, from MSigDB", "CC BY 4.0"),
        _make_source("go-cc", "GO cellular components, from MSigDB", "CC BY 4.0"),
        _make_source("wikipathways", "WikiPathways pathways", "CC0"),
        _make_source("hallmark", "MSigDB hallmark gene sets", "CC BY 4.0"),
        _make_source(
            "mirtarbase",
            "miRTarBase miRNA targets with strong evidence",
            _MIRTARBASE_TERMS,
            "mirdb instead, which is free, and holds predicted targets",
        ),
        _make_source("mirdb", "miRDB predicted miRNA targets, from MSigDB", "CC BY 4.0"),
    ),
    find_unlisted=partial(find_other_organism, _KEGG),
)
_HGNC = _make_source("hgnc", "HGNC symbols, aliases and ids", "CC0", module="gene_names")
_NCBI_MOUSE = _make_source(
    "ncbi-mouse", "NCBI Gene symbols, aliases and ids", "public domain", module="gene_names"
)
GENE_NAMES = SourceCatalogue("gene_names", [_HGNC, replace(_NCBI_MOUSE, species=MOUSE)])


@dataclass(frozen=True, eq=False)
class AccessionCatalogue(SourceCatalogue):
    """GEO accessions, which are matched by `pattern` because there are too many to list."""

    pattern: str
    downloader: str
    title: str
    example: str

    def find_source(self, name: str) -> Source | None:
        accession = name.partition(":")[0].upper()
        if not re.fullmatch(self.pattern, accession):
            return None
        return Source(accession, self.title, _GEO_LICENCE, f"{__package__}.geo:{self.downloader}")

    def check_name(self, name: str) -> Problem | None:
        cause = f'there is no file or directory "{name}".'
        remedy = f"Check the path, or give a GEO accession, such as {self.example}."
        return None if self.find_source(name) else Problem(cause, remedy)


_STUDY, _PLATFORM = r"GDS[0-9]{1,9}|GSE[0-9]{1,9}(-GPL[0-9]{1,9})?", r"GPL[0-9]{1,9}"
GEO_DATA = AccessionCatalogue("data", (), _STUDY, "download_study", "GEO study", "GSE4107")
PLATFORMS = AccessionCatalogue(
    "platform", (), _PLATFORM, "download_platform", "GEO platform", "GPL570"
)
