"""Structural properties of the bundled workflows and meta-nodes."""

import json

import pytest

from cogloom.engine.plugins.registry import find_bundled_meta_nodes, find_bundled_workflows

BUNDLED_FILES = {**find_bundled_workflows(), **find_bundled_meta_nodes()}


def iter_graphs(graph):
    yield graph
    for spec in graph["nodes"].values():
        if "body" in spec:
            yield from iter_graphs(spec["body"])


@pytest.mark.parametrize("name", BUNDLED_FILES)
def test_no_canvas_has_over_12_nodes(name):
    graphs = iter_graphs(json.loads(BUNDLED_FILES[name].read_text()))
    assert max(len(graph["nodes"]) for graph in graphs) <= 12
