"""Whole studies of simulated designs, and the conclusion that each must reach."""

import json
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from cogloom.nodes.evaluation.conclusions import describe_conclusion

from helpers.data import make_rng

GENES = [f"G{index}" for index in range(300)]
ROWS = np.arange(40)
IS_FIRST_HALF = ROWS < 20
BATCHES = np.where((ROWS < 17) | (ROWS >= 37), "A", "B")
SERUM = make_rng().lognormal(np.where(IS_FIRST_HALF, 3.6, 0.5), 0.5).round(1)


def simulate(is_positive, shared_by=None, effect=0.0, noise=0.5, **columns):
    """Samples with an equal `shared_by` share a random profile. 20 genes of SET0 have `effect`."""
    rng = make_rng()
    values = rng.normal(8, 1.5, len(GENES)) + rng.normal(0, noise, (len(is_positive), len(GENES)))
    if shared_by is not None:
        values += rng.normal(0, 0.6, values.shape)[pd.factorize(shared_by)[0]]
    values[is_positive, :20] += effect * (-1) ** np.arange(20)
    samples = pd.DataFrame({"class": np.where(is_positive, "pos", "neg")} | columns)
    return pd.concat([samples, pd.DataFrame(values.round(3), columns=GENES)], axis=1)


def write_inputs(project, table):
    sets = (f"SET{i}\tSet {i}\t" + "\t".join(GENES[20 * i : 20 * i + 20]) for i in range(15))
    edges = (f"{GENES[i]}\tpp\t{GENES[i * 7 % 300]}" for i in range(300))
    return {
        "data": project.write_file("study.csv", table.to_csv(index=False)),
        "gene_sets": project.write_file("sets.gmt", "\n".join(sets)),
        "network": project.write_file("network.sif", "\n".join(edges)),
    }


def run_study(project, table, split_count=8):
    """Run a study without its report, and return the primary model's row."""
    document = json.loads((files("cogloom.workflows") / "cognet-joint.json").read_text("utf-8"))
    nodes = document["nodes"]
    nodes["save"]["use"] = "write-tables"
    project.write_workflow(nodes, params=document["params"], seed=42)
    project.run(**write_inputs(project, table), splits=split_count, top=2, chance_shuffles=39)
    (row,) = project.read_table("performance.csv").dropna(subset="conclusion").to_dict("records")
    assert row["top"] == 2
    assert row["auc_low"] < row["auc_high"]
    assert row["gain_low"] < row["gain_high"]
    return row


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        pytest.param(
            simulate(IS_FIRST_HALF, ROWS // 2, noise=0.3, participant_id=ROWS // 2),
            "no_evidence",
            id="repeated subjects",
        ),
        pytest.param(
            simulate(IS_FIRST_HALF, ROWS // 2, noise=0.02), "no_evidence", id="duplicates"
        ),
        pytest.param(simulate(IS_FIRST_HALF, IL6=SERUM), "no_evidence", id="clinical column"),
        pytest.param(
            simulate(IS_FIRST_HALF, BATCHES, batch=BATCHES), "confounded", id="confounded batch"
        ),
        pytest.param(
            simulate(IS_FIRST_HALF, IS_FIRST_HALF, site=IS_FIRST_HALF),
            "confounded",
            id="one site per class",
        ),
    ],
)
def test_study_without_an_effect_is_not_separable(project, table, expected):
    # "confounded" requires a CI above 0.5, and the CI includes the sampling error of the splits.
    split_count = 24 if "batch" in table else 8
    assert run_study(project, table, split_count)["conclusion"] == expected


@pytest.mark.parametrize(
    "table",
    [
        pytest.param(
            simulate(
                IS_FIRST_HALF,
                effect=0.8,
                tissue=IS_FIRST_HALF,
                cohort=np.where(IS_FIRST_HALF, "patients", "healthy controls"),
                IL6=SERUM,
            ),
            id="annotations that restate the class",
        ),
        pytest.param(simulate(ROWS % 2 == 0, ROWS // 2, 0.6, 0.2, patient=ROWS // 2), id="pairs"),
        pytest.param(
            simulate(IS_FIRST_HALF, effect=1.5, batch=(ROWS < 15) | (ROWS >= 35)),
            id="beyond a batch",
        ),
    ],
)
def test_planted_pathway_is_found(project, table):
    assert run_study(project, table)["conclusion"] == "separable"
    assert project.read_table("pathways.csv")["pathway_id"][0] == "SET0"


def test_four_pairs_are_too_few_in_the_table_the_terminal_and_the_report(project):
    cells = np.repeat(["N1", "N2", "N3", "N4"], 2)
    inputs = write_inputs(project, simulate(ROWS[:8] % 2 == 0, cells, 3, 0.2, cell=cells))
    options = [f"--set={name}={value}" for name, value in (inputs | {"splits": 3}).items()]
    status, messages = project.run_cli("run", "cognet-joint", *options, "--out", "out")
    row = project.read_table("performance.csv").iloc[-1]
    assert (status, row["conclusion"], row["min_p"], row["auc"]) == (0, "too_few_samples", 0.125, 1)
    assert describe_conclusion(row)[1:] in messages
    report = (project.output_directory / "report.html").read_text(encoding="utf-8")
    assert describe_conclusion(row, "“pos” and “neg”") in report
    assert "differential-expression" in messages
    assert "differential-expression" in report
