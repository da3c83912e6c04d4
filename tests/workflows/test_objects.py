import networkx as nx
import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.engine.plugins.registry import find_bundled_meta_nodes
from cogloom.workflows.api import Flow, load

EDGES = pd.DataFrame({"source": ["A", "B"], "target": ["B", "C"], "weight": 0.5})
SETS = {"cell cycle": ["A", "B"], "apoptosis": {"C", "B"}}
PAIRS = pd.DataFrame([(k, x) for k, v in SETS.items() for x in sorted(v)], columns=["term", "gene"])
SAMPLES = pd.DataFrame({"A": [1.5, 2.5], "B": [3.5, 4.5]}, index=["S1", "S2"])


@pytest.mark.parametrize(
    ("network", "gene_sets"), [(EDGES, PAIRS), (nx.from_pandas_edgelist(EDGES), SETS)]
)
def test_references_may_be_objects(network, gene_sets):
    flow = load(find_bundled_meta_nodes()["read-references"])
    results = flow.run(network=network, gene_sets=gene_sets, progress=False)
    assert (results["network"].genes, len(results["network"].neighbours)) == (["A", "B", "C"], 4)
    sets = results["gene_sets"]
    assert (sets.ids, sets.members) == (["apoptosis", "cell cycle"], [["B", "C"], ["A", "B"]])


def test_anndata_and_a_series_of_classes_are_joined():
    data = pytest.importorskip("anndata").AnnData(SAMPLES)
    flow = load(find_bundled_meta_nodes()["read-table"])
    table = flow.run(path=data, samples=pd.Series({"S2": "neg", "S1": "pos"}), progress=False)[
        "table"
    ]
    assert table.to_numpy().tolist() == [["S1", "pos", 1.5, 3.5], ["S2", "neg", 2.5, 4.5]]


def test_object_as_a_setting_is_saved_with_the_workflow(tmp_path):
    flow = Flow()
    flow.output(table=flow.add("TableReader", path=SAMPLES)["table"])
    flow.output(sets=flow.add("GmtReader", path=SETS)["gene_sets"])
    expected = flow.run(progress=False)["table"]
    (tmp_path / "a").mkdir()
    flow.save(tmp_path / "a/flow.json")
    del flow
    results = load((tmp_path / "a").rename(tmp_path / "b") / "flow.json").run(progress=False)
    assert results["table"].equals(expected)
    assert (expected["B"].tolist(), len(results["sets"].ids)) == ([3.5, 4.5], 2)


def test_invalid_gene_set_raises():
    with pytest.raises(InputError, match=r"first.*int"):
        Flow().add("GmtReader", path={"first": 3})
