"""Parser of SIGNOR's tables of pathway relations, complexes and families."""

import re
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from cogloom.nodes.formats.pathways.diagram import Diagram, SymbolLookup, map_to_symbols
from cogloom.nodes.genes.pathways import Pathway
from cogloom.nodes.tables.columns import find_column, get_text_column

_SIGNS = {"up": 1, "down": -1}
_COMPOUNDS = {"smallmolecule", "chemical"}
_ISOFORM = re.compile(r"-(\d+|PRO_\d+)$")
_MEMBER = re.compile(r"SIGNOR-\w+|[A-Z]\d\w{4,8}")


def read_signor(
    relations: pd.DataFrame, groups: Iterable[pd.DataFrame], get_symbol: SymbolLookup | None
) -> list[Pathway]:
    """Each table in `groups` has the group id in its first column and the members in its third."""
    diagram = Diagram()
    for table in groups:
        ids, member_lists = get_text_column(table, 0), get_text_column(table, 2)
        for group, members in zip(ids, member_lists, strict=True):
            diagram.members[group] = _MEMBER.findall(members)
            for member in diagram.members[group]:
                if not member.startswith("SIGNOR"):
                    diagram.genes[member] = map_to_symbols([member], get_symbol)

    def iter_rows(*names: str) -> Iterable[tuple[str, ...]]:
        columns = [get_text_column(relations, find_column(relations, name)) for name in names]
        return zip(*columns, strict=True)

    for side in "ab":
        for entity_id, name, entity_type in iter_rows(f"id{side}", f"entity{side}", f"type{side}"):
            if entity_type in _COMPOUNDS:
                diagram.add_compound(entity_id, name, identity=entity_id)
            elif entity_type in ("protein", "mirna"):
                symbol = get_symbol and get_symbol(_ISOFORM.sub("", entity_id))
                diagram.genes[entity_id] = {symbol or name}

    links, names = defaultdict(list), {}
    rows = iter_rows("pathway_id", "pathway_name", "ida", "idb", "effect")
    for pathway_id, name, source, target, effect in rows:
        names[pathway_id] = name
        if sign := _SIGNS.get(effect.partition("-regulates")[0]):
            links[pathway_id].append((source, target, sign))
    pathways = []
    for pathway_id in sorted(filter(None, names)):
        diagram.links = links[pathway_id]
        pathways.append(diagram.to_pathway(pathway_id, names[pathway_id]))
    return pathways
