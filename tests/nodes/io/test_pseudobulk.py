"""Pseudobulk aggregation of simulated single cells."""

import numpy as np
import pytest
from scipy import sparse

from cogloom.engine.errors import InputError
from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.formats import single_cell
from cogloom.nodes.formats.single_cell import open_single_cell_file
from cogloom.nodes.io.pseudobulk import aggregate_pseudobulk

from helpers.project import make_node
from helpers.single_cells import simulate_cells


def aggregate(data, directory, layer=None, **options):
    data.write_h5ad(path := directory / "cells.h5ad")
    with (
        path.open("rb") as file,
        open_single_cell_file(file, path.name, layer) as cells,
    ):
        return aggregate_pseudobulk(cells, **options).frame


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.csc_matrix, lambda x: x.toarray()])
def test_sums_equal_a_pandas_groupby(tmp_path, monkeypatch, convert):
    monkeypatch.setattr(single_cell, "_CHUNK_ENTRIES", 50_000)
    data = simulate_cells()
    expected = data.to_df().groupby([data.obs["donor_id"], data.obs["type"]]).sum()
    data.X = convert(data.X)
    frame = aggregate(data, tmp_path, cell_type_column="type")
    np.testing.assert_array_equal(frame[data.var_names], expected)
    assert list(frame.columns[:6]) == [
        "sample",
        "subject",
        "class",
        "cell_type",
        "cell_count",
        "age",
    ]
    assert frame.iloc[1, 1:6].tolist() == ["D00", "pos", "CD4+ naive", "30", "30"]
    assert "depth" not in frame


def test_a_subject_in_two_conditions_gets_two_samples(tmp_path):
    data = simulate_cells(donor_count=3)
    data.obs["treatment"] = np.resize(["control", "stimulated"], data.n_obs)
    frame = aggregate(data, tmp_path, class_column="treatment")
    assert frame["sample"].tolist()[:2] == ["D00:control", "D00:stimulated"]


def test_small_groups_and_unlabelled_cells_are_excluded(tmp_path):
    data = simulate_cells(donor_count=3)
    data.obs["donor_id"] = data.obs["donor_id"].mask(np.arange(data.n_obs) < 55)
    frame = aggregate(data, tmp_path)
    assert frame["subject"].tolist() == ["D01", "D02"]
    assert frame[data.var_names].to_numpy().sum() == data.X[60:].sum()


def test_normalised_values_are_never_summed(tmp_path):
    data = simulate_cells(donor_count=3)
    counts, data.X = data.X, data.X.log1p()
    with pytest.raises(InputError, match="no raw counts"):
        aggregate(data, tmp_path)
    data.layers["umi"] = counts
    assert aggregate(data, tmp_path)[data.var_names].to_numpy().sum() == counts.sum()


def test_an_unnamed_subject_column_is_requested(tmp_path):
    data = simulate_cells(donor_count=3)
    data.obs = data.obs.rename(columns={"donor_id": "orig.ident"})
    with pytest.raises(InputError, match=r"subject_column.*orig\.ident"):
        aggregate(data, tmp_path)
    assert len(aggregate(data, tmp_path, subject_column="orig.ident")) == 3


@pytest.mark.parametrize("effect", [0, 3])
def test_donor_effects_give_no_significant_gene_and_a_planted_effect_does(project, effect):
    simulate_cells(20, 200, effect=effect).write_h5ad(project.directory / "cells.h5ad")
    nodes = {
        "sum": make_node("AggregatePseudobulk", path="cells.h5ad"),
        "prepare": {"use": "prepare-data", "in": {"table": "sum.table"}},
        "test": make_node("TTest", {"data": "prepare.data"}),
    }
    genes = project.write_workflow(nodes, {"genes": "test.genes"}).run().outputs["genes"].frame
    significant, planted = set(genes["gene"][genes["fdr"] <= 0.05]), {f"G{i}" for i in range(20)}
    assert significant >= planted if effect else not significant


def test_the_workflow_writes_a_table_for_each_cell_type(project):
    simulate_cells().write_h5ad(project.directory / "cells.h5ad")
    arguments = "--set", "data=cells.h5ad", "--set", "cell_type_column=type", "--out", "out"
    assert project.run_cli("run", "pseudobulk", *arguments)[0] == 0
    assert sorted(project.read_csv_files()) == ["pseudobulk_B.csv", "pseudobulk_CD4+ naive.csv"]
    data = choose_classes(project.read_table("pseudobulk_B.csv"))
    assert data.expression.values.shape == (12, 300)


def test_cells_without_subjects_are_refused_as_samples():
    data = simulate_cells()
    with pytest.raises(InputError, match=r"single cells.*pseudobulk"):
        choose_classes(data.to_df().assign(**{"class": data.obs["class"]}))
