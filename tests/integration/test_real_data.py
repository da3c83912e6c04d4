"""Agreement with pathfindR's recorded results, and CogNet's performance on real data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cogloom.engine.reporter import LOG_REPORTER
from cogloom.nodes.enrichment.options import PathfindROptions
from cogloom.nodes.enrichment.pathfindr import run_pathfindr
from cogloom.nodes.enrichment.search.graph import Subnetworks
from cogloom.nodes.enrichment.significant_genes import match_significant_genes
from cogloom.nodes.enrichment.subnetwork_enrichment import SubnetworkEnrichment
from cogloom.nodes.enrichment.subnetworks import filter_subnetworks
from cogloom.nodes.formats.delimited import read_table
from cogloom.nodes.formats.gene_set_files import read_gmt
from cogloom.nodes.formats.network_files import read_network
from cogloom.nodes.genes.gene_table import parse_gene_table
from cogloom.nodes.kernels.arrays import RaggedArray

from helpers.data import make_rng
from helpers.studies import write_workflow_without_report


@pytest.fixture
def human_references(shared):
    data = shared / "data"
    return {"network": data / "networks/biogrid.sif.gz", "gene_sets": data / "gene-sets/kegg.gmt"}


@pytest.fixture
def pathfindr_directory(shared):
    return shared / "reference/pathfindr"


def read_inputs(gene_file, references):
    """Return the gene table, the network and the gene sets."""
    files = zip(
        (read_table, read_network, read_gmt), (gene_file, *references.values()), strict=True
    )
    frame, network, gene_sets = (read(path.read_bytes(), path.name) for read, path in files)
    return parse_gene_table(frame), network, gene_sets


def test_enrichment_matches_the_first_iteration_of_pathfindr(human_references, pathfindr_directory):
    prefix, options = pathfindr_directory / "arthritis", PathfindROptions()
    table, network, gene_sets = read_inputs(Path(f"{prefix}.input.tsv"), human_references)
    genes = match_significant_genes(table, network, 0.05, LOG_REPORTER)
    lines = Path(f"{prefix}.iteration1.subnetworks.txt").read_text().splitlines()
    scores = np.array([float(line.split()[0]) for line in lines])
    members = [[network.positions[gene] for gene in line.split()[1:]] for line in lines]

    subnetworks = Subnetworks(scores, RaggedArray.from_lists(members))
    subnetworks = filter_subnetworks(subnetworks, genes.mask, options)
    enrichment = SubnetworkEnrichment(gene_sets, network, genes, options)
    terms = enrichment.summarise_iterations([enrichment.test_subnetworks(subnetworks.members)])[0]
    actual = terms.set_index("ID").sort_index()
    expected = pd.read_csv(
        f"{prefix}.iteration1.enrichment.tsv", sep="\t", index_col=0
    ).sort_index()
    assert len(subnetworks.scores) == 71
    assert list(actual.index) == list(expected.index)
    assert_allclose(
        actual[["Fold_Enrichment", "lowest_p", "support"]],
        expected[["Fold_Enrichment", "adj_p", "support"]],
        rtol=1e-9,
    )


@pytest.mark.parametrize(
    ("name", "threshold", "min_jaccard"), [("arthritis", 0.05, 0.75), ("head-neck", 0.2, 0.9)]
)
def test_terms_agree_with_pathfindr(
    human_references, pathfindr_directory, name, threshold, min_jaccard
):
    expected, jaccard_indices = pd.read_csv(pathfindr_directory / f"{name}.terms.tsv", sep="\t"), []
    inputs = read_inputs(pathfindr_directory / f"{name}.input.tsv", human_references)
    options = PathfindROptions(input_threshold=threshold, enrichment_threshold=threshold)
    for seed in range(1, 6):
        actual = run_pathfindr(*inputs, options, rng=make_rng(seed)).terms
        actual_ids, expected_ids = set(actual["ID"]), set(expected["ID"])
        jaccard_indices.append(len(actual_ids & expected_ids) / len(actual_ids | expected_ids))
    assert list(actual.columns) == [*expected.columns, "p", "fdr"]
    assert np.median(jaccard_indices) >= min_jaccard
    merged = actual.merge(expected, on="ID")[["Down_regulated_x", "Down_regulated_y"]].fillna("")
    for actual_genes, expected_genes in merged.to_numpy():
        assert set(actual_genes.split(", ")) == set(expected_genes.split(", "))


def test_mouse_gene_symbols_keep_their_letter_case(project, shared, pathfindr_directory):
    project.workflow, gene_file = "pathfindr", pathfindr_directory / "mouse.input.tsv"
    project.run(
        genes=gene_file,
        network=shared / "data/networks/string-mouse.sif.gz",
        gene_sets=shared / "data/gene-sets/kegg-mouse.gmt",
    )
    terms = project.read_table("terms.csv")
    symbols = set(terms["Direction_unknown"].dropna().str.split(", ").explode())
    assert terms["ID"].str.startswith("mmu").all()
    assert len(symbols) > 5
    assert symbols <= set(pd.read_csv(gene_file, sep="\t")["Gene_Symbol"])


@pytest.mark.parametrize(("name", "min_auc"), [("GDS2520_head_neck", 0.85), ("ALL_bcrabl", 0.85)])
def test_cognet_discriminates_real_classes(project, shared, human_references, name, min_auc):
    write_workflow_without_report(project, "cognet")
    data = shared / f"data/expression/{name}.csv.gz"
    project.run(data=data, splits=10, iterations=1, **human_references)
    primary = project.read_table("performance.csv").iloc[-1]
    assert primary["auc"] >= max(min_auc, primary["chance_high"])
    checks = project.read_table("checks.csv").set_index("subject")
    if name == "ALL_bcrabl":
        assert checks.loc["lineage", "value"] == pytest.approx(0.72, abs=0.005)
