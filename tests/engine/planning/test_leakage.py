import random
import tracemalloc

import pytest

from cogloom.engine.planning.sample_sets import ALL_SAMPLES

from helpers.project import make_loop, make_node


@pytest.fixture
def reader_nodes(project):
    project.write_file("a.csv", "")
    project.write_file("b.csv", "")
    return make_reader_nodes("a.csv")


def make_reader_nodes(file, name="all"):
    return {
        f"read_{name}": make_node("TableReader", path=file),
        name: make_node("ChooseClasses", {"table": f"read_{name}.table"}),
    }


def make_study_nodes(
    data="all.data", genes_from="split.train", train="split.train", test="split.test"
):
    return {
        "split": make_node("StratifiedSplit", {"data": data}),
        "ttest": make_node("TTest", {"data": genes_from}),
        "fit": make_node("FitPredict", {"train": train, "test": test, "genes": "ttest.genes"}),
        "score": make_node("Score", {"predictions": "fit.predictions"}),
    }


def test_fitting_on_training_set_is_allowed(project, reader_nodes):
    assert project.write_workflow(reader_nodes | make_study_nodes()).make_plan()


def test_selection_before_split_is_rejected_with_node_chain(project, reader_nodes):
    assert project.write_workflow(
        reader_nodes | make_study_nodes(genes_from="all.data")
    ).get_check_errors() == [
        "score: leakage: it tests samples that ttest has learned from, along "
        "ttest -> fit -> score. Split first, and give ttest only the training set."
    ]


@pytest.mark.parametrize(
    ("nodes", "chain"),
    [
        (make_study_nodes(genes_from="split.test"), "ttest -> fit -> score"),
        (make_study_nodes(train="all.data"), "along fit -> score"),
        (make_study_nodes(test="split.train"), "ttest -> fit -> score"),
        (
            make_study_nodes(data="filter.data")
            | {"filter": make_node("DropLowCounts", {"data": "all.data"})},
            "filter -> split",
        ),
        (
            make_study_nodes(test="other.test")
            | {"other": make_node("StratifiedSplit", {"data": "all.data"})},
            "ttest -> fit -> score",
        ),
        (
            make_study_nodes(genes_from="again.data") | make_reader_nodes("./a.csv", "again"),
            "ttest -> fit -> score",
        ),
    ],
    ids=["test set", "fit on all", "test on train", "filter", "another split", "file read twice"],
)
def test_fitting_on_test_samples_is_rejected(project, reader_nodes, nodes, chain):
    assert chain in project.write_workflow(reader_nodes | nodes).get_check_errors()[0]


def test_identical_training_and_test_sets_are_rejected(project, reader_nodes):
    nodes = make_study_nodes()
    nodes["fit"]["in"] = {"train": "all.data", "test": "all.data"}
    assert (
        "along fit -> score" in project.write_workflow(reader_nodes | nodes).get_check_errors()[0]
    )


def test_independent_cohort_is_allowed(project, reader_nodes):
    nodes = make_study_nodes(genes_from="all.data", train="all.data", test="cohort.data")
    assert project.write_workflow(
        reader_nodes | make_reader_nodes("b.csv", "cohort") | nodes
    ).make_plan()


def test_steps_without_fit_may_precede_split(project, reader_nodes):
    before = {
        "scale": make_node("LogScale", {"data": "all.data"}),
        "shuffle": make_node("ShuffleLabels", {"data": "scale.data"}),
        "fewer": make_node("UnderSample", {"data": "shuffle.data"}),
    }
    assert project.write_workflow(
        reader_nodes | before | make_study_nodes(data="fewer.data")
    ).make_plan()


def test_inner_validation_is_allowed_only_on_training_set(project, reader_nodes):
    inner = {"body": {"nodes": make_study_nodes(data="$data"), "out": {"chosen": "score.scores"}}}
    outer = make_study_nodes() | {"inner": inner | {"in": {"data": "split.train"}}}
    outer["fit"]["in"]["genes"] = "inner.chosen"
    assert project.write_workflow(reader_nodes | outer).make_plan()
    outer["inner"]["in"]["data"] = "all.data"
    assert "leakage" in project.write_workflow(reader_nodes | outer).get_check_errors()[0]


def make_split_loop(nodes, out, **wires):
    return make_loop("CountingLoop", nodes, out, {"data": "all.data", **wires}, count=3)


def test_leak_is_detected_across_loops_and_meta_nodes(project, reader_nodes):
    body = make_study_nodes(data="$data")
    body["fit"]["in"]["genes"] = "$genes"
    early = {"in": {"x": "all.data"}, "body": {"nodes": {"t": make_node("TTest", {"data": "$x"})}}}
    early["body"]["out"] = {"genes": "t.genes"}
    project.write_workflow(
        reader_nodes | {"early": early, "splits": make_split_loop(body, {}, genes="early.genes")}
    )
    assert project.get_check_errors()[0].startswith(
        "splits/score: leakage: it tests samples that early/t"
    )


def test_predictions_pooled_over_splits_may_be_scored(project, reader_nodes):
    pooled = {"splits": make_split_loop(make_study_nodes(data="$data"), {"p": "fit.predictions"})}
    assert project.write_workflow(
        reader_nodes | pooled | {"s": make_node("Score", {"predictions": "splits.p"})}
    ).make_plan()


def test_pooling_keeps_a_leak_and_adds_none(project, reader_nodes):
    def write_workflow(genes_from):
        body = make_study_nodes(data="$data", genes_from=genes_from)
        del body["score"]
        nodes = {name: make_split_loop(body, {"p": "fit.predictions"}) for name in "ab"}
        nodes["both"] = make_node("Concatenate", {"first": "a.p", "second": "b.p"})
        nodes["score"] = make_node("Score", {"predictions": "both.table"})
        return project.write_workflow(reader_nodes | nodes)

    assert write_workflow("split.train").make_plan()
    assert "leakage" in write_workflow("$data").get_check_errors()[0]


def test_samples_are_tracked_through_tables_stacked_by_a_loop(project, reader_nodes):
    body = {"read": make_node("TableReader", path="a.csv")}
    reader_nodes["read_all"] = make_loop("CountingLoop", body, {"table": "read.table"}, count=1)
    project.write_workflow(reader_nodes | make_study_nodes(genes_from="all.data"))
    assert "leakage" in project.get_check_errors()[0]


def test_genes_pooled_over_splits_depend_on_all_samples(project, reader_nodes):
    first = make_split_loop(
        make_study_nodes(data="$data"), {"genes": "ttest.genes", "tests": "split.test"}
    )
    body = {
        k: v
        for k, v in make_study_nodes(train="$cohort", test="$item").items()
        if k in ("fit", "score")
    }
    body["fit"]["in"]["genes"] = "$genes"
    wires = {"items": "first.tests", "genes": "first.genes", "cohort": "cohort.data"}
    second = make_loop("ForEach", body, wires=wires)
    project.write_workflow(
        reader_nodes | make_reader_nodes("b.csv", "cohort") | {"first": first, "second": second}
    )
    assert "first/ttest has learned" in project.get_check_errors()[0]


def make_feedback_nodes(steps):
    first = {"start": make_node("TTest", {"data": "other.data"})} | make_reader_nodes(
        "b.csv", "other"
    )
    fit = make_node("FitPredict", {"train": "split.train", "test": "split.test", "genes": "$genes"})
    return first, steps | {"fit": fit}


def test_feedback_across_splits_is_rejected(project, reader_nodes):
    first, body = make_feedback_nodes(make_study_nodes(data="$data"))
    wires = {"data": "all.data", "genes": "start.genes"}
    feedback = make_loop("FeedbackLoop", body, {"genes": "ttest.genes"}, wires, count=2)
    assert (
        "leakage"
        in project.write_workflow(reader_nodes | first | {"feedback": feedback}).get_check_errors()[
            0
        ]
    )


def test_feedback_within_one_split_is_allowed(project, reader_nodes):
    first, body = make_feedback_nodes(make_study_nodes(genes_from="$train"))
    body["fit"]["in"] |= {"train": "$train", "test": "$test"}
    split = {"split": body.pop("split")}
    wires = {"train": "split.train", "test": "split.test", "genes": "start.genes"}
    feedback = make_loop("FeedbackLoop", body, {"genes": "ttest.genes"}, wires, count=2)
    assert project.write_workflow(reader_nodes | first | split | {"feedback": feedback}).make_plan()


@pytest.mark.parametrize("other", ["split.train", "all.data"])
def test_switch_is_rejected_if_any_branch_leaks(project, reader_nodes, other):
    branches = {"a": make_node("TTest", {"data": "$a"}), "b": make_node("TTest", {"data": "$b"})}
    switch = make_loop("Switch", branches, wires={"a": "split.train", "b": other}, case="a")
    project.write_workflow(reader_nodes | make_study_nodes() | {"ttest": switch})
    assert (
        "leakage" in project.get_check_errors()[0] if other == "all.data" else project.make_plan()
    )


def test_selection_contains_exactly_its_descendants():
    rng, selections, ancestors = random.Random(0), [ALL_SAMPLES], {ALL_SAMPLES: {ALL_SAMPLES}}
    for _ in range(150):
        parent = rng.choice(selections[-3:])
        selections.append(subset := parent.create_subset())
        ancestors[subset] = ancestors[parent] | {subset}
    for selection in selections:
        assert {other for other in selections if other.contains(selection)} == ancestors[selection]


@pytest.mark.parametrize(
    ("link", "settings"), [("GroupRows", {"by": "p"}), ("Script", {"code": ""})]
)
def test_memory_grows_linearly_along_a_chain_and_the_message_stays_short(
    project, reader_nodes, link, settings
):
    def measure_peak_bytes(length):
        nodes = reader_nodes | make_study_nodes(genes_from="all.data")
        wire = "ttest.genes"
        for index in range(length):
            nodes[f"n{index}"], wire = (
                make_node(link, {"table": wire}, **settings),
                f"n{index}.table",
            )
        nodes["fit"]["in"]["genes"] = wire
        project.write_workflow(nodes)
        tracemalloc.start()
        try:
            (error,) = project.get_check_errors()
            assert "ttest -> ... -> " in error
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_bytes(1200) < 5 * measure_peak_bytes(300)
