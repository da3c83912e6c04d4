"""What a human gene's symbol alone says about it, by HGNC's naming rules."""

import re
from collections.abc import Collection, Iterable

from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list
from cogloom.nodes.genes.names import get_gene_key

# Uncharacterised loci and clones, mouse gene models, small RNAs, and long non-coding RNAs.
_NON_CODING = re.compile(
    r"(LOC|HCG_|GM|LINC)\d+|(MIR-?|SNOR[AD]|SCARNA)\d.*|MIRLET.+|.+-((AS|IT|OT)\d*|DT)"
)
_PSEUDOGENE = re.compile(r"(.+)P\d+")
# HGNC has renamed every member of these families.
_OBSOLETE = re.compile(
    r"(HIST\dH|H2[AB]F|DKFZ[Pp]|MOBKL)\w+"
    r"|(ACCN|BAT|CBWD|ELA|FLJ|HSPC|LASS|MARCH|MGC|MYST|NCRNA|SEPT|SFRS|TCEB)\d+[A-Z]?"
)


def select_coding_genes(symbols: Collection[str]) -> list[str]:
    """Return the genes of one probe, without those that merely overlap or copy another.

    >>> select_coding_genes(["IGF2", "INS-IGF2", "MIR483", "LOC100133", "IGF2P1"])
    ['IGF2']
    >>> select_coding_genes(["HLA-A", "HLA-B"])
    ['HLA-A', 'HLA-B']
    """
    keys = {get_gene_key(symbol) for symbol in symbols}

    def is_derived(key: str) -> bool:
        is_readthrough = any(key.startswith(f"{k}-") or key.endswith(f"-{k}") for k in keys)
        pseudogene = _PSEUDOGENE.fullmatch(key)
        return is_readthrough or bool(pseudogene and pseudogene[1] in keys)

    return [
        symbol
        for symbol in symbols
        if not _NON_CODING.fullmatch(key := get_gene_key(symbol)) and not is_derived(key)
    ]


def warn_about_obsolete_symbols(symbols: Iterable[str], reporter: Reporter) -> None:
    """Count the symbols that are certainly obsolete. Only HGNC's table identifies all of them."""
    if obsolete := sorted(set(filter(_OBSOLETE.fullmatch, symbols))):
        reporter.warn(
            f"at least {format_count(len(obsolete), 'gene symbol')} cannot match current networks "
            f"and gene sets, because HGNC has replaced them ({format_list(obsolete, 3)}). "
            "Set gene_names=hgnc to update and count all obsolete symbols."
        )


def drop_pathogen_genes(symbols: Collection[str]) -> list[str]:
    """Remove the genes of viruses and bacteria from one of Reactome's human pathways.

    They start in lower case, and would otherwise match human genes: `tat` is not TAT.

    >>> drop_pathogen_genes(["CDK9", "tat", "C1orf35"])
    ['CDK9', 'C1orf35']
    """
    return [symbol for symbol in symbols if not symbol[:1].islower()]
