"""The value type that carries search results to the pathway figure."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from cogloom.engine.errors import InputError
from cogloom.engine.utils.formatting import suggest_name
from cogloom.engine.values import Value
from cogloom.engine.views import View
from cogloom.nodes.genes.pathways import SignedPath, SignedPathways
from cogloom.nodes.signalling.pathway_map import PathwayMap


def find_pathway_map(maps: PathwayMaps, query: str | None, rank: int) -> PathwayMap | None:
    """Return the pathway whose id or name is `query`, else the one at `rank`, if any."""
    if not query:
        return maps.maps[rank - 1] if rank <= len(maps.maps) else None
    by_key = {key: item for item in maps.maps[::-1] for key in item.pathway[:2]}
    for key, item in by_key.items():
        if str(key).casefold() == query.strip().casefold():
            return item
    raise InputError(f'no pathway "{query}" was tested.', suggest_name(query, map(str, by_key)))


class PathwayMaps(Value):
    """The drawing data of each tested pathway, by ascending p-value."""

    maps: Sequence[PathwayMap]
    positive: str

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> Self:
        rows = packed["maps"]
        graphs = SignedPathways.unpack({"pathways": [row[0] for row in rows]}).pathways
        maps = [
            PathwayMap(graph, effects, top_genes, subpathways, SignedPath(*path), *others)
            for graph, (_, effects, top_genes, subpathways, path, *others) in zip(
                graphs, rows, strict=True
            )
        ]
        return cls(maps, packed["positive"])

    def views(self) -> Iterable[View]:
        from cogloom.nodes.signalling.picture import draw_pathway

        return draw_pathway(next(iter(self.maps), None), self.positive).views()
