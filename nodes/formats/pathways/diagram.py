"""Common model of the diagram formats: genes and small molecules joined by signed links."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cogloom.engine.errors import InputError
from cogloom.nodes.genes.pathways import Pathway
from cogloom.nodes.tables.columns import normalise_name

SymbolLookup = Callable[[str], str | None]
"""Maps an identifier to its gene symbol, or to None if it is unknown."""

# Currency metabolites occur in so many reactions that bridging them would connect most genes.
_CURRENCY_NAMES = (
    "ATP ADP AMP GTP GDP GMP UTP UDP UMP CTP CDP CMP Pi PPi P PO4 phosphate pyrophosphate "
    "diphosphate H2O water H O2 oxygen CO2 NH3 NH4 NAD NADH NADP NADPH NADHH NADPHH FAD "
    "FADH2 CoA CoASH"
)
_CURRENCY_IN_KEGG = (*range(1, 12), *range(13, 17), 20, 35, 44, 80)
_CURRENCY = {*_CURRENCY_NAMES.lower().split(), *(f"c{n:05}" for n in _CURRENCY_IN_KEGG)}


def parse_xml(content: bytes, name: str) -> Element:
    """Parse XML and strip namespaces. DTDs and external entities are never loaded."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{name} is not well-formed XML: {error}.",
            "External entities are not loaded: replace them with their text."
            if "entity" in str(error)
            else "Download or export it again; it may be truncated.",
        ) from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def map_to_symbols(identifiers: Iterable[str], get_symbol: SymbolLookup | None) -> set[str]:
    """Return the known symbols or, if there is none, the identifiers, to preserve the node."""
    unique_ids = set(identifiers)
    return {gene for name in unique_ids if get_symbol and (gene := get_symbol(name))} or unique_ids


class Diagram:
    """Diagram elements, keyed by their ids in the file."""

    def __init__(self) -> None:
        self.genes: defaultdict[str, set[str]] = defaultdict(set)
        self.members: defaultdict[str, list[str]] = defaultdict(list)
        """The members of each group, family or complex."""
        self.compounds: dict[str, str] = {}
        """Small molecules. Elements with equal values denote the same molecule."""
        self.links: list[tuple[str, str, int]] = []

    def add_compound(self, element_id: str, name: str, identity: str) -> None:
        if normalise_name(name) not in _CURRENCY:
            self.compounds[element_id] = identity

    def collect_genes(self, element_id: str) -> frozenset[str]:
        stack, seen = [element_id], {element_id}
        while stack:
            children = set(self.members.get(stack.pop(), ())) - seen
            seen |= children
            stack += children
        return frozenset(gene for member in seen for gene in self.genes.get(member, ()))

    def to_pathway(self, pathway_id: str, name: str) -> Pathway:
        return Pathway.from_links(pathway_id, " ".join(name.split()), self._iter_gene_links())

    def _iter_gene_links(self) -> Iterator[tuple[frozenset[str], frozenset[str], int]]:
        """Yield direct links, and links across one small molecule with their signs multiplied."""
        ends = {end for source, target, _ in self.links for end in (source, target)}
        genes = {end: self.collect_genes(end) for end in ends}
        producers, consumers = defaultdict(set), defaultdict(set)
        for source, target, sign in self.links:
            if target in self.compounds:
                producers[self.compounds[target]].add((genes[source], sign))
            elif source in self.compounds:
                consumers[self.compounds[source]].add((genes[target], sign))
            else:
                yield genes[source], genes[target], sign
        for compound, sources in producers.items():
            for (producer, sign_in), (consumer, sign_out) in product(sources, consumers[compound]):
                yield producer, consumer, sign_in * sign_out
