"""`pathfindr` on simulated gene tables with several contrasts, or without fold changes."""

import networkx as nx
import numpy as np
import pandas as pd

from cogloom.workflows.api import load

GENES = [f"G{index}" for index in range(300)]
SETS = {f"SET{index}": GENES[20 * index : 20 * index + 20] for index in range(15)}
NETWORK = nx.relabel_nodes(
    nx.planted_partition_graph(15, 20, 0.3, 0.005, seed=0), dict(enumerate(GENES))
)


def simulate_result(set_id, change):
    is_changed = np.isin(GENES, SETS[set_id])
    p = np.where(is_changed, 1e-8, np.random.default_rng(0).uniform(0.1, 1, len(GENES)))
    return pd.DataFrame({"gene": GENES, "logFC": np.where(is_changed, change, 0.1), "FDR": p})


def run_pathfindr(genes):
    references = {"network": NETWORK, "gene_sets": SETS}
    return load("pathfindr").run(genes=genes, iterations=1, progress=False, **references)


def test_each_contrast_gives_the_result_that_it_gives_alone():
    first, second = simulate_result("SET0", 2), simulate_result("SET1", -2)
    both = run_pathfindr(first.merge(second, on="gene", suffixes=(".AvsC", ".BvsC")))
    terms, alone = both["terms"], run_pathfindr(second)
    assert terms[["contrast", "ID"]].to_numpy().tolist() == [["AvsC", "SET0"], ["BvsC", "SET1"]]
    assert terms.iloc[1, 1:].dropna().to_dict() == alone["terms"].iloc[0].dropna().to_dict()
    assert terms["Down_regulated"][1].split(", ") == SETS["SET1"]
    assert {"subnetworks_AvsC.graphml", "subnetworks_BvsC.graphml"} < both.files.keys()
    assert "subnetworks.graphml" in alone.files


def test_unknown_direction_is_never_up():
    genes = simulate_result("SET0", 2).rename(columns={"logFC": "baseMean"})
    term = run_pathfindr(genes)["terms"].iloc[0].dropna()
    assert not term.get("Up_regulated")
    assert not term.get("Down_regulated")
    assert sorted(term["Direction_unknown"].split(", ")) == sorted(SETS["SET0"])
