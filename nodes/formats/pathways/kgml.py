"""Parser of KEGG KGML."""

from xml.etree.ElementTree import Element

from cogloom.nodes.formats.pathways.diagram import Diagram, SymbolLookup, map_to_symbols
from cogloom.nodes.genes.pathways import Pathway

_SIGNS = {"activation": 1, "expression": 1, "inhibition": -1, "repression": -1}


def read_kgml(root: Element, stem: str, get_symbol: SymbolLookup | None) -> Pathway:
    """Name genes by symbol if `get_symbol` resolves them, else by Entrez id."""
    diagram = Diagram()
    for entry in root.iter("entry"):
        entry_id, type_name = entry.get("id", ""), entry.get("type")
        names = [name.rpartition(":")[2] for name in entry.get("name", "").split()]
        if type_name == "gene":
            diagram.genes[entry_id] = map_to_symbols(names, get_symbol)
        elif type_name == "compound" and names:
            diagram.add_compound(entry_id, names[0], identity=entry_id)
        diagram.members[entry_id] = [member.get("id", "") for member in entry.iter("component")]
    for relation in root.iter("relation"):
        source, target = relation.get("entry1", ""), relation.get("entry2", "")
        subtypes = {subtype.get("name", "") for subtype in relation.iter("subtype")}
        diagram.links += [(source, target, _SIGNS[name]) for name in subtypes & _SIGNS.keys()]
    return diagram.to_pathway(root.get("name", stem).removeprefix("path:"), root.get("title", stem))
