import pandas as pd
import pytest

from cogloom.engine.errors import InputError
from cogloom.nodes.evaluation.study_nodes import CollectSelection
from cogloom.nodes.tables.values import Table

GENES = pd.DataFrame(
    {"top": [1, 2, 2], "gene": list("AAB"), "pathway_id": list("aab"), "rank": [1, 1, 2]}
)
RANKING = pd.DataFrame({"pathway_id": list("ab"), "pathway_name": list("ab")})


def collect_selection(top=2, genes=GENES, ranking=RANKING):
    inputs = CollectSelection.Inputs(genes=Table(genes), ranking=Table(ranking))
    return CollectSelection(top=top).run(inputs, None).selection


def test_each_model_has_the_genes_of_its_iteration():
    selection = collect_selection()
    genes = [selection.get_genes(top).frame["gene"].tolist() for top in selection.tops]
    assert (selection.top, genes) == (2, [["A"], ["A", "B"]])


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({"top": 1}, "count"),
        ({"top": 3}, "count"),
        ({"genes": GENES.rename(columns={"top": "iteration"})}, "column"),
        ({"ranking": RANKING[:1]}, "ranking"),
    ],
)
def test_inconsistent_inputs_are_rejected(arguments, name):
    with pytest.raises(InputError, match=name):
        collect_selection(**arguments)
