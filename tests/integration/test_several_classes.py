"""Studies, validation and prediction with three simulated classes."""

import numpy as np
import pandas as pd
import pytest

from helpers.data import simulate_small_study, write_study

CLASSES = ["a", "b", "c"]
CONTRASTS = [f"{name} vs rest" for name in CLASSES]


def write_cohort(project, name, seed, classes=CLASSES):
    """Each class has its own 8 samples, and raises the genes of its own pathway."""
    _, network, sets = simulate_small_study()
    rng, labels = np.random.default_rng(seed), np.repeat(classes, 8)
    frame = pd.DataFrame(rng.normal(8, 1, (len(labels), len(network.genes))), columns=network.genes)
    for label, genes in zip(CLASSES, sets.members, strict=False):
        frame.loc[labels == label, sorted(set(genes))] += 2.5
    frame.loc[labels == "other", sorted(set().union(*sets.members[:3]))] -= 6
    frame = frame.round(3).assign(sample=[f"{name}{i:02}" for i in range(len(labels))])
    return project.write_file(f"{name}.csv", frame.assign(**{"class": labels}).to_csv(index=False))


@pytest.fixture
def options(project):
    study = write_study(project)
    references = {name: study[name] for name in ("network", "gene_sets")}
    return references | {"data": write_cohort(project, "train", 0), "classes": "all", "top": 2}


def read_report(project):
    return (project.directory / "out/report.html").read_text("utf-8")


def test_study_shares_splits_and_saves_one_model(project, options):
    project.workflow = "cognet-joint"
    project.run(**options, splits=3, chance_shuffles=0)
    predictions, pathways = map(project.read_table, ["predictions.csv", "pathways.csv"])
    test_sets = predictions.groupby("contrast")["sample"].agg(tuple)
    assert (test_sets.index.tolist(), test_sets.nunique()) == (CONTRASTS, 1)
    assert (predictions["class"] == predictions["predicted"]).mean() > 0.9
    performance = project.read_table("performance.csv").query("top == 2")
    assert performance["macro_auc"].tolist() == pytest.approx([performance["auc"].mean()] * 3)
    leading = pathways.query("rank == 1")["pathway_id"]
    assert leading.tolist() == list(simulate_small_study().gene_sets.ids[:3])
    assert all(text in read_report(project) for text in ["Confusion matrix", *CONTRASTS])

    model = project.write_file("model.json", (project.directory / "out/model.json").read_text())
    project.workflow = "predict"
    project.run(model=model, data=write_cohort(project, "new", 1, [*CLASSES, "other"]))
    predictions = project.read_table("predictions.csv")
    assert predictions.filter(like="probability_").sum(axis=1).tolist() == pytest.approx([1] * 32)
    assert predictions["predicted"][:24].tolist() == np.repeat(CLASSES, 8).tolist()
    assert predictions["atypical"].tolist() == [False] * 24 + [True] * 8


def test_validation_matches_classes_by_name(project, options):
    project.workflow = "validate"
    validation = write_cohort(project, "second", 1)
    project.run(**options, validation=validation, validation_classes="c, a, b")
    aucs = project.read_table("metrics.csv").query("metric == 'auc'")
    assert (aucs["contrast"].tolist(), aucs["value"].min() > 0.95) == (CONTRASTS, True)
    expected = ["train.csv", "second.csv", "Confusion matrix", "Calibration", "macro AUC"]
    assert all(text in read_report(project) for text in expected)


def test_differential_expression_tests_each_pair(project, options):
    project.workflow = "differential-expression"
    project.run(**{name: options[name] for name in ("data", "gene_sets", "classes")})
    genes = project.read_table("genes.csv")
    assert genes["contrast"].unique().tolist() == ["a vs b", "a vs c", "b vs c"]
    first, *others = simulate_small_study().gene_sets.members[:3]
    marker = min(set(first).difference(*others))
    changes = genes[genes["gene"] == marker]["log_fc"].tolist()
    assert changes == pytest.approx([2.5, 2.5, 0], abs=1.2)
