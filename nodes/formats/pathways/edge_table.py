"""Parser of edge tables with the columns `pathway_id, pathway_name, source, target, sign`."""

from collections import defaultdict

from cogloom.engine.errors import InputError
from cogloom.engine.reporter import LOG_REPORTER, Reporter
from cogloom.engine.utils.formatting import format_list
from cogloom.nodes.formats.delimited import read_delimited
from cogloom.nodes.formats.pathways.diagram import SymbolLookup
from cogloom.nodes.formats.readers import open_text
from cogloom.nodes.genes.names import warn_about_dates
from cogloom.nodes.genes.pathways import EDGE_COLUMNS, Pathway
from cogloom.nodes.tables.columns import (
    find_first_column,
    get_column_names,
    get_text_column,
    normalise_name,
)

_SIGNS = {
    **dict.fromkeys(["1", "+1", "+", "->", "activation", "activates"], 1),
    **dict.fromkeys(["-1", "\N{MINUS SIGN}1", "-", "-|", "inhibition", "inhibits"], -1),
}


def read_edge_table(
    content: bytes,
    name: str,
    get_symbol: SymbolLookup | None = None,
    *,
    reporter: Reporter = LOG_REPORTER,
) -> list[Pathway]:
    """`|` separates a node's genes. A row with only an id and a name declares an empty pathway."""
    frame = read_delimited(open_text(content, name, reporter=reporter), reporter=reporter).frame
    indices = {key: find_first_column(frame, [normalise_name(key)]) for key in EDGE_COLUMNS}
    if indices["pathway_name"] is None:
        indices["pathway_name"] = indices["pathway_id"]
    if missing := [column for column, index in indices.items() if index is None]:
        raise InputError(
            f"{name} lacks {format_list(missing)}; its columns are "
            f"{format_list(get_column_names(frame))}.",
            f"An edge table has {format_list(EDGE_COLUMNS)}.",
        )

    def parse_node(node: str) -> list[str]:
        names = filter(None, map(str.strip, node.split("|")))
        return [(get_symbol and get_symbol(gene)) or gene for gene in names]

    titles: dict[str, str] = {}
    links = defaultdict(list)
    columns = (get_text_column(frame, index or 0) for index in indices.values())
    for row, (pathway_id, title, source, target, sign) in enumerate(zip(*columns, strict=True), 1):
        location, is_edge = f"{name}, row {row}", any((source, target, sign))
        if not pathway_id or (is_edge and not (parse_node(source) and parse_node(target))):
            raise InputError(f"{location} lacks its pathway_id, source or target.", "Fill it in.")
        if is_edge and sign.casefold() not in _SIGNS:
            remedy = "Write +1 for an activation, or -1 for an inhibition."
            raise InputError(f'{location}: "{sign:.40}" is not a sign.', remedy)
        titles[pathway_id] = titles.get(pathway_id) or title
        if is_edge:
            link = parse_node(source), parse_node(target), _SIGNS[sign.casefold()]
            links[pathway_id].append(link)
    pathways = [Pathway.from_links(key, title or key, links[key]) for key, title in titles.items()]
    warn_about_dates(sorted({gene for pathway in pathways for gene in pathway.genes}), reporter)
    return pathways
