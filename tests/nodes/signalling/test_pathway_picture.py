from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given

from cogloom.engine.errors import InputError
from cogloom.engine.views import FigureOptions
from cogloom.nodes.signalling.layout import compute_layout
from cogloom.nodes.signalling.options import SearchOptions
from cogloom.nodes.signalling.picture import draw_pathway
from cogloom.nodes.signalling.search.analysis import search_subpathways
from cogloom.nodes.signalling.values import find_pathway_map

from helpers.data import make_rng
from helpers.signalling import (
    SIMULATED_PATHWAYS,
    make_pathways,
    make_planted_dataset,
    random_pathways,
)


def compute_maps(pathways):
    return search_subpathways(
        make_planted_dataset(), pathways, SearchOptions(draws=19), rng=make_rng()
    ).maps


def extract_labels(figure):
    return {text.strip() for text in ElementTree.fromstring(figure.get_bytes("svg")).itertext()}


@given(random_pathways(max_nodes=14))
def test_layout_has_no_node_overlap_or_edge_through_a_node(graph):
    layout = compute_layout(graph.edges)
    assert sorted(layout.nodes) == list(range(len(graph.nodes)))
    boxes = list(layout.nodes.values())
    assert all(a[1] != b[1] or abs(a[0] - b[0]) > 0.99 for a, b in combinations(boxes, 2))
    assert all(0 <= x <= layout.width and 0 <= y < layout.row_count for x, y in boxes)
    for (source, target, _), bends in layout.bends.items():
        assert abs(layout.nodes[source][1] - layout.nodes[target][1]) == len(bends) + 1
        assert all(y != row or abs(x - bend_x) > 0.5 for x, y in boxes for bend_x, row in bends)


def test_figure_has_node_labels_and_a_legend():
    maps = compute_maps(SIMULATED_PATHWAYS)
    figure = draw_pathway(find_pathway_map(maps, " SIMULATED changed", 1), "tumour")
    assert figure.title == "Simulated changed (changed)"
    assert extract_labels(figure) >= {
        "G0",
        "G1",
        "G2",
        "G5",
        "G6",
        "G7",
        "inhibits",
        "best path",
        "1",
    }
    assert "(2 genes)" in extract_labels(figure)
    assert not any("+" in label for label in extract_labels(figure))
    assert find_pathway_map(maps, None, 4) is None
    with pytest.raises(InputError, match='Did you mean "changed"'):
        find_pathway_map(maps, "chnaged", 1)


def test_truncated_pathway_keeps_the_best_path_and_reports_counts():
    result = compute_maps(
        make_pathways(hub="G0>G1 G1-G2 " + " ".join(f"G1>G{n}" for n in range(30, 99)))
    )
    figure = draw_pathway(result.maps[0], "pos", max_nodes=10)
    assert "10 of its 72 nodes" in figure.caption
    assert extract_labels(figure) >= {
        result.maps[0].top_genes[node] for node in result.maps[0].path.nodes
    }


def test_view_shows_the_top_pathway_as_png_and_svg():
    picture = next(iter(compute_maps(SIMULATED_PATHWAYS).views()))
    assert picture.export("png", FigureOptions()).startswith(b"\x89PNG")
    assert b">G5<" in picture.export("svg", FigureOptions())
    assert SIMULATED_PATHWAYS.views()[0].frame.edges.tolist() == [4, 7, 0, 5, 1]
