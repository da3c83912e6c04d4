"""Leakage that only a run can detect, and sound designs that only a run can confirm."""

import numpy as np
import pandas as pd
import pytest

from cogloom.engine.errors import RunFailedError

from helpers.project import make_loop, make_node


def make_cohort(seed=0, prefix="S", sample_count=24, **annotations):
    rng = np.random.default_rng(seed)
    values = np.linspace(4, 12, 60) + rng.normal(size=(sample_count, 60))
    columns = {
        "sample": [f"{prefix}{index}" for index in range(sample_count)],
        "class": ["case", "control"] * (sample_count // 2),
    }
    genes = pd.DataFrame(values.round(3)).add_prefix("G")
    return pd.concat([pd.DataFrame(columns | annotations), genes], axis=1)


def make_reader(project, name, frame, **settings):
    project.write_file(f"{name}.csv", frame.to_csv(index=False))
    return {
        f"{name}_table": make_node("TableReader", path=f"{name}.csv"),
        name: make_node("ChooseClasses", {"table": f"{name}_table.table"}, **settings),
    }


def make_test(train="a.data", test="b.data", **wires):
    return {
        "fit": make_node("FitPredict", {"train": train, "test": test, **wires}),
        "score": make_node("Score", {"predictions": "fit.predictions"}),
    }


def write_cohorts(project, first, second):
    readers = make_reader(project, "a", first) | make_reader(project, "b", second)
    return project.write_workflow(readers | make_test())


def count_checks(result):
    return sum(result.record.tasks["CheckIndependence"].values())


def transform_genes(frame, function):
    return frame.assign(**{gene: function(frame[gene]) for gene in frame.filter(regex="^G")})


@pytest.mark.parametrize(
    "disguise",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[::-1, ::-1],
        lambda frame: transform_genes(frame, lambda values: values.round(1)),
        lambda frame: transform_genes(frame, lambda values: 2**values),
        lambda frame: frame.drop(columns=["G1", "G2"]),
    ],
    ids=["renamed", "reordered", "rounded", "linear scale", "fewer genes"],
)
def test_one_training_sample_among_the_test_samples_is_refused(project, disguise):
    first, second = make_cohort(), make_cohort(1, "T")
    second.iloc[4, 2:] = first.iloc[8, 2:]
    error = " ".join(write_cohorts(project, first, disguise(second)).get_run_errors())
    assert "leakage" in error
    assert "T4 (as S8)" in error


def test_subject_in_both_cohorts_is_refused(project):
    first = make_cohort(patient=[f"P{index}" for index in range(24)])
    second = make_cohort(1, "T", subject=[f"p{index}" for index in range(22, 46)])
    assert "2 subjects (p22, p23)" in write_cohorts(project, first, second).get_run_errors()[0]


def test_accession_in_both_cohorts_is_refused(project):
    cohorts = make_cohort(0, "GSM1000"), make_cohort(1, "GSM1000")
    assert "GSM10000" in write_cohorts(project, *cohorts).get_run_errors()[0]


def test_independent_cohorts_may_number_their_samples_alike(project):
    assert count_checks(write_cohorts(project, make_cohort(), make_cohort(1)).run()) == 1


@pytest.mark.parametrize("is_copy", [True, False])
@pytest.mark.parametrize("scorer", ["Score", "RocPlot"])
def test_genes_chosen_on_another_file_are_checked_in_every_split(project, is_copy, scorer):
    body = {"split": make_node("StratifiedSplit", {"data": "$data"})}
    body["fit"] = make_test("split.train", "split.test", genes="$genes")["fit"]
    wires = {"data": "a.data", "genes": "ttest.genes"}
    nodes = {
        "ttest": make_node("TTest", {"data": "b.data"}),
        "splits": make_loop("CountingLoop", body, {"all": "fit.predictions"}, wires, count=3),
        "score": make_node(scorer, {"predictions": "splits.all"}),
    }
    nodes |= make_reader(project, "a", make_cohort())
    project.write_workflow(nodes | make_reader(project, "b", make_cohort(0 if is_copy else 1)))
    if is_copy:
        assert "ttest learns from" in project.get_run_errors()[0]
    else:
        assert count_checks(project.run()) == 3


@pytest.mark.parametrize("is_copy", [True, False])
def test_genes_chosen_on_files_read_inside_a_loop_are_checked(project, is_copy):
    for seed in (2, 0 if is_copy else 3):
        project.write_file(f"others/{seed}.csv", make_cohort(seed).to_csv(index=False))
    body = {
        "read": make_node("TableReader", {"path": "$item"}),
        "classes": make_node("ChooseClasses", {"table": "read.table"}),
        "ttest": make_node("TTest", {"data": "classes.data"}),
    }
    nodes = make_reader(project, "a", make_cohort()) | {
        "files": make_node("ListFiles", path="others"),
        "each": make_loop("ForEach", body, {"genes": "ttest.genes"}, {"items": "files.paths"}),
        "split": make_node("StratifiedSplit", {"data": "a.data"}),
    }
    project.write_workflow(nodes | make_test("split.train", "split.test", genes="each.genes"))
    assert "each/ttest" in project.get_run_errors()[0] if is_copy else project.run()


@pytest.mark.parametrize(("case", "is_refused"), [("copy", True), ("other", False)])
def test_only_the_selected_branch_is_checked(project, case, is_refused):
    branches = {}
    for name, seed in (("copy", 0), ("other", 2)):
        nodes = make_reader(project, name, make_cohort(seed))
        nodes["ttest"] = make_node("TTest", {"data": f"{name}.data"})
        branches[name] = {"body": {"nodes": nodes, "out": {"genes": "ttest.genes"}}}
    nodes = make_reader(project, "a", make_cohort(1)) | make_reader(project, "b", make_cohort())
    nodes["switch"] = make_loop("Switch", branches, case=case)
    project.write_workflow(nodes | make_test(genes="switch.genes"))
    assert "leakage" in project.get_run_errors()[0] if is_refused else project.run()


def test_gene_list_from_a_file_is_independent(project):
    project.write_file("genes.csv", "gene,p\nG1,0.01\nG2,0.02\n")
    nodes = make_reader(project, "a", make_cohort()) | {
        "list": make_node("TableReader", path="genes.csv"),
        "split": make_node("StratifiedSplit", {"data": "a.data"}),
    }
    test = make_test("split.train", "split.test", genes="list.table")
    assert project.write_workflow(nodes | test).run()


@pytest.mark.parametrize(("sheet", "is_refused"), [("test", False), ("copy", True)])
def test_sheets_of_one_workbook_are_compared(project, sheet, is_refused):
    with pd.ExcelWriter(project.directory / "book.xlsx") as writer:
        for name, seed in (("train", 0), ("test", 1), ("copy", 0)):
            make_cohort(seed).to_excel(writer, sheet_name=name, index=False)
    nodes = make_test()
    for name, sheet_name in (("a", "train"), ("b", sheet)):
        nodes[f"read_{name}"] = make_node("TableReader", path="book.xlsx", sheet=sheet_name)
        nodes[name] = make_node("ChooseClasses", {"table": f"read_{name}.table"})
    project.write_workflow(nodes)
    assert "leakage" in project.get_run_errors()[0] if is_refused else project.run()


def write_filtered_cohorts(project, frame, **test_filter):
    nodes = make_reader(project, "all", frame) | make_test()
    del nodes["all"]
    for name, settings in (("a", {"column": "site", "value": "x"}), ("b", test_filter)):
        nodes[f"{name}_rows"] = make_node("FilterRows", {"table": "all_table.table"}, **settings)
        nodes[name] = make_node("ChooseClasses", {"table": f"{name}_rows.table"})
    return project.write_workflow(nodes)


def test_cohorts_filtered_from_one_table_are_compared(project):
    frame = make_cohort(site=["x"] * 12 + ["y"] * 12, ward=["u"] * 10 + ["v"] * 14)
    assert write_filtered_cohorts(project, frame, column="site", value="y").run()
    write_filtered_cohorts(project, frame, column="ward", value="v")
    assert "2 samples (S10, S11)" in project.get_run_errors()[0]
    write_filtered_cohorts(project, frame, column="site", value="x")
    assert "leakage" in project.get_check_errors()[0]
    frame.insert(2, "patient", [f"P{index % 12}" for index in range(24)])
    write_filtered_cohorts(project, frame, column="site", value="y")
    assert "12 subjects" in project.get_run_errors()[0]


def make_split_test(table):
    return {
        "classes": make_node("ChooseClasses", {"table": table}),
        "split": make_node("StratifiedSplit", {"data": "classes.data"}, test_share=0.4),
    } | make_test("split.train", "split.test")


def test_averaged_replicates_may_be_split_but_class_means_may_not_be_joined(project):
    reader = {"table": make_reader(project, "a", make_cohort())["a_table"]}
    means = make_node("GroupRows", {"table": "table.table"}, by="sample, class")
    assert project.write_workflow(reader | {"means": means} | make_split_test("means.table")).run()
    means["settings"]["by"] = "class"
    join = make_node("JoinTables", {"left": "table.table", "right": "means.table"})
    project.write_workflow(reader | {"means": means, "join": join} | make_split_test("join.table"))
    assert "means has learned" in project.get_check_errors()[0]


def test_duplicated_rows_are_never_split(project):
    frame = make_cohort().drop(columns="sample")
    nodes = {
        "table": make_reader(project, "a", frame)["a_table"],
        "twice": make_node("Concatenate", {"first": "table.table", "second": "table.table"}),
    }
    outputs = {"train": "split.train", "test": "split.test"}
    result = project.write_workflow(nodes | make_split_test("twice.table"), outputs).run()
    train, test = ({*data.expression.values[data.rows, 0]} for data in result.outputs.values())
    assert train.isdisjoint(test)


def make_script(wires, outputs, code=""):
    types = {"predictions": "Table"}
    inputs = ", ".join(f"{name}: {types.get(name, 'Dataset')}" for name in wires)
    return make_node("Script", wires, code=code, inputs=inputs, outputs=outputs)


def test_script_model_is_fitted_on_train_only(project):
    code = (
        "import pandas as pd\n"
        "predictions = pd.DataFrame({'positive': test.is_positive, 'probability': 0.5})"
    )
    nodes = make_test() | {
        "fit": make_script({"train": "a.data", "test": "b.data"}, "predictions: Table", code)
    }
    nodes |= make_reader(project, "a", make_cohort()) | make_reader(project, "b", make_cohort(1))
    assert project.run_plan(project.write_workflow(nodes).make_plan(), trust_scripts=True)
    make_reader(project, "b", make_cohort())
    with pytest.raises(RunFailedError, match="leakage"):
        project.run_plan(project.make_plan(), trust_scripts=True)


@pytest.mark.parametrize(
    "scorer",
    [
        make_node("RocPlot", {"predictions": "fit.predictions"}),
        make_script({"predictions": "fit.predictions"}, "auc: float"),
    ],
    ids=["RocPlot", "Script"],
)
def test_every_reported_metric_is_a_test(project, scorer):
    nodes = make_reader(project, "a", make_cohort()) | make_test("a.data", "a.data")
    assert "leakage" in project.write_workflow(nodes | {"score": scorer}).get_check_errors()[0]
