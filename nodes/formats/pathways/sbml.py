"""Parser of PANTHER's CellDesigner SBML, and of the table that maps its components to genes."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from cogloom.nodes.formats.pathways.diagram import Diagram, SymbolLookup, map_to_symbols
from cogloom.nodes.genes.pathways import Pathway
from cogloom.nodes.tables.columns import normalise_name

ASSOCIATION_ROW = re.compile(
    rb"^(P\d{5})\t([^\t\n]*)\t(\w+)\t([^\t\n]*)\t(\w+)\|(\w+=[^\t\r\n]+)", re.MULTILINE
)
"""Groups: pathway id and name, component accession and name, organism, protein identifiers."""

_ACCESSION = re.compile(r"(?:Accession:\s*|#)([PG]\d{5})\b")
_ESCAPES = {"space": " ", "minus": "-", "slash": "/", "plus": "+", "br": " ", "underscore": "_"}
_ESCAPE = re.compile(rf"_({'|'.join(_ESCAPES)}|sub|endsub|super|endsuper)(?:_|$)")
_COMPOUNDS = {"SIMPLE_MOLECULE", "ION"}


@dataclass(frozen=True)
class Associations:
    """Maps the component accessions in SBML files, such as P01107, to proteins."""

    proteins: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For each component, entries such as `ENSEMBL=ENSG00000148737|UniProtKB=Q9NQB0`."""
    pathways: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Pathway id and name, by normalised name."""
    components: dict[tuple[str, str], str] = field(default_factory=dict)
    """Component accession, by pathway id and normalised component name."""

    def add_rows(self, table: bytes, organism: str) -> None:
        for match in ASSOCIATION_ROW.finditer(table):
            cells = (cell.decode(errors="replace") for cell in match.groups())
            pathway_id, name, component, label, species, protein = cells
            self.pathways[normalise_name(name)] = (pathway_id, name)
            self.components[pathway_id, normalise_name(label)] = component
            if species == organism.upper():
                self.proteins[component].add(protein)

    def get_genes(self, component: str, get_symbol: SymbolLookup | None) -> set[str]:
        """Resolve each protein by its UniProt id or, if that is obsolete, by its gene id."""
        identifiers = []
        for protein in self.proteins.get(component, ()):
            ids = [item.rpartition("=")[2] for item in protein.replace("HGNC=", "HGNC:").split("|")]
            resolved = (i for i in ids[::-1] if get_symbol and not i.isdecimal() and get_symbol(i))
            identifiers.append(next(resolved, ids[-1]))
        return map_to_symbols(identifiers, get_symbol)


def read_sbml(
    root: Element, stem: str, associations: Associations, get_symbol: SymbolLookup | None
) -> Pathway:
    """Name genes by symbol if `get_symbol` resolves them, else by UniProt id."""
    model = root.find("model")
    title = _unescape_name("" if model is None else model.get("name") or model.get("id", ""))
    candidates = (associations.pathways.get(normalise_name(name)) for name in (title, stem))
    pathway_id, name = next(filter(None, candidates), (stem, stem.replace("_", " ")))
    diagram = _read_species(root, associations, get_symbol)
    # A protein that occurs only in complexes may have no accession; look it up by name.
    for protein in root.iter("protein"):
        element_id, label = f"protein {protein.get('id')}", _unescape_name(protein.get("name", ""))
        component = associations.components.get((pathway_id, normalise_name(label)), "")
        if not diagram.genes[element_id]:
            diagram.genes[element_id] = associations.get_genes(component, get_symbol)
    for reaction in root.iter("reaction"):
        _add_reaction(diagram, reaction)
    return diagram.to_pathway(pathway_id, name)


def _unescape_name(name: str) -> str:
    """Decode CellDesigner's escape sequences.

    >>> _unescape_name("JAK_slash_STAT_space_pathway"), _unescape_name("H_sub_2_endsub_O")
    ('JAK/STAT pathway', 'H2O')
    """
    return _ESCAPE.sub(lambda match: _ESCAPES.get(match[1], ""), name)


def _read_species(
    root: Element, associations: Associations, get_symbol: SymbolLookup | None
) -> Diagram:
    diagram = Diagram()
    for species in root.iter("species"):
        element_id = species.get("id") or species.get("name", "")
        identity = species.find(".//speciesIdentity")
        if identity is not None and identity.findtext("class") in _COMPOUNDS:
            # A molecule has a separate species in each compartment, so identify it by name.
            name = _unescape_name(identity.findtext("name") or species.get("name", ""))
            diagram.add_compound(element_id, name, identity=normalise_name(name))
            continue
        notes = " ".join(text for note in species.iter("notes") for text in note.itertext())
        for component in _ACCESSION.findall(notes):
            diagram.genes[element_id] |= associations.get_genes(component, get_symbol)
        # The accession may be annotated on only one of a protein's states.
        proteins = [f"protein {item.text}" for item in species.iter("proteinReference")]
        diagram.members[element_id] += proteins
        if identity is not None and len(proteins) == 1:
            diagram.genes[proteins[0]] |= diagram.genes[element_id]
        for parent in species.iter("complexSpecies"):
            diagram.members[parent.text or ""].append(element_id)
    return diagram


def _add_reaction(diagram: Diagram, reaction: Element) -> None:
    reactants, products = (
        [item.get("species", "") for item in reaction.iterfind(f"{side}/speciesReference")]
        for side in ("listOfReactants", "listOfProducts")
    )
    sign = _get_sign(reaction.findtext(".//reactionType", ""))
    modifiers = [
        (element_id, _get_sign(modification.get("type", "")))
        for modification in reaction.iter("modification")
        if not modification.get("type", "").startswith("BOOLEAN")
        for element_id in modification.get("modifiers", "").split(",")
    ]
    for product in products:
        diagram.links += [(reactant, product, sign) for reactant in reactants]
        diagram.links += [(modifier, product, effect * sign) for modifier, effect in modifiers]
    if not any(map(diagram.collect_genes, reactants + products)):
        enzymes = [modifier for modifier, effect in modifiers if effect > 0]
        diagram.links += [(substrate, enzyme, 1) for substrate in reactants for enzyme in enzymes]


def _get_sign(type_name: str) -> int:
    return -1 if "INHIBITION" in type_name or "NEGATIVE" in type_name else 1
