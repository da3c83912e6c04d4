"""Gene name matching, shared by expression data, networks and gene sets."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import Reporter
from cogloom.engine.utils.formatting import format_count, format_list

_MONTH = "(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)"
_DATE = re.compile(rf"\d\d?[-. /]+{_MONTH}([-/ ]\d+)?|{_MONTH}[- ]\d\d|\d+[-/]\d\d?[-/]\d+( .*)?")
_ID = re.compile(
    r"(?P<Ensembl>ENS[A-Z]*\d{10,}(\.\d+)?(_PAR_Y)?)|(?P<STRING>\d+\.ENS[A-Z]*\d+)|(?P<Entrez>\d+)"
    r"|(?P<UniProt>([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?)"
    r"|(?P<probe>.+_[AS]T|ILMN_\d+|A_\d+_P\d+|TC\w+\.[A-Z]{2}\.\d)"
)
_VERSION = re.compile(r"[.-]\d+$")
_SAMPLE_SIZE = 500


def get_gene_key(name: str) -> str:
    """Return the key under which `name` is compared with other gene names."""
    return name.strip().upper()


def is_date_like(name: str) -> bool:
    """Return whether `name` looks like a gene symbol that a spreadsheet converted to a date.

    >>> [is_date_like(name) for name in ("01-Mar", "2-Sep", "2024-03-01", "MARCH3", "SEP15")]
    [True, True, True, False, False]
    """
    return _DATE.fullmatch(get_gene_key(name)) is not None


def warn_about_dates(names: Iterable[str], reporter: Reporter) -> None:
    if dates := [name for name in names if is_date_like(name)]:
        reporter.warn(
            f"a spreadsheet converted {format_count(len(dates), 'gene name')} into dates: "
            f"{format_list(dates, 4)} They cannot be matched; restore them from the original file."
        )


def detect_id_type(name: str) -> str | None:
    """Return the identifier type of `name`, or None for a gene symbol.

    >>> [detect_id_type(name) for name in ("ENSG00000141510.18", "7157", "201746_at", "TP53")]
    ['Ensembl', 'Entrez', 'probe', None]
    """
    match = _ID.fullmatch(get_gene_key(name))
    return match and match.lastgroup


def detect_majority_id_type(names: Sequence[str]) -> str | None:
    """Return the identifier type of more than half of `names`, or None for gene symbols."""
    sample = names[:: len(names) // _SAMPLE_SIZE + 1]
    counts = Counter(map(detect_id_type, sample))
    return next((id_type for id_type, count in counts.items() if 2 * count > len(sample)), None)


def format_mapping_remedy(id_type: str | None) -> str:
    if id_type == "probe":
        return "Set platform to the array's annotation file, or to its GEO name, such as GPL570."
    subject = f"{id_type} ids" if id_type else "previous symbols and aliases"
    return f"To map {subject}, set gene_names=hgnc (for mouse, ncbi-mouse) or to a mapping file."


def check_network_match(names: Sequence[str], subject: str, network_keys: Collection[str]) -> None:
    """Raise InputError if no name matches, or a minority does and the identifier types differ.

    `network_keys` holds gene keys. A low match rate between symbols is common, and is accepted.
    """
    match_count = sum(get_gene_key(name) in network_keys for name in names)
    if 2 * match_count < len(names) and (
        not match_count
        or detect_majority_id_type(names) != detect_majority_id_type([*network_keys])
    ):
        raise make_mismatch_error(names, subject, network_keys, match_count)


def make_mismatch_error(
    names: Sequence[str], subject: str, network_keys: Iterable[str], match_count: int = 0
) -> InputError:
    keys = list(network_keys)
    id_type = detect_majority_id_type(names) or detect_majority_id_type(keys)
    return InputError(
        f"{match_count:,} of {len(names):,} {subject} match the network. Input identifiers: "
        f"{format_list(names, 3)}; network identifiers: {format_list(keys, 3)}.",
        f"{format_mapping_remedy(id_type)} Use files of one species.",
    )


@dataclass(frozen=True)
class GeneNames:
    """Mappings from gene keys to symbols. An empty symbol marks an ambiguous key."""

    symbols: Mapping[str, str]
    ids: Mapping[str, str]
    aliases: Mapping[str, str]
    """Previous symbols, and aliases that are not a previous symbol of any gene."""

    def get_symbol(self, name: str) -> str | None:
        """Return `name` if it is a symbol; otherwise look it up in `ids`, then in `aliases`."""
        key = get_gene_key(name)
        if key in self.symbols:
            return name.strip()
        symbol = self.ids.get(key) or self.ids.get(strip_id_version(key))
        return symbol or self.aliases.get(key) or None

    def build_rename_map(self, names: Iterable[str]) -> dict[str, str]:
        """Map `names` to symbols, omitting aliases whose symbol already occurs in `names`."""
        genes = {name: self.get_symbol(name) for name in names}
        input_keys = set(map(get_gene_key, genes))
        return {
            name: gene
            for name, gene in genes.items()
            if gene
            and gene != name
            and not (get_gene_key(name) in self.aliases and get_gene_key(gene) in input_keys)
        }


def strip_id_version(key: str) -> str:
    """Remove the version or isoform suffix of an Ensembl or UniProt identifier.

    >>> [strip_id_version(key) for key in ("ENSG00000141510.18", "P04637-2", "NKX2-1")]
    ['ENSG00000141510', 'P04637', 'NKX2-1']
    """
    return _VERSION.sub("", key) if detect_id_type(key) in ("Ensembl", "UniProt") else key
