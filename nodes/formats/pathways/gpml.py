"""Parser of WikiPathways GPML, versions 2013a and 2021."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cogloom.nodes.formats.pathways.diagram import Diagram, SymbolLookup
from cogloom.nodes.genes.pathways import Pathway
from cogloom.nodes.tables.columns import normalise_name

_ACTIVATES = re.compile("arrow|directed|stimulation|catalysis|conversion|transcription|production")
_INHIBITS = re.compile("tbar|inhibition")
_GENE_TYPES = {"geneproduct", "protein", "rna", "dna"}
_GENE_DATABASES = re.compile("ensembl|entrez|ncbigene|uniprot|hgnc")
# Attribute names in GPML 2013a and 2021.
_ID = "GraphId", "elementId"
_REFERENCE = "GraphRef", "elementRef"
_GROUP = "GroupRef", "groupRef"


class _Line(NamedTuple):
    source: str
    target: str
    sign: int
    """0 if the line has no arrowhead, two arrowheads, or an unsigned one."""


def read_gpml(root: Element, stem: str, get_symbol: SymbolLookup | None) -> Pathway:
    """Name genes by their cross-reference if `get_symbol` resolves it, else by their label."""
    diagram = _read_nodes(root, get_symbol)
    lines = []
    anchor_lines: dict[str, _Line] = {}
    for interaction in root.iter("Interaction"):
        if len(points := list(interaction.iter("Point"))) > 1:
            lines.append(_read_line(points[0], points[-1]))
            for anchor in interaction.iter("Anchor"):
                anchor_lines[_get_attr(anchor, *_ID)] = lines[-1]
    anchor_lines.pop("", None)
    for source, target, sign in lines:
        if source in anchor_lines:  # The line branches off another line.
            source = anchor_lines[source].source
        if target in anchor_lines:  # The line regulates another interaction.
            regulated = anchor_lines[target]
            if sign > 0 and {regulated.source, regulated.target} <= diagram.compounds.keys():
                diagram.links.append((regulated.source, source, 1))
            target, sign = regulated.target, sign * regulated.sign
        if sign and source and target:
            diagram.links.append((source, target, sign))
    match = re.search(r"WP\d+", f"{_get_attr(root, 'Version', 'version')} {stem}")
    return diagram.to_pathway(match[0] if match else stem, _get_attr(root, "Name", "title") or stem)


def _get_attr(element: Element, *names: str) -> str:
    return next((element.attrib[name].strip() for name in names if name in element.attrib), "")


def _read_nodes(root: Element, get_symbol: SymbolLookup | None) -> Diagram:
    diagram = Diagram()
    for number, node in enumerate([*root.iter("DataNode"), *root.iter("Group")]):
        node_id = _get_attr(node, *_ID) or f"node {number}"
        node_type = _get_attr(node, "Type", "type").lower()
        label = " ".join(re.sub(r"[|,]", " ", _get_attr(node, "TextLabel", "textLabel")).split())
        if group := _get_attr(node, *_GROUP):
            diagram.members[f"group {group}"].append(node_id)
        if node.tag == "Group":
            diagram.members[node_id].append(f"group {_get_attr(node, 'GroupId', 'elementId')}")
        elif node_type == "metabolite":
            diagram.add_compound(node_id, label, identity=node_id)
        elif gene := _resolve_xref(node, get_symbol):
            diagram.genes[node_id].add(gene)
        elif node_type in _GENE_TYPES and label:
            diagram.genes[node_id].add((get_symbol and get_symbol(label)) or label)
        for state in node.iter("State"):
            diagram.members[_get_attr(state, *_ID)].append(node_id)
    for state in root.iter("State"):
        diagram.members[_get_attr(state, *_ID)].append(_get_attr(state, "GraphRef"))
    diagram.members.pop("", None)
    return diagram


def _resolve_xref(node: Element, get_symbol: SymbolLookup | None) -> str | None:
    reference = node.find("Xref")
    if get_symbol is None or reference is None:
        return None
    database = _get_attr(reference, "Database", "dataSource").lower()
    identifier = _get_attr(reference, "ID", "identifier")
    if database.startswith("hgnc") and identifier.isdecimal():
        identifier = f"HGNC:{identifier}"
    return get_symbol(identifier) if _GENE_DATABASES.match(database) else None


def _read_line(first: Element, last: Element) -> _Line:
    backward, forward = _read_sign(first), _read_sign(last)
    start, end = _get_attr(first, *_REFERENCE), _get_attr(last, *_REFERENCE)
    if backward and not forward:
        return _Line(end, start, backward)
    return _Line(start, end, 0 if backward else forward)


def _read_sign(point: Element) -> int:
    head = normalise_name(_get_attr(point, "ArrowHead", "arrowHead")).replace("undirected", "")
    return -1 if _INHIBITS.search(head) else 1 if _ACTIVATES.search(head) else 0
